"""A workflow as steps, each split into what replay compares and what it does not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field

from twfgen.analysis.design import Options
from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import appended_to, names_written, targets_of
from twfgen.diagnostics import Position
from twfgen.ir.lowering.coercion import fits
from twfgen.language import types as t
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, operands, root
from twfgen.versions.diff.expressions import Values, patch_id, variable, variables_in

_JUMPS = (s.Close, s.Return, s.Break, s.Continue)


@node
class Step:
    """Variables appear in the texts under the marks of `values.variable`."""

    at: Position
    source: str
    action: str = ""
    """What it adds to a history or does to the flow, if anything."""
    risks: list[str] = field(default_factory=list)
    test: str = ""
    """What decides whether the steps inside it run."""
    data: str = ""
    options: str = ""
    writes: set[str] = field(default_factory=set)
    places: str = ""
    """Where it writes."""
    inside: list[Step] = field(default_factory=list)
    is_choice: bool = False
    """Each of its parts matters if one does, since the first that fits is taken."""
    ends_block: bool = False


def walk(steps: Iterable[Step], depth: int = 0) -> Iterator[tuple[int, Step]]:
    for step in steps:
        yield depth, step
        yield from walk(step.inside, depth + 1)


class StepReader:
    """Reads one workflow, taking the `patched()` calls in `answers` as decided."""

    def __init__(
        self, program: Program, workflow: s.Workflow, answers: Mapping[str, bool]
    ) -> None:
        self.values = Values(program, answers)
        self.callees: dict[s.Routine, None] = {}
        self._program, self._design = program, program.design
        self._workflow, self._lifecycle = workflow, program.lifecycles[workflow]
        self._opening = set(self._lifecycle.opening)
        self._routine: s.Routine = workflow
        handled: set[str] = set()
        for handler in workflow.handlers:
            if handler.kind != "query":
                handled |= names_written(handler.body)
                handled.update(each.name for each in self._lifecycle.reads[handler])
        state = self._lifecycle.state
        self.values.only_queried = {each for each in state if each.name not in handled}

    def routine(self, routine: s.Routine) -> Step:
        self._routine = routine
        parameters = self._design.parameters[routine]
        kind = routine.kind if isinstance(routine, s.Handler) else "workflow"
        step = Step(routine.at, f"{kind} {routine.name}")
        step.writes = {parameter.name for parameter in parameters}
        step.places = ", ".join(variable(parameter.name) for parameter in parameters)
        step.options = self._options(self._design.options[routine])
        if isinstance(routine, s.Handler):
            held = self._lifecycle.held.get(routine, ())
            step.test = " ".join(sorted(variable(each.name) for each in held))
            step.test += " abandoned" * ("unfinished_policy" in step.options)
            step.inside = self._block(routine.body)
        else:
            scheme = self._workflow.id_scheme
            step.data = self._scheme(self._workflow, scheme) if scheme else ""
            step.inside = self._block((*self._workflow.state, *routine.body))
        # Reaching the last line ends it just the same.
        if step.inside and step.inside[-1].action == "return":
            step.inside[-1].action = ""
        return step

    def _block(self, block: s.Block) -> list[Step]:
        steps: list[Step] = []
        for statement in block:
            if statement not in self._program.unreachable:
                if statement.commits:
                    steps.append(Step(statement.at, "# twfgen: commit", "commit"))
                steps += self._statement(statement)
            if steps and steps[-1].ends_block:
                break
        return steps

    def _statement(self, statement: s.Statement) -> list[Step]:
        step = Step(statement.at, statement.text)
        if isinstance(statement, (s.Pass, s.DeclareCondition)):
            return []
        if isinstance(statement, s.If):
            return self._if(step, statement)
        if isinstance(statement, s.Evaluate):
            name = patch_id(self._program, statement.value, "deprecated_patch")
            if name is not None:
                self.values.deprecated.add(name)
                return []
        self._write(step, statement)
        if isinstance(statement, (s.Await, s.Case, s.Promise)):
            self._wait(step, statement)
        elif isinstance(statement, s.Send):
            self._send(step, statement)
        elif isinstance(statement, _JUMPS):
            self._jump(step, statement)
        elif isinstance(statement, (s.Assign, s.Evaluate, s.SetCondition)):
            self._compute(step, statement)
        else:
            self._head(step, statement)
        step.inside = [
            each for block in blocks(statement) for each in self._block(block)
        ]
        if isinstance(statement, s.AwaitAll):
            # Even a branch that only computes takes a turn among the others.
            for branch in step.inside:
                branch.action = branch.action or "branch"
        return [step]

    def _if(self, step: Step, statement: s.If) -> list[Step]:
        condition = self.values.decided(statement.condition)
        if isinstance(condition, bool):
            return self._block(statement.then if condition else statement.otherwise)
        step.test = f"if {self.values.text(condition)}"
        step.risks += self.values.risks(condition)
        step.inside = self._block(statement.then)
        if otherwise := self._block(statement.otherwise):
            step.inside.append(Step(otherwise[0].at, "", test="else", inside=otherwise))
        return [step]

    def _head(self, step: Step, statement: s.Statement) -> None:
        values = self.values
        if isinstance(statement, s.Switch):
            step.test, step.is_choice = f"switch {values.text(statement.subject)}", True
            step.risks += values.risks(statement.subject)
        elif isinstance(statement, s.SwitchCase):
            step.test = f"case {values.all(statement.values)}"
            step.risks += (risk for v in statement.values for risk in values.risks(v))
        elif isinstance(statement, s.Loop):
            step.action = f"while {values.all([statement.condition])}"
        elif isinstance(statement, s.ForEach):
            items = values.text(statement.items)
            step.test = step.data = f"for {step.places} in {items}"
            step.risks += values.needed(statement.items)
            if self._program.shape(self._program.types[statement.items]).kind != "list":
                step.risks.append(items)
            # The variable is the item itself, so a write to it changes the list.
            if statement.item.name in names_written(statement.body):
                step.writes |= variables_in(items)
        else:
            step.action = type(statement).__name__

    def _write(self, step: Step, statement: s.Statement) -> None:
        appended = appended_to(statement)
        targets = (appended,) if appended else targets_of(statement)
        places = []
        for target in targets:
            if isinstance(owner := root(target), s.Name):
                step.writes.add(owner.name)
            if isinstance(target, s.Name):
                places.append(variable(target.name))
            else:
                places.append(self.values.text(target))
                step.risks += self.values.risks(target)
        step.places = ", ".join(places) + " first" * (statement in self._opening)

    def _compute(
        self, step: Step, statement: s.Assign | s.Evaluate | s.SetCondition
    ) -> None:
        if isinstance(statement, s.SetCondition):
            step.data = str(statement.value)
            return
        value = statement.value
        step.data = self.values.text(value)
        if isinstance(statement, s.Evaluate):
            step.risks += self.values.risks(value)
        elif len(statement.targets) > 1:
            step.risks.append(f"unpack {len(statement.targets)} {step.data}")
        else:
            step.risks += self.values.risks_as(
                value, self._held_in(statement.targets[0])
            )

    def _held_in(self, place: s.Expression) -> t.Type:
        program = self._program
        if isinstance(place, s.Name):
            return program.types[program.variables[place]]
        return program.types.get(place, t.ANY)

    def _wait(self, step: Step, statement: s.Await | s.Case | s.Promise) -> None:
        target = statement.target
        if isinstance(target, s.Call):
            what = self._call(step, target)
        elif isinstance(target, s.Timer):
            what, step.data = "timer", self.values.text(target.duration)
            step.risks += self.values.risks_as(target.duration, t.DURATION)
        elif isinstance(target, s.Arrival):
            what = f"{target.kind} {target.name}"
        else:
            what = variable(target.name) if isinstance(target, s.Name) else "all"
        step.action = f"{type(statement).__name__} {what}"
        if isinstance(statement, s.Promise):
            step.action += f" as {step.places}"
        elif len(statement.bindings) > 1:
            step.risks.append(f"unpack {step.places}")
        elif statement.bindings:
            wanted = self._held_in(statement.bindings[0])
            if not fits(self._program, self._outcome(target), wanted):
                step.risks.append(f"bind as {self.values.kind(wanted)} {step.places}")

    def _outcome(self, target: s.Target | s.AwaitAll) -> t.Type:
        design = self._design
        if isinstance(target, s.Name) and target in design.awaited:
            target = design.awaited[target].target
        if isinstance(target, s.Call):
            return self._program.results[design.calls[target].callee]
        if isinstance(target, s.Arrival):
            for parameter in design.parameters[design.arrivals[target]]:
                return self._program.types[parameter]
        return t.NULL

    def _call(self, step: Step, call: s.Call) -> str:
        site = self._design.calls[call]
        callee, program = site.callee, self._program
        self.callees[callee] = None
        self._arguments(step, callee, site.arguments)
        result = self.values.kind(program.results[callee])
        what = f"{call.kind} {call.service or ''}.{call.name} -> {result}"
        what += " needed" * (callee in program.computed_with)
        what += " detached" * call.detached + " caught" * bool(site.catch)
        defaults = self._design.options[callee]
        step.options += self._options({**defaults, **site.options})
        templates = [site.options.get("task_queue"), call.endpoint]
        for template in templates:
            if isinstance(template, s.Template):
                step.data += f" on {self.values.text(template)}"
                step.risks += self.values.risks(template)
        if isinstance(queue := defaults.get("task_queue"), s.Template):
            step.risks.append(self._scheme(callee, queue, site.arguments))
        if isinstance(callee, s.Workflow) and callee.id_scheme:
            what += f" id {self._scheme(callee, callee.id_scheme, site.arguments)}"
        if site.compensation:
            what += f" undone by {self._call(step, site.compensation)}"
        return what

    def _scheme(
        self,
        callee: s.Routine,
        template: s.Template,
        arguments: Sequence[s.Expression | None] = (),
    ) -> str:
        """A template over a callee's parameters, with their positions or values."""
        given = {
            parameter.name: self.values.all(arguments[position : position + 1])
            or str(position)
            for position, parameter in enumerate(self._design.parameters[callee])
        }

        def spelled(part: str | s.Expression) -> str:
            if isinstance(part, s.Field):
                return f"{spelled(part.base)}.{part.name}"
            return f"{{{given[part.name]}}}" if isinstance(part, s.Name) else repr(part)

        return "".join(map(spelled, template.parts))

    def _arguments(
        self, step: Step, callee: s.Routine, arguments: Sequence[s.Expression | None]
    ) -> None:
        # What is left out at the end is the same as a parameter that is not there yet.
        given = list(arguments)
        while given and given[-1] is None:
            given.pop()
        step.data += f"({self.values.all(given)})"
        parameters = self._design.parameters[callee]
        for argument, parameter in zip(arguments, parameters, strict=True):
            step.risks += self.values.risks_as(argument, self._program.types[parameter])

    def _send(self, step: Step, send: s.Send) -> None:
        site = self._design.sends[send]
        address = [each for each in (send.address, send.run_id) if each is not None]
        spelled = (e if isinstance(e, str) else self.values.text(e) for e in address)
        target = variable(send.head.name) if site.by_handle else " ".join(spelled)
        step.action, step.data = f"send {send.name} to {target}", ""
        self._arguments(step, site.signal, site.arguments)

    def _jump(
        self, step: Step, statement: s.Close | s.Return | s.Break | s.Continue
    ) -> None:
        step.ends_block = True
        if isinstance(statement, (s.Break, s.Continue)):
            step.action = type(statement).__name__
        elif isinstance(statement, s.Return):
            step.action = "return"
            self._results(step, self._routine, statement.values)
        elif statement.kind == "continue_as_new":
            put_off = self._lifecycle.put_off.get(statement, ())
            step.action = " ".join(
                ["continue as new", *(each.name for each in put_off)]
            )
            left_set = self._lifecycle.left_set.get(statement, ())
            step.data = "".join(sorted(variable(each.name) for each in left_set))
            step.action += ", carrying" * statement.carries
            step.action += ", dropping" * statement.drops_arrivals
            self._arguments(step, self._workflow, self._design.continuations[statement])
        else:
            given = [argument.value for argument in statement.arguments]
            is_return = statement.kind == "complete" and self._routine is self._workflow
            step.action = "return" if is_return else f"close {statement.kind}"
            if statement.kind == "complete":
                self._results(step, self._workflow, given)
            else:
                step.data = self.values.all(given)
                step.risks += (
                    risk for each in given for risk in self.values.risks(each)
                )

    def _results(
        self, step: Step, routine: s.Routine, given: Sequence[s.Expression]
    ) -> None:
        step.data = self.values.all(given)
        result = self._program.results[routine]
        wanted = result.items if len(given) > 1 else (result,)
        for position, value in enumerate(given):
            type_ = wanted[position] if position < len(wanted) else t.ANY
            step.risks += self.values.risks_as(value, type_)

    def _options(self, options: Options) -> str:
        def spelled(value: object) -> object:
            if isinstance(value, Mapping):
                return sorted((key, spelled(each)) for key, each in value.items())
            is_filled = isinstance(value, s.Template) and operands(value)
            return value.text if isinstance(value, s.Template) and is_filled else value

        return repr(spelled(options))
