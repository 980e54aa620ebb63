"""The error that ends the reading of a definition."""

from twfgen.diagnostics import Position


class Refusal(Exception):
    def __init__(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        super().__init__(at, code, message, remedy)
        self.code = code


def too_large(at: Position, what: str, limit: int, remedy: str) -> Refusal:
    return Refusal(at, "LIMIT_EXCEEDED", f"{what}: the limit is {limit:,}", remedy)
