"""A Mermaid flowchart, built node by node."""

from twfgen.emit.docs.markup import label

# Mermaid draws nothing past 500 arrows or 50,000 characters.
_MOST_NODES, _MOST_CHARACTERS = 150, 30_000
_SETTINGS = '%%{init: {"flowchart": {"wrappingWidth": 320, "rankSpacing": 30}}}%%'
_SHAPES = {
    "edge": ("([", "])"),
    "failure": ("([", "])"),
    "activity": ("[", "]"),
    "workflow": ("[[", "]]"),
    "nexus": ("[[", "]]"),
    "wait": ("(", ")"),
    "choice": ("{{", "}}"),
    "note": ("[", "]"),
    "undo": ("[", "]"),
}
_STYLES = {
    "edge": "fill:#d9f2dd,stroke:#2f7d3b,color:#111",
    "failure": "fill:#fbdcdc,stroke:#b3261e,color:#111",
    "activity": "fill:#dbe9fb,stroke:#2b62a8,color:#111",
    "workflow": "fill:#e8defa,stroke:#6a44b0,color:#111",
    "nexus": "fill:#fbdff0,stroke:#a8357a,color:#111",
    "wait": "fill:#fdf0cc,stroke:#a97b00,color:#111",
    "choice": "fill:#fff,stroke:#555,color:#111",
    "note": "fill:#f4f4f4,stroke:#ccc,color:#444",
    "undo": "fill:#fff,stroke:#b3261e,stroke-dasharray:4,color:#111",
}


class Chart:
    def __init__(self, direction: str) -> None:
        self.lines = [_SETTINGS, f"flowchart {direction}"]
        self.nodes = self.size = 0
        self._kinds: dict[str, None] = {}

    def add(self, line: str) -> None:
        self.lines.append(f"    {line}")
        self.size += len(line)

    def node(self, kind: str, *text: str) -> str:
        self.nodes += 1
        self._kinds[kind] = None
        opening, closing = _SHAPES[kind]
        self.add(f"n{self.nodes}{opening}{label(*text)}{closing}:::{kind}")
        return f"n{self.nodes}"

    def arrow(self, start: str, end: str, *text: str, line: str = "-->") -> None:
        self.add(f"{start} {line}{f'|{label(*text)}|' if any(text) else ''} {end}")

    @property
    def is_full(self) -> bool:
        return self.nodes >= _MOST_NODES or self.size >= _MOST_CHARACTERS

    def finished(self) -> str:
        styles = (f"    classDef {kind} {_STYLES[kind]}" for kind in self._kinds)
        return "\n".join([*self.lines, *styles])
