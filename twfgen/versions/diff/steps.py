"""A workflow as steps, each split into what replay compares and what it does not.

This is the only module of the package that knows the kinds of statement.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import assert_never

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.versions.diff.expressions import (
    ExpressionReader,
    patch_id,
    variable,
    variables_in,
)

Section = str
"""A handler's kind and name, such as "signal Approve", or BODY."""
BODY: Section = "body"


@dataclass(eq=False)
class ReplayStep:
    """Variables appear in the texts under the marks of `expressions.variable`."""

    at: Position
    source: str
    action: str = ""
    """What it adds to a history or does to the flow, if anything."""
    risks: list[str] = field(default_factory=list)
    test: str = ""
    """What decides whether the steps inside it run."""
    data: str = ""
    """What it sends or returns, which replay does not compare."""
    options: str = ""
    writes: set[str] = field(default_factory=set)
    stores: str = ""
    """What it writes, and where."""
    inside: list[ReplayStep] = field(default_factory=list)
    is_choice: bool = False
    """Each of its parts matters if one does, since the first that fits is taken."""
    is_opening: bool = False
    """It runs before any handler can."""
    ends_block: bool = False


def nested(
    steps: Iterable[ReplayStep], depth: int = 0
) -> Iterator[tuple[int, ReplayStep]]:
    for step in steps:
        yield depth, step
        yield from nested(step.inside, depth + 1)


def section_of(signature: ir.Signature) -> Section:
    is_body = signature.kind == "workflow"
    return BODY if is_body else f"{signature.kind} {signature.name}"


def kind_of(section: Section) -> str:
    return section.partition(" ")[0]


class StepReader:
    def __init__(self, workflow: ir.WorkflowDef, values: ExpressionReader) -> None:
        self._workflow, self._values = workflow, values
        self.empty_values: dict[str, set[str]] = {}
        """Of the variables that may be read before anything is stored into them."""

    def sections(self) -> dict[Section, ReplayStep]:
        workflow, scheme = self._workflow, self._workflow.signature.id_scheme
        opening = self._scope(workflow.opening)
        for step in opening:
            step.is_opening = True
        # What the opening takes from the body depends on the handlers, so it goes back.
        steps = sorted([*opening, *self._scope(workflow.scope)], key=lambda s: s.at)
        roots = {BODY: self._routine(workflow.signature, steps)}
        roots[BODY].data = self._template(workflow.signature, scheme) if scheme else ""
        for handler in workflow.handlers:
            signature, body = handler.signature, handler.scope.body
            root = self._routine(signature, self._scope(handler.scope))
            root.test = self._values.listed(x.test for x in ir.find(ir.Hold, *body))
            root.test += " abandoned" * ("unfinished_policy" in signature.options)
            roots[section_of(signature)] = root
        return roots

    def _routine(self, signature: ir.Signature, steps: list[ReplayStep]) -> ReplayStep:
        names = [each.name for each in signature.parameters]
        # Reaching the last line ends it just the same.
        if steps and steps[-1].action == "return":
            steps[-1].action = ""
        return ReplayStep(
            signature.at,
            f"{signature.kind} {signature.name}",
            options=_options(signature.options),
            writes=set(names),
            stores=", ".join(map(variable, names)),
            inside=steps,
        )

    def _scope(self, scope: ir.Scope, at: Position | None = None) -> list[ReplayStep]:
        origin = ir.Origin(at or self._workflow.signature.at, "")
        first = (ir.Store(origin, x.place, x.value) for x in scope.first_values)
        return self._block((*first, *scope.body))

    def _block(self, block: ir.Block) -> list[ReplayStep]:
        steps: list[ReplayStep] = []
        for statement in block:
            steps += self._statement(statement)
            if steps and steps[-1].ends_block:
                break
        return steps

    def _statement(self, statement: ir.Statement) -> list[ReplayStep]:
        values, step = self._values, _step_at(statement.origin)
        match statement:
            case ir.Remark():
                return []
            case ir.Hold() | ir.EndSetUp() | ir.FinishHandlers():
                # They follow from the handlers, which are compared themselves.
                return []
            case ir.Leave() | ir.End() if not statement.origin.text:
                return []
            case ir.Discard() if patch_id(statement.value, "deprecated_patch"):
                return []
            case ir.Store() if self._only_declares(statement):
                return []
            case ir.Store() | ir.Extend() | ir.Discard():
                self._store(step, statement)
            case ir.Unpack():
                self._store(step, statement)
                step.risks += self._risks_in(statement.bindings, statement.value)
            case ir.IfElse():
                return self._arms(statement.arms)
            case ir.Match():
                step.test = f"match {self._read(step, statement.subject)}"
                step.inside, step.is_choice = [*map(self._case, statement.arms)], True
            case ir.While():
                tests = [statement.test] if statement.test else []
                step.action = f"while {values.listed(tests)}"
                step.inside = self._block(statement.body)
            case ir.Iterate():
                self._loop(step, statement, statement.body)
                step.inside = self._block(statement.body)
            case ir.FanOut():
                self._loop(step, statement, statement.scope.body)
                step.action = "fan out"
                step.inside = self._scope(statement.scope, step.at)
                return [step, *self._collected(statement)]
            case ir.Wait():
                self._wait(step, statement.target, statement.bindings)
                if catch := statement.catch:
                    step.action += " caught"
                    self._store(step, *catch.on_success, *catch.on_failure)
            case ir.Launch():
                self._wait(step, statement.target, statement.bindings)
                step.action += f" as {step.stores}"
            case ir.Race():
                step.action = "race"
                step.inside = [*map(self._contender, statement.contenders)]
            case ir.Parallel():
                step.action = "parallel"
                step.inside = [x for b in statement.branches for x in self._branch(b)]
            case ir.SendSignal():
                to = values.text(statement.to) if statement.to else "parent"
                step.action = f"send {statement.signal.name} to {to}"
                self._send(step, statement.arguments)
            case ir.Commit():
                step.action = "commit"
            case ir.PutOff():
                step.action = f"put off {[each.name for each in statement.queues]}"
            case ir.Jump():
                step.action, step.ends_block = statement.kind, True
            case ir.Leave():
                step.action, step.ends_block = "return", True
                self._send(step, [statement.value])
            case ir.End():
                self._end(step, statement)
            case _:
                assert_never(statement)
        return [step]

    def _only_declares(self, store: ir.Store) -> bool:
        """A variable's first value comes and goes with its readers, so is no step."""
        if store.origin.text or not isinstance(store.place, ir.Load):
            return False
        name, value = store.place.var.name, self._values.text(store.value)
        is_empty = not variables_in(value) and not _raises_a_flag(store)
        if is_empty:
            self.empty_values.setdefault(name, set()).add(value)
        return is_empty or value == variable(name)

    def _read(self, step: ReplayStep, *nodes: ir.Node) -> str:
        step.risks += self._values.risks(*nodes)
        return self._values.listed(nodes)

    def _store(self, step: ReplayStep, *nodes: ir.Node) -> None:
        step.stores += self._read(step, *nodes)
        step.writes |= _written_by(*nodes)

    def _send(self, step: ReplayStep, values: Sequence[ir.Expression]) -> None:
        # What is left out at the end is the same as a parameter that is not there yet.
        while values and ir.is_null(values[-1]):
            values = values[:-1]
        step.data += self._read(step, *values)

    def _risks_in(self, bindings: ir.Bindings, source: ir.Expression) -> list[str]:
        """If taking a value apart can fail, all of the value matters."""
        return [self._values.text(source)] * any(self._values.risks(*bindings))

    def _arms(self, arms: Sequence[ir.Arm]) -> list[ReplayStep]:
        """Each `elif` is an `if` inside an `else`, so that any of them can drop out."""
        if not arms:
            return []
        arm, step = arms[0], _step_at(arms[0].origin)
        (test,) = map(self._values.decided, arm.tests) if arm.tests else (True,)
        if isinstance(test, bool):
            return self._block(arm.body) if test else self._arms(arms[1:])
        step.test, step.inside = f"if {self._read(step, test)}", self._block(arm.body)
        if rest := self._arms(arms[1:]):
            step.inside.append(ReplayStep(rest[0].at, "", test="else", inside=rest))
        return [step]

    def _case(self, arm: ir.Arm) -> ReplayStep:
        step = _step_at(arm.origin)
        step.test = f"case {self._read(step, *arm.tests)}"
        step.inside = self._block(arm.body)
        return step

    def _loop(
        self, step: ReplayStep, loop: ir.Iterate | ir.FanOut, body: ir.Block
    ) -> None:
        self._store(step, *loop.bindings)
        items = self._read(step, loop.items)
        step.test = f"for {step.stores} in {items}"
        # The variable is the item itself, so a write to it changes the list.
        if step.writes & _written_by(*body):
            step.writes |= variables_in(items)

    def _collected(self, loop: ir.FanOut) -> Iterator[ReplayStep]:
        """A step for each list, so that one which nothing reads is no change."""
        ends = [each.value for each in _pass_ends(*loop.scope.body)]
        for position, binding in enumerate(loop.collected):
            step = _step_at(loop.origin)
            parts = (
                x.items[position] if isinstance(x, ir.MakeTuple) else x for x in ends
            )
            sources = sorted(set(map(self._values.text, parts)))
            step.stores = f"{self._values.text(binding.place)} of {', '.join(sources)}"
            step.writes = _written_by(binding)
            step.risks = [step.stores] * any(self._values.risks(binding))
            yield step

    def _branch(self, branch: ir.Branch) -> list[ReplayStep]:
        """Even a branch that only computes takes a turn among the others."""
        step = _step_at(branch.origin)
        step.action, step.inside = "branch", self._scope(branch.scope, step.at)
        step.source = ""
        return [step] if step.inside else []

    def _contender(self, contender: ir.Contender) -> ReplayStep:
        step = _step_at(contender.origin)
        self._wait(step, contender.target, contender.bindings)
        step.inside += self._block(contender.body)
        return step

    def _wait(
        self, step: ReplayStep, target: ir.Target | ir.Branch, bindings: ir.Bindings
    ) -> None:
        self._store(step, *bindings)
        match target:
            case ir.Invocation():
                step.action = self._call(step, target)
            case ir.Sleep():
                step.action, step.data = "timer", self._read(step, target.duration)
            case ir.Message():
                step.action = section_of(target.handler)
            case ir.Until() | ir.Promised():
                step.action = self._values.text(target)
            case ir.Branch():
                step.action, step.inside = "all", self._branch(target)
            case _:
                assert_never(target)

    def _call(self, step: ReplayStep, call: ir.Invocation) -> str:
        callee = call.callee
        self._send(step, call.arguments)
        step.options += _options({**callee.options, **call.options})
        for place in (call.options.get("task_queue"), call.endpoint):
            if isinstance(place, ir.Node):
                step.data += f" on {self._read(step, place)}"
        queue = callee.options.get("task_queue")
        if isinstance(queue, ir.Format):
            step.risks.append(self._template(callee, queue, call.arguments))
        action = f"{callee.kind} {callee.owner}.{callee.name}"
        action += f" -> {self._values.shape(callee.result)}"
        action += " needed" * callee.result_is_checked + " detached" * call.is_detached
        if callee.id_scheme:
            action += f" id {self._template(callee, callee.id_scheme, call.arguments)}"
        if call.compensation:
            step.data += "; "
            action += f" undone by {self._call(step, call.compensation)}"
        return action

    def _template(
        self,
        callee: ir.Signature,
        template: ir.Format,
        arguments: Sequence[ir.Expression] = (),
    ) -> str:
        """A template over a callee's parameters, with their values or positions."""
        given = {
            each.var: self._values.listed(arguments[n : n + 1]) or f"#{n}"
            for n, each in enumerate(callee.parameters)
        }
        return self._values.text(template, given)

    def _end(self, step: ReplayStep, end: ir.End) -> None:
        step.ends_block = True
        match outcome := end.outcome:
            case ir.Complete():
                step.action = "complete" if end.interrupts else "return"
                self._send(step, [outcome.result])
            case ir.Fail():
                step.action = "fail"
                step.data = f"{outcome.kind} {self._read(step, *outcome.values)}"
            case ir.ContinueAsNew():
                has_queues = any(each.arrival for each in self._workflow.handlers)
                drops = has_queues and not outcome.hands_over_arrivals
                step.action = "continue as new" + ", dropping" * drops
                step.action += ", carrying" * outcome.carries_compensations
                step.data = "".join(
                    sorted(variable(x.name) for x in outcome.leaves_set)
                )
                self._send(step, outcome.arguments)
            case _:
                assert_never(outcome)


def _step_at(origin: ir.Origin) -> ReplayStep:
    return ReplayStep(origin.at, origin.text)


def _raises_a_flag(store: ir.Store) -> bool:
    """No empty value is true."""
    return isinstance(store.value, ir.Const) and store.value.value is True


def _written_by(*nodes: ir.Node) -> set[str]:
    effects = ir.effects_of(*nodes)
    written = [*effects.stores, *map(ir.root_of, effects.changes)]
    return {each.name for each in written if each}


def _pass_ends(*nodes: ir.Node) -> Iterator[ir.Leave]:
    """Those of a fan-out's body, but not of another fan-out inside it."""
    for node in nodes:
        if isinstance(node, ir.Leave):
            yield node
        elif not isinstance(node, ir.FanOut):
            yield from _pass_ends(*ir.children(node))


def _options(options: Mapping[str, object]) -> str:
    def spelled(value: object) -> object:
        if isinstance(value, Mapping):
            return sorted((key, spelled(each)) for key, each in value.items())
        return value.text if isinstance(value, ir.Format) else value

    return repr(spelled(options))
