"""The comments of a design, which go from its text to the generated code."""

from typing import NamedTuple


class Comments(NamedTuple):
    """Those of one line, without `#` and the blank that follows it."""

    above: tuple[str, ...] = ()
    beside: str | None = None
    below: tuple[str, ...] = ()
    """Comments that end the block which this line's statement ends."""
    gap: bool = False
    """Whether a blank line came first."""
