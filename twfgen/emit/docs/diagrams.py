"""A workflow's flow as a Mermaid flowchart."""

import re
from itertools import groupby

from twfgen.analysis.program import Program
from twfgen.emit.docs.markup import label
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements

Exits = list[tuple[str, str]]
"""Nodes that lead to whatever comes next, each with the text of its arrow."""

# Mermaid draws nothing past 500 arrows or 50,000 characters.
_MOST_NODES, _MOST_CHARACTERS = 150, 30_000
_MOST_LINES_IN_A_NOTE = 3
_SETTINGS = '%%{init: {"flowchart": {"wrappingWidth": 320, "rankSpacing": 30}}}%%'
_PLAIN = (s.Assign, s.Evaluate, s.SetCondition, s.DeclareCondition, s.Pass)
_CONDITION = re.compile(r"(?:else\s+if|elif|if|switch|case)\b\s*(.*?)\s*:?$", re.DOTALL)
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

    def finished(self) -> list[str]:
        styles = (f"    classDef {kind} {_STYLES[kind]}" for kind in self._kinds)
        return [*self.lines, *styles]


def flow(program: Program, routine: s.Workflow | s.Handler) -> list[str]:
    drawing = _Flow(program)
    start = drawing.chart.node("edge", routine.name)
    if exits := drawing.block(routine.body, [(start, "")]):
        is_handler = isinstance(routine, s.Handler)
        drawing.step(exits, "edge", "done" if is_handler else "complete")
    return drawing.chart.finished()


def is_worth_drawing(handler: s.Handler) -> bool:
    """Whether it does more than assign and return."""
    simple = (*_PLAIN, s.If, s.Switch, s.SwitchCase, s.Return)
    return not all(isinstance(each, simple) for each in statements(handler.body))


def _condition(statement: s.Statement) -> str:
    found = _CONDITION.match(statement.text)
    text = found[1] if found else statement.text.removesuffix(":")
    inner = text[1:-1]
    wrapped = text[:1] + text[-1:] == "()" and inner.find("(") <= inner.find(")")
    return inner if wrapped else text


def _short(statement: s.Statement) -> str:
    return (
        statement.text.removesuffix(":").replace(" -> ", " → ").replace(" <- ", " ← ")
    )


def _is_plain(statement: s.Statement) -> bool:
    return isinstance(statement, _PLAIN) and not statement.commits


class _Flow:
    def __init__(self, program: Program) -> None:
        self.program, self.chart = program, Chart("TD")
        self.loops: list[tuple[str, Exits]] = []

    def join(self, exits: Exits, node: str) -> None:
        for start, text in exits:
            self.chart.arrow(start, node, text)

    def step(self, exits: Exits, kind: str, *text: str) -> str:
        node = self.chart.node(kind, *text)
        self.join(exits, node)
        return node

    def rest(self, exits: Exits, left: s.Block) -> Exits:
        return [(self.step(exits, "note", f"… line {left[0].at.line} onwards"), "")]

    def block(self, block: s.Block, exits: Exits) -> Exits:
        reached = (each for each in block if each not in self.program.unreachable)
        for plain, group in groupby(reached, _is_plain):
            run = tuple(group)
            if plain and not self.chart.is_full:
                exits = self.note(run, exits)
                continue
            for position, statement in enumerate(run):
                if self.chart.is_full:
                    return self.rest(exits, run[position:])
                exits = self.statement(statement, exits)
        return exits

    def note(self, run: s.Block, exits: Exits) -> Exits:
        lines = [each.text for each in run if not isinstance(each, s.Pass)]
        if len(lines) > _MOST_LINES_IN_A_NOTE + 1:
            more = len(lines) - _MOST_LINES_IN_A_NOTE
            lines[_MOST_LINES_IN_A_NOTE:] = [f"… and {more} more"]
        return [(self.step(exits, "note", *lines), "")] if lines else exits

    def statement(self, statement: s.Statement, exits: Exits) -> Exits:
        if statement.commits:
            exits = [(self.step(exits, "undo", "commit"), "")]
        if isinstance(statement, s.Close) and statement.carries:
            exits = [(self.step(exits, "undo", "carry"), "")]
        if isinstance(statement, _PLAIN):
            return self.note((statement,), exits)
        if isinstance(statement, s.If):
            node = self.step(exits, "choice", f"{_condition(statement)}?")
            then = self.block(statement.then, [(node, "yes")])
            return then + self.block(statement.otherwise, [(node, "no")])
        if isinstance(statement, (s.Switch, s.AwaitOne)):
            return self.cases(statement, exits)
        if isinstance(statement, (s.Loop, s.ForEach)):
            return self.loop(statement, exits)
        if isinstance(statement, s.AwaitAll):
            return self.all_at_once(statement, exits)
        if isinstance(statement, (s.Break, s.Continue)) and self.loops:
            head, breaks = self.loops[-1]
            if isinstance(statement, s.Break):
                breaks += [(node, text or "break") for node, text in exits]
            else:
                self.join(exits, head)
            return []
        if isinstance(statement, (s.Close, s.Return)):
            fails = isinstance(statement, s.Close) and statement.kind == "fail"
            text = statement.text.removeprefix("close ")
            self.step(exits, "failure" if fails else "edge", text)
            return []
        return [(self.action(statement, exits), "")]

    def action(self, statement: s.Statement, exits: Exits) -> str:
        target = getattr(statement, "target", None)
        if not isinstance(target, s.Call):
            return self.step(exits, "wait", _short(statement))
        text = [_short(statement).removeprefix("activity ")]
        site = self.program.design.calls[target]
        if site.catch:
            text.append(f"on failure: {site.catch.name}")
        node = self.step(exits, target.kind, *text)
        if site.compensation:
            undo = self.chart.node("undo", site.compensation.name)
            self.chart.arrow(node, undo, "undo", line="-.->")
        return node

    def cases(self, statement: s.Switch | s.AwaitOne, exits: Exits) -> Exits:
        is_switch = isinstance(statement, s.Switch)
        title = f"switch {_condition(statement)}" if is_switch else "first of"
        node = self.step(exits, "choice", title)
        after: Exits = []
        for case in statement.cases:
            if self.chart.is_full:
                return after + self.rest([(node, "")], (case,))
            won = [(node, _condition(case))]
            if isinstance(case, s.Case) and isinstance(case.target, s.AwaitAll):
                won = self.all_at_once(case.target, [(node, "")])
            elif isinstance(case, s.Case):
                won = [(self.action(case, [(node, "")]), "")]
            after += self.block(blocks(case)[-1], won)
        if isinstance(statement, s.Switch) and all(c.values for c in statement.cases):
            after.append((node, "else"))
        return after

    def loop(self, loop: s.Loop | s.ForEach, exits: Exits) -> Exits:
        endless = isinstance(loop, s.Loop) and loop.condition is None
        head = self.step(exits, "choice", "repeat" if endless else _short(loop))
        self.loops.append((head, []))
        self.join(self.block(loop.body, [(head, "")]), head)
        _, breaks = self.loops.pop()
        return breaks if endless else [(head, "done"), *breaks]

    def all_at_once(self, statement: s.AwaitAll, exits: Exits) -> Exits:
        fork = self.step(exits, "choice", "all at once")
        ends: Exits = []
        for branch in statement.body:
            if self.chart.is_full:
                ends += self.rest([(fork, "")], (branch,))
                break
            if isinstance(branch, s.ForEach):
                passes = self.step([(fork, "")], "choice", _short(branch))
                done = self.chart.node("choice", "every pass done")
                self.loops.append((done, []))
                last = self.block(branch.body, [(passes, "each")])
                self.join(last + self.loops.pop()[1], done)
                if len(statement.body) == 1:
                    return [(done, "")]
                ends.append((done, ""))
            else:
                ends += self.block((branch,), [(fork, "")])
        return [(self.step(ends, "choice", "all done"), "")] if ends else []
