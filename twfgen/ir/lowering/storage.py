"""The variables of one routine, and the lowering of stores into them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from twfgen import ir
from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.ir.lowering.coercion import NULL, coerced, empty_value
from twfgen.ir.lowering.labels import describe
from twfgen.ir.lowering.operations import operation
from twfgen.ir.lowering.values import Signatures, Values
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import root


def _is_spelled_alike(one: Type, other: Type) -> bool:
    return one == other or (
        (one.kind, one.name, len(one.items))
        == (other.kind, other.name, len(other.items))
        and (bool(one.null) == bool(other.null) or one.kind == "any")
        and all(map(_is_spelled_alike, one.items, other.items))
    )


class Storage:
    """`state` is shared with the workflow's other routines. `flags` has a variable for
    each that a held handler waits for, and whose empty value does not show it unset."""

    def __init__(
        self,
        program: Program,
        signatures: Signatures,
        routine: s.Routine,
        aliasing: Aliasing,
        state: Mapping[Variable, ir.Var],
        flags: Mapping[Variable, ir.Var],
    ) -> None:
        self.program, self.aliasing = program, aliasing
        self._state, self._flags = state, flags
        self._arguments = {p.name: p.var for p in signatures[routine].parameters}
        self._locals: dict[s.Statement | None, dict[Variable, ir.Var]] = defaultdict(
            dict
        )
        """By the branch that they belong to."""
        self.values = Values(program, signatures, aliasing, self.var, operation)
        self.lists: set[Variable] = set()
        """Those that fan-outs collect into."""

    def var(self, variable: Variable) -> ir.Var:
        if variable.is_state:
            return self._state[variable]
        own = self._locals[variable.pass_of]
        if variable not in own:
            own[variable] = self._local(variable)
        return own[variable]

    def _local(self, variable: Variable) -> ir.Var:
        name, type_ = variable.name, self.program.types[variable]
        is_as_given = variable.parameter and not variable.parameter.empty_default
        if is_as_given and _is_spelled_alike(self._arguments[name].type, type_):
            return self._arguments[name]
        outer = variable.shows_in or variable.starts_as
        if outer and not outer.is_state and outer.pass_of is not variable.pass_of:
            name = f"own_{name}"
        role: ir.Role = "results" if variable in self.lists else "local"
        return ir.Var(name, type_, role, variable.is_read)

    def scope(self, branch: s.Statement | None, body: ir.Block) -> ir.Scope:
        """For a routine, `branch` is None. Its body is lowered first, to find them."""
        own = dict(self._locals[branch])
        first_values = tuple(
            ir.Binding(ir.load(var), self.first_value(each))
            for each, var in own.items()
            if (each.read_unassigned or each.parameter or each.starts_as)
            and var is not self._arguments.get(each.name)
        )
        return ir.Scope(frozenset(own.values()), first_values, body)

    def first_value(self, variable: Variable) -> ir.Expression:
        type_ = self.program.types[variable]
        if variable.parameter:
            given = self.argument(variable.parameter)
            return coerced(self.program, given, type_, variable.name)
        if variable.starts_as:
            return self._copy_of(variable.starts_as, type_)
        return NULL if variable.starts_null else empty_value(self.program, type_)

    def argument(self, parameter: s.Parameter) -> ir.Expression:
        """In Python, a default of `[]` or `{}` is None, which the design must not see."""
        given = ir.load(self._arguments[parameter.name])
        if not parameter.empty_default:
            return given
        shape = self.program.shape(given.type).present()
        if shape.kind in ("list", "map"):
            return ir.OrEmpty(given.type.present(), given)
        if shape.kind == "record":
            empty: ir.Expression = ir.MakeRecord(shape, ())
        elif shape.kind == "any":
            empty = empty_value(self.program, Type(parameter.empty_default, (t.ANY,)))
        else:
            return given
        var = ir.Var("value", shape, "temporary")
        return ir.IfPresent(shape, given, var, ir.load(var), empty)

    def _copy_of(self, variable: Variable, wanted: Type) -> ir.Expression:
        value: ir.Expression = ir.load(self.var(variable))
        if self.aliasing.needs_copy(value.type):
            value = ir.Copy(value.type, value)
        return coerced(self.program, value, wanted, variable.name)

    def place(self, place: s.Expression) -> ir.Place:
        """Its type is what it takes."""
        if isinstance(place, s.Name):
            return ir.load(self.var(self.program.variables[place]))
        assert isinstance(place, (s.Field, s.Index))
        return self.values.part(place, as_place=True)

    def binding(self, place: s.Expression, value: ir.Expression) -> ir.Binding:
        """A variable that nothing reads takes anything."""
        target = self.place(place)
        if isinstance(target, ir.Part) or target.var.is_read or target.var.is_state:
            value = coerced(self.program, value, target.type, describe(place))
        return ir.Binding(target, value)

    def bindings(
        self, places: Sequence[s.Expression], given: Type, copies: bool = False
    ) -> ir.Bindings:
        """Of one value that is received, or of several. A place too many gets null."""
        parts: list[ir.Expression] = [ir.Received(given)] * (given.kind != "null")
        if given.kind == "tuple":
            parts = [ir.Received(each, n) for n, each in enumerate(given.items)]
        if copies:
            needs_copy = self.aliasing.needs_copy
            parts = [ir.Copy(p.type, p) if needs_copy(p.type) else p for p in parts]
        return tuple(map(self.binding, places, [*parts, *[NULL] * len(places)]))

    def consequences(
        self, origin: ir.Origin, places: Iterable[s.Expression], in_place: bool = False
    ) -> Iterator[ir.Store]:
        """What else must be stored, now that these places have been."""
        for place in places:
            if variable := self.program.variable(place):
                is_assigned = place is root(place) and not in_place
                yield from self.consequences_for(origin, variable, is_assigned)

    def consequences_for(
        self, origin: ir.Origin, variable: Variable, is_assigned: bool = True
    ) -> Iterator[ir.Store]:
        if is_assigned and (flag := self._flags.get(variable)):
            yield ir.Store(origin, ir.load(flag), ir.Const(t.BOOL, True))
        if outer := variable.shows_in:
            yield self.copied(origin, variable, outer)
            yield from self.consequences_for(origin, outer)

    def copied(self, origin: ir.Origin, source: Variable, to: Variable) -> ir.Store:
        place = ir.load(self.var(to))
        return ir.Store(origin, place, self._copy_of(source, place.type))
