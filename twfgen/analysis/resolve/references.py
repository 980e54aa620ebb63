"""Resolves what each statement calls, signals or waits for."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial

from twfgen.analysis.design import CallSite, Options, SendSite
from twfgen.analysis.resolve.arguments import Binder, count
from twfgen.analysis.resolve.context import Origin, Resolution
from twfgen.analysis.resolve.definitions import check_not_reserved
from twfgen.analysis.resolve.directives import retry_profiles, with_retry_directive
from twfgen.analysis.resolve.option_values import read_options
from twfgen.analysis.resolve.packages import Unit
from twfgen.diagnostics import did_you_mean
from twfgen.language.options import Context
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, operands, root, statements

Promises = Mapping[str, s.Promise]


def resolve_references(resolution: Resolution) -> None:
    binder = Binder(resolution)
    waits: list[s.Await | s.Case] = []
    for unit in resolution.symbols.units:
        origins: list[Origin] = [*unit.package.workflows]
        for service in unit.package.services:
            origins += (
                operation
                for operation in service.operations
                if operation not in resolution.design.backing
            )
        for origin in origins:
            _Resolver(resolution, binder, unit, origin, waits).run()
    binder.finish()
    for wait in waits:
        _check_binding_count(resolution, wait)
    _move_callers_queues(resolution)


class _Resolver:
    def __init__(
        self,
        resolution: Resolution,
        binder: Binder,
        unit: Unit,
        origin: Origin,
        waits: list[s.Await | s.Case],
    ) -> None:
        self.resolution = resolution
        self.design = resolution.design
        self.symbols = resolution.symbols
        self.diagnostics = resolution.diagnostics
        self.binder = binder
        self.unit = unit
        self.origin = origin
        self.waits = waits
        self.handlers = origin.handlers if isinstance(origin, s.Workflow) else ()
        self.state = origin.state if isinstance(origin, s.Workflow) else ()
        self.conditions: dict[str, s.DeclareCondition] = {}
        self.every_promise: dict[str, s.Promise] = {}

    def run(self) -> None:
        body = self.origin.body
        for block in (self.state, body, *(handler.body for handler in self.handlers)):
            for statement in statements(block):
                if isinstance(statement, s.DeclareCondition):
                    self.declare(statement)
                elif isinstance(statement, s.Promise):
                    self.every_promise.setdefault(statement.name.name, statement)
        self.block(self.state, ChainMap())
        self.block(body, ChainMap())
        top_level = {
            each.name.name: each for each in body if isinstance(each, s.Promise)
        }
        for handler in self.handlers:
            self.block(handler.body, ChainMap(top_level))

    def declare(self, statement: s.DeclareCondition) -> None:
        name = statement.name.name
        check_not_reserved(name, statement.at, self.diagnostics)
        first = self.conditions.setdefault(name, statement)
        if first is not statement:
            self.diagnostics.warning(
                statement.at,
                "DUPLICATE_CONDITION",
                f"condition `{name}` is already declared on line {first.at.line}",
                "remove one of them",
            )

    def block(self, block: s.Block, outer: ChainMap[str, s.Promise]) -> None:
        # An explicit stack, as each `elif` nests one deeper.
        pending = [(iter(block), outer.new_child())]
        while pending:
            remaining, promises = pending[-1]
            statement = next(remaining, None)
            if statement is None:
                pending.pop()
                continue
            self.statement(statement, promises)
            for inner in reversed(blocks(statement)):
                pending.append((iter(inner), promises.new_child()))

    def statement(
        self, statement: s.Statement, promises: ChainMap[str, s.Promise]
    ) -> None:
        match statement:
            case s.Await() | s.Case():
                self.target(statement, promises)
                for binding in statement.bindings:
                    if isinstance(binding, s.Name):
                        check_not_reserved(binding.name, binding.at, self.diagnostics)
                if statement.bindings:
                    self.waits.append(statement)
            case s.Promise():
                self.target(statement, promises)
                check_not_reserved(statement.name.name, statement.at, self.diagnostics)
                promises[statement.name.name] = statement
            case s.Send():
                self.send(statement, promises)
            case s.SetCondition(name=s.Name(name=name)) if name not in self.conditions:
                self.diagnostics.error(
                    statement.at,
                    "UNDEFINED_CONDITION",
                    f"`{self.origin.name}` has no condition `{name}`",
                    did_you_mean(name, self.conditions)
                    or f"declare `condition {name}` under `state:`",
                )
            case s.Close(kind="continue_as_new"):
                deliver = partial(self.design.continuations.__setitem__, statement)
                self.binder.bind(
                    self.origin, statement.arguments, statement.at, deliver
                )

    def target(self, statement: s.Wait, promises: Promises) -> None:
        target = statement.target
        if isinstance(target, s.Call):
            self.call(target, statement.directives)
        elif isinstance(target, s.Arrival):
            self.arrival(target)
        elif isinstance(target, s.Name) and not isinstance(statement, s.Promise):
            if target.name in promises:
                self.design.awaited[target] = promises[target.name]
            elif target.name not in self.conditions:
                self.diagnostics.error(
                    target.at,
                    "UNDEFINED_PROMISE_OR_CONDITION",
                    f"there is no promise or condition `{target.name}` here",
                    self.promise_remedy(target.name, [*promises, *self.conditions]),
                )
            elif statement.bindings:
                self.diagnostics.error(
                    target.at,
                    "CONDITION_RESULT_BINDING",
                    f"condition `{target.name}` has no result to bind",
                    "remove the `->` and its name",
                )

    def promise_remedy(self, name: str, known: Sequence[str]) -> str:
        if promise := self.every_promise.get(name):
            return (
                f"the promise on line {promise.at.line} lasts from there to the end of "
                "its block; bind it earlier, in a block around this line"
            )
        for handler in self.handlers:
            if handler.name == name and handler.kind != "query":
                return f"did you mean `{handler.kind} {name}`?"
        return did_you_mean(name, known) or f"bind it first: `promise {name} <- ...`"

    def arrival(self, arrival: s.Arrival) -> None:
        kind, name = arrival.kind, arrival.name
        for handler in self.handlers:
            if handler.kind == kind and handler.name == name:
                self.design.arrivals[arrival] = handler
                return
        self.diagnostics.error(
            arrival.at,
            f"UNDEFINED_{kind.upper()}",
            f"`{self.origin.name}` has no {kind} `{name}`",
            _handler_remedy(self.handlers, kind, name),
        )

    def call(
        self, call: s.Call, directives: Sequence[s.Directive] = ()
    ) -> CallSite | None:
        options: Options = read_options(
            call.options, self.context(call), self.diagnostics
        )
        retrying = with_retry_directive(self.resolution, options, directives)
        if call.kind != "nexus":
            options = retrying
        elif retrying is not options:
            self.diagnostics.warning(
                call.at,
                "OPTION_MISPLACED",
                "a retry profile has no effect on a Nexus call",
                "remove the directive",
            )
        compensation = catch = None
        for directive in directives:
            if isinstance(directive.value, s.Call):
                compensation = self.compensation(directive.value)
            elif directive.kind == "catch":
                catch = directive.value
        callee = self.callee(call)
        if callee is None:
            return None
        site = CallSite(callee, (), options, compensation, catch)
        self.design.calls[call] = site
        self.resolution.origins[call] = self.origin
        deliver = partial(setattr, site, "arguments")
        self.binder.bind(callee, call.arguments, call.at, deliver)
        return site

    def compensation(self, call: s.Call) -> s.Call | None:
        site = self.call(call)
        if site and "retry_policy" not in self.design.options[site.callee]:
            standard = retry_profiles(self.resolution.settings)["standard"]
            site.options = {"retry_policy": standard}
        return call if site else None

    def context(self, call: s.Call) -> Context:
        if call.kind != "workflow":
            return call.kind
        if isinstance(self.origin, s.Operation):
            return "client"
        return "detached" if call.detached else "child"

    def callee(self, call: s.Call) -> s.Activity | s.Workflow | s.Operation | None:
        find, unit, qualifier = self.symbols.find, self.unit, call.qualifier
        name, at = call.name, call.at
        if call.kind == "activity":
            return find(unit, s.Activity, qualifier, name, at, "UNDEFINED_ACTIVITY")
        if call.kind == "workflow":
            return find(unit, s.Workflow, qualifier, name, at, "UNDEFINED_WORKFLOW")
        self.resolution.origins[call] = self.origin  # Its endpoint is checked anyway.
        service = find(
            unit,
            s.Service,
            qualifier,
            call.service or "",
            at,
            "NEXUS_UNDEFINED_SERVICE",
        )
        operation = service and self.symbols.operation_of(service, call)
        if service and not operation:
            names = [each.name for each in service.operations]
            self.diagnostics.error(
                at,
                "NEXUS_NO_OPERATION",
                f"nexus service `{service.name}` has no operation `{name}`",
                did_you_mean(name, names) or f"it has {', '.join(names) or 'none'}",
            )
        return operation or None

    def send(self, send: s.Send, promises: Promises) -> None:
        head = send.head.name
        promise = None if send.qualifier else promises.get(head)
        started = promise.target if promise else None
        by_handle = isinstance(started, s.Call) and started.kind == "workflow"
        if promise and by_handle:
            workflow = self.handle(send, promise)
        elif (
            send.qualifier
            or self.symbols.declares(self.unit, s.Workflow, head)
            or (send.address and not promise)
        ):
            workflow = self.addressee(send)
        else:
            self.diagnostics.error(
                send.at,
                (
                    "SIGNAL_SEND_HANDLE_NOT_WORKFLOW"
                    if promise
                    else "UNDEFINED_PROMISE_OR_CONDITION"
                ),
                f"`{head}` is neither a workflow nor the promise of one",
                (
                    f"bind it as `promise {head} <- workflow ...`"
                    if promise
                    else self.promise_remedy(head, [*promises])
                ),
            )
            return
        if workflow is None:
            return
        signal = self.symbols.signal_of(workflow, send)
        if signal is None:
            self.diagnostics.error(
                send.at,
                "SIGNAL_SEND_UNDEFINED_SIGNAL" if by_handle else "UNDEFINED_SIGNAL",
                f"`{workflow.name}` has no signal `{send.name}`",
                _handler_remedy(workflow.handlers, "signal", send.name),
            )
            return
        site = self.design.sends[send] = SendSite(workflow, signal, (), by_handle)
        self.resolution.origins[send] = self.origin
        deliver = partial(setattr, site, "arguments")
        self.binder.bind(signal, send.arguments, send.at, deliver)

    def handle(self, send: s.Send, promise: s.Promise) -> s.Workflow | None:
        self.design.awaited[send.head] = promise
        if send.address is not None:
            self.diagnostics.error(
                send.at,
                "HANDLE_TAKES_NO_ID",
                f"the promise `{send.head.name}` already says which run is meant",
                "remove the `id:` line",
            )
        call = promise.target
        assert isinstance(call, s.Call)
        site = self.design.calls.get(call)
        return site.callee if site and isinstance(site.callee, s.Workflow) else None

    def addressee(self, send: s.Send) -> s.Workflow | None:
        head = send.head.name
        workflow = self.symbols.find(
            self.unit, s.Workflow, send.qualifier, head, send.at, "UNDEFINED_WORKFLOW"
        )
        if workflow and send.address is None:
            scheme = workflow.id_scheme
            example = f'"{scheme.text}"' if scheme else "parent"
            self.diagnostics.error(
                send.at,
                "TYPE_NEEDS_ID",
                f"this does not say which run of `{head}` gets the signal",
                f"add an indented line such as `id: {example}`",
            )
        return workflow


def _handler_remedy(handlers: Sequence[s.Handler], kind: str, name: str) -> str:
    for handler in handlers:
        if handler.name == name:
            return f"`{name}` is declared as `{handler.kind} {name}`"
    close = did_you_mean(name, (each.name for each in handlers if each.kind == kind))
    return close or f"declare `{kind} {name}(...):` at the top of the workflow"


def _check_binding_count(resolution: Resolution, wait: s.Await | s.Case) -> None:
    design = resolution.design
    target = design.source(wait.target)
    if isinstance(target, s.Arrival) and target in design.arrivals:
        available = len(design.parameters[design.arrivals[target]])
        source = f"{target.kind} `{target.name}` carries {count(available, 'value')}"
    elif isinstance(target, s.Call) and target in design.calls:
        callee = design.implementation(design.calls[target].callee)
        # Results that are not declared are inferred from the bindings.
        available = len(callee.results) or len(wait.bindings)
        source = f"`{target.name}` has {count(available, 'result')}"
    elif isinstance(target, s.Timer):
        available, source = 0, "a timer has no result"
    else:
        return
    if len(wait.bindings) > available:
        resolution.diagnostics.warning(
            wait.bindings[available].at,
            "BINDING_COUNT",
            f"{source}, so nothing is left to bind here",
            "bind fewer names, or declare more",
        )


def _move_callers_queues(resolution: Resolution) -> None:
    """A default queue with a hole that is no parameter is filled in by each caller."""
    design = resolution.design
    moved: dict[s.Routine, s.Template] = {}
    for routine, options in design.options.items():
        queue = options.get("task_queue")
        if isinstance(queue, s.Template):
            names = {parameter.name for parameter in routine.parameters}
            roots = (root(hole) for hole in operands(queue))
            if any(isinstance(r, s.Name) and r.name not in names for r in roots):
                moved[routine] = queue
    for routine in moved:
        options = design.options[routine]
        design.options[routine] = {
            k: v for k, v in options.items() if k != "task_queue"
        }
    for site in design.calls.values():
        if site.callee in moved:
            site.options = {"task_queue": deepcopy(moved[site.callee]), **site.options}
