"""A definition that is being written, and the register of statements to write in it."""

from collections.abc import Callable
from contextlib import contextmanager
from typing import NamedTuple

from hypothesis import strategies as st

from randomized.generator.choices import Choices
from randomized.generator.declarations import DECLARED_TYPES, DEFAULTS
from randomized.generator.vocabulary import (
    ODD_NAMES,
    ODD_TYPES,
    UNEVALUATED_TYPES,
    VARIABLES,
    Dialect,
)

_SPELLINGS = {
    "[]int": ["list[int]"],
    "map[string]int": ["map[string, int]"],
    "int?": ["Optional[int]", "*int", "int | null"],
}


class _Statement(NamedTuple):
    strategy: Callable
    weights: dict[str, int]
    dialect: Dialect
    nests: bool
    when: Callable


_STATEMENTS = []


def statement(body, handler=0, activity=0, *, dialect=0, nests=False, when=bool):
    """Registers a function of a draft that writes one kind of statement.

    The numbers say how likely it is in each place. `dialect` is the first to have it,
    `nests` says that it holds blocks, and `when` whether it suits the draft just now.
    """

    def register(write):
        strategy = st.composite(lambda draw, out: write(out.drawing_with(draw)))
        weights = {"workflow": body, "activity": activity}
        weights |= {"signal": handler, "update": handler}
        _STATEMENTS.append(_Statement(strategy, weights, dialect, nests, when))
        return write

    return register


@st.composite
def _any_statement(draw, out):
    """It shrinks to none, which is how Hypothesis cuts a design down."""
    if Choices(draw).chance(0.95):
        draw(out.pick(out.possible_statements()).strategy(out))


class Draft(Choices):
    def __init__(self, draw, dialect, name, declares):
        super().__init__(draw)
        self.dialect, self.name, self.declares = dialect, name, declares
        self.has_config = declares and self.chance(0.3)
        self.is_whole = dialect >= Dialect.WHOLE
        is_careless = dialect is Dialect.CARELESS
        self.carelessness = self.pick([0.03, 0.2, 0.8]) if is_careless else 0
        self.lines, self.depth, self.count = [], 0, 0
        self.routine = "workflow"
        """The keyword of the innermost definition or handler."""
        self.scope = {}
        """The type of each name that surely has a value."""
        self.written = []
        """Each name that has been set, and the type that it was given."""
        self.pinned, self.fixed = set(), set()
        """Names that must keep their type, and those that must keep their value."""
        self.items = {}
        """The types of the variables of the enclosing loops."""
        self.bindable = None
        """In a pass, the names that `->` may bind."""
        self.in_loop = self.in_branch = False
        left_out = [*DECLARED_TYPES, *([] if self.is_whole else UNEVALUATED_TYPES)]
        types = [each for each in VARIABLES if each not in left_out]
        self.kinds = ["int"] * 4 + self.distinct(types, 3)
        self.kinds += self.some(DECLARED_TYPES * declares, 0.4)
        """The types that this definition works with."""

        # The rest describes a workflow.
        self.parameters, self.result, self.ending = {}, None, "complete"
        self.state, self.conditions, self.messages = {}, [], []
        self.watched = []
        """The conditions that have a `when`."""
        self.set_by_handlers = set()
        self.is_saga = self.has_finally = self.has_children = self.has_service = False
        self.must_carry = False
        """Whether a handler registers a `finally`."""
        self.other = None
        """The draft of another workflow, which it may start and signal."""

    def __repr__(self):
        return f"<draft of {self.name}>"

    def drawing_with(self, draw):
        self.draw = draw
        return self

    @property
    def in_body(self):
        return self.routine == "workflow"

    def slips(self):
        """Whether to write something that may make no sense."""
        return bool(self.carelessness) and self.chance(self.carelessness)

    def unique(self):
        self.count += 1
        return self.count

    def variables(self, kind):
        return [name for name, each in self.scope.items() if each == kind]

    def values_in_scope(self):
        """The names that hold data, unlike promises."""
        return [name for name, kind in self.scope.items() if kind in VARIABLES]

    def settable(self, kind):
        names = VARIABLES[kind] + [n for n in self.state if self.state[n] == kind]
        kept = {name for name in self.pinned if self.scope.get(name) != kind}
        return [name for name in names if name not in kept | self.fixed]

    def note(self, name, kind):
        self.scope[name] = kind
        self.written.append((name, kind))

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    @contextmanager
    def under(self, header, pins=False, may_be_empty=False):
        """Afterwards only the names from before it are known, unless it retyped them."""
        scope, mark = dict(self.scope), len(self.written)
        saved = self.pinned, self.fixed, self.bindable, self.in_loop, self.in_branch
        self.line(header)
        length = len(self.lines)
        self.depth += 1
        self.pinned = self.pinned | set(scope if pins else ())
        yield
        if len(self.lines) == length and not may_be_empty:
            self.line("pass")
        self.depth -= 1
        self.pinned, self.fixed, self.bindable, self.in_loop, self.in_branch = saved
        retyped = {n for n, kind in self.written[mark:] if kind != scope.get(n)}
        self.scope = {name: kind for name, kind in scope.items() if name not in retyped}

    def directive(self, text):
        self.line(f"# twfgen: {text}")

    def header(self, opening, parameters, result=None):
        """The first line of a definition or a handler. Its last parameter may have a default."""
        results = [result] if result else []
        if self.slips():
            names = self.distinct(ODD_NAMES, self.index(3))
            parameters = {name: self.pick([None, *ODD_TYPES]) for name in names}
        if result and self.slips():
            results = self.distinct(ODD_TYPES, self.index(3))
        listed = ", ".join(
            f"{name}: {self._spelled(kind)}" if kind else name
            for name, kind in parameters.items()
        )
        last = [None, *parameters.values()][-1]
        if last in DEFAULTS and self.chance(0.2):
            listed += f" = {self.pick(DEFAULTS[last][: None if self.declares else 1])}"
        returns = f" -> ({', '.join(results)})" if results else ""
        return f"{opening}({listed}){returns}:"

    def _spelled(self, kind):
        return self.pick([kind, *_SPELLINGS[kind]]) if kind in _SPELLINGS else kind

    def block(self, most):
        for _ in range(most):
            self.draw(_any_statement(self))

    def possible_statements(self):
        """Each as often as its weight says."""
        may_nest = self.depth < (6 if self.in_body else 3) and self.count < 14
        return [
            each
            for each in _STATEMENTS
            if each.dialect <= self.dialect
            and (may_nest or not each.nests)
            and each.when(self)
            for _ in range(each.weights[self.routine])
        ]
