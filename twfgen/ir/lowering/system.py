"""Lowers a whole design."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import cast

from twfgen import ir
from twfgen.analysis.design import Deployment, Package, ScheduleSite
from twfgen.analysis.program import Hole, Lifecycle, Program, Variable
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.analysis.scopes.helper_places import places
from twfgen.analysis.scopes.holes import parameters_needed
from twfgen.ir.lowering.coercion import NULL, without_null
from twfgen.ir.lowering.context import Context, Lowered
from twfgen.ir.lowering.handlers import lower_handler
from twfgen.ir.lowering.signatures import lower_signatures, values_outside_routines
from twfgen.ir.lowering.statements import block, body
from twfgen.ir.lowering.storage import Storage
from twfgen.language import types as t
from twfgen.parser import syntax as s

Vars = Mapping[Variable, ir.Var]


def lower(program: Program) -> ir.System:
    """The program must be free of errors."""
    design, lowering = program.design, _Definitions(program)
    return ir.System(
        tuple(map(lowering.package, design.packages)),
        program.named,
        tuple(map(lowering.worker, design.deployments)),
        tuple(design.endpoints),
        tuple(design.files),
        tuple(map(lowering.value, design.configs.values())),
        program.search_attributes,
    )


class _Definitions:
    def __init__(self, program: Program) -> None:
        self._program, self._design = program, program.design
        self._signatures = lower_signatures(program)
        self._values = values_outside_routines(program)
        self._places = places(program, program.holes)
        self._promises: dict[s.Promise, ir.Invocation | ir.Sleep | ir.Message] = {}
        hosted: dict[bool, set[s.Definition]] = {True: set(), False: set()}
        for each in self._design.deployments:
            hosted[each.in_python].update(each.hosted)
        self._foreign = hosted[False] - hosted[True]
        self._internal = self._design.generated_workflows
        self._services = {each: self._service(each) for each in self._design.services}

    def package(self, package: Package) -> ir.PackageDef:
        package_of = self._design.package_of
        holes = (h for h in self._program.holes if package_of[h.owner] is package)
        externals: list[s.Routine] = []
        for each in package.externals:
            if isinstance(each, s.Service):
                externals += each.operations
            else:
                externals += [each, *getattr(each, "handlers", ())]
        constants = (e for e in self._design.constants if package_of[e] is package)
        schedules = (
            e for e in self._design.schedules if package_of[e.workflow] is package
        )
        return ir.PackageDef(
            package.name,
            tuple(map(self._workflow, package.workflows)),
            tuple(map(self._activity, package.activities)),
            tuple(self._services[each] for each in package.services),
            tuple(map(self._helper, holes)),
            tuple(self._signatures[each] for each in externals),
            tuple(map(self.value, constants)),
            tuple(map(self._schedule, schedules)),
        )

    def value(self, declared: s.FieldDeclaration) -> ir.ValueDef:
        type_ = self._program.types[declared]
        value = self._values.to(declared.value, type_) if declared.value else None
        return ir.ValueDef(declared.name, type_, value, declared.at, declared.notes)

    def _schedule(self, site: ScheduleSite) -> ir.ScheduleDef:
        workflow = self._signatures[site.workflow]
        arguments = self._values.arguments(site.arguments, workflow, keep=False)
        return ir.ScheduleDef(
            site.name, site.cron, workflow, arguments, site.zone, site.overlap
        )

    def worker(self, worker: Deployment) -> ir.WorkerDef:
        return ir.WorkerDef(
            worker.name,
            worker.namespace,
            worker.task_queue,
            cast(ir.Options, worker.options),  # They have no templates.
            tuple(self._signatures[each] for each in worker.workflows),
            tuple(self._signatures[each] for each in worker.activities),
            tuple(self._services[each] for each in worker.services),
            worker.in_python,
        )

    def _helper(self, hole: Hole) -> ir.HelperDef:
        kind = "conversion" if hole.is_conversion else hole.kind
        needed = parameters_needed(self._program, hole)
        return ir.HelperDef(
            self._signatures[hole], kind, needed, self._places.get(hole)
        )

    def _context(
        self,
        routine: s.Routine,
        workflow: s.Workflow | None,
        aliasing: Aliasing,
        state: Vars,
        flags: Vars,
    ) -> Context:
        program, signatures = self._program, self._signatures
        storage = Storage(program, signatures, routine, aliasing, state, flags)
        lifecycle = program.lifecycles[workflow] if workflow else Lifecycle()
        tools = program, signatures, storage, storage.values, self._promises
        return Context(ir.Origin(routine.at, ""), *tools, routine, workflow, lifecycle)

    def _lone_scope(self, routine: s.Activity | s.Operation) -> ir.Scope:
        aliasing = Aliasing(self._program, [routine.body])
        context = self._context(routine, None, aliasing, {}, {})
        return context.storage.scope(None, body(context, routine.body))

    def _activity(self, activity: s.Activity) -> ir.ActivityDef:
        is_computable = activity in self._program.computable
        return ir.ActivityDef(
            self._signatures[activity],
            activity.pseudocode,
            self._lone_scope(activity) if is_computable else None,
            activity not in self._foreign,
        )

    def _service(self, service: s.Service) -> ir.ServiceDef:
        return ir.ServiceDef(
            service.name,
            self._design.package_of[service].name,
            service.notes,
            tuple(map(self._operation, service.operations)),
            service not in self._foreign,
        )

    def _operation(self, operation: s.Operation) -> ir.OperationDef:
        signature = self._signatures[operation]
        backing = self._design.backing.get(operation)
        return ir.OperationDef(
            signature,
            tuple(self._argument(signature, each) for each in signature.parameters),
            self._signatures[backing] if backing else None,
            None if backing else self._lone_scope(operation),
        )

    def _argument(self, operation: ir.Signature, parameter: ir.Param) -> ir.Expression:
        """The SDK passes a null input on, whatever its type."""
        program, wanted = self._program, parameter.type
        value: ir.Expression = ir.Received(wanted.or_null())
        if operation.parameters[1:]:
            key = ir.Const(t.STRING, parameter.name)
            value = ir.Part(
                wanted.or_null(), "field", ir.Received(operation.input), key
            )
        if parameter.default:
            is_null = ir.Compare(t.BOOL, "is", value, NULL)
            return ir.Conditional(wanted, is_null, parameter.default, value)
        if program.named.takes_null(wanted):
            return value
        return without_null(program, value, parameter.name)

    def _workflow(self, workflow: s.Workflow) -> ir.WorkflowDef:
        program, lifecycle = self._program, self._program.lifecycles[workflow]
        bodies = [workflow.state, workflow.body, *(h.body for h in workflow.handlers)]
        aliasing = Aliasing(program, bodies)
        state = {v: ir.Var(v.name, program.types[v], "state") for v in lifecycle.state}
        flags = {
            variable: ir.Var(f"{variable.name}_is_set", t.BOOL, "state")
            for variables in lifecycle.held.values()
            for variable in variables
            if variable.read_unassigned and not variable.starts_null
        }
        is_configured = ir.Var("is_configured", t.BOOL, "state")
        own = [*flags.values(), *[is_configured] * bool(lifecycle.held_for_configs)]
        first = self._context(workflow, workflow, aliasing, state, {})
        opening = first.storage.scope(None, tuple(_opening(first, state, own)))
        main = self._context(workflow, workflow, aliasing, state, flags)
        early = {*lifecycle.opening, *lifecycle.after_configs}
        rest = [each for each in workflow.body if each not in early]
        lines = *_configuring(main, is_configured), *body(main, rest)
        scope, handlers = main.storage.scope(None, lines), []
        for handler in workflow.handlers:
            # A handler that was held for a variable has no news of it.
            held = lifecycle.held.get(handler, ())
            raised = {each: flags[each] for each in flags if each not in held}
            context = partial(self._context, handler, workflow, aliasing, state, raised)
            handlers.append(lower_handler(handler, context, flags, is_configured))
        left_set = (state[v] for each in lifecycle.left_set.values() for v in each)
        return ir.WorkflowDef(
            self._signatures[workflow],
            (*state.values(), *own),
            opening,
            scope,
            tuple(handlers),
            tuple(dict.fromkeys(left_set)),
            lifecycle.compensates,
            lifecycle.continues_as_new,
            workflow not in self._foreign,
            workflow.body[0].at if workflow.body else None,
            workflow in self._internal,
            tuple(_invariants(main)),
        )


def _opening(context: Context, state: Vars, flags: list[ir.Var]) -> Lowered:
    for variable, var in state.items():
        if variable.parameter or variable.read_unassigned:
            value = context.storage.first_value(variable)
            yield ir.Store(context.origin, ir.load(var), value)
    for flag in flags:
        yield ir.Store(context.origin, ir.load(flag), ir.Const(t.BOOL, False))
    yield from block(context, context.lifecycle.opening)


def _configuring(context: Context, is_configured: ir.Var) -> Lowered:
    """The start of the body of a workflow that reads configs."""
    origin, lifecycle = context.origin, context.lifecycle
    if not lifecycle.configs:
        return
    places = [ir.load(context.storage.var(each)) for each in lifecycle.configs]
    names = tuple(each.config.name for each in lifecycle.configs if each.config)
    bindings = (ir.Binding(e, ir.Received(e.type, n)) for n, e in enumerate(places))
    yield ir.Configure(origin, names, tuple(bindings))
    yield from block(context, lifecycle.after_configs)
    if lifecycle.held_for_configs:
        yield ir.Store(origin, ir.load(is_configured), ir.Const(t.BOOL, True))
        if not lifecycle.held:
            yield ir.EndSetUp(origin)


def _invariants(context: Context) -> Iterator[ir.Invariant]:
    for directive, test in context.lifecycle.invariants:
        origin = ir.Origin(directive.at, directive.text)
        yield ir.Invariant(origin, context.values.truth(test))
