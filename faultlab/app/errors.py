"""What goes wrong on the app's side."""


class AppError(Exception):
    """A command of the app failed. `output` is the end of what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.output = output


class DatabaseError(Exception):
    """A query could not be answered."""
