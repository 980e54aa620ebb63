"""The two ways in which parsing fails."""

from twfgen.diagnostics import Position


class ParseError(Exception):
    """Ends the reading of a definition. Its `args` are those of a diagnostic."""

    def __init__(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        super().__init__(at, code, message, remedy)
        self.code = code


class Mismatch(Exception):
    """A line is not what its start symbol describes. It may yet be read as prose."""

    def __init__(self, at: Position, message: str) -> None:
        super().__init__(message)
        self.at = at
        self.message = message
