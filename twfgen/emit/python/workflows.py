"""A workflow's module."""

from collections.abc import Sequence
from typing import NamedTuple

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.literals import string
from twfgen.emit.output import OutputFile
from twfgen.emit.python import statements
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.dispatch import Dispatch
from twfgen.emit.python.function import FunctionWriter
from twfgen.emit.python.lines import docstring_in, documentation, method_body, suite
from twfgen.emit.python.members import Members
from twfgen.emit.python.options import option_keywords
from twfgen.emit.release_facts import VersionArm


class Method(NamedTuple):
    """What `workflow.py.j2` is told of a method. Its `body` is indented."""

    name: str
    parameters: str
    result: str
    body: str
    kind: str = ""
    decorator: str = ""
    is_async: bool = True
    is_waited_for: bool = False


def workflow_module(
    calls: Calls, workflow: ir.WorkflowDef, arms: Sequence[VersionArm]
) -> OutputFile:
    names, signature = calls.names, workflow.signature
    parts = _Class(calls, workflow)
    dispatch = Dispatch(names, signature.name, names.class_of(signature), arms)
    # The support that `run` and `__init__` set up is known once all bodies are written.
    body = parts.body()
    handlers = [parts.handler(each) for each in workflow.handlers]
    run, inner = parts.run(body)
    opening, takes_arguments = parts.opening()
    if not takes_arguments:
        opening[:0] = dispatch.opening()
    has_init = any(line and not line.startswith("#") for line in opening)
    decorators = {
        f"{each.signature.kind} {each.signature.name}": method.decorator
        for each, method in zip(workflow.handlers, handlers, strict=True)
    }
    text = source.render(
        names.settings,
        "workflow.py.j2",
        closes_over_a_loop=parts.members.closes_over_a_loop,
        heading=dispatch.heading(),
        docstring=docstring_in(documentation(signature.comments), 1),
        init=parts.method(signature, "__init__", opening) if has_init else None,
        init_takes_arguments=takes_arguments,
        init_decorators=dispatch.decorators() if takes_arguments else [],
        handlers=handlers,
        run=run,
        inner_body=inner,
        dispatch=dispatch.lines(parts.members.state, decorators),
    )
    origins = calls.origins(signature.package) | dispatch.origins
    summary = [f"The {signature.name} workflow."]
    return source.python_file(names, summary, text, origins, sandboxed=True)


class _Class:
    def __init__(self, calls: Calls, workflow: ir.WorkflowDef) -> None:
        self._calls, self._names, self._workflow = calls, calls.names, workflow
        self.members = Members(calls.names, workflow)

    def _writer(self, signature: ir.Signature, scope: ir.Scope) -> FunctionWriter:
        return FunctionWriter(
            self._calls, signature, scope, statements.write, self.members
        )

    def method(
        self,
        signature: ir.Signature,
        name: str,
        lines: list[str],
        docs: Sequence[str] = (),
    ) -> Method:
        parameters = ", ".join(["self", *self._names.signature(signature)])
        result = self._names.annotation(signature.result)
        return Method(name, parameters, result, method_body(lines, docs))

    def body(self) -> list[str]:
        return self._writer(self._workflow.signature, self._workflow.scope).lines()

    def run(self, body: list[str]) -> tuple[Method, Method | None]:
        """If handlers or branches can end the run, the body is a method of its own."""
        signature, used, inner = self._workflow.signature, self.members.used, None
        if "ending" in used:
            inner = self.method(signature, "_body", body)
            arguments = ", ".join(self._names.parameters(signature))
            body = [f"return await {used['ending']}.run(self._body({arguments}))"]
        if self._workflow.compensates:
            body = [
                f"async with {self.members.support('compensations')}:",
                *suite(body),
            ]
        return self.method(signature, "run", body), inner

    def handler(self, handler: ir.HandlerDef) -> Method:
        signature, effects = handler.signature, ir.effects_of(handler.scope)
        lines = self._queued(handler, effects)
        if ir.fails_through_the_body(self._workflow, handler):
            guard = f"with {self.members.support('ending')}.failing_through_the_body():"
            lines = [guard, *suite(lines)]
        keywords = {"name": string(signature.name)}
        keywords |= option_keywords(
            signature.options, "handler", lambda e: string(e.text)
        )
        listed = ", ".join(f"{key}={value}" for key, value in keywords.items())
        name, docs = self._names.of(signature), documentation(signature.comments)
        return self.method(signature, name, lines, docs)._replace(
            kind=signature.kind,
            decorator=f"@workflow.{signature.kind}({listed})",
            is_async=effects.waits,
            is_waited_for=handler.is_waited_for,
        )

    def _queued(self, handler: ir.HandlerDef, effects: ir.Effects) -> list[str]:
        """A handler's lines, with those that queue its arrival."""
        writer = self._writer(handler.signature, handler.scope)
        lines = writer.lines()
        if handler.arrival is None:
            return lines
        queue = self.members.queues[handler.signature]
        arrival = writer.spell(handler.arrival)
        last = handler.scope.body[-1]
        ends = [e for e in ir.find(ir.Leave, handler.scope) if e.origin.text]
        is_changed = isinstance(
            handler.arrival, ir.Copy
        ) or not effects.stores.isdisjoint(writer.locals.parameters)
        is_plain = isinstance(last, ir.Leave) and not (ends or is_changed)
        if is_plain and handler.signature.result.kind == "null":
            return [*lines, f"{queue}.add({arrival})"]
        return [f"with {queue}.added_after({arrival}):", *suite(lines)]

    def opening(self) -> tuple[list[str], bool]:
        """The lines of `__init__`, and whether they read the run's arguments."""
        workflow = self._workflow
        writer = self._writer(workflow.signature, workflow.opening)
        writer.frame.variables.update(workflow.state)
        lines = writer.lines()
        for condition in workflow.may_start_set:
            is_set = f"{writer.name_of(condition)} = True"
            lines += [f"if was_left_set({string(condition.name)}):", *suite([is_set])]
        takes_arguments = any(
            var in writer.locals.parameters for var in writer.frame.used
        )
        return lines + self._support(), takes_arguments

    def _support(self) -> list[str]:
        annotation, used = self._names.annotation, self.members.used
        queues = [
            (each.name, queue, annotation(ir.result_of(ir.Message(each))))
            for each, queue in self.members.queues.items()
        ]
        entries = (f"{string(name)}: ({queue}, {kind})" for name, queue, kind in queues)
        result = annotation(self._workflow.signature.result)
        made = {
            "set_up": "SetUpPhase()",
            "ending": f"RunEnding[{result}]({used.get('set_up', '')})",
            "compensations": "Compensations()",
            "backlog": f"Backlog({{{', '.join(entries)}}})",
        }
        lines = [f"{queue} = Arrivals[{kind}]()" for _, queue, kind in queues]
        order = list(made).index
        return lines + [
            f"{used[name]} = {made[name]}" for name in sorted(used, key=order)
        ]
