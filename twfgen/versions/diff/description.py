"""What is compared of a design, as plain data that a release can store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from twfgen.analysis.design import Options
from twfgen.analysis.program import Program
from twfgen.analysis.resolve.arguments import required_count
from twfgen.diagnostics import Position
from twfgen.language.types import Type, names_in
from twfgen.parser import syntax as s
from twfgen.versions.diff.outline import BODY, Section
from twfgen.versions.diff.steps import Step, StepReader


class Parameter(NamedTuple):
    name: str
    declared: str
    """Its type as the design spells it, if it does."""
    type: Type
    default: str = ""


class Signature(NamedTuple):
    kind: str
    name: str
    at: Position
    parameters: tuple[Parameter, ...]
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
    steps: dict[Section, Step]


class WorkflowDescription(NamedTuple):
    """Callees are listed by key."""

    signatures: dict[Section, Signature]
    steps: dict[Section, Step]
    state: set[str]
    activities: set[str]
    children: set[str]
    operations: set[str]
    patches: set[str]
    deprecated: set[str]
    patched: tuple[Patched, ...]
    """For each patch, and for all of them."""

    @property
    def name(self) -> str:
        return self.signatures[BODY].name

    def once_patched(self, patches: set[str]) -> dict[Section, Step]:
        """The steps as they are, for a choice of patches that is not described."""
        return next((x.steps for x in self.patched if x.patches == patches), self.steps)


class TypeDescription(NamedTuple):
    package: str | None
    fields: dict[str, Type]
    aliased: Type | None
    late: set[str]


class Worker(NamedTuple):
    name: str
    namespace: str | None
    task_queue: str
    options: Options
    workflows: tuple[str, ...]
    activities: tuple[str, ...]
    in_python: bool


class Description(NamedTuple):
    """Definitions are by `key_of`, and operations by their service's key and name."""

    workflows: dict[str, WorkflowDescription]
    activities: dict[str, Signature]
    operations: dict[str, Signature]
    types: dict[str, TypeDescription]
    workers: tuple[Worker, ...]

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


def key_of(program: Program, definition: s.Definition) -> str:
    design = program.design
    if isinstance(definition, s.Operation):
        return f"{key_of(program, design.service_of[definition])}.{definition.name}"
    package = design.package_of[definition].name
    return f"{package}.{definition.name}" if package else definition.name


def sections_of(workflow: s.Workflow) -> dict[Section, s.Routine]:
    return {BODY: workflow, **{f"{h.kind} {h.name}": h for h in workflow.handlers}}


def steps_of(
    program: Program, workflow: s.Workflow, answers: Mapping[str, bool]
) -> dict[Section, Step]:
    return _read(StepReader(program, workflow, answers), workflow)


def _read(reader: StepReader, workflow: s.Workflow) -> dict[Section, Step]:
    return {key: reader.routine(each) for key, each in sections_of(workflow).items()}


def describe(program: Program) -> Description:
    design = program.design

    def keys(definitions: Iterable[s.Definition]) -> tuple[str, ...]:
        return tuple(key_of(program, each) for each in definitions)

    def signatures(kind: str, routines: Iterable[s.Routine]) -> dict[str, Signature]:
        return {key_of(program, r): _signature(program, kind, r) for r in routines}

    return Description(
        {key_of(program, each): _workflow(program, each) for each in design.workflows},
        signatures("activity", design.activities),
        signatures("operation", (o for x in design.services for o in x.operations)),
        {
            name: TypeDescription(
                each.package.name if each.package else None,
                dict(each.fields),
                each.aliased,
                set(each.late),
            )
            for name, each in program.named.items()
        },
        tuple(
            Worker(
                each.name,
                each.namespace,
                each.task_queue,
                each.options,
                keys(each.workflows),
                keys(each.activities),
                each.in_python,
            )
            for each in design.deployments
        ),
    )


def _workflow(program: Program, workflow: s.Workflow) -> WorkflowDescription:
    reader = StepReader(program, workflow, {})
    steps, patches = _read(reader, workflow), reader.values.patches

    def callees(kind: type) -> set[str]:
        return {key_of(program, c) for c in reader.callees if isinstance(c, kind)}

    choices = [{each} for each in sorted(patches)] + [patches] * (len(patches) > 1)
    return WorkflowDescription(
        {
            section: _signature(program, getattr(each, "kind", "workflow"), each)
            for section, each in sections_of(workflow).items()
        },
        steps,
        {each.name for each in program.lifecycles[workflow].state},
        callees(s.Activity),
        callees(s.Workflow),
        callees(s.Operation),
        patches,
        reader.values.deprecated,
        tuple(
            Patched(each, steps_of(program, workflow, dict.fromkeys(each, True)))
            for each in choices
        ),
    )


def _signature(program: Program, kind: str, routine: s.Routine) -> Signature:
    design = program.design
    return Signature(
        kind,
        routine.name,
        routine.at,
        tuple(
            Parameter(
                each.name,
                _spelled(each.type) if each.type else "",
                program.types[each],
                repr(each.default.value) if each.default else "",
            )
            for each in design.parameters[routine]
        ),
        required_count(design, routine),
        tuple(map(_spelled, routine.results)),
        program.results[routine],
        design.package_of[routine].name,
    )


def _spelled(type_: s.TypeName) -> str:
    inner = ", ".join(map(_spelled, type_.arguments))
    return (f"{type_.name}[{inner}]" if inner else type_.name) + "?" * type_.optional
