"""Shortens what the app said, for a history."""


def brief(text: str, limit: int = 200) -> str:
    words = " ".join(text[: limit * 20].split())
    return words if len(words) <= limit else f"{words[:limit]}…"
