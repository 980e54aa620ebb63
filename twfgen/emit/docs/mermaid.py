"""A Mermaid flowchart, built node by node."""

from collections.abc import Iterator
from contextlib import contextmanager

from twfgen.emit.docs.markup import label

# Mermaid draws nothing past 500 arrows or 50,000 characters.
_MOST_ARROWS, _MOST_CHARACTERS = 400, 45_000
_MOST_NODES, _MOST_FOR_NODES = 150, 30_000
_REST = "n0"
_SETTINGS = '%%{init: {"flowchart": {"wrappingWidth": 320, "rankSpacing": 30}}}%%'
_KINDS = {
    "edge": ("([", "])", "fill:#d9f2dd,stroke:#2f7d3b,color:#111"),
    "failure": ("([", "])", "fill:#fbdcdc,stroke:#b3261e,color:#111"),
    "activity": ("[", "]", "fill:#dbe9fb,stroke:#2b62a8,color:#111"),
    "workflow": ("[[", "]]", "fill:#e8defa,stroke:#6a44b0,color:#111"),
    "nexus": ("[[", "]]", "fill:#fbdff0,stroke:#a8357a,color:#111"),
    "wait": ("(", ")", "fill:#fdf0cc,stroke:#a97b00,color:#111"),
    "choice": ("{{", "}}", "fill:#fff,stroke:#555,color:#111"),
    "note": ("[", "]", "fill:#f4f4f4,stroke:#ccc,color:#444"),
    "undo": ("[", "]", "fill:#fff,stroke:#b3261e,stroke-dasharray:4,color:#111"),
}
"""The brackets that give each kind of node its shape, and its style."""


def abridged(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"… and {len(lines) - most} more"]


class Chart:
    """Once it is full, one last node stands for all that are left out."""

    def __init__(self, direction: str) -> None:
        self._lines = [_SETTINGS, f"flowchart {direction}"]
        self._nodes = self._arrows = self._groups = self._size = self.left_out = 0
        self._kinds: dict[str, None] = {}
        self._cut_short = {_REST}
        """The nodes that need no further arrow to the last one."""

    def _add(self, line: str) -> None:
        self._lines.append(f"    {line}")
        self._size += len(line)

    def _draw(self, node: str, kind: str, *text: str) -> str:
        self._kinds[kind] = None
        opening, closing, _ = _KINDS[kind]
        self._add(f"{node}{opening}{label(*text)}{closing}:::{kind}")
        return node

    @property
    def _is_full(self) -> bool:
        return self._nodes >= _MOST_NODES or self._size >= _MOST_FOR_NODES

    def node(self, kind: str, *text: str) -> str:
        if self._is_full:
            self.left_out += 1
            return _REST
        self._nodes += 1
        return self._draw(f"n{self._nodes}", kind, *text)

    def arrow(self, start: str, end: str, *text: str, line: str = "-->") -> None:
        has_room = self._arrows < _MOST_ARROWS and self._size < _MOST_CHARACTERS
        if (
            has_room
            and start != _REST
            and (end != _REST or start not in self._cut_short)
        ):
            self._arrows += 1
            self._add(f"{start} {line}{f'|{label(*text)}|' if any(text) else ''} {end}")
        if end == _REST:
            self._cut_short.add(start)

    @contextmanager
    def group(self, title: str) -> Iterator[None]:
        """A frame around the nodes that are made meanwhile."""
        if self._is_full:
            yield
            return
        key, self._groups = f"space{self._groups}", self._groups + 1
        self._add(f"subgraph {key}[{label(title)}]")
        yield
        self._add("end")
        self._add(f"style {key} fill:none,stroke:#999")

    def finished(self, rest: str) -> str:
        """`rest` is the text of the node for what was left out."""
        if self.left_out:
            self._draw(_REST, "note", rest)
        for kind in self._kinds:
            self._add(f"classDef {kind} {_KINDS[kind][2]}")
        return "\n".join(self._lines)
