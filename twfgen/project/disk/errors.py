"""The faults of a project that end a command at once."""

from twfgen.diagnostics import Diagnostic, Position


class ProjectError(Exception):
    def __init__(
        self, file: str, code: str, message: str, remedy: str = "", line: int = 1
    ) -> None:
        super().__init__(f"{file}: {message}")
        at = Position(file, line, 1)
        self.diagnostic = Diagnostic(at, "error", code, message, remedy)
