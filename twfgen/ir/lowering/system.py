"""Lowers a whole design."""

from collections.abc import Iterator, Mapping
from functools import partial, reduce

from twfgen import ir
from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.analysis.scopes.free_names import names_written
from twfgen.analysis.scopes.helper_places import places
from twfgen.analysis.scopes.holes import parameters_needed
from twfgen.analysis.scopes.lifecycle import may_be_null
from twfgen.ir.lowering import statements
from twfgen.ir.lowering.coercion import NULL, without_null
from twfgen.ir.lowering.context import Context
from twfgen.ir.lowering.signatures import Signatures, lowered_options
from twfgen.ir.lowering.storage import Storage
from twfgen.ir.lowering.waits import handlers_waited_for
from twfgen.language import types as t
from twfgen.parser import syntax as s


def lower(program: Program) -> ir.System:
    """The program must be free of errors."""
    design, lowering = program.design, _Definitions(program)
    signature = lowering.signatures.of
    packages = tuple(map(lowering.package, design.packages))
    workers = (
        ir.WorkerDef(
            each.name,
            each.namespace,
            each.task_queue,
            lowered_options(each.options, _never),
            tuple(map(signature, each.workflows)),
            tuple(map(signature, each.activities)),
            tuple(lowering.services[service] for service in each.services),
            each.in_python,
        )
        for each in design.deployments
    )
    endpoints, files = tuple(design.endpoints), tuple(design.files)
    return ir.System(packages, program.named, tuple(workers), endpoints, files)


def _never(template: s.Template) -> ir.Format:
    raise AssertionError(f"{template.at}: a worker's options have no templates")


class _Definitions:
    def __init__(self, program: Program) -> None:
        self._program, self._design = program, program.design
        self.signatures = Signatures(program)
        self.services: dict[s.Service, ir.ServiceDef] = {}
        self._places = places(program, program.holes)
        hosted: dict[bool, set[s.Definition]] = {True: set(), False: set()}
        for each in self._design.deployments:
            hosted[each.in_python].update(
                each.workflows, each.activities, each.services
            )
        self._foreign = hosted[False] - hosted[True]
        backing = self._design.backing.items()
        self._internal = {workflow for each, workflow in backing if not each.workflow}

    def package(self, package: Package) -> ir.PackageDef:
        package_of = self._design.package_of
        holes = (h for h in self._program.holes if package_of[h.owner] is package)
        externals: list[s.Routine] = []
        for each in package.externals:
            if isinstance(each, s.Service):
                externals += each.operations
            else:
                externals += [each, *getattr(each, "handlers", ())]
        return ir.PackageDef(
            package.name,
            tuple(map(self._workflow, package.workflows)),
            tuple(map(self._activity, package.activities)),
            tuple(map(self._service, package.services)),
            tuple(map(self._helper, holes)),
            tuple(map(self.signatures.of, externals)),
        )

    def _helper(self, hole: Hole) -> ir.HelperDef:
        is_conversion = hole.kind == "function" and " " in hole.name
        kind = "conversion" if is_conversion else hole.kind
        signature = self.signatures.helper(hole)
        needed = parameters_needed(self._program, hole)
        return ir.HelperDef(signature, kind, needed, self._places.get(hole))

    def _storage(
        self,
        routine: s.Routine,
        aliasing: Aliasing,
        state: Mapping[Variable, ir.Var],
        flags: Mapping[Variable, ir.Var],
    ) -> Storage:
        parameters = self.signatures.parameter_vars(routine)
        helper = self.signatures.helper
        return Storage(self._program, aliasing, parameters, helper, state, flags)

    def _lone_scope(self, routine: s.Activity | s.Operation) -> ir.Scope:
        storage = self._storage(
            routine, Aliasing(self._program, [routine.body]), {}, {}
        )
        context = Context(storage, self.signatures, routine, None, {}, statements.line)
        return storage.scope(None, statements.body(context, routine.body))

    def _activity(self, activity: s.Activity) -> ir.ActivityDef:
        is_computable = activity in self._program.computable
        return ir.ActivityDef(
            self.signatures.of(activity),
            activity.pseudocode,
            self._lone_scope(activity) if is_computable else None,
            activity not in self._foreign,
        )

    def _service(self, service: s.Service) -> ir.ServiceDef:
        self.services[service] = ir.ServiceDef(
            service.name,
            self._design.package_of[service].name,
            ir.Comments(*service.notes),
            tuple(map(self._operation, service.operations)),
            service not in self._foreign,
        )
        return self.services[service]

    def _operation(self, operation: s.Operation) -> ir.OperationDef:
        signature = self.signatures.of(operation)
        backing = self._design.backing.get(operation)
        return ir.OperationDef(
            signature,
            tuple(self._argument(signature, each) for each in signature.parameters),
            self.signatures.of(backing) if backing else None,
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
        if wanted.null or program.shape(wanted).kind == "any":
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
        promises: dict[s.Promise, ir.Invocation | ir.Sleep | ir.Message] = {}

        def context_for(
            routine: s.Routine, raised: Mapping[Variable, ir.Var]
        ) -> Context:
            storage = self._storage(routine, aliasing, state, raised)
            return Context(
                storage, self.signatures, routine, workflow, promises, statements.line
            )

        first, body = context_for(workflow, {}), context_for(workflow, flags)
        opening = first.storage.scope(None, _opening(first, state, flags))
        rest = [each for each in workflow.body if each not in lifecycle.opening]
        scope = body.storage.scope(None, statements.body(body, rest))
        waited_for, handlers = handlers_waited_for(program, workflow), []
        for handler in workflow.handlers:
            # A handler that was held for a variable has no news of it.
            held = lifecycle.held.get(handler, ())
            own = context_for(handler, {v: flags[v] for v in flags if v not in held})
            lines = *_hold(own, held, flags), *statements.body(own, handler.body)
            handlers.append(
                ir.HandlerDef(
                    self.signatures.of(handler),
                    own.storage.scope(None, lines),
                    _arrival(own) if handler in lifecycle.queued else None,
                    handler in waited_for,
                )
            )
        left_set = (state[v] for each in lifecycle.left_set.values() for v in each)
        return ir.WorkflowDef(
            self.signatures.of(workflow),
            (*state.values(), *flags.values()),
            opening,
            scope,
            tuple(handlers),
            tuple(dict.fromkeys(left_set)),
            lifecycle.compensates,
            lifecycle.continues_as_new,
            workflow not in self._foreign,
            workflow.body[0].at if workflow.body else None,
            workflow in self._internal,
        )


def _opening(
    context: Context, state: Mapping[Variable, ir.Var], flags: Mapping[Variable, ir.Var]
) -> Iterator[ir.Statement]:
    origin = ir.Origin(context.routine.at, "")
    for variable, var in state.items():
        if variable.parameter or variable.read_unassigned:
            yield ir.Store(origin, ir.load(var), context.storage.first_value(variable))
    for flag in flags.values():
        yield ir.Store(origin, ir.load(flag), ir.Const(t.BOOL, False))
    yield from context.block(context.lifecycle.opening)


def _hold(
    context: Context, held: tuple[Variable, ...], flags: Mapping[Variable, ir.Var]
) -> Iterator[ir.Statement]:
    tests: list[ir.Expression] = []
    for variable in held:
        if variable in flags:
            tests.append(ir.load(flags[variable]))
        if may_be_null(context.program, variable):
            value = ir.load(context.storage.var(variable))
            tests.append(ir.Compare(t.BOOL, "is not", value, NULL))
    if tests:
        test = reduce(partial(ir.Logical, t.BOOL, "and"), tests)
        yield ir.Hold(ir.Origin(context.routine.at, ""), test)


def _arrival(context: Context) -> ir.Expression:
    """A handler's arguments as they came, whatever it does to them."""
    parameters = context.signatures.of(context.routine).parameters
    parts = tuple(ir.load(each.var) for each in parameters)
    type_ = t.together([each.type for each in parts])
    value = ir.MakeTuple(type_, parts) if parts[1:] else parts[0] if parts else NULL
    written = names_written(context.routine.body)
    is_changed = any(each.name in written for each in parameters)
    needs_copy = any(context.storage.aliasing.needs_copy(each.type) for each in parts)
    return ir.Copy(type_, value) if is_changed and needs_copy else value
