"""The two changes that the proxy makes to the app's SQL, both to make this server pass for the app's own."""

import re

from faultlab.app.services.mysql.statements import NAME, outside_strings, quoted

# MySQL 8's defaults, which its dumps and Rails's schema.rb spell out, and MariaDB's nearest.
_COLLATIONS = {
    "utf8mb4_0900_ai_ci": "utf8mb4_unicode_520_nopad_ci",
    "utf8mb4_0900_as_ci": "utf8mb4_uca1400_nopad_as_ci",
    "utf8mb4_0900_as_cs": "utf8mb4_uca1400_nopad_as_cs",
    "utf8mb4_0900_bin": "utf8mb4_nopad_bin",
}
_COLLATION = re.compile("|".join(_COLLATIONS))
_BEFORE_COLLATION = re.compile(r"\b(?:collate|collation_\w+)[\s=]*$", re.IGNORECASE)
_BEFORE_TABLE = r"\b(?:from|join|into|update|table|exists|references|call|truncate|describe)[\s(]*"


def for_mariadb(sql: str, escapes: bool) -> str:
    if "utf8mb4_0900" not in sql:
        return sql

    def nearest(text: str) -> str:
        return _COLLATION.sub(lambda found: _COLLATIONS[found[0]], text)

    parts = outside_strings(sql, escapes)
    return "".join(nearest(text) + (nearest(it) if _BEFORE_COLLATION.search(text) else it) for text, it in parts)


def reads_catalogue(sql: str) -> bool:
    return "information_schema" in sql.lower()


def renamed(sql: str, alias: str, database: str, escapes: bool) -> str:
    """Puts the database's real name where the alias can only mean a database. A table may have that name too."""
    if alias not in sql:
        return sql
    name = rf"(?-i:{re.escape(quoted(alias))}|(?<![\w$`]){re.escape(alias)}(?![\w$`]))"
    places = [rf"({_BEFORE_TABLE}){name}(?=\s*\.)", rf"(){name}(?=\.{NAME}\.)"]
    places += [
        rf"(^\s*show\b[\w\s]*\b(?:tables|status|triggers|events)\s+(?:from|in)\s*|\b(?:database|schema)\s+){name}"
    ]
    strings = {f"{it}{alias}{it}": f"'{database}'" for it in "'\"" if reads_catalogue(sql)}
    parts = []
    for text, string in outside_strings(sql, escapes):
        for place in places:
            text = re.sub(place, lambda found: found[1] + quoted(database), text, flags=re.IGNORECASE | re.VERBOSE)
        parts += [text, strings.get(string, string)]
    return "".join(parts)
