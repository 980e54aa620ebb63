"""A workflow's module."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from twfgen import ir
from twfgen.emit.literals import call, keywords, string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.bodies import statements
from twfgen.emit.python.bodies.enum_tests import retests_an_enum
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.emit.python.bodies.members import Members
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.dispatch import Dispatch
from twfgen.emit.python.lines import (
    docstring_in,
    documentation,
    has_code,
    header_of,
    method_body,
    suite,
)
from twfgen.emit.python.options import option_keywords
from twfgen.emit.python.search_attributes import search_attribute_key
from twfgen.emit.release_facts import VersionArm


def workflow_module(
    calls: Calls, workflow: ir.WorkflowDef, arms: Sequence[VersionArm]
) -> OutputFile:
    names, signature, parts = calls.names, workflow.signature, _Class(calls, workflow)
    class_name, members = names.class_of(signature), parts.members
    # The support to set up, and the modules to import, are known once all is written.
    body = parts.body()
    handlers = {each.signature: parts.handler(each) for each in workflow.handlers}
    run, inner = parts.run(body)
    conditions = [parts.condition(*each) for each in members.conditions.values()]
    opening, takes_arguments = parts.opening()
    dispatch = Dispatch(names, calls.origins[signature.package], class_name, arms)
    pins_itself, forwarding = bool(arms) and not dispatch.forwards, ""
    if pins_itself and not takes_arguments:
        opening.insert(0, "self._pinned = _pin()")
    if dispatch.forwards:
        state = {name: names.annotation(v.type) for v, name in members.state.items()}
        decorators = {f"{e.kind} {e.name}": handlers[e]["decorator"] for e in handlers}
        forwarding = dispatch.forwarding(signature.name, state, decorators)
    text = dispatch.module.render(
        "workflow.py.j2",
        name=string(signature.name),
        class_name=dispatch.design_class if forwarding else class_name,
        closes_over_a_loop=members.closes_over_a_loop,
        retests_an_enum=any(map(retests_an_enum, ir.scopes_of(workflow))),
        docstring=docstring_in(documentation(signature.comments), 1),
        init=method_body(opening) if has_code(opening) else "",
        init_takes_arguments=takes_arguments,
        attribute_keys=parts.attribute_keys(),
        conditions=conditions,
        handlers=list(handlers.values()),
        run=header_of(names, signature) | {"body": run},
        inner_body=inner,
        choice=dispatch.choice() if pins_itself else "",
        forwarding=forwarding,
    )
    return dispatch.module.file(
        [f"The {signature.name} workflow."], text, sandboxed=True
    )


class _Class:
    def __init__(self, calls: Calls, workflow: ir.WorkflowDef) -> None:
        self._calls, self._names, self._workflow = calls, calls.names, workflow
        self.members = Members(calls.names, workflow)

    def _writer(self, signature: ir.Signature, scope: ir.Scope) -> FunctionWriter:
        return FunctionWriter(
            self._calls, signature, scope, statements.write, self.members
        )

    def body(self) -> list[str]:
        return self._writer(self._workflow.signature, self._workflow.scope).written()

    def run(self, body: list[str]) -> tuple[str, str]:
        """If handlers or branches can end the run, the body is a method of its own."""
        members, inner = self.members, ""
        if ending := members.used.get("ending"):
            started = call(
                "self._body", *self._names.parameters(members.workflow.signature)
            )
            inner, body = method_body(body), [f"return await {ending}.run({started})"]
        if self._workflow.compensates:
            body = [f"async with {members.support('compensations')}:", *suite(body)]
        return method_body(body), inner

    def handler(self, handler: ir.HandlerDef) -> dict[str, Any]:
        signature = handler.signature
        writer = self._writer(signature, self._with_null_tests(handler))
        lines = self._queued(handler, writer)
        if ir.fails_through_the_body(self._workflow, handler):
            guard = f"with {self.members.support('ending')}.failing_through_the_body():"
            lines = [guard, *suite(lines)]
        options = {"name": string(signature.name)}
        options |= option_keywords(signature.options, "handler")
        return header_of(self._names, signature) | {
            "decorator": call(f"@workflow.{signature.kind}", *keywords(options)),
            "is_async": writer.effects.waits or handler.is_serial,
            "is_waited_for": handler.is_waited_for,
            "body": method_body(lines, documentation(signature.comments)),
            "validator": self._validator(handler),
        }

    def _validator(self, handler: ir.HandlerDef) -> str:
        """Its body, if the handler has anything to reject an update for."""
        signature, shape = handler.signature, self._names.system.shape
        if handler.validator:
            return method_body(self._writer(signature, handler.validator).written())
        is_typed = any(shape(each.type).kind != "any" for each in signature.parameters)
        if signature.kind == "update" and is_typed:
            return docstring_in(
                ["Keeps arguments that do not fit out of the history."], 2
            )
        return ""

    def condition(self, name: str, condition: ir.Named) -> dict[str, str]:
        signature = replace(
            self._workflow.signature, parameters=(), result=condition.type
        )
        line = ir.Leave(ir.Origin(signature.at, ""), condition.value)
        lines = self._writer(signature, ir.Scope(frozenset(), (), (line,))).written()
        return {"name": name, "body": method_body(lines)}

    def attribute_keys(self) -> dict[str, str]:
        names, types = self._names, self._names.system.search_attributes
        return {
            key: search_attribute_key(
                names.use("SearchAttributeKey"), name, types[name]
            )
            for name, key in self.members.attribute_keys.items()
        }

    def _with_null_tests(self, handler: ir.HandlerDef) -> ir.Scope:
        """mypy cannot see what a validator has tested, so those tests are repeated."""

        def checks(scope: ir.Scope) -> int:
            written = self._writer(handler.signature, scope).scope
            return sum(1 for _ in ir.find(ir.Check, written))

        scope = handler.scope
        for test in reversed(handler.validator.body if handler.validator else ()):
            longer = replace(scope, body=(test, *scope.body))
            scope = longer if checks(longer) < checks(scope) else scope
        return scope

    def _in_its_turn(self, writer: FunctionWriter) -> list[str]:
        body = writer.scope.body
        holds = sum(isinstance(each, ir.Hold) for each in body)
        writer.block(body[:holds])
        with writer.under(f"async with {self.members.support('turns')}:"):
            writer.body(replace(writer.scope, body=body[holds:]))
        return writer.lines

    def _queued(self, handler: ir.HandlerDef, writer: FunctionWriter) -> list[str]:
        """A handler's lines, with those that queue its arrival."""
        lines = self._in_its_turn(writer) if handler.is_serial else writer.written()
        if handler.arrival is None:
            return lines
        queue = self.members.queues[handler.signature]
        arrival = writer.spell(handler.arrival)
        is_plain = (
            handler.signature.result.kind == "null"
            and isinstance(handler.scope.body[-1], ir.Leave)
            and not any(each.origin.text for each in ir.find(ir.Leave, handler.scope))
            and not isinstance(handler.arrival, ir.Copy)
            and writer.effects.stores.isdisjoint(writer.locals.parameters)
        )
        if is_plain:
            return [*lines, f"{queue}.add({arrival})"]
        return [f"with {queue}.added_after({arrival}):", *suite(lines)]

    def opening(self) -> tuple[list[str], bool]:
        """The lines of `__init__`, and whether they read the run's arguments."""
        workflow = self._workflow
        writer = self._writer(workflow.signature, workflow.opening)
        writer.frame.variables.update(workflow.state)
        writer.written()
        # Configs, and the state that is made from them, get their values in the body.
        for var in workflow.state:
            if var not in writer.frame.stored:
                writer.target(var)
        for condition in workflow.may_start_set:
            with writer.under(f"if was_left_set({string(condition.name)}):"):
                writer.line(f"{writer.name_of(condition)} = True")
        takes_arguments = any(v in writer.locals.parameters for v in writer.frame.used)
        return writer.lines + self.members.making(), takes_arguments
