"""The lines of one function: blocks, comments, assignments and inner functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.literals import call, string
from twfgen.emit.python.bodies.locals import Locals
from twfgen.emit.python.bodies.members import Members
from twfgen.emit.python.bodies.null_checks import checked_once
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.expressions import AWAIT, Speller, binding_of, is_late, operand
from twfgen.emit.python.lines import function, suite
from twfgen.emit.python.names import Names
from twfgen.language.types import Type

N = TypeVar("N", bound=ir.Node)

_SELF_EVIDENT = (
    *("string", "bool", "int", "decimal", "duration", "time", "date", "uuid"),
    *("record", "enum"),
)


@dataclass
class Frame:
    """A function being written: a routine's own, or a branch or pass inside it."""

    variables: set[ir.Var]
    declared: set[str] = field(default_factory=set)
    used: dict[ir.Var, None] = field(default_factory=dict)
    stored: set[ir.Var] = field(default_factory=set)


def bare_target(binding: ir.Binding) -> ir.Var | None:
    """The variable, if it takes what was received as it is."""
    match binding:
        case ir.Binding(place=ir.Load(var=var), value=ir.Received()):
            return var
    return None


def _is_same_path(one: ir.Expression, other: ir.Expression) -> bool:
    match one, other:
        case ir.Load(var=var), ir.Load(var=other_var):
            return var is other_var
        case ir.Part(kind="field") as a, ir.Part(kind="field") as b:
            is_same_field = ir.field_name(a) == ir.field_name(b)
            return is_same_field and _is_same_path(a.holder, b.holder)
    return False


def _without_unused_arguments(node: N, names: Names) -> N:
    """Each helper is given only what its Python function takes."""
    if isinstance(node, ir.CallHelper):
        taken = names.taken_by(node.helper, node.arguments)
        node = replace(node, arguments=tuple(taken))
    return ir.rebuilt(node, lambda child: _without_unused_arguments(child, names))


class FunctionWriter:
    """`statement` writes one statement. `members` is None outside workflows."""

    def __init__(
        self,
        calls: Calls,
        signature: ir.Signature,
        scope: ir.Scope,
        statement: Callable[[FunctionWriter, ir.Statement], None],
        members: Members | None = None,
    ) -> None:
        self.calls, self.names, self.signature = calls, calls.names, signature
        self._statement, self._members = statement, members
        if any(
            self.names.taken_by(each.helper, each.arguments) != [*each.arguments]
            for each in ir.find(ir.CallHelper, scope)
        ):
            scope = _without_unused_arguments(scope, self.names)
        self.effects = ir.effects_of(scope)
        self.scope = checked_once(
            self.names.system,
            scope,
            signature,
            self.effects.stores,
            lambda part: not is_late(part, self.names, calls.late),
        )
        state = members.state if members else {}
        self.locals = Locals(self.names, signature, scope, self.effects.reads, state)
        self.frame = Frame({*scope.variables, *self.locals.parameters})
        self.frame.declared.update(self.locals.parameters.values())
        self.lines: list[str] = []
        """Those so far of the innermost block."""
        self.loops = self.nesting = 0
        """How many loops, and how many inner functions, the current line is in."""
        self.spell = Speller(self.names, self.name_of, calls.late, members is not None)
        self.spell.named, self.spell.new_local = self._named, self.locals.for_path
        self.limits: dict[ir.FanOut, str] = {}
        """The ConcurrencyLimit of each fan-out that has one."""
        self.may_lose = False
        """Whether the current line is in an `await all` that is a case of a race."""
        self.request = ""
        """The name of an operation's request, once it needs one."""
        self._assigned_within: set[str] = set()
        self._depth = 2
        """The indentation of the current line. Every function is a method."""

    @property
    def members(self) -> Members:
        assert self._members is not None
        return self._members

    # Lines

    def line(self, text: str) -> None:
        self.lines.append(text)

    def comments(self, lines: Iterable[str | None]) -> None:
        self.lines += (literals.comment(each) for each in lines if each is not None)

    @contextmanager
    def captured(self) -> Iterator[list[str]]:
        """Sets aside the lines that are written meanwhile, to go under a header."""
        outer, self.lines = self.lines, []
        self._depth += 1
        yield self.lines
        self._depth -= 1
        self.lines = outer

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        with self.captured() as lines:
            yield
        self.lines += [header, *suite(lines)]

    @contextmanager
    def loop(self, header: str) -> Iterator[None]:
        self.loops += 1
        with self.under(header):
            yield
        self.loops -= 1

    @contextmanager
    def commented(self, origin: ir.Origin) -> Iterator[None]:
        """For a part that has no line of its own, such as a case."""
        self.comments([*origin.comments.above, origin.comments.beside])
        yield
        self.comments(origin.comments.below)

    def written(self) -> list[str]:
        """Writes the whole function."""
        self.body(self.scope)
        return self.lines

    def body(self, scope: ir.Scope, first: Callable[[], None] = lambda: None) -> None:
        """`first` writes what comes between the first values and the statements."""
        self.store_all(scope.first_values)
        first()
        self.block(scope.body)
        if self.lines[-1:] == ["return"]:
            self.lines.pop()

    def block(self, block: ir.Block) -> None:
        """Each line of the design comes with its comments, and the blank line before it."""
        for origin, statements in groupby(block, attrgetter("origin")):
            lines, self.lines = self.lines, []
            for statement in statements:
                self._statement(self, statement)
            own, self.lines, notes = self.lines, lines, origin.comments
            above = list(map(literals.comment, notes.above))
            if notes.beside and len(own) == 1 and self._has_room(own[0], notes.beside):
                own[0] += f"  {literals.comment(notes.beside)}"
            elif notes.beside:
                above.append(literals.comment(notes.beside))
            opens_with_blank = bool(own) and not own[0]
            if (opens_with_blank or (notes.gap and lines)) and lines[-1:] != [""]:
                lines.append("")
            lines += above + own[opens_with_blank:]
            lines += map(literals.comment, notes.below)

    def _has_room(self, line: str, comment: str) -> bool:
        """A formatter would break up a statement to make a comment fit beside it."""
        width = 4 * self._depth + len(f"{line}  {literals.comment(comment)}")
        return width <= literals.WIDTH and not line.startswith("#")

    # Variables

    def name_of(self, var: ir.Var) -> str:
        self.frame.used[var] = None
        return self.locals[var]

    def _named(self, value: ir.Named) -> str:
        if value.kind == "condition":
            return f"self.{self.members.conditions[value.name][0]}"
        return self.spell.const_or_value(value)

    def _stored(self, var: ir.Var) -> tuple[str, bool]:
        """Its name, and whether this is the first store in the function that holds it."""
        name, frame = self.name_of(var), self.frame
        if var in self.locals.parameters and var not in self.locals.read:
            name = self.locals.temporary(f"_{name}", var)
        frame.stored.add(var)
        if var.role == "temporary":
            frame.variables.add(var)
        is_first = var in frame.variables and name not in frame.declared
        if is_first:
            frame.declared.add(name)
        return name, is_first

    def target(self, var: ir.Var, given: Type | None = None) -> str:
        """A variable about to be assigned where no annotation can stand."""
        name, is_first = self._stored(var)
        if is_first and given != var.type:
            self.line(f"{name}: {self.names.annotation(var.type)}")
        return name

    def held_in(self, wanted: str, value: str, type_: Type) -> str:
        name = self.locals.temporary(wanted, self.names.annotation(type_))
        self.line(f"{name} = {value}")
        return name

    def assign(self, place: ir.Place, value: ir.Expression) -> None:
        """mypy learns nothing from a value that stands beside its annotation."""
        may_narrow = place.type.null and not value.type.null
        if may_narrow and isinstance(place, ir.Load) and place.var in self._narrowed:
            self.target(place.var)
        self.store(place, value)

    @cached_property
    def _narrowed(self) -> set[ir.Var]:
        """The variables that are somewhere read as not null, without a check."""
        return {each.var for each in ir.find(ir.Load, self.scope) if not each.type.null}

    def store(self, place: ir.Place, value: ir.Expression, waits: bool = False) -> None:
        spell = self.spell
        if isinstance(value, ir.Arithmetic) and self._is_an_update(place, value):
            name = (
                self._stored(place.var)[0]
                if isinstance(place, ir.Load)
                else spell(place)
            )
            self.line(f"{name} {value.operator}= {spell(value.right)}")
            return
        code = spell(value)
        if isinstance(place, ir.Load):
            name, is_first = self._stored(place.var)
            if is_first and not self._is_evident(place.var, value):
                name += f": {self.names.annotation(place.var.type)}"
            self.line(f"{name} = {code}")
            return
        if place.kind == "dynamic" and waits:
            # The holder is read after the wait, since a handler may replace it.
            code = self.held_in("result", code, value.type)
        holder, key, label = spell(place.holder), spell(place.key), string(place.label)
        if place.kind == "field":
            self.line(f"{operand(holder)}.{spell.attribute(place)} = {code}")
        elif place.kind == "dynamic":
            self.line(call("set_part", holder, key, code, label))
        else:
            if place.kind == "item":
                key = call("position_in", holder, key, label)
            self.line(f"{operand(holder)}[{key}] = {code}")

    def _is_an_update(self, place: ir.Place, value: ir.Arithmetic) -> bool:
        """Whether it is `a = a + n` or `a.b = a.b + n`, with nothing to check there."""
        is_a_path = self.spell.is_a_path(place)
        return is_a_path and not ir.can_fail(value) and _is_same_path(place, value.left)

    def store_all(self, bindings: Iterable[ir.Binding]) -> None:
        for each in bindings:
            self.store(each.place, each.value)

    def _is_evident(self, var: ir.Var, value: ir.Expression) -> bool:
        """Whether mypy would give the variable its type from this first value."""
        is_argument = isinstance(value, ir.Load) and value.var in self.locals.parameters
        is_exact = isinstance(value, ir.Received) or (is_argument and var.is_state)
        is_plain = var.type.kind in _SELF_EVIDENT and not var.type.null
        is_own = var.role == "temporary" or var in self.locals.preset
        return value.type == var.type and (is_exact or is_plain) and not is_own

    def bind(
        self, bindings: ir.Bindings, value: str, given: Type, acts: bool = False
    ) -> None:
        """`acts` says that the value must be evaluated even if nothing wants it."""
        kept = list(filter(ir.is_kept, bindings))
        taking = {
            e: got.position for e in kept for got in ir.find(ir.Received, e.value)
        }
        waits, self.spell.received = binding_of(value) == AWAIT, {None: value}
        if not taking:
            self.lines += [value] * acts
        elif None not in taking.values():
            bare = {position: bare_target(each) for each, position in taking.items()}
            if not given.null and all(bare.values()):
                self.unpack(bare, given.items, value)
                kept = [each for each in kept if each not in taking]
            else:
                whole, waits = self.held_in("results", value, given), False
                self.spell.received = {n: f"{whole}[{n}]" for n in taking.values()}
        for each in kept:
            self.store(each.place, each.value, waits and each in taking)

    def unpack(
        self, bound: dict[int | None, ir.Var | None], parts: Sequence[Type], value: str
    ) -> None:
        targets = [
            self.target(var, part) if (var := bound.get(position)) else "_"
            for position, part in enumerate(parts)
        ]
        self.line(f"{', '.join(targets)} = {value}")

    @contextmanager
    def nested(self, header: str, variables: Collection[ir.Var] = ()) -> Iterator[None]:
        """Write a function inside the current one."""
        outer, inner = self.frame, Frame({*variables})
        self.frame, self.nesting = inner, self.nesting + 1
        with self.captured() as lines:
            yield
        self.frame, self.nesting = outer, self.nesting - 1
        borrowed = [v for v in inner.used if not (v.is_state or v in inner.variables)]
        shared = {self.target(var): None for var in borrowed if var in inner.stored}
        read = [self.name_of(var) for var in borrowed]
        self.members.closes_over_a_loop |= bool(read) and self.loops > 0
        # ruff finds no binding for a name that only other inner functions assign.
        shared |= {name: None for name in read if name in self._assigned_within}
        self._assigned_within.update(shared)
        if shared:
            lines.insert(0, f"nonlocal {', '.join(shared)}")
        if self.lines[-1:] != [""]:
            self.line("")
        self.lines += [*function(header, lines), ""]
