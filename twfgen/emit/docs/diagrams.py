"""A workflow's flow as a Mermaid flowchart, with a node for each line of the design."""

import re
from bisect import bisect, insort
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import assert_never

from twfgen import ir
from twfgen.emit.docs.mermaid import Chart, abridged

Exits = list[tuple[str, str]]
"""Nodes that lead to whatever comes next, each with the text of its arrow."""

Waiting = ir.Wait | ir.Launch | ir.Contender
"""What has a target."""

_Action = ir.Wait | ir.Launch | ir.SendSignal | ir.Race | ir.Parallel | ir.FanOut
_Ending = ir.Leave | ir.Raise | ir.End
_Control = ir.IfElse | ir.Match | ir.While | ir.Iterate | ir.Jump | _Ending
_Drawn = _Action | _Control | ir.Commit | ir.Configure
"""Any other statement is plain, and several of those in a row share a note."""
_Undrawn = ir.Remark | ir.Hold | ir.EndSetUp | ir.FinishHandlers | ir.PutOff

_MOST_LINES_IN_A_NOTE = 3
_CONDITION = re.compile(r"(?:else\s+if|elif|if|switch|case)\b\s*(.*?)\s*:?$", re.DOTALL)


def workflow_flow(workflow: ir.WorkflowDef) -> str:
    """The assignments that the lowering moved to the opening go back in their place."""
    body, start = list(workflow.scope.body), workflow.body_at
    places = sorted(each.origin.at for each in body if each.origin.text)
    for statement in workflow.opening.body:
        if start and statement.origin.at >= start:
            body.insert(bisect(places, statement.origin.at), statement)
            if statement.origin.text:
                insort(places, statement.origin.at)
    return _Flow("complete").drawn(workflow.signature.name, tuple(body))


def handler_flow(handler: ir.HandlerDef) -> str:
    """A check that is made again after the validator is drawn once, as it is written."""
    checks = handler.validator.body if handler.validator else ()
    checked = {each.origin.at for each in checks if each.origin.text}
    rest = (e for e in handler.scope.body if e.origin.at not in checked)
    name = handler.signature.name + ", in its turn" * handler.is_serial
    return _Flow("done").drawn(name, (*checks, *rest))


def is_worth_drawing(handler: ir.HandlerDef) -> bool:
    """Whether it does more than assign and return."""
    drawn = (each for each in ir.walk(handler.scope) if isinstance(each, _Drawn))
    is_plain = all(isinstance(each, ir.IfElse | ir.Match | ir.Leave) for each in drawn)
    return handler.validator is not None or not is_plain


def kind_of(call: ir.Invocation) -> str:
    """As a design spells it."""
    return "nexus" if call.callee.kind == "operation" else call.callee.kind


def caught(catch: ir.Catch) -> str:
    return f"{catch.name} ({', '.join(catch.kinds)})" if catch.kinds else catch.name


def _condition(origin: ir.Origin) -> str:
    found = _CONDITION.match(origin.text)
    text = found[1] if found else origin.text.removesuffix(":")
    inner = text[1:-1]
    wrapped = text[:1] + text[-1:] == "()" and inner.find("(") <= inner.find(")")
    return inner if wrapped else text


def _short(origin: ir.Origin) -> str:
    return origin.text.removesuffix(":").replace(" -> ", " → ").replace(" <- ", " ← ")


def _width(limit: ir.Expression | None) -> str:
    match limit and ir.unwrapped(limit):
        case None:
            return "all at once"
        case (
            ir.Const(value=most) | ir.Named(name=most) | ir.Load(var=ir.Var(name=most))
        ):
            return f"all, {most!s} at once"
    return "all, a limited number at once"


def _as_designed(block: ir.Block) -> Iterator[ir.Statement]:
    """Of the statements that each line was lowered to, its commit and the main one."""
    shown = (each for each in block if not isinstance(each, _Undrawn))
    for origin, group in groupby(shown, attrgetter("origin")):
        line = list(group)
        if isinstance(line[0], ir.Commit):
            yield line.pop(0)
        actions = [each for each in line if isinstance(each, _Drawn)]
        endings = [each for each in actions if isinstance(each, ir.End)]
        yield from endings or actions[-1:] or (line[:1] if origin.text else [])


class _Flow:
    def __init__(self, last_word: str) -> None:
        """`last_word` names the ending that the last line implies."""
        self._chart, self._last_word = Chart("TD"), last_word
        self._loops: list[tuple[str, Exits]] = []
        """The head of each loop around a statement, and the breaks out of it."""
        self._ends_of_passes: list[str] = []
        self._last_line = 0
        """The last line that was begun while the chart had room."""

    def drawn(self, name: str, body: ir.Block) -> str:
        self._block(body, self._then([], "edge", name))
        return self._chart.finished(f"… line {self._last_line} onwards")

    def _join(self, exits: Exits, node: str) -> None:
        for start, text in exits:
            self._chart.arrow(start, node, text)

    def _step(self, exits: Exits, kind: str, *text: str) -> str:
        node = self._chart.node(kind, *text)
        self._join(exits, node)
        return node

    def _then(self, exits: Exits, kind: str, *text: str) -> Exits:
        return [(self._step(exits, kind, *text), "")]

    def _block(self, block: ir.Block, exits: Exits) -> Exits:
        notes: list[str] = []
        for statement in _as_designed(block):
            if statement.origin.text and not self._chart.left_out:
                self._last_line = statement.origin.at.line
            if isinstance(statement, _Drawn):
                exits, notes = self._statement(statement, self._note(notes, exits)), []
            else:
                notes.append(statement.origin.text)
        return self._note(notes, exits)

    def _note(self, lines: list[str], exits: Exits) -> Exits:
        if not lines:
            return exits
        return self._then(exits, "note", *abridged(lines, _MOST_LINES_IN_A_NOTE))

    def _statement(self, statement: _Drawn, exits: Exits) -> Exits:
        match statement:
            case ir.Commit():
                return self._then(exits, "undo", "commit")
            case ir.Configure():
                return self._then(exits, "note", f"config {', '.join(statement.names)}")
            case ir.Wait() | ir.Launch():
                return self._action(statement, exits)
            case ir.SendSignal(origin):
                return self._then(exits, "wait", _short(origin))
            case ir.IfElse():
                return self._if(statement, exits)
            case ir.Match():
                return self._switch(statement, exits)
            case ir.Race():
                return self._race(statement, exits)
            case ir.While() | ir.Iterate():
                return self._loop(statement, exits)
            case ir.Parallel():
                return self._parallel(statement, exits)
            case ir.FanOut():
                return self._fan_out(statement, exits)
            case ir.Jump(kind="break"):
                self._loops[-1][1].extend((n, text or "break") for n, text in exits)
            case ir.Jump():
                self._join(exits, self._loops[-1][0])
            case ir.Leave() if self._ends_of_passes:
                self._join(exits, self._ends_of_passes[-1])
            case ir.Leave() | ir.Raise() | ir.End():
                self._ending(statement, exits)
            case _:
                assert_never(statement)
        return []

    def _ending(self, ending: _Ending, exits: Exits) -> None:
        outcome = ending.outcome if isinstance(ending, ir.End) else None
        if isinstance(outcome, ir.ContinueAsNew) and outcome.carries_compensations:
            exits = self._then(exits, "undo", "carry")
        text = ending.origin.text.removeprefix("close ") or self._last_word
        if exits:
            fails = isinstance(outcome, ir.Fail) or isinstance(ending, ir.Raise)
            self._step(exits, "failure" if fails else "edge", text)

    def _action(self, wait: Waiting, exits: Exits) -> Exits:
        if not isinstance(target := wait.target, ir.Invocation):
            return self._then(exits, "wait", _short(wait.origin))
        text = [_short(wait.origin).removeprefix("activity ")]
        if isinstance(wait, ir.Wait) and wait.catch:
            text.append(f"on failure: {caught(wait.catch)}")
        text += ["local"] * target.is_local
        node = self._step(exits, kind_of(target), *text)
        for each in target.compensations:
            undo = self._chart.node("undo", each.callee.name)
            when = "finally" if each.is_finally else "undo"
            self._chart.arrow(node, undo, when, line="-.->")
        return [(node, "")]

    def _if(self, statement: ir.IfElse, exits: Exits) -> Exits:
        after: Exits = []
        for arm in statement.arms:
            if not arm.tests:
                return after + self._block(arm.body, exits)
            node = self._step(exits, "choice", f"{_condition(arm.origin)}?")
            after += self._block(arm.body, [(node, "yes")])
            exits = [(node, "no")]
        return after + exits

    def _switch(self, switch: ir.Match, exits: Exits) -> Exits:
        node = self._step(exits, "choice", f"switch {_condition(switch.origin)}")
        after: Exits = []
        for arm in switch.arms:
            after += self._block(arm.body, [(node, _condition(arm.origin))])
        if all(arm.tests for arm in switch.arms):
            after.append((node, "else"))
        return after

    def _race(self, race: ir.Race, exits: Exits) -> Exits:
        start = self._then(exits, "choice", "first of")
        after: Exits = []
        for each in race.contenders:
            if isinstance(each.target, ir.Branch):
                won = self._block(each.target.scope.body, start)
            else:
                won = self._action(each, start)
            after += self._block(each.body, won)
        return after

    def _loop(self, loop: ir.While | ir.Iterate, exits: Exits) -> Exits:
        endless = isinstance(loop, ir.While) and loop.test is None
        head = self._step(exits, "choice", "repeat" if endless else _short(loop.origin))
        self._loops.append((head, []))
        self._join(self._block(loop.body, [(head, "")]), head)
        _, breaks = self._loops.pop()
        return breaks if endless else [(head, "done"), *breaks]

    def _parallel(self, parallel: ir.Parallel, exits: Exits) -> Exits:
        fork = self._then(exits, "choice", _width(parallel.limit))
        ends: Exits = []
        for branch in parallel.branches:
            ends += self._block(branch.scope.body, fork)
        kinds = {type(e) for branch in parallel.branches for e in branch.scope.body}
        is_one_fan_out = len(parallel.branches) == 1 and ir.FanOut in kinds
        if is_one_fan_out or not ends:
            return ends
        return self._then(ends, "choice", "all done")

    def _fan_out(self, fan_out: ir.FanOut, exits: Exits) -> Exits:
        passes = self._step(exits, "choice", _short(fan_out.origin))
        self._ends_of_passes.append(self._chart.node("choice", "every pass done"))
        last = self._block(fan_out.scope.body, [(passes, "each")])
        done = self._ends_of_passes.pop()
        self._join(last, done)
        return [(done, "")]
