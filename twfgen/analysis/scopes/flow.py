"""Follows one routine's control flow, and notes what each name refers to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, assert_never

from twfgen.analysis.program import BuiltInCall, Program
from twfgen.analysis.scopes.free_names import built_in, names_bound, path_of, targets_of
from twfgen.analysis.scopes.reaching_definitions import (
    Assignment,
    Origin,
    Reaching,
    merge_of,
    merged,
)
from twfgen.analysis.scopes.uses import WAITS, read_by
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, operands, root, statements, subexpressions


class Read(NamedTuple):
    node: s.Name
    reaching: Assignment | None
    is_fresh: bool
    """Assigned by this routine, with no wait since."""

    @property
    def may_be_unset(self) -> bool:
        return self.reaching is None or self.reaching.may_be_unset


class HoleUse(NamedTuple):
    """A hole as it was found: a call, or a name or prose with what was in scope."""

    node: s.Expression
    name: str
    arguments: tuple[s.Argument, ...] = ()
    in_scope: Reaching | None = None


class _Exits(NamedTuple):
    breaks: list[Reaching | None]
    continues: list[Reaching | None]


class Flow:
    """`written` holds the names that the routine writes; `elsewhere`, those that its
    workflow's other routines do."""

    def __init__(
        self,
        program: Program,
        routine: s.Routine,
        written: set[str],
        elsewhere: set[str],
    ) -> None:
        self.routine = routine
        self.assignments: list[Assignment] = []
        self.reads: list[Read] = []
        self.holes: list[HoleUse] = []
        self.collected: dict[s.ForEach, list[tuple[Assignment, Assignment]]] = {}
        self.inherited: list[tuple[s.Name, s.Name]] = []
        """Reads of a pass's name that it may not have bound, each with one from outside."""
        parameters = program.design.parameters[routine]
        self.names = written | elsewhere | {parameter.name for parameter in parameters}
        self._elsewhere = elsewhere
        self._program, self._design = program, program.design
        self._in_workflow = isinstance(routine, (s.Workflow, s.Handler))
        self._pauses = 0
        self._loops: list[_Exits] = []
        self._own: dict[str, s.ForEach] = {}
        self._own_by_loop: dict[s.ForEach, dict[str, bool]] = {}
        self._hidden: Reaching = {}
        """What a pass reads under a name of its own, until it has bound it."""
        self._now: Reaching = {}
        self._is_live = True

        for parameter in parameters:
            self._assign(parameter.name, "parameter", parameter)
        if isinstance(routine, s.Workflow):
            self._block(routine.state)
        self._block(routine.body)
        if self._is_live:
            program.falls_through.add(routine)

    def _assign(
        self, name: str, origin: Origin, node: s.Name | s.Parameter | None
    ) -> Assignment:
        origin = "pass" if name in self._own else origin
        assignment = self._now[name] = Assignment(name, origin, node, self._pauses)
        assignment.pass_of = self._own.get(name)
        self.assignments.append(assignment)
        return assignment

    def _write(self, targets: Iterable[s.Expression], origin: Origin) -> None:
        for target in targets:
            if isinstance(target, s.Name):
                self._assign(target.name, origin, target)
            else:
                self._read(target)

    def _read(self, expression: s.Expression | None) -> None:
        if expression is None or isinstance(expression, s.Constant):
            return
        if isinstance(expression, s.Name) and expression.name in self.names:
            found = self._now.get(expression.name) or self._hidden.get(expression.name)
            is_fresh = found is not None and found.pauses == self._pauses
            # A signal that comes with the start is handled after the body's opening.
            is_opening = not self._pauses and isinstance(self.routine, s.Workflow)
            self.reads.append(Read(expression, found, is_fresh and not is_opening))
            self._read_through_the_pass(expression)
        elif isinstance(expression, s.Name):
            self.holes.append(HoleUse(expression, expression.name, (), {**self._now}))
        elif isinstance(expression, s.Prose):
            self.holes.append(HoleUse(expression, expression.text, (), {**self._now}))
        elif isinstance(expression, (s.Apply, s.Field)) and (
            known := built_in(expression, self.names, self._in_workflow)
        ):
            self._program.built_ins[expression] = known
            self._read_all(known.arguments)
        elif isinstance(expression, s.Apply):
            self._call_hole(expression)
        else:
            self._read_all(operands(expression))

    def _read_through_the_pass(self, name: s.Name) -> None:
        own, outer = self._now.get(name.name), self._hidden.get(name.name)
        lives_outside = outer or name.name in self._elsewhere
        if name.name in self._own and own and own.may_be_unset and lives_outside:
            outside = s.Name(name.at, name.name)
            self.reads.append(Read(outside, outer, False))
            self.inherited.append((name, outside))

    def _read_all(self, expressions: Iterable[s.Expression | None]) -> None:
        for expression in expressions:
            self._read(expression)

    def _call_hole(self, call: s.Apply) -> None:
        function, arguments = call.function, call.arguments
        name = path_of(function)
        is_free = name is not None and name.partition(".")[0] not in self.names
        if name is None or not (is_free or isinstance(function, s.Name)):
            is_method = isinstance(function, s.Field)
            name = function.name if isinstance(function, s.Field) else "call"
            receiver = operands(function)[0] if is_method else function
            arguments = (s.Argument(None, receiver), *arguments)
        self.holes.append(HoleUse(call, name, arguments))
        self._read_all(argument.value for argument in arguments)

    def _start(self, target: s.Target | s.AwaitAll) -> None:
        match target:
            case s.Timer():
                self._read(target.duration)
            case s.Name():
                self._read(target)
            case s.AwaitAll():
                self._await_all(target, may_lose=True)
            case s.Call():
                site = self._design.calls[target]
                if site.compensation:
                    self._start(site.compensation)
                self._read_all((*site.arguments, target.endpoint))
                if isinstance(queue := site.options.get("task_queue"), s.Template):
                    self._read(queue)
            case s.Arrival():
                pass
            case _:
                assert_never(target)

    def _path(self) -> Reaching | None:
        return self._now if self._is_live else None

    def _continue_from(self, paths: Iterable[Reaching | None]) -> None:
        reaching = merged(paths)
        self._now, self._is_live = dict(reaching or {}), reaching is not None

    def _branch(
        self, start: Reaching, block: s.Block, bound: Iterable[s.Expression] = ()
    ) -> Reaching | None:
        self._now, self._is_live = dict(start), True
        self._write(bound, "bound")
        self._block(block)
        return self._path()

    def _block(self, block: s.Block) -> None:
        for statement in block:
            if self._is_live:
                self._statement(statement)
            else:
                self._program.unreachable.add(statement)

    def _statement(self, statement: s.Statement) -> None:
        match statement:
            case s.Await() | s.Promise():
                self._start(statement.target)
                self._pauses += 1
                origin: Origin = (
                    "bound" if isinstance(statement, s.Await) else "promise"
                )
                self._write(targets_of(statement), origin)
            case s.Assign():
                self._read(statement.value)
                is_record = isinstance(statement.value, s.Construct)
                self._write(statement.targets, "bound" if is_record else "plain")
            case s.SetCondition() | s.DeclareCondition():
                self._write([statement.name], "plain")
            case s.If():
                self._read(statement.condition)
                start, arms = self._now, blocks(statement)
                self._continue_from([self._branch(start, arm) for arm in arms])
            case s.Close() | s.Return():
                self._ending(statement)
            case s.AwaitOne():
                self._await_one(statement)
            case s.Loop() | s.ForEach():
                self._loop(statement)
            case s.Switch():
                self._switch(statement)
            case s.AwaitAll():
                self._await_all(statement, may_lose=False)
            case s.Send():
                self._send(statement)
            case s.Evaluate():
                self._evaluate(statement)
            case s.Break() | s.Continue():
                self._loops[-1][isinstance(statement, s.Continue)].append(self._now)
                self._is_live = False
            case s.Pass() | s.Case() | s.SwitchCase():
                pass
            case _:
                assert_never(statement)

    def _evaluate(self, statement: s.Evaluate) -> None:
        self._read(statement.value)
        known = self._program.built_ins.get(statement.value)
        if known and known.name == "append":
            if isinstance(root(known.arguments[0]), s.Name):
                known = BuiltInCall("push", known.arguments)
            self._program.built_ins[statement.value] = known

    def _ending(self, statement: s.Close | s.Return) -> None:
        if isinstance(statement, s.Return):
            self._read_all(statement.values)
        else:
            # Its arguments are evaluated once running handlers have finished.
            self._pauses += self._close_may_wait()
            given = (argument.value for argument in statement.arguments)
            self._read_all(self._design.continuations.get(statement, given))
        self._is_live = False

    def _close_may_wait(self) -> bool:
        if not isinstance(self.routine, s.Workflow):
            return isinstance(self.routine, s.Handler)
        lines = (e for each in self.routine.handlers for e in statements(each.body))
        return any(isinstance(each, WAITS) for each in lines)

    def _send(self, statement: s.Send) -> None:
        site = self._design.sends[statement]
        address = None if statement.address == "parent" else statement.address
        handle = statement.head if site.by_handle else None
        self._read_all((handle, address, statement.run_id, *site.arguments))
        self._pauses += 1

    def _switch(self, statement: s.Switch) -> None:
        self._read(statement.subject)
        self._read_all(value for case in statement.cases for value in case.values)
        start = self._now
        ends = [self._branch(start, case.body) for case in statement.cases]
        has_else = any(not case.values for case in statement.cases)
        self._continue_from(ends if has_else else [*ends, start])

    def _await_one(self, statement: s.AwaitOne) -> None:
        for case in statement.cases:
            self._start(case.target)
        self._pauses += 1
        start = self._now
        self._continue_from(
            [self._branch(start, c.body, c.bindings) for c in statement.cases]
        )

    def _open_cycle(self, names: Iterable[str]) -> list[Assignment]:
        """Merges for the head of a block that may see its own assignments."""
        self._pauses += 1
        heads = [merge_of(n, [self._now.get(n)]) for n in names]
        self._now = {**self._now, **{head.name: head for head in heads}}
        return heads

    @staticmethod
    def _close_cycle(heads: list[Assignment], ends: Iterable[Reaching | None]) -> None:
        for end in filter(None, ends):
            for head in heads:
                if head.name in end:
                    head.merged.append(end[head.name])

    def _loop_body(self, loop: s.Loop | s.ForEach) -> _Exits:
        exits = _Exits([], [])
        self._loops.append(exits)
        self._now = dict(self._now)
        self._write(targets_of(loop), "loop")
        self._block(loop.body)
        if self._is_live and isinstance(loop, s.ForEach):
            self._program.falls_through.add(loop)
        exits.continues.append(self._path())
        return self._loops.pop()

    def _loop(self, loop: s.Loop | s.ForEach) -> None:
        if isinstance(loop, s.ForEach):
            self._read(loop.items)
        heads = self._open_cycle(names_bound((loop,)))
        start = self._now
        if isinstance(loop, s.Loop):
            self._read(loop.condition)
        exits = self._loop_body(loop)
        self._close_cycle(heads, exits.continues)
        self._continue_from([*exits.breaks, None if is_endless(loop) else start])
        self._pauses += 1

    def _await_all(self, block: s.AwaitAll, may_lose: bool) -> None:
        """Branches interleave, so each may see what another assigns."""
        shared: dict[str, None] = {}
        for branch in block.body:
            own = self._own_names(branch) if isinstance(branch, s.ForEach) else {}
            shared |= {n: None for n in names_bound((branch,)) if n not in own}
        heads = self._open_cycle(shared)
        start, after = self._now, dict(self._now)
        ended = False
        for branch in block.body:
            self._now, self._is_live = dict(start), True
            self._pauses += 1
            if isinstance(branch, s.ForEach):
                self._fan_out(branch)
            else:
                self._statement(branch)
            self._close_cycle(heads, [self._path()])
            ended |= not self._is_live
            for name, end in self._now.items():
                if end is not start.get(name):
                    is_first = after.get(name) is start.get(name)
                    after[name] = (
                        end if is_first else merge_of(name, [after[name], end])
                    )
        self._pauses += 1
        # A lone branch is written in line, where Python too sees whether it ends.
        is_alone = sum(not isinstance(each, s.Pass) for each in block.body) == 1
        self._is_live = may_lose or not is_alone or not ended
        # If it wins its race, the lists of its fan-outs are set too.
        self._now = (merged([start, after]) or {}) if may_lose else after

    def _fan_out(self, loop: s.ForEach) -> None:
        self._read(loop.items)
        outer, before = (self._own, self._hidden), self._now
        own = self._own_names(loop)
        self._own = self._own | dict.fromkeys(own, loop)
        self._hidden = self._hidden | {n: before[n] for n in own if n in before}
        self._now = {name: each for name, each in before.items() if name not in own}
        shared = [name for name in names_bound(loop.body) if name not in own]
        heads = self._open_cycle(shared)
        exits = self._loop_body(loop)
        end = merged([*exits.breaks, *exits.continues]) or {}
        self._close_cycle(heads, [end])
        (self._own, self._hidden), self._is_live = outer, True
        self._now = {**before, **{head.name: head for head in heads}}
        self.collected[loop] = [
            (end[name], self._assign(name, "bound", None))
            for name, is_collected in own.items()
            if is_collected and name in end
        ]
        for _, listed in self.collected[loop]:
            # A later fan-out may use the name afresh.
            listed.is_ever_set = False

    def _own_names(self, loop: s.ForEach) -> dict[str, bool]:
        """Each name that belongs to a pass, and whether it is a list afterwards."""
        if loop in self._own_by_loop:
            return self._own_by_loop[loop]
        own = self._own_by_loop[loop] = {}
        shared = set()
        for statement in statements((loop,)):
            for target in targets_of(statement):
                if not isinstance(target, s.Name):
                    continue
                if isinstance(statement, (s.ForEach, s.Promise)):
                    own.setdefault(target.name, False)
                elif isinstance(statement, (s.Await, s.Case)):
                    own[target.name] = True
                elif (
                    isinstance(statement, s.Assign)
                    and target.name not in shared
                    and self._is_a_result(target.name, loop)
                ):
                    own.setdefault(target.name, True)
                else:
                    shared.add(target.name)
        return own

    def _is_a_result(self, name: str, loop: s.ForEach) -> bool:
        """Whether every pass gives a new name a value, as a call's `->` would.

        A pass that adds to a total, or may set a flag, shares it.
        """
        earlier = self._now.get(name) or self._hidden.get(name)
        if name in self._elsewhere or (earlier and earlier.is_ever_set):
            return False
        return _starts_by_assigning(loop.body, name)


def _reads(statement: s.Statement, name: str) -> bool:
    parts = (part for each in read_by(statement) for part in subexpressions(each))
    return any(isinstance(part, s.Name) and part.name == name for part in parts)


def _assigns_first(statement: s.Statement, name: str) -> bool:
    """Whether every way through a statement assigns a name, and none reads it before."""
    if _reads(statement, name):
        return False
    arms: list[s.Block] = []
    match statement:
        case s.Assign():
            return name in names_bound((statement,))
        case s.If():
            arms = [statement.then, statement.otherwise]
        case s.Switch(cases=[*_, s.SwitchCase(values=[])]) | s.AwaitOne():
            arms = [case.body for case in statement.cases]
    return bool(arms) and all(_starts_by_assigning(arm, name) for arm in arms)


def _starts_by_assigning(block: s.Block, name: str) -> bool:
    for statement in block:
        if _assigns_first(statement, name):
            return True
        if any(_reads(each, name) for each in statements((statement,))):
            break
    return False


def is_endless(loop: s.Loop | s.ForEach) -> bool:
    if isinstance(loop, s.ForEach):
        return False
    condition = loop.condition
    return condition is None or (
        isinstance(condition, s.Constant) and bool(condition.value)
    )
