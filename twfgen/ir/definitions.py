"""A whole design, as every later stage sees it."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Literal

from twfgen.diagnostics import Position
from twfgen.ir.expressions import Expression, Options, Signature, Var
from twfgen.ir.statements import Origin, Scope
from twfgen.language.comments import Comments
from twfgen.language.endpoints import EndpointDef
from twfgen.language.types import Type, TypeTable
from twfgen.node import node


@node
class HandlerDef:
    signature: Signature
    scope: Scope
    arrival: Expression | None
    """What joins the handler's queue when it has run, if anything waits for that. It is
    evaluated first, after any `Hold`."""
    is_waited_for: bool
    """Whether `FinishHandlers` waits for it."""
    validator: Scope | None = None
    """The `if`s that open an update and only raise. It changes nothing, and never waits.
    They are also in `scope` only if the handler can be kept waiting before it runs."""
    is_serial: bool = False
    """It takes its turn after any `Hold`, and counts as in a call until then."""


@node
class Invariant:
    """Its test reads only state. The origin's text is the test as it is written."""

    origin: Origin
    test: Expression


@node
class WorkflowDef:
    signature: Signature
    state: tuple[Var, ...]
    opening: Scope
    """It sets the state before any handler runs, and can read the parameters."""
    scope: Scope
    handlers: tuple[HandlerDef, ...]
    may_start_set: tuple[Var, ...]
    """Conditions that the last run may have left set, whatever the opening says."""
    compensates: bool
    continues_as_new: bool
    is_in_python: bool
    """False if only workers in other languages host it."""
    body_at: Position | None
    """Where the design's body begins. What the opening has before it is `state:`."""
    is_internal: bool = False
    """It only carries out a sync Nexus operation."""
    invariants: tuple[Invariant, ...] = ()


@node
class ActivityDef:
    signature: Signature
    pseudocode: tuple[str, ...]
    scope: Scope | None
    """None unless the body is fully computable."""
    is_in_python: bool


@node
class OperationDef:
    """It has either a `backing` workflow or a `scope` that runs in the handler."""

    signature: Signature
    arguments: tuple[Expression, ...]
    """For each parameter, its value in the `Received` input."""
    backing: Signature | None
    scope: Scope | None


@node
class ServiceDef:
    name: str
    package: str
    comments: Comments
    operations: tuple[OperationDef, ...]
    is_in_python: bool


@node
class HelperDef:
    """Something that the design leaves vague, and that the user writes."""

    signature: Signature
    """Its name is as the design spells it: `nearestDepot`, `db.load`, or the prose."""
    kind: Literal["function", "name", "prose", "conversion"]
    needed: tuple[int, ...]
    """The positions of the parameters that a new stub takes. A name or prose is offered
    all that is in scope, and the user's function may take any of that."""
    place: tuple[str, str, str] | None = None
    """Where it belongs, in words that outlast edits to the design."""


@node
class ValueDef:
    """A `const`, or a `config`, whose `value` is its default if it has one."""

    name: str
    type: Type
    value: Expression | None
    at: Position
    comments: Comments


@node
class ScheduleDef:
    name: str
    cron: str
    workflow: Signature
    arguments: tuple[Expression, ...]
    zone: str | None = None
    overlap: str | None = None
    """A member of the SDK's `ScheduleOverlapPolicy`."""


@node
class PackageDef:
    name: str
    workflows: tuple[WorkflowDef, ...] = ()
    activities: tuple[ActivityDef, ...] = ()
    services: tuple[ServiceDef, ...] = ()
    helpers: tuple[HelperDef, ...] = ()
    externals: tuple[Signature, ...] = ()
    """What it calls in packages that were not given, what is marked `external`, and the
    handlers of those."""
    constants: tuple[ValueDef, ...] = ()
    """Each comes after those that it reads."""
    schedules: tuple[ScheduleDef, ...] = ()


@node
class WorkerDef:
    """A worker in a namespace. Names keep their `{param}` holes."""

    name: str
    namespace: str | None
    """None for the worker that a design without one gets."""
    task_queue: str
    options: Options
    workflows: tuple[Signature, ...]
    activities: tuple[Signature, ...]
    services: tuple[ServiceDef, ...]
    is_in_python: bool = True


@node
class System:
    packages: tuple[PackageDef, ...]
    types: TypeTable
    workers: tuple[WorkerDef, ...]
    endpoints: tuple[EndpointDef, ...]
    files: tuple[str, ...]
    """The design's files, each `twf.mod` included."""
    configs: tuple[ValueDef, ...] = ()
    search_attributes: Mapping[str, Type] = field(default_factory=dict)

    @property
    def workflows(self) -> list[WorkflowDef]:
        return [each for package in self.packages for each in package.workflows]

    @property
    def activities(self) -> list[ActivityDef]:
        return [each for package in self.packages for each in package.activities]

    @property
    def services(self) -> list[ServiceDef]:
        return [each for package in self.packages for each in package.services]

    @property
    def helpers(self) -> list[HelperDef]:
        return [each for package in self.packages for each in package.helpers]

    @property
    def scopes(self) -> list[Scope]:
        """The bodies of all its routines."""
        scopes = [scope for each in self.workflows for scope in scopes_of(each)]
        scopes += (each.scope for each in self.activities if each.scope)
        operations = (each for service in self.services for each in service.operations)
        return scopes + [each.scope for each in operations if each.scope]

    def shape(self, type_: Type) -> Type:
        return self.types.shape(type_)


def scopes_of(workflow: WorkflowDef) -> Iterator[Scope]:
    yield from (workflow.opening, workflow.scope)
    yield from (handler.scope for handler in workflow.handlers)
    yield from (each.validator for each in workflow.handlers if each.validator)
