"""A workflow as steps, each split into what replay compares and what it does not.

A statement needs no case here: by default it is read from its fields, and any change in
it breaks replay. The cases say where a change does less than that.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.versions.diff.expressions import (
    ExpressionReader,
    meaning_of,
    patch_id,
    variable,
    variables_in,
    with_numbers_for_names,
)

Section = str
"""A handler's kind and name, such as "signal Approve", or BODY."""
BODY: Section = "body"

_Line = ir.Statement | ir.Arm | ir.Contender | ir.Branch
"""What becomes a step."""


@dataclass(eq=False)
class ReplayStep:
    """Variables appear in the texts under the marks of `expressions.variable`."""

    at: Position
    source: str
    action: str = ""
    """What it adds to a history or does to the flow, if anything."""
    risks: tuple[str, ...] = ()
    test: str = ""
    """What decides whether the steps inside it run."""
    data: str = ""
    """What it sends or returns, which replay does not compare."""
    options: str = ""
    writes: frozenset[str] = frozenset()
    stores: str = ""
    """What it writes, and where."""
    inside: Steps = ()
    is_choice: bool = False
    """Each of its parts matters if one does, since the first that fits is taken."""
    is_opening: bool = False
    """It runs before any handler can."""
    ends_block: bool = False


Steps = tuple[ReplayStep, ...]
Sections = dict[Section, ReplayStep]


_what_it_does = attrgetter(
    *(x.name for x in fields(ReplayStep) if x.name not in ("at", "source", "inside"))
)


def nested(steps: Iterable[ReplayStep]) -> Iterator[tuple[int, ReplayStep]]:
    """Each step with its depth, and then those inside it."""
    pending = [(0, step) for step in steps][::-1]
    while pending:
        depth, step = each = pending.pop()
        yield each
        if step.inside:
            pending += [(depth + 1, inner) for inner in reversed(step.inside)]


def are_alike(one: Sections, other: Sections) -> bool:
    """Whether they differ at most in where and how the design spells them."""
    first, second = (
        [(depth, _what_it_does(step)) for depth, step in nested(each.values())]
        for each in (one, other)
    )
    return [*one] == [*other] and first == second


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

    def sections(self) -> Sections:
        workflow, scheme = self._workflow, self._workflow.signature.id_scheme
        opening = self._scope(workflow.opening)
        for step in opening:
            step.is_opening = True
        # What the opening takes from the body depends on the handlers, so it goes back.
        steps = sorted(opening + self._scope(workflow.scope), key=lambda s: s.at)
        roots = {BODY: _routine(workflow.signature, tuple(steps))}
        roots[BODY].data = self._template(workflow.signature, scheme) if scheme else ""
        for handler in workflow.handlers:
            signature, body = handler.signature, handler.scope.body
            root = _routine(signature, self._scope(handler.scope))
            root.test = self._values.listed(x.test for x in ir.find(ir.Hold, *body))
            root.test += " abandoned" * ("unfinished_policy" in signature.options)
            root.test += " serial" * handler.is_serial
            roots[section_of(signature)] = root
        return roots

    def validators(self) -> dict[Section, str]:
        """They are no steps, since a replay never runs one."""
        found = {}
        for handler in self._workflow.handlers:
            if handler.validator:
                root = _routine(handler.signature, self._scope(handler.validator))
                lines = ((n, x.stores, x.test, x.data) for n, x in nested([root]))
                text = "\n".join(" ".join(map(str, line)) for line in lines)
                found[section_of(handler.signature)] = with_numbers_for_names(text)
        return found

    def _scope(self, scope: ir.Scope, at: Position | None = None) -> Steps:
        origin = ir.Origin(at or self._workflow.signature.at, "")
        first = (ir.Store(origin, x.place, x.value) for x in scope.first_values)
        return self._block((*first, *scope.body))

    def _block(self, block: Iterable[_Line]) -> Steps:
        steps: list[ReplayStep] = []
        for line in block:
            steps += self._steps(line)
            if steps and steps[-1].ends_block:
                break
        return tuple(steps)

    def _steps(self, line: _Line) -> Steps:
        match line:
            case ir.Remark():
                return ()
            case ir.Hold() | ir.EndSetUp() | ir.FinishHandlers():
                # They follow from the handlers, which are compared themselves.
                return ()
            case ir.Leave() | ir.End() if not line.origin.text:
                return ()
            case ir.Discard() if patch_id(line.value, "deprecated_patch"):
                return ()
            case ir.Store() if self._only_declares(line):
                return ()
            case ir.IfElse():
                return self._arms(line.arms)
            case ir.Branch():
                # Even a branch that only computes takes a turn among the others.
                at, inside = line.origin.at, self._scope(line.scope, line.origin.at)
                return (ReplayStep(at, "", "branch", inside=inside),) if inside else ()
        step = ReplayStep(line.origin.at, line.origin.text)
        step.is_choice = isinstance(line, ir.Match)
        step.ends_block = isinstance(line, ir.Jump | ir.Leave | ir.Raise | ir.End)
        self._add(step, line)
        if isinstance(line, ir.Launch):
            step.action += f" as {step.stores}"
        if isinstance(line, ir.FanOut):
            return step, *self._collected(line)
        return (step,)

    def _add(self, step: ReplayStep, node: object) -> None:
        """Puts a line, or a part of one, into its step."""
        values = self._values
        match node:
            case ir.Discard(value=ir.CallBuiltIn() as call) if _only_logs(call):
                step.risks += tuple(values.risks(call))
            case ir.Store() | ir.Extend() | ir.Discard() | ir.Binding():
                self._store(step, node)
            case ir.Unpack():
                self._store(step, node)
                # If taking a value apart can fail, all of the value matters.
                if any(values.risks(*node.bindings)):
                    step.risks += (values.text(node.value),)
            case ir.Catch():
                step.action += " ".join([" caught", *sorted(node.kinds)])
                self._store(step, *node.on_success, *node.on_failure)
            case ir.Iterate():
                self._loop(step, node, node.body)
                step.inside = self._block(node.body)
            case ir.FanOut():
                self._loop(step, node, node.scope.body)
                step.action, step.inside = "fan out", self._scope(node.scope, step.at)
            case ir.Scope():
                step.inside += self._scope(node, step.at)
            case ir.Invocation():
                step.action += self._call(step, node)
            case ir.SendSignal():
                step.action = f"send {node.signal.name} to {values.text(node.to)}"
                self._send(step, node.arguments)
            case ir.Upsert():
                self._upsert(step, node)
            case ir.Configure():
                # The history has one list of all the values, in this order.
                shapes = [values.shape(each.value.type) for each in node.bindings]
                step.action = f"configure {node.names} as {shapes}"
                self._store(step, *node.bindings)
            case ir.Leave(value=value) | ir.End(
                outcome=ir.Complete(result=value), interrupts=False
            ):
                step.action = "return"
                self._send(step, [value])
            case ir.Complete(result=value) | ir.Sleep(duration=value):
                step.action += type(node).__name__
                self._send(step, [value])
            case ir.Fail():
                step.action += "fail"
                step.data = f"{node.kind} {self._read(step, *node.values)}"
            case ir.ContinueAsNew():
                has_queues = any(each.arrival for each in self._workflow.handlers)
                drops = has_queues and not node.hands_over_arrivals
                step.action += "continue as new" + ", dropping" * drops
                step.action += ", carrying" * node.carries_compensations
                step.data = "".join(sorted(variable(x.name) for x in node.leaves_set))
                self._send(step, node.arguments)
            case _ if isinstance(node, ir.Expression):
                step.test += f"{self._read(step, node)}, "
            case ir.Node():
                self._add_fields(step, node)
            case _:
                step.action += f"{values.text(node)} "

    def _add_fields(self, step: ReplayStep, node: ir.Node) -> None:
        # A choice matters only if something inside it does.
        if not isinstance(node, ir.Match | ir.Arm):
            step.action += f"{type(node).__name__} "
        for name, value in meaning_of(node):
            parts = value if type(value) is tuple else (value,)
            if all(isinstance(each, _Line) for each in parts):
                for inner in self._block(parts):
                    inner.test += f" in {name}"
                    step.inside += (inner,)
            else:
                for each in parts:
                    self._add(step, each)

    def _only_declares(self, store: ir.Store) -> bool:
        """A variable's first value comes and goes with its readers, so is no step."""
        if store.origin.text or not isinstance(store.place, ir.Load):
            return False
        name, value = store.place.var.name, self._values.text(store.value)
        # No empty value is true: that raises a flag.
        is_empty = not variables_in(value) and value != repr(True)
        if is_empty:
            self.empty_values.setdefault(name, set()).add(value)
        return is_empty or value == variable(name)

    def _read(self, step: ReplayStep, *nodes: ir.Node) -> str:
        step.risks += tuple(self._values.risks(*nodes))
        text = self._values.listed(nodes)
        # Even a test or an argument may write, as `pop` does.
        if written := _written_by(*nodes):
            step.writes |= written
            step.stores += text
        return text

    def _store(self, step: ReplayStep, *nodes: ir.Node) -> None:
        step.risks += tuple(self._values.risks(*nodes))
        step.stores += self._values.listed(nodes)
        step.writes |= _written_by(*nodes)

    def _upsert(self, step: ReplayStep, upsert: ir.Upsert) -> None:
        """A replay compares only that there is one, and not what it sets."""
        step.action = f"upsert {upsert.kind}"
        entries = sorted(upsert.entries, key=ir.field_name)
        step.data = self._read(step, *entries)
        # The SDK sends nothing for a memo that only removes what is not there.
        types = [each.value.type for each in entries]
        if upsert.kind == "memo" and all(x.null or x.kind == "any" for x in types):
            step.test = step.data

    def _send(self, step: ReplayStep, values: Sequence[ir.Expression]) -> None:
        # What is left out at the end is the same as a parameter that is not there yet.
        while values and ir.is_null(values[-1]):
            values = values[:-1]
        step.data += self._read(step, *values)

    def _arms(self, arms: Sequence[ir.Arm]) -> Steps:
        """Each `elif` is an `if` inside an `else`, so that any of them can drop out."""
        if not arms:
            return ()
        arm, step = arms[0], ReplayStep(arms[0].origin.at, arms[0].origin.text)
        (test,) = map(self._values.decided, arm.tests) if arm.tests else (True,)
        if isinstance(test, bool):
            return self._block(arm.body) if test else self._arms(arms[1:])
        step.test, step.inside = f"if {self._read(step, test)}", self._block(arm.body)
        if rest := self._arms(arms[1:]):
            step.inside += (ReplayStep(rest[0].at, "", test="else", inside=rest),)
        return (step,)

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
            step = ReplayStep(loop.origin.at, loop.origin.text)
            parts = (
                x.items[position] if isinstance(x, ir.MakeTuple) else x for x in ends
            )
            sources = sorted(set(map(self._values.text, parts)))
            step.stores = f"{self._values.text(binding.place)} of {', '.join(sources)}"
            step.writes = _written_by(binding)
            step.risks = (step.stores,) * any(self._values.risks(binding))
            yield step

    def _call(self, step: ReplayStep, call: ir.Invocation) -> str:
        callee = call.callee
        self._send(step, call.arguments)
        step.options += repr(_spelled({**callee.options, **call.options}))
        for place in (call.options.get("task_queue"), call.endpoint):
            if isinstance(place, ir.Node):
                step.data += f" on {self._read(step, place)}"
        queue = callee.options.get("task_queue")
        if isinstance(queue, ir.Format):
            step.risks += (self._template(callee, queue, call.arguments),)
        action = f"{callee.kind} {callee.owner}.{callee.name}"
        action += f" -> {self._values.shape(callee.result)}"
        action += " needed" * callee.result_is_checked + " detached" * call.is_detached
        action += " local" * call.is_local + " finally" * call.is_finally
        if callee.id_scheme:
            action += f" id {self._template(callee, callee.id_scheme, call.arguments)}"
        for undo in call.compensations:
            step.data += "; "
            action += f" undone by {self._call(step, undo)}"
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


def _routine(signature: ir.Signature, steps: Steps) -> ReplayStep:
    names = [each.name for each in signature.parameters]
    # Reaching the last line ends it just the same.
    if steps and steps[-1].action == "return":
        steps[-1].action = ""
    return ReplayStep(
        signature.at,
        f"{signature.kind} {signature.name}",
        options=repr(_spelled(signature.options)),
        writes=frozenset(names),
        stores=", ".join(map(variable, names)),
        inside=steps,
    )


def _only_logs(call: ir.CallBuiltIn) -> bool:
    return call.function.name == "log" and not _written_by(call)


def _written_by(*nodes: ir.Node) -> frozenset[str]:
    effects = ir.effects_of(*nodes)
    written = [*effects.stores, *map(ir.root_of, effects.changes)]
    return frozenset(each.name for each in written if each)


def _pass_ends(*nodes: ir.Node) -> Iterator[ir.Leave]:
    """Those of a fan-out's body, but not of another fan-out inside it."""
    for node in nodes:
        if isinstance(node, ir.Leave):
            yield node
        elif not isinstance(node, ir.FanOut):
            yield from _pass_ends(*ir.children(node))


def _spelled(options: object) -> object:
    if isinstance(options, Mapping):
        return sorted((key, _spelled(each)) for key, each in options.items())
    return options.text if isinstance(options, ir.Format) else options
