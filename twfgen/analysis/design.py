"""A design with its references resolved: who calls what, and where it runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from datetime import timedelta

from twfgen.diagnostics import Position
from twfgen.language.endpoints import EndpointDef
from twfgen.node import node
from twfgen.parser import syntax as s

OptionValue = str | bool | int | float | timedelta | tuple[str, ...] | s.Template
Options = Mapping[str, OptionValue | Mapping[str, OptionValue]]
"""Checked options under their newest TWF keys, in the order written.

An enum's value is its TWF spelling. Only a task queue with holes is a Template.
"""
Arguments = tuple[s.Expression | None, ...]
"""One for each parameter of the callee, None where none is given."""
Hosted = s.Workflow | s.Activity | s.Service


@node
class Package:
    """`name` is "" for files without a package clause; names are unique in a design.

    `workflows` includes those that back sync operations. `externals` are stand-ins for
    what this package calls in packages that were not loaded: routines with no body, no
    results, and an untyped parameter per argument (named after it where possible).
    What is marked `external` is among them too, with its signature and no statements.
    """

    name: str
    clause: str = ""
    """What its files call it, which another package may share."""
    path: str = ""
    """Its import path, if it lies in a module."""
    files: list[s.File] = field(default_factory=list)
    declared: dict[type, Mapping[str, s.Definition]] = field(default_factory=dict)
    imports: dict[str, Package | str | None] = field(default_factory=dict)
    """A loaded package, the path of an external one, or None if the import failed."""
    workflows: list[s.Workflow] = field(default_factory=list)
    activities: list[s.Activity] = field(default_factory=list)
    services: list[s.Service] = field(default_factory=list)
    externals: list[Hosted] = field(default_factory=list)
    constants: dict[str, s.FieldDeclaration] = field(default_factory=dict)

    def qualified_by(self, qualifier: str) -> Package | None:
        """The loaded package that `qualifier.Name` looks in."""
        own = self if qualifier == self.clause else None
        found = self.imports.get(qualifier, own)
        return found if isinstance(found, Package) else None


@node
class CallSite:
    """`options` are the call's own, a `retry` directive included. A compensation is a
    call like any other, with `standard` retries if its activity sets none."""

    callee: s.Activity | s.Workflow | s.Operation
    arguments: Arguments
    options: Options
    compensations: tuple[s.Call, ...] = ()
    """From `finally` and then from `compensate`, so that the `finally` runs last."""
    is_finally: bool = False
    """Set on the compensation's own site."""
    is_local: bool = False
    """Whether the call or its activity is marked `local`."""


@node
class ScheduleSite:
    """Its arguments are literals: Constants, and lists, maps and records of them."""

    at: Position
    name: str
    cron: str
    workflow: s.Workflow
    arguments: Arguments
    zone: str | None = None
    overlap: str | None = None
    """A member of the SDK's `ScheduleOverlapPolicy`."""


@node
class SendSite:
    """`by_handle` says that the head is a promise, not a workflow type."""

    workflow: s.Workflow
    signal: s.Handler
    arguments: Arguments
    by_handle: bool


@node
class Deployment:
    """A worker in a namespace. Names keep their `{param}` holes.

    `name` is unique in the design. `namespace` is None for the worker that a design
    without one gets. `options` leaves out the task queue.
    """

    name: str
    namespace: str | None
    task_queue: str
    options: Options
    hosted: list[Hosted]
    worker: s.Worker | None = None

    @property
    def workflows(self) -> list[s.Workflow]:
        return [each for each in self.hosted if isinstance(each, s.Workflow)]

    @property
    def activities(self) -> list[s.Activity]:
        return [each for each in self.hosted if isinstance(each, s.Activity)]

    @property
    def services(self) -> list[s.Service]:
        return [each for each in self.hosted if isinstance(each, s.Service)]

    @property
    def sdks(self) -> set[str]:
        return {sdk.name for sdk in self.worker.sdks} if self.worker else set()

    @property
    def in_python(self) -> bool:
        return not self.sdks or "python" in self.sdks


@node
class Design:
    """With errors, a call, send or arrival that did not resolve is in no table."""

    files: list[str] = field(default_factory=list)
    """The files that were read, each `twf.mod` included."""
    packages: list[Package] = field(default_factory=list)
    deployments: list[Deployment] = field(default_factory=list)
    endpoints: list[EndpointDef] = field(default_factory=list)
    schedules: list[ScheduleSite] = field(default_factory=list)

    types: dict[str, s.TypeDeclaration] = field(default_factory=dict)
    """The declared types of every package. No alias among them leads back to itself."""
    constants: list[s.FieldDeclaration] = field(default_factory=list)
    """Those of every package, each after those that it reads."""
    configs: dict[str, s.FieldDeclaration] = field(default_factory=dict)
    marked_external: set[s.Workflow | s.Activity] = field(default_factory=set)

    package_of: dict[s.Definition, Package] = field(default_factory=dict)
    """For every definition, handlers and stand-ins included."""
    service_of: dict[s.Operation, s.Service] = field(default_factory=dict)
    backing: dict[s.Operation, s.Workflow] = field(default_factory=dict)
    """The workflow of an async operation, or the one made for a sync body that calls
    activities or waits. That one has the body, parameters and results; they are the
    same nodes, so an operation that is listed here is never walked itself."""
    parameters: dict[s.Routine, tuple[s.Parameter, ...]] = field(default_factory=dict)
    """For every routine: those declared, then one per extra argument of any call.
    A backed operation has its workflow's."""
    extra_parameters: set[s.Parameter] = field(default_factory=set)
    options: dict[s.Routine, Options] = field(default_factory=dict)
    """For every routine: a handler's options, or a callee's defaults. An activity's
    `retry` directive is included; the default timeout is not."""

    calls: dict[s.Call, CallSite] = field(default_factory=dict)
    sends: dict[s.Send, SendSite] = field(default_factory=dict)
    arrivals: dict[s.Arrival, s.Handler] = field(default_factory=dict)
    continuations: dict[s.Close, Arguments] = field(default_factory=dict)
    """For each `close continue_as_new`."""
    awaited: dict[s.Name, s.Promise] = field(default_factory=dict)
    """The binding that an awaited, signalled or cancelled promise refers to. An awaited
    Name that is not here is a condition."""

    @property
    def workflows(self) -> list[s.Workflow]:
        return [workflow for each in self.packages for workflow in each.workflows]

    @property
    def activities(self) -> list[s.Activity]:
        return [activity for each in self.packages for activity in each.activities]

    @property
    def services(self) -> list[s.Service]:
        return [service for each in self.packages for service in each.services]

    def value_named(
        self, package: Package, expression: s.Expression
    ) -> s.FieldDeclaration | None:
        """The const or config that `NAME` or `pkg.NAME` is, if no variable hides it."""
        match expression:
            case s.Name(name=name):
                return package.constants.get(name) or self.configs.get(name)
            case s.Field(base=s.Name(name=qualifier), name=name):
                if home := package.qualified_by(qualifier):
                    config = self.configs.get(name)
                    is_there = config and self.package_of[config] is home
                    return home.constants.get(name) or (config if is_there else None)
        return None

    def enum_named(
        self, package: Package, expression: s.Expression
    ) -> s.EnumDeclaration | None:
        """The enum that `Status` or `pkg.Status` is, if no variable hides it."""
        found = None
        match expression:
            case s.Name(name=name):
                found = self.types.get(name)
            case s.Field(base=s.Name(name=qualifier), name=name):
                found = (
                    self.types.get(name) if package.qualified_by(qualifier) else None
                )
        return found if isinstance(found, s.EnumDeclaration) else None

    def source(self, target: s.Target | s.AwaitAll) -> s.Target | s.AwaitAll:
        """What a wait is for: of a promise, whatever it started."""
        if isinstance(target, s.Name) and target in self.awaited:
            return self.awaited[target].target
        return target

    def implementation(self, routine: s.Routine) -> s.Routine:
        """The workflow that backs an operation. Any other routine is its own."""
        if isinstance(routine, s.Operation):
            return self.backing.get(routine, routine)
        return routine

    @property
    def generated_workflows(self) -> set[s.Workflow]:
        """Those that were made for the bodies of sync operations."""
        return {made for sync, made in self.backing.items() if not sync.workflow}
