"""What is compared of a design, as plain data that a release can store."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.emit.placement import attributes_set_in
from twfgen.language.types import Type, TypeDef, TypeTable, names_in
from twfgen.versions.diff.expressions import ExpressionReader, LateFields, patch_id
from twfgen.versions.diff.steps import Section, Sections, StepReader, section_of


class ParameterDescription(NamedTuple):
    name: str
    declared: str
    """Its type as the design spells it, if it does."""
    type: Type
    default: str = ""


class Contract(NamedTuple):
    """A signature, as far as payloads depend on it."""

    kind: str
    name: str
    package: str
    at: Position
    parameters: tuple[ParameterDescription, ...]
    required: int
    """How many arguments a caller must send."""
    declared_results: tuple[str, ...]
    result: Type
    handlers: dict[Section, Contract] = {}
    is_external: bool = False

    def with_handlers(self) -> list[Contract]:
        return [self, *self.handlers.values()]


def types_in(contracts: Iterable[Contract]) -> list[Type]:
    return [t for x in contracts for t in (x.result, *(p.type for p in x.parameters))]


class WorkflowDescription(NamedTuple):
    steps: Sections
    state: set[str]
    empty_values: dict[str, str]
    """Of the variables that may be read before anything is stored into them."""
    callees: set[tuple[str, str]]
    """By kind and key."""
    patches: set[str]
    deprecated: set[str]
    patched: dict[str, Sections]
    """The steps of a run that took one patch, or all of them, by `patch_key`."""
    types: set[str]
    """The named ones that its values have."""
    validators: dict[Section, str] = {}
    constants: dict[str, str] = {}
    configs: set[str] = set()
    search_attributes: set[str] = set()

    def called(self, kind: ir.Kind) -> list[str]:
        return sorted(key for each, key in self.callees if each == kind)


def patch_key(patches: set[str]) -> str:
    return repr(sorted(patches))


class WorkerDescription(NamedTuple):
    name: str
    namespace: str | None
    task_queue: str
    options: ir.Options
    workflows: tuple[str, ...]
    activities: tuple[str, ...]
    in_python: bool


class ConfigDescription(NamedTuple):
    type: Type
    at: Position
    has_default: bool
    default: Any = None
    """As plain data, like the default of a field."""


class Description(NamedTuple):
    """Definitions are by `ir.Signature.key`."""

    contracts: dict[str, dict[str, Contract]]
    """For each kind: workflow, activity, operation and external workflow."""
    workflows: dict[str, WorkflowDescription]
    workers: tuple[WorkerDescription, ...]
    types: TypeTable
    late_fields: LateFields
    configs: dict[str, ConfigDescription] = {}
    search_attributes: dict[str, Type] = {}
    schedules: dict[str, str] = {}

    def types_reached(self, workflow: str) -> set[str]:
        """The named types in all that a workflow receives, holds and sends."""
        described = self.workflows[workflow]
        callees = (self.contracts[kind].get(key) for kind, key in described.callees)
        own = self.contracts["workflow"][workflow].with_handlers()
        held = (type_of(self.types[name]) for name in described.types)
        return self.types.reached([*types_in([*own, *filter(None, callees)]), *held])


def type_of(named: TypeDef) -> Type:
    kind = "alias" if named.aliased else "enum" if named.values else "record"
    return Type(kind, name=named.name)


def describe(system: ir.System, late: LateFields = frozenset()) -> Description:
    operations = (each for service in system.services for each in service.operations)
    externals = [each for package in system.packages for each in package.externals]
    activities = [each.signature for each in system.activities]
    activities += (x for x in externals if x.kind == "activity" and x.is_external)
    contracts = {
        "workflow": {
            x.signature.key: _contract(x.signature, x.handlers)
            for x in system.workflows
        },
        "activity": {each.key: _contract(each) for each in activities},
        "operation": {x.signature.key: _contract(x.signature) for x in operations},
        "external workflow": {
            x.key: _contract(x)
            for x in externals
            if x.kind == "workflow" and x.is_external
        },
    }
    workflows = {x.signature.key: _workflow(system, x, late) for x in system.workflows}
    workers = tuple(
        WorkerDescription(
            each.name,
            each.namespace,
            each.task_queue,
            each.options,
            tuple(workflow.key for workflow in each.workflows),
            tuple(activity.key for activity in each.activities),
            each.is_in_python,
        )
        for each in system.workers
    )
    values = ExpressionReader(system, late)
    return Description(
        contracts,
        workflows,
        workers,
        TypeTable({name: _on_the_wire(each) for name, each in system.types.items()}),
        late,
        {each.name: _config(each) for each in system.configs},
        dict(system.search_attributes),
        {
            x.name: values.text((x.cron, x.workflow, x.arguments, x.zone, x.overlap))
            for package in system.packages
            for x in package.schedules
        },
    )


def _on_the_wire(named: TypeDef) -> TypeDef:
    """Without its comments and positions."""
    shape = named.fields, named.aliased, named.values, named.is_declared
    return TypeDef(named.name, named.package, *shape, named.defaults)


def _config(config: ir.ValueDef) -> ConfigDescription:
    try:
        default = config.value and _plain(config.value)
    except ValueError:
        return ConfigDescription(config.type, config.at, False)
    return ConfigDescription(config.type, config.at, bool(config.value), default)


def _plain(value: ir.Expression) -> Any:
    """Raises ValueError unless it is a literal."""
    match literal := ir.unwrapped(value):
        case ir.Const():
            return literal.value
        case ir.Named():
            return _plain(literal.value)
        case ir.MakeList() if not any(each.is_spread for each in literal.items):
            return [_plain(each.value) for each in literal.items]
        case ir.MakeMap() | ir.MakeRecord():
            return {_plain(each.key): _plain(each.value) for each in literal.entries}
    raise ValueError("not a literal")


def _workflow(
    system: ir.System, workflow: ir.WorkflowDef, late: LateFields
) -> WorkflowDescription:
    nodes = list(ir.walk(*ir.scopes_of(workflow)))
    discarded = (each.value for each in nodes if isinstance(each, ir.Discard))
    patches = {name for each in nodes if (name := patch_id(each, "patched"))}
    choices = [{each} for each in sorted(patches)] + [patches] * (len(patches) > 1)
    types = {each.type for each in nodes if isinstance(each, ir.Expression)}
    values = ExpressionReader(system, late)
    reader = StepReader(workflow, values)

    def having_taken(names: set[str]) -> Sections:
        answered = ExpressionReader(system, late, dict.fromkeys(names, True))
        return StepReader(workflow, answered).sections()

    return WorkflowDescription(
        reader.sections(),
        {each.name for each in workflow.state},
        {name: f"?{sorted(each)}" for name, each in reader.empty_values.items()},
        {(x.callee.kind, x.callee.key) for x in nodes if isinstance(x, ir.Invocation)},
        patches,
        {name for each in discarded if (name := patch_id(each, "deprecated_patch"))},
        {patch_key(each): having_taken(each) for each in choices},
        {name for each in types for name in names_in(each)},
        reader.validators(),
        {
            x.name: values.text(x)
            for x in nodes
            if isinstance(x, ir.Named) and x.kind == "const"
        },
        {name for x in nodes if isinstance(x, ir.Configure) for name in x.names},
        attributes_set_in(ir.scopes_of(workflow)),
    )


def _contract(of: ir.Signature, handlers: Iterable[ir.HandlerDef] = ()) -> Contract:
    parameters = tuple(
        ParameterDescription(
            x.name, x.declared, x.type, repr(x.default.value) if x.default else ""
        )
        for x in of.parameters
    )
    return Contract(
        of.kind,
        of.name,
        of.package,
        of.at,
        parameters,
        sum(not each.may_be_omitted for each in of.parameters),
        of.declared_results,
        of.result,
        {section_of(each.signature): _contract(each.signature) for each in handlers},
        of.is_external,
    )
