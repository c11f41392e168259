"""The errors that reach users, each with one message that says what to change."""

import os


class InputError(ValueError):
    """A file, option or argument that cannot be used. The command line exits with status 2."""

    def __init__(
        self, cause: str, path: str | os.PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, path, line)
        self.cause, self.path, self.line = cause, path, line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        return f"{place}: {self.cause}" if place else self.cause


class WrongAnswerError(RuntimeError):
    """An answer that failed its check, or two that disagree. The command line exits with 1."""
