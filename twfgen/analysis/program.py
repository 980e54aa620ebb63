"""A fully analysed design: all that emitting, scenarios and versions work from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from typing import Literal, NamedTuple

from twfgen.analysis.design import Design
from twfgen.language.built_ins import BUILT_INS, BuiltIn
from twfgen.language.types import Type, TypeTable
from twfgen.node import find, node
from twfgen.parser import syntax as s
from twfgen.parser.walk import root


@node
class Variable:
    """One piece of storage. Unrelated uses of a name in a routine are separate ones."""

    name: str
    owner: s.Routine | s.FieldDeclaration
    is_state: bool = False
    """Shared by a workflow's body and handlers; `owner` is the workflow."""
    parameter: s.Parameter | None = None
    pass_of: s.Statement | None = None
    """The branch of `await all` that it belongs to. Each pass of a `for` has one."""
    is_read: bool = False
    read_unassigned: bool = False
    """A read may come before any assignment, and find the empty value."""
    starts_null: bool = False
    """The empty value is null, not 0, false, "" or []."""
    starts_as: Variable | None = None
    """What it is a copy of when its branch begins."""
    shows_in: Variable | None = None
    """What is set to the same value whenever this is set or changed."""
    stands_for: Variable | None = None
    """The variable that a branch's temporary was before it became the branch's own."""
    fan_out_depth: int = 0
    """1 if it may hold what a fan-out collected; 2 for a list of those, and so on."""
    holds_problems: bool = False
    """What the fan-out collected are the failures that its passes caught."""
    is_in_a_comprehension: bool = False
    """A clause binds it, and nothing outside that comprehension sees it."""
    config: s.FieldDeclaration | None = None
    """What this state holds the worker's value of. Nothing else writes it."""
    when: s.Expression | None = None
    """What this condition stands for. It has no storage, so it is not in
    `Lifecycle.state`, and its declaration stores nothing."""


@node
class Hole:
    """Something that the design leaves undefined, and that the user writes in helpers.py.

    Its result type is `Program.types[hole]`.
    """

    name: str
    """As the design spells it: `nearestDepot`, `db.load`, `owner`, or the prose."""
    kind: Literal["function", "name", "prose"]
    owner: s.Routine
    at_first: s.Expression
    parameters: tuple[s.Parameter, ...] = ()
    is_conversion: bool = False
    """A function that the design never calls, for a value that could not fit its place."""


class HoleCall(NamedTuple):
    """A method's receiver is its first argument; None is an argument not given."""

    hole: Hole
    arguments: tuple[s.Expression | None, ...]


class BuiltInCall(NamedTuple):
    """`name` is in the table, or is `workflow_id`, or `push` for an `append` in place."""

    name: str
    arguments: tuple[s.Expression, ...]

    @property
    def function(self) -> BuiltIn:
        listed_as = {"workflow_id": "workflow.id", "push": "append"}
        return BUILT_INS[listed_as.get(self.name, self.name)]

    @property
    def changes_first(self) -> bool:
        return self.name == "push" or self.function.changes_first

    @property
    def changes_anything(self) -> bool:
        return self.changes_first or self.function.effect == "changes the run"

    @property
    def has_an_effect(self) -> bool:
        return self.changes_first or self.function.effect != "none"


class EnumValue(NamedTuple):
    """`value` is as it travels. One that the enum lacks has been reported."""

    enum: s.EnumDeclaration
    value: str


class Validator(NamedTuple):
    """The `if`s that open an update and only raise, in order."""

    checks: tuple[s.If, ...]
    once_configured: tuple[s.If, ...]
    """Those that follow, from the first to read what depends on a config."""
    once_ready: tuple[s.If, ...]
    """The rest, from the first to read what the set-up assigns. The validator makes
    them only if the handler would not be held."""


class Collected(NamedTuple):
    """A name that each pass of a fan-out binds, and the list it is afterwards."""

    each: Variable
    all: Variable


class Snapshot(NamedTuple):
    """A variable that keeps what another held when an `await all` began."""

    copy: Variable
    original: Variable


@node
class Lifecycle:
    """How one workflow's body and handlers share its run."""

    state: list[Variable] = field(default_factory=list)
    reads: dict[s.Handler, tuple[Variable, ...]] = field(default_factory=dict)
    """The state that each handler may read before it has assigned it itself."""
    opening: list[s.Statement] = field(default_factory=list)
    """What runs before any handler: `state:`, and then those of the body's opening
    assignments that set state and read no variable."""
    configs: list[Variable] = field(default_factory=list)
    """The state that holds configs. They are fetched before the body begins."""
    after_configs: list[s.Statement] = field(default_factory=list)
    """What would be in `opening`, but depends on a config, and runs once they are in."""
    held_for_configs: list[s.Handler] = field(default_factory=list)
    """They wait until `after_configs` has run. If one must, every signal and update
    does, so that they keep their order."""
    conditions: list[Variable] = field(default_factory=list)
    """Those that have a `when`, each after those that it reads."""
    invariants: list[tuple[s.Directive, s.Expression]] = field(default_factory=list)
    validators: dict[s.Handler, Validator] = field(default_factory=dict)
    serial: list[s.Handler] = field(default_factory=list)
    held: dict[s.Handler, tuple[Variable, ...]] = field(default_factory=dict)
    """What a handler reads that the set-up may yet assign."""
    ends_set_up: set[s.Statement] = field(default_factory=set)
    """The body's waits for a message, condition or timer that may be its first, and
    the endings that may come before any."""
    set_up_may_last: bool = False
    """Whether the body can reach its last line without such a wait."""
    waited_for: set[s.Handler] = field(default_factory=set)
    """Handlers that can be at work when the run ends, and do not ask to be dropped."""
    queued: list[s.Handler] = field(default_factory=list)
    """Handlers whose arrivals something waits for."""
    put_off: dict[s.Close, tuple[s.Handler, ...]] = field(default_factory=dict)
    """Each entity loop's continue-as-new, and the arrivals that the loop takes."""
    left_set: dict[s.Statement, list[Variable]] = field(default_factory=dict)
    """The conditions that each continue-as-new hands over, if they are set."""
    maybe_lost: dict[s.Statement, list[Variable]] = field(default_factory=dict)
    """Those that it cannot, since the body may have dealt with them already."""
    runs_finally: set[s.Statement] = field(default_factory=set)
    """Each continue-as-new that may find a `finally` registered, and does not carry it.
    It runs them, and waits for handlers once more, before it reads its arguments."""
    compensates: bool = False
    """Whether a call has a `compensate` or a `finally`."""
    continues_as_new: bool = False

    @property
    def standing_tests(self) -> list[s.Expression]:
        """The expressions of its `when`s and invariants."""
        whens = (each.when for each in self.conditions if each.when)
        return [*whens, *(test for _, test in self.invariants)]


@node
class Program:
    design: Design
    misfits: frozenset[s.Syntax] = frozenset()
    """What an earlier analysis took for a built-in or an exhaustive `switch`, wrongly."""
    variables: dict[s.Name | s.Parameter, Variable] = field(default_factory=dict)
    """For each read, write, promise and condition, and each analysed parameter."""
    holes: list[Hole] = field(default_factory=list)
    hole_calls: dict[s.Expression, HoleCall] = field(default_factory=dict)
    built_ins: dict[s.Expression, BuiltInCall] = field(default_factory=dict)
    constants: dict[s.Expression, s.FieldDeclaration] = field(default_factory=dict)
    """Each `NAME` or `package.NAME` that reads a const."""
    enum_values: dict[s.Expression, EnumValue] = field(default_factory=dict)
    """An expression in one of these four tables is evaluated through it alone."""
    error_names: dict[s.Statement, str] = field(default_factory=dict)
    """`close fail(Name)` and `raise Name`. That Name is in no other table."""
    changed_in_place: dict[s.Statement, list[s.Expression]] = field(
        default_factory=dict
    )
    """The lists and maps that built-ins change, anywhere in a statement's own line."""
    doubts: dict[s.Expression, frozenset[s.Expression | None]] = field(
        default_factory=dict
    )
    """Reads that follow a test or an assignment, and what could still make them null."""
    tested: set[s.Expression] = field(default_factory=set)
    """Reads that cannot be null, by a test or an assignment above them."""
    found_entries: set[s.Expression] = field(default_factory=set)
    """Each `m[k]` that a `k in m` above it has shown to be there."""
    fan_outs: dict[s.ForEach, tuple[Collected, ...]] = field(default_factory=dict)
    """Each `for` directly inside `await all`, and what is read of it afterwards."""
    own_scopes: set[s.Statement] = field(default_factory=set)
    """The branches of `await all` that have temporaries of their own."""
    snapshots: dict[s.AwaitAll, list[Snapshot]] = field(default_factory=dict)
    unreachable: set[s.Statement] = field(default_factory=set)
    """Statements after a close, return, break, continue or endless loop, and those
    under them. They are in no other table."""
    falls_through: set[s.Routine | s.ForEach] = field(default_factory=set)
    """Routines, and passes of a `for`, that can reach their last line."""
    computable: set[s.Activity] = field(default_factory=set)
    lifecycles: dict[s.Workflow, Lifecycle] = field(default_factory=dict)

    types: dict[
        s.Expression | s.Parameter | s.FieldDeclaration | Variable | Hole, Type
    ] = field(default_factory=dict)
    results: dict[s.Routine, Type] = field(default_factory=dict)
    """For every routine. Several results are a tuple; none is `NULL`."""
    computed_with: set[s.Routine] = field(default_factory=set)
    """Callees whose result cannot be null, because a caller computes with it."""
    inputs: dict[s.Operation, Type] = field(default_factory=dict)
    """A Nexus operation's one input: `NULL`, its parameter, or a record of them all."""
    named: TypeTable = field(default_factory=TypeTable)
    search_attributes: dict[str, Type] = field(default_factory=dict)

    def variable(self, place: s.Expression) -> Variable | None:
        """The variable that a name, a field or an item belongs to."""
        name = root(place)
        return self.variables.get(name) if isinstance(name, s.Name) else None

    def mentioned(self, *expressions: s.Expression | None) -> set[Variable]:
        names = find(s.Name, *filter(None, expressions))
        return self.behind(self.variables[e] for e in names if e in self.variables)

    def behind(self, variables: Iterable[Variable]) -> set[Variable]:
        """What reading these reads: a `when` reads all that is in its expression."""
        found = {each for each in variables if not each.is_in_a_comprehension}
        whens = [each.when for each in found if each.when]
        return found | self.mentioned(*whens) if whens else found

    def spelled_out(self, expression: s.Expression) -> s.Expression:
        """What a const or a `when` stands for. Anything else stands for itself."""
        constant = self.constants.get(expression)
        variable = self.variable(expression) if isinstance(expression, s.Name) else None
        value = constant.value if constant else variable and variable.when
        return self.spelled_out(value) if value else expression

    def shape(self, type_: Type) -> Type:
        return self.named.shape(type_)
