"""A whole design, as every later stage sees it."""

from collections.abc import Iterator
from typing import Literal

from twfgen.diagnostics import Position
from twfgen.ir.expressions import Expression, Options, Signature, Var
from twfgen.ir.statements import Scope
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
class PackageDef:
    name: str
    workflows: tuple[WorkflowDef, ...] = ()
    activities: tuple[ActivityDef, ...] = ()
    services: tuple[ServiceDef, ...] = ()
    helpers: tuple[HelperDef, ...] = ()
    externals: tuple[Signature, ...] = ()
    """What it calls in packages that were not given, and the signals of those."""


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

    def shape(self, type_: Type) -> Type:
        return self.types.shape(type_)


def scopes_of(workflow: WorkflowDef) -> Iterator[Scope]:
    yield from (workflow.opening, workflow.scope)
    yield from (handler.scope for handler in workflow.handlers)
