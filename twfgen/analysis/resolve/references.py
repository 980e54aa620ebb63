"""Resolves what each statement calls, signals or waits for."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain

from twfgen.analysis.design import CallSite, Design, SendSite
from twfgen.analysis.resolve import policies
from twfgen.analysis.resolve.arguments import Binder, count
from twfgen.analysis.resolve.context import Origin, Resolution
from twfgen.analysis.resolve.definitions import check_not_reserved
from twfgen.analysis.resolve.option_values import read_options
from twfgen.analysis.resolve.symbols import declares, look_up
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.language.options import Context
from twfgen.parser import syntax as s
from twfgen.parser.walk import blocks, statements

Promises = dict[str, s.Promise]


def resolve_references(resolution: Resolution) -> None:
    design, binder = resolution.design, Binder(resolution)
    every: list[s.Statement] = []
    for package in design.packages:
        operations = [op for each in package.services for op in each.operations]
        in_handlers = [each for each in operations if each not in design.backing]
        origins: list[Origin] = [*package.workflows, *in_handlers]
        for origin in origins:
            every += _Resolver(resolution, binder, origin).run()
    binder.finish()
    for statement in every:
        if isinstance(statement, (s.Await, s.Case)) and statement.bindings:
            _check_bindings(design, statement, resolution.diagnostics)


class _Resolver:
    def __init__(self, resolution: Resolution, binder: Binder, origin: Origin) -> None:
        self.resolution, self.binder, self.origin = resolution, binder, origin
        self.design, self.diagnostics = resolution.design, resolution.diagnostics
        self.package = self.design.package_of[origin]
        self.handlers = origin.handlers if isinstance(origin, s.Workflow) else ()
        self.conditions: dict[str, s.DeclareCondition] = {}
        self.every_promise: Promises = {}

    def run(self) -> list[s.Statement]:
        """Gives the statements that it has resolved."""
        state = self.origin.state if isinstance(self.origin, s.Workflow) else ()
        body, bodies = self.origin.body, [each.body for each in self.handlers]
        every = statements([*chain(state, body, *bodies)])
        for statement in every:
            if isinstance(statement, (s.DeclareCondition, s.Promise)):
                self.declare(statement)
        self.block(state, {})
        top_level = self.block(body, {})
        for block in bodies:
            self.block(block, top_level)
        return every

    def declare(self, statement: s.DeclareCondition | s.Promise) -> None:
        name = statement.name.name
        check_not_reserved(name, statement.at, self.diagnostics)
        if isinstance(statement, s.Promise):
            self.every_promise.setdefault(name, statement)
        elif (first := self.conditions.setdefault(name, statement)) is not statement:
            self.diagnostics.warning(
                statement.at,
                "DUPLICATE_CONDITION",
                f"condition `{name}` is already declared on line {first.at.line}",
                "remove one of them",
            )

    def block(self, block: s.Block, outer: Promises) -> Promises:
        """Gives the promises that are in scope at its end."""
        promises = outer
        for statement in block:
            match statement:
                case s.Await() | s.Case():
                    self.wait(statement, promises)
                case s.Promise():
                    self.wait(statement, promises)
                    promises = dict(outer) if promises is outer else promises
                    promises[statement.name.name] = statement
                case s.Send():
                    self.send(statement, promises)
                case s.Evaluate(value=s.Apply() as applied):
                    self.cancellation(applied, promises)
                case s.SetCondition(name=s.Name(name=name)):
                    if name not in self.conditions:
                        self.diagnostics.error(
                            statement.at,
                            "UNDEFINED_CONDITION",
                            f"`{self.origin.name}` has no condition `{name}`",
                            did_you_mean(name, self.conditions)
                            or f"declare `condition {name}` under `state:`",
                        )
                case s.Close(kind="continue_as_new"):
                    self.binder.bind(statement, self.origin)
            for inner in blocks(statement):
                self.block(inner, promises)
        return promises

    def wait(self, statement: s.Wait, promises: Promises) -> None:
        match target := statement.target:
            case s.Call():
                self.call(target, statement.directives)
            case s.Arrival(kind=kind):
                code = f"UNDEFINED_{kind.upper()}"
                if handler := self.handler(self.origin, kind, target, code):
                    self.design.arrivals[target] = handler
            case s.Name(name=name) if name in promises:
                self.design.awaited[target] = promises[name]
            case s.Name(name=name) if name not in self.conditions:
                self.diagnostics.error(
                    target.at,
                    "UNDEFINED_PROMISE_OR_CONDITION",
                    f"there is no promise or condition `{name}` here",
                    self.promise_remedy(name, [*promises, *self.conditions]),
                )
            case s.Name() if isinstance(statement, s.Await | s.Case):
                if statement.bindings:
                    self.diagnostics.error(
                        target.at,
                        "CONDITION_RESULT_BINDING",
                        f"condition `{target.name}` has no result to bind",
                        "remove the `->` and its name",
                    )
        catch, call = s.directive(statement, "catch"), self.design.source(target)
        if catch and isinstance(catch.value, s.Caught) and call in self.design.calls:
            if catch.value.kinds:
                policies.stop_retrying(self.resolution, call, catch.value.kinds)
            elif call.kind == "activity":
                policies.bound_retries(self.resolution, call)

    def cancellation(self, applied: s.Apply, promises: Promises) -> None:
        """`cancel(p)`, or `p.cancel()`. Of what is no promise, these are helpers."""
        match applied.function, applied.arguments:
            case s.Name(name="cancel"), [(None, s.Name() as handle)]:
                pass
            case s.Field(base=s.Name() as handle, name="cancel"), []:
                pass
            case _:
                return
        name = handle.name
        if promise := promises.get(name):
            self.design.awaited[handle] = promise
            applied.function = s.Name(applied.at, "cancel")
            applied.arguments = (s.Argument(None, handle),)
            target = promise.target
            if isinstance(target, s.Arrival) or getattr(target, "detached", False):
                self.diagnostics.error(
                    applied.at,
                    "CANNOT_CANCEL",
                    f"`{name}` is the promise of a message or of a detached call",
                    "only a call that is not detached, or a timer, can be cancelled",
                )
        elif name in self.every_promise:
            self.diagnostics.error(
                handle.at,
                "UNDEFINED_PROMISE_OR_CONDITION",
                f"there is no promise `{name}` here",
                self.promise_remedy(name, promises),
            )

    def promise_remedy(self, name: str, known: Iterable[str]) -> str:
        if promise := self.every_promise.get(name):
            return (
                f"the promise on line {promise.at.line} lasts from there to the end of "
                "its block; bind it earlier, in a block around this line"
            )
        for handler in self.handlers:
            if handler.name == name and handler.kind != "query":
                return f"did you mean `{handler.kind} {name}`?"
        return did_you_mean(name, known) or f"bind it first: `promise {name} <- ...`"

    def handler(
        self, owner: Origin, kind: str, use: s.Arrival | s.Send, code: str
    ) -> s.Handler | None:
        name, handlers = use.name, self.resolution.handlers_of(owner)
        if found := handlers.get((kind, name)):
            return found
        if isinstance(owner, s.Workflow) and owner in self.resolution.stand_ins:
            made = handlers[kind, name] = s.Handler(use.at, name, kind="signal")
            owner.handlers += (made,)
            self.resolution.enter_stand_in(made, self.package)
            return made
        namesakes = [each for each in handlers.values() if each.name == name]
        remedy = did_you_mean(name, (known for k, known in handlers if k == kind))
        if namesakes:
            remedy = f"`{name}` is declared as `{namesakes[0].kind} {name}`"
        remedy = remedy or f"declare `{kind} {name}(...):` at the top of the workflow"
        message = f"`{owner.name}` has no {kind} `{name}`"
        self.diagnostics.error(use.at, code, message, remedy)
        return None

    def call(self, call: s.Call, directives: Sequence[s.Directive]) -> CallSite | None:
        resolution = self.resolution
        resolution.origins[call] = self.origin
        options = read_options(call.options, self.context(call), self.diagnostics)
        retry = policies.retry_option(resolution, options, directives)
        if call.kind != "nexus":
            options |= retry
        elif retry:
            self.diagnostics.warning(
                call.at,
                "OPTION_MISPLACED",
                "a retry profile has no effect on a Nexus call",
                "remove the directive",
            )
        undos = [
            self.compensation(each.value, each.kind)
            for each in sorted(directives, key=lambda each: each.kind != "finally")
            if isinstance(each.value, s.Call)
        ]
        callee = self.callee(call)
        if callee is None:
            return None
        if queue := resolution.callers_queues.get(callee):
            options = {"task_queue": deepcopy(queue), **options}
        self.design.calls[call] = CallSite(callee, (), options, (*filter(None, undos),))
        self.binder.bind(call, callee)
        if call.kind == "activity":
            policies.check_close_timeouts(resolution, call)
        above = (*directives, *callee.directives)
        if isinstance(callee, s.Activity) and any(e.kind == "local" for e in above):
            self.make_local(call, callee)
        return self.design.calls[call]

    def make_local(self, call: s.Call, activity: s.Activity) -> None:
        self.design.calls[call].is_local = True
        options = (*call.options, *activity.options)
        policies.check_local_options(self.resolution, activity, options)
        if activity in self.resolution.stand_ins:
            self.diagnostics.error(
                call.at,
                "LOCAL_ACTIVITY_NOT_HOSTED",
                f"a local activity runs on its caller's worker, and `{activity.name}` "
                "is outside the design",
                "declare it here and mark it `external`, or drop `local`",
            )

    def compensation(self, call: s.Call, kind: str) -> s.Call | None:
        site = self.call(call, ())
        if site is None:
            return None
        site.is_finally = kind == "finally"
        if "retry_policy" not in self.design.options[site.callee]:
            standard = policies.retry_profiles(self.resolution)["standard"]
            site.options = {**site.options, "retry_policy": standard}
        return call

    def context(self, call: s.Call) -> Context:
        if call.kind != "workflow":
            return call.kind
        if isinstance(self.origin, s.Operation):
            return "client"
        return "detached" if call.detached else "child"

    def workflow(self, use: s.Call | s.Send) -> s.Workflow | None:
        code = "UNDEFINED_WORKFLOW"
        return look_up(self.resolution, self.origin, s.Workflow, use, code)

    def callee(self, call: s.Call) -> s.Activity | s.Workflow | s.Operation | None:
        resolution, origin = self.resolution, self.origin
        if call.kind == "workflow":
            return self.workflow(call)
        if call.kind == "activity":
            return look_up(resolution, origin, s.Activity, call, "UNDEFINED_ACTIVITY")
        service = look_up(
            resolution, origin, s.Service, call, "NEXUS_UNDEFINED_SERVICE"
        )
        if service is None:
            return None
        operations = resolution.operations_of(service)
        if found := operations.get(call.name):
            return found
        if service in resolution.stand_ins:
            made = operations[call.name] = s.Operation(call.at, call.name)
            service.operations += (made,)
            self.design.service_of[made] = service
            resolution.enter_stand_in(made, self.package)
            return made
        self.diagnostics.error(
            call.at,
            "NEXUS_NO_OPERATION",
            f"nexus service `{service.name}` has no operation `{call.name}`",
            did_you_mean(call.name, operations)
            or f"it has {', '.join(operations) or 'none'}",
        )
        return None

    def send(self, send: s.Send, promises: Promises) -> None:
        workflow = self.addressee(send, promises)
        by_handle = send.head in self.design.awaited
        code = "SIGNAL_SEND_UNDEFINED_SIGNAL" if by_handle else "UNDEFINED_SIGNAL"
        if workflow and (signal := self.handler(workflow, "signal", send, code)):
            self.design.sends[send] = SendSite(workflow, signal, (), by_handle)
            self.resolution.origins[send] = self.origin
            self.binder.bind(send, signal)

    def addressee(self, send: s.Send, promises: Promises) -> s.Workflow | None:
        """The head of a send is the promise of a workflow, or else a workflow's name."""
        head = send.head.name
        promise = None if send.qualifier else promises.get(head)
        match promise:
            case s.Promise(target=s.Call(kind="workflow") as call):
                self.design.awaited[send.head] = promise
                if send.address is not None:
                    self.diagnostics.error(
                        send.at,
                        "HANDLE_TAKES_NO_ID",
                        f"the promise `{head}` already says which run is meant",
                        "remove the `id:` line",
                    )
                return self.workflow(call)
        is_name = send.qualifier or declares(self.package, s.Workflow, head)
        if is_name or (send.address and not promise):
            workflow = self.workflow(send)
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
        if promise:
            code = "SIGNAL_SEND_HANDLE_NOT_WORKFLOW"
            remedy = f"bind it as `promise {head} <- workflow ...`"
        else:
            code = "UNDEFINED_PROMISE_OR_CONDITION"
            remedy = self.promise_remedy(head, promises)
        message = f"`{head}` is neither a workflow nor the promise of one"
        self.diagnostics.error(send.at, code, message, remedy)
        return None


def _check_bindings(
    design: Design, wait: s.Await | s.Case, diagnostics: Diagnostics
) -> None:
    for binding in wait.bindings:
        if isinstance(binding, s.Name):
            check_not_reserved(binding.name, binding.at, diagnostics)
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
        diagnostics.warning(
            wait.bindings[available].at,
            "BINDING_COUNT",
            f"{source}, so nothing is left to bind here",
            "bind fewer names, or declare more",
        )
