"""What can be told of a workflow's statements without running them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, get_args

from twfgen import ir
from twfgen.scenarios import traits

Loop = ir.While | ir.Iterate | ir.FanOut
Variables = frozenset[ir.Var]

CLOCK = "now"
"""The built-in. It also stands for what that reads."""

_STATEMENTS = frozenset(get_args(ir.Statement))
_CALLS = ir.CallHelper | ir.CallBuiltIn
_NONE: Variables = frozenset()


class PartRead(NamedTuple):
    """A variable, with the keys that lead to the part of it that is read."""

    var: ir.Var
    keys: list[ir.Expression]


class Flow:
    """A statement puts into `place` what it makes of `sources`, or gets back for them.

    `case` is that of a race, which has to win. With `adds`, what was there stays.
    """

    def __init__(
        self,
        place: ir.Expression,
        sources: tuple[ir.Node, ...],
        case: int | None = None,
        adds: bool = False,
    ) -> None:
        self.place, self.sources, self.case, self.adds = place, sources, case, adds
        self.var = ir.root_of(place)

    @cached_property
    def parts_read(self) -> list[PartRead]:
        return _parts_read(self.sources)


def _parts_read(sources: tuple[ir.Node, ...]) -> list[PartRead]:
    found, pending = [], list(sources)
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Invocation):
            pending += node.arguments
        elif isinstance(node, ir.Load | ir.Part) and (var := ir.root_of(node)):
            found.append(PartRead(var, keys_to(node)))
            pending += _keys(node)
        else:
            pending += ir.children(node)
    return found


def _keys(place: ir.Expression) -> list[ir.Expression]:
    part = ir.unwrapped(place)
    return [*_keys(part.holder), part.key] if isinstance(part, ir.Part) else []


def keys_to(place: ir.Expression) -> list[ir.Expression]:
    """From its variable on, as far as they can be worked out again without an effect."""

    def calls_nothing(key: ir.Expression) -> bool:
        return not any(isinstance(each, _CALLS) for each in ir.walk(key))

    return list(takewhile(calls_nothing, _keys(place)))


def own_nodes(statement: ir.Statement) -> list[ir.Node]:
    """It and all that is under it, other than the statements of its blocks."""
    found: list[ir.Node] = [statement]
    for node in found:
        found += (each for each in ir.children(node) if type(each) not in _STATEMENTS)
    return found


def _flows(statement: ir.Statement) -> Iterator[Flow]:
    match statement:
        case ir.Store():
            yield Flow(statement.place, (statement.value,))
        case ir.Extend():
            yield Flow(statement.place, statement.items, adds=True)
        case ir.Discard(value=ir.CallBuiltIn() as call) if call.function.changes_first:
            yield Flow(call.arguments[0], call.arguments[1:], adds=True)
        case ir.Unpack():
            yield from (Flow(e.place, (statement.value,)) for e in statement.bindings)
        case ir.Wait() | ir.Launch():
            yield from (Flow(e.place, (statement.target,)) for e in statement.bindings)
        case ir.Race():
            for number, case in enumerate(statement.contenders):
                yield from (
                    Flow(e.place, (case.target,), number) for e in case.bindings
                )
        case ir.Iterate() | ir.FanOut():
            yield from (Flow(e.place, (statement.items,)) for e in statement.bindings)
    if isinstance(statement, ir.FanOut):
        waits = (each for each in ir.find(ir.Wait, statement.scope) if each.bindings)
        results = *ir.find(ir.Leave, statement.scope), *(e.target for e in waits)
        yield from (Flow(each.place, results) for each in statement.collected)


class Line:
    """One statement. A set of a workflow's lines is an int, with a `bit` for each."""

    within = 0
    """Those in its blocks."""
    ahead = 0
    """Those that a task which waits here may yet come to."""
    live = _NONE
    """The variables that may still be read by then."""

    def __init__(
        self,
        statement: ir.Statement,
        number: int,
        routine: ir.Signature,
        loops: tuple[Loop, ...],
    ) -> None:
        self.statement, self.number, self.bit = statement, number, 1 << number
        self.routine, self.loops = routine, loops
        self.nodes = own_nodes(statement)
        self.flows = list(_flows(statement))
        holders = ir.Arm | ir.Contender | ir.Scope | ir.While | ir.Iterate
        self.blocks = [each.body for each in self.nodes if isinstance(each, holders)]
        places: list[ir.Expression] = [
            e.place for e in self.nodes if isinstance(e, ir.Store | ir.Binding)
        ]
        loads = (each for each in self.nodes if isinstance(each, ir.Load))
        self.reads = frozenset(each.var for each in loads if each not in places)
        places += (flow.place for flow in self.flows)
        calls = [each for each in self.nodes if isinstance(each, ir.CallBuiltIn)]
        self.reads_the_clock = any(each.function.name == CLOCK for each in calls)
        places += (each.arguments[0] for each in calls if each.function.changes_first)
        self.places = places
        """All that it stores into or changes."""

    @cached_property
    def parts_tested(self) -> list[tuple[ir.Origin, list[PartRead]]]:
        """What each arm of an `if` reads."""
        arms = self.statement.arms if isinstance(self.statement, ir.IfElse) else ()
        return [(each.origin, _parts_read(each.tests)) for each in arms]


class Outline:
    def __init__(self, workflow: ir.WorkflowDef) -> None:
        self.workflow = workflow
        self.lines: dict[ir.Node, Line] = {}
        self.of_routine: dict[ir.Signature, int] = {}
        self._senders: dict[ir.Signature, int] = {}
        self._setters: dict[ir.Until, int] = {}
        self._exposed: dict[ir.Node, Variables] = {}
        scopes = [(workflow.signature, e) for e in (workflow.opening, workflow.scope)]
        for handler in workflow.handlers:
            own = filter(None, (handler.validator, handler.scope))
            scopes += ((handler.signature, scope) for scope in own)
        for routine, scope in scopes:
            lines = self._number(scope.body, routine, ())
            self.of_routine[routine] = self.of_routine.get(routine, 0) | lines
            self._look_ahead(scope.body, 0)
            self._live_before(scope.body, _NONE, {})

    @cached_property
    def endings(self) -> int:
        """The lines that end the run, or cancel a promise."""
        return self._having(
            lambda node: isinstance(node, ir.End)
            or (isinstance(node, ir.CallBuiltIn) and node.function.name == "cancel")
        )

    def senders(self, signal: ir.Signature) -> int:
        """The lines that could send it. A new child might send anything."""
        if signal not in self._senders:
            self._senders[signal] = self._having(
                lambda node: (isinstance(node, ir.SendSignal) and node.signal is signal)
                or (isinstance(node, ir.Invocation) and node.callee.kind == "workflow")
            )
        return self._senders[signal]

    def setters(self, until: ir.Until) -> int:
        """The lines that could make the condition true."""
        if until not in self._setters:
            lines = self.lines.values()
            self._setters[until] = sum(e.bit for e in lines if _may_set(e, until))
        return self._setters[until]

    def _having(self, test: Callable[[ir.Node], object]) -> int:
        """The lines with such a node."""
        return sum(e.bit for e in self.lines.values() if any(map(test, e.nodes)))

    def _number(
        self, block: ir.Block, routine: ir.Signature, loops: tuple[Loop, ...]
    ) -> int:
        found = 0
        for statement in block:
            around = (*loops, statement) if isinstance(statement, Loop) else loops
            line = Line(statement, len(self.lines), routine, around)
            self.lines[statement] = line
            for inner in line.blocks:
                line.within |= self._number(inner, routine, around)
            found |= line.bit | line.within
        return found

    def _look_ahead(self, block: ir.Block, after: int) -> None:
        for statement in reversed(block):
            line = self.lines[statement]
            line.ahead = after | line.within
            repeats = isinstance(statement, ir.While | ir.Iterate)
            for inner in line.blocks:
                self._look_ahead(inner, line.ahead if repeats else after)
            after = line.ahead | line.bit

    def _live_before(
        self, block: ir.Block, live: Variables, jumps: Mapping[str, Variables]
    ) -> Variables:
        for statement in reversed(block):
            line = self.lines[statement]
            match statement:
                case ir.Jump():
                    live = jumps.get(statement.kind, live)
                case ir.PutOff():
                    live |= jumps.get("continue", live)
                case ir.Store(place=ir.Load(var=var)):
                    live -= {var}
                case ir.Wait():
                    live -= _assigned(statement.bindings)
                case ir.While() | ir.Iterate():
                    again = live | line.reads | self._exposed_in(statement)
                    inside = {"break": live, "continue": again}
                    live = again | self._live_before(statement.body, again, inside)
                case _:
                    inner = [self._live_before(e, live, jumps) for e in line.blocks]
                    live = live.union(*inner)
            # A call has its arguments by the time that it is waited for.
            has_read_all = isinstance(statement, ir.Wait) and _only_calls(statement)
            line.live = live if has_read_all else live | line.reads
            live |= line.reads
        return live

    def _exposed_in(self, loop: ir.While | ir.Iterate) -> Variables:
        """What a pass may read of the pass before."""
        if loop not in self._exposed:
            self._exposed[loop] = self._live_before(loop.body, _NONE, {})
        return self._exposed[loop]


def _may_set(line: Line, until: ir.Until) -> bool:
    is_plain = isinstance(ir.unwrapped(until.test), ir.Load)
    if is_plain and traits.stores(line.statement, False):
        return False
    read = {each.var for each in ir.find(ir.Load, until)}
    # A part of a loop's variable may be a part of anything.
    return any(
        (var := ir.root_of(place)) in read
        or not (isinstance(place, ir.Load) or (var and var.is_state))
        for place in line.places
    )


def _assigned(bindings: ir.Bindings) -> Variables:
    return frozenset(e.place.var for e in bindings if isinstance(e.place, ir.Load))


def _only_calls(wait: ir.Wait) -> bool:
    is_plain = all(isinstance(each.place, ir.Load) for each in wait.bindings)
    return is_plain and isinstance(wait.target, ir.Invocation)
