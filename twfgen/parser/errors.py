"""How parsing fails."""

from twfgen.diagnostics import Position


class ParseError(Exception):
    """Ends the reading of a definition. Its `args` are those of a diagnostic."""

    def __init__(self, at: Position, code: str, message: str, remedy: str) -> None:
        super().__init__(at, code, message, remedy)


class BadSyntax(ParseError):
    """A line is not what its place calls for. It may yet be read as prose."""

    def __init__(self, at: Position, message: str, remedy: str = "") -> None:
        super().__init__(at, "SYNTAX", message, remedy)
