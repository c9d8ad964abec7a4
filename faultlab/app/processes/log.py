"""Output of the app's commands, of which only the end is kept."""

from collections import deque

MAX_LOG = 1_000_000


class Log:
    def __init__(self, limit: int = MAX_LOG) -> None:
        self._limit = limit
        self._chunks: deque[str] = deque()
        self._kept = 0
        self._written = 0

    def write(self, text: str) -> None:
        self._chunks.append(text)
        self._kept += len(text)
        self._written += len(text)
        while self._kept - len(self._chunks[0]) >= self._limit:
            self._kept -= len(self._chunks.popleft())

    def mark(self) -> int:
        return self._written

    def since(self, mark: int) -> str:
        wanted = min(self._written - mark, self._limit)
        newest_first = []
        for chunk in reversed(self._chunks):
            if wanted <= 0:
                break
            newest_first.append(chunk[-wanted:])
            wanted -= len(chunk)
        return "".join(reversed(newest_first))

    def tail(self) -> str:
        """Enough of the end to show a traceback."""
        return "\n".join(self.since(max(0, self._written - 8000)).rstrip().splitlines()[-60:])
