"""What is compared of a design, as plain data that a release can store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.language.types import Type, TypeTable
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


class Description(NamedTuple):
    """Definitions are by `ir.Signature.key`."""

    contracts: dict[str, dict[str, Contract]]
    """For each kind: workflow, activity and operation."""
    workflows: dict[str, WorkflowDescription]
    workers: tuple[WorkerDescription, ...]
    types: TypeTable
    late_fields: LateFields

    def types_reached(self, workflow: str) -> set[str]:
        """The named types in all that a workflow receives and sends."""
        callees = self.workflows[workflow].callees
        known = filter(None, (self.contracts[kind].get(key) for kind, key in callees))
        own = self.contracts["workflow"][workflow].with_handlers()
        return self.types.reached(types_in([*own, *known]))


def describe(system: ir.System, late: LateFields = frozenset()) -> Description:
    operations = (each for service in system.services for each in service.operations)
    contracts = {
        "workflow": {
            x.signature.key: _contract(x.signature, x.handlers)
            for x in system.workflows
        },
        "activity": {
            x.signature.key: _contract(x.signature) for x in system.activities
        },
        "operation": {x.signature.key: _contract(x.signature) for x in operations},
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
    return Description(contracts, workflows, workers, system.types, late)


def steps_of(
    system: ir.System,
    workflow: ir.WorkflowDef,
    late: LateFields,
    answers: Mapping[str, bool],
) -> Sections:
    """In a run where the `patched()` calls in `answers` return that."""
    return StepReader(workflow, ExpressionReader(system, late, answers)).sections()


def _workflow(
    system: ir.System, workflow: ir.WorkflowDef, late: LateFields
) -> WorkflowDescription:
    nodes = list(ir.walk(*ir.scopes_of(workflow)))
    discarded = (each.value for each in nodes if isinstance(each, ir.Discard))
    patches = {name for each in nodes if (name := patch_id(each, "patched"))}
    choices = [{each} for each in sorted(patches)] + [patches] * (len(patches) > 1)
    reader = StepReader(workflow, ExpressionReader(system, late, {}))
    return WorkflowDescription(
        reader.sections(),
        {each.name for each in workflow.state},
        {name: f"?{sorted(each)}" for name, each in reader.empty_values.items()},
        {(x.callee.kind, x.callee.key) for x in nodes if isinstance(x, ir.Invocation)},
        patches,
        {name for each in discarded if (name := patch_id(each, "deprecated_patch"))},
        {
            patch_key(each): steps_of(system, workflow, late, dict.fromkeys(each, True))
            for each in choices
        },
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
    )
