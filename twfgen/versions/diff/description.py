"""What is compared of a design, as plain data that a release can store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.language.types import Type, names_in
from twfgen.versions.diff.expressions import ExpressionReader, LateFields, patch_id
from twfgen.versions.diff.outline import Outline
from twfgen.versions.diff.steps import BODY, ReplayStep, Section, StepReader, section_of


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
    at: Position
    parameters: tuple[ParameterDescription, ...]
    required: int
    """How many arguments a caller must send."""
    declared_results: tuple[str, ...]
    result: Type
    package: str = ""

    @property
    def types(self) -> list[Type]:
        return [*(each.type for each in self.parameters), self.result]


class Patched(NamedTuple):
    """A workflow's steps in a run that took these patches."""

    patches: set[str]
    steps: dict[Section, ReplayStep]


class WorkflowDescription(NamedTuple):
    """Callees are listed by key."""

    signatures: dict[Section, Contract]
    steps: dict[Section, ReplayStep]
    state: set[str]
    empty_values: dict[str, str]
    """Of the variables that may be read before anything is stored into them."""
    activities: set[str]
    children: set[str]
    operations: set[str]
    patches: set[str]
    deprecated: set[str]
    patched: tuple[Patched, ...]
    """For each patch, and for all of them."""

    def outline(self) -> Outline:
        return Outline(self.steps, self.state, self.empty_values)

    @property
    def name(self) -> str:
        return self.signatures[BODY].name

    def once_patched(self, patches: set[str]) -> dict[Section, ReplayStep]:
        """The steps as they are, for a choice of patches that is not described."""
        return next((x.steps for x in self.patched if x.patches == patches), self.steps)


class TypeDescription(NamedTuple):
    package: str | None
    fields: dict[str, Type]
    aliased: Type | None
    late: set[str]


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

    workflows: dict[str, WorkflowDescription]
    activities: dict[str, Contract]
    operations: dict[str, Contract]
    types: dict[str, TypeDescription]
    workers: tuple[WorkerDescription, ...]

    @property
    def late_fields(self) -> LateFields:
        return {(name, key) for name, each in self.types.items() for key in each.late}

    def contracts(self) -> list[Contract]:
        sections = (x for w in self.workflows.values() for x in w.signatures.values())
        return [*sections, *self.activities.values(), *self.operations.values()]

    def shape(self, type_: Type) -> Type:
        """The type with an outermost alias spelled out."""
        while type_.kind == "alias" and (aliased := self.types[type_.name].aliased):
            type_ = aliased.or_null(type_.null)
        return type_

    def types_reached(self, key: str) -> set[str]:
        """The named types in all that a workflow receives and sends."""
        workflow = self.workflows[key]
        children = [self.workflows[k] for k in workflow.children if k in self.workflows]
        signatures = [
            *workflow.signatures.values(),
            *(each.signatures[BODY] for each in children),
            *map(self.activities.get, workflow.activities),
            *map(self.operations.get, workflow.operations),
        ]
        pending = [type_ for each in signatures if each for type_ in each.types]
        found: set[str] = set()
        while pending:
            for name in set(names_in(pending.pop())) & self.types.keys() - found:
                found.add(name)
                named = self.types[name]
                pending += [named.aliased] if named.aliased else named.fields.values()
        return found


def describe(system: ir.System, late: LateFields = ()) -> Description:
    operations = (each for service in system.services for each in service.operations)
    return Description(
        {x.signature.key: _workflow(system, x, late) for x in system.workflows},
        {each.signature.key: _contract(each.signature) for each in system.activities},
        {each.signature.key: _contract(each.signature) for each in operations},
        {
            name: TypeDescription(
                each.package,
                dict(each.fields),
                each.aliased,
                {key for key in each.fields if (name, key) in late},
            )
            for name, each in system.types.items()
        },
        tuple(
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
        ),
    )


def steps_of(
    system: ir.System,
    workflow: ir.WorkflowDef,
    late: LateFields,
    answers: Mapping[str, bool],
) -> dict[Section, ReplayStep]:
    """In a run where the `patched()` calls in `answers` return that."""
    return StepReader(workflow, ExpressionReader(system, late, answers)).sections()


def _workflow(
    system: ir.System, workflow: ir.WorkflowDef, late: LateFields
) -> WorkflowDescription:
    nodes = list(ir.walk(*ir.scopes_of(workflow)))

    def callees(kind: ir.Kind) -> set[str]:
        called = (each.callee for each in nodes if isinstance(each, ir.Invocation))
        return {each.key for each in called if each.kind == kind}

    def patch_ids(function: str, among: Iterable[ir.Node]) -> set[str]:
        return {name for each in among if (name := patch_id(each, function))}

    reader = StepReader(workflow, ExpressionReader(system, late, {}))
    steps, patches = reader.sections(), patch_ids("patched", nodes)
    choices = [{each} for each in sorted(patches)] + [patches] * (len(patches) > 1)
    signatures = [workflow.signature, *(each.signature for each in workflow.handlers)]
    discarded = (each.value for each in nodes if isinstance(each, ir.Discard))
    return WorkflowDescription(
        {section_of(each): _contract(each) for each in signatures},
        steps,
        {each.name for each in workflow.state},
        {name: f"?{sorted(each)}" for name, each in reader.empty_values.items()},
        callees("activity"),
        callees("workflow"),
        callees("operation"),
        patches,
        patch_ids("deprecated_patch", discarded),
        tuple(
            Patched(each, steps_of(system, workflow, late, dict.fromkeys(each, True)))
            for each in choices
        ),
    )


def _contract(signature: ir.Signature) -> Contract:
    return Contract(
        signature.kind,
        signature.name,
        signature.at,
        tuple(
            ParameterDescription(
                each.name,
                each.declared,
                each.type,
                repr(each.default.value) if each.default else "",
            )
            for each in signature.parameters
        ),
        sum(not each.may_be_omitted for each in signature.parameters),
        signature.declared_results,
        signature.result,
        signature.package,
    )
