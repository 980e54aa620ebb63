"""The variables of one routine, and the lowering of stores into them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from twfgen import ir
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.ir.lowering.coercion import NULL, coerced, empty_value
from twfgen.ir.lowering.operations import operation
from twfgen.ir.lowering.values import Values, describe
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.parser.walk import root


def _is_spelled_alike(one: Type, other: Type) -> bool:
    return (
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
        aliasing: Aliasing,
        parameters: Mapping[s.Parameter, ir.Var],
        helper: Callable[[Hole], ir.Signature],
        state: Mapping[Variable, ir.Var],
        flags: Mapping[Variable, ir.Var],
    ) -> None:
        self.program, self.aliasing = program, aliasing
        self._parameters, self._state, self._flags = parameters, state, flags
        self._locals: dict[Variable, ir.Var] = {}
        self.values = Values(program, aliasing, self.var, helper, operation)
        self.lists: set[Variable] = set()
        """Those that fan-outs collect into."""

    def var(self, variable: Variable) -> ir.Var:
        if variable.is_state:
            return self._state[variable]
        if variable not in self._locals:
            type_ = self.program.types[variable]
            given = self._parameters[variable.parameter] if variable.parameter else None
            if given is None or not _is_spelled_alike(given.type, type_):
                name, outer = variable.name, variable.shows_in or variable.starts_as
                if (
                    outer
                    and not outer.is_state
                    and outer.pass_of is not variable.pass_of
                ):
                    name = f"own_{name}"
                role: ir.Role = "results" if variable in self.lists else "local"
                given = ir.Var(name, type_, role, variable.is_read)
            self._locals[variable] = given
        return self._locals[variable]

    def scope(
        self, branch: s.Statement | None, body: Iterable[ir.Statement]
    ) -> ir.Scope:
        """For a routine, `branch` is None. Its body is lowered first, to find them."""
        body, first_values = tuple(body), []
        own = [each for each in self._locals if each.pass_of is branch]
        for variable in own:
            var = self._locals[variable]
            is_parameter = (
                variable.parameter and var is self._parameters[variable.parameter]
            )
            has_one = (
                variable.read_unassigned or variable.parameter or variable.starts_as
            )
            if has_one and not is_parameter:
                first_values.append(
                    ir.Binding(ir.load(var), self.first_value(variable))
                )
        variables = frozenset(self._locals[each] for each in own)
        return ir.Scope(variables, tuple(first_values), body)

    def first_value(self, variable: Variable) -> ir.Expression:
        type_ = self.program.types[variable]
        if variable.parameter:
            given = ir.load(self._parameters[variable.parameter])
            return coerced(self.program, given, type_, variable.name)
        if variable.starts_as:
            return self.copy_of(variable.starts_as, type_)
        return NULL if variable.starts_null else empty_value(self.program, type_)

    def copy_of(self, variable: Variable, wanted: Type) -> ir.Expression:
        value: ir.Expression = ir.load(self.var(variable))
        if self.aliasing.needs_copy(value.type):
            value = ir.Copy(value.type, value)
        return coerced(self.program, value, wanted, variable.name)

    def place(self, place: s.Expression) -> ir.Place:
        """Its type is what it takes."""
        if isinstance(place, s.Name):
            return ir.load(self.var(self.program.variables[place]))
        assert isinstance(place, s.Field | s.Index)
        part = self.values.part(place, as_place=True)
        holder = self.values.shape(place.base)
        wanted = holder.item if part.kind in ("item", "entry") else t.ANY
        if isinstance(place, s.Field) and holder.name in self.program.named:
            fields = self.program.named[holder.name].fields
            wanted = fields.get(place.name, t.ANY).or_null()
        return ir.Part(wanted, part.kind, part.holder, part.key, part.label)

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
    ) -> list[ir.Statement]:
        """What else must be stored, now that these places have been."""
        follow: list[ir.Statement] = []
        for place in places:
            if variable := self.values.variable(root(place)):
                is_assigned = place is root(place) and not in_place
                follow += self.consequences_for(origin, variable, is_assigned)
        return follow

    def consequences_for(
        self, origin: ir.Origin, variable: Variable, is_assigned: bool = True
    ) -> list[ir.Statement]:
        follow: list[ir.Statement] = []
        if is_assigned and (flag := self._flags.get(variable)):
            follow.append(ir.Store(origin, ir.load(flag), ir.Const(t.BOOL, True)))
        if outer := variable.shows_in:
            place = ir.load(self.var(outer))
            follow.append(ir.Store(origin, place, self.copy_of(variable, place.type)))
            follow += self.consequences_for(origin, outer)
        return follow
