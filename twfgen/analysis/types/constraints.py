"""The solver, which propagates between type variables.

Types flow forward, from values to where they are kept. Demands, which are what a use
needs of a value, flow backward: to the fields, parameters and stubs that nothing else
gives a type. evidence.py then chooses a type for each of those from its demands.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping

from twfgen.analysis.design import Package
from twfgen.analysis.resolve.packages import unused_name
from twfgen.analysis.types.typevars import (
    CHECKED_TEXT,
    RECORD,
    Demand,
    Evidence,
    Role,
    Rule,
    TypeVariable,
    Unsolved,
    capitalised,
    exactly,
    is_known,
    likely,
    passed,
)
from twfgen.language import types as t
from twfgen.language.types import ANY, NUMBER, NUMERIC, Null, Type
from twfgen.node import node
from twfgen.parser import syntax as s

_DEEPEST = 6


def _depth(type_: Type) -> int:
    return 1 + max(map(_depth, type_.items)) if type_.items else 0


def _with_nulls_of(declared: Type, given: Type) -> Type:
    if declared.items and given[0] == declared[0] and len(given[1]) == len(declared[1]):
        items = tuple(map(_with_nulls_of, declared.items, given.items))
        declared = declared._replace(items=items)
    return declared.or_null(given.null)


class Solver:
    """The type variables, with the named types that they mention."""

    def __init__(self, declarations: Mapping[str, s.TypeDeclaration]) -> None:
        self.declarations = declarations
        self.unclaimed: set[str] = set()
        """Declared records that the design never names, and inference may arrive at."""
        self.bodies: dict[str, TypeVariable] = {}
        """What each named type stands for."""
        self.fields: dict[str, dict[str, TypeVariable]] = {}
        self.users: dict[str, set[Package]] = {}
        self.inbound: set[str] = set()
        """Records that something other than the design may build."""
        self.unsolved: list[Unsolved] = []
        self.calculations: set[TypeVariable] = set()
        """The results of arithmetic, which decimals.py may yet make exact."""
        self.compared: list[tuple[TypeVariable, TypeVariable]] = []
        self.postponed: list[Rule] = []
        """What runs once every type has flowed as far as it can without evidence."""
        self._rules: deque[Rule] = deque()
        self._demands: deque[tuple[TypeVariable, Demand]] = deque()

    # Named types

    def named(self, name: str, package: Package | None = None) -> Type:
        """An alias of a named or optional type is only another word for that."""
        if name not in self.bodies:
            self.bodies[name] = TypeVariable()
            self.fields[name], self.users[name] = {}, set()
            self.unsolved.append(Unsolved(self.bodies[name], name, "named"))
        if package:
            self.users[name].add(package)
        self.unclaimed.discard(name)
        match self.declarations.get(name):
            case s.EnumDeclaration():
                return Type("enum", name=name)
            case s.AliasDeclaration(type=written):
                aliased = self.declared(written, package, inbound=True)
                if aliased.name or aliased.null:
                    return aliased
        return Type("record", name=name)

    def declared(
        self, written: s.TypeName, package: Package | None, inbound: bool
    ) -> Type:
        name, arguments, optional, key = written
        if name in ("list", "map"):
            item = self.declared(arguments[0], package, inbound) if arguments else ANY
            type_ = Type(name, (item,), key=self._key(key))
        elif name in t.SCALARS:
            type_ = t.SCALARS[name]
        else:
            if inbound:
                self.inbound.add(name)
            type_ = self.named(name, package)
        return type_.or_null(Null.OPTIONAL) if optional else type_

    def _key(self, name: str) -> Type | None:
        """A design without declarations keeps the text keys that it may have released."""
        match self.declarations.get(name):
            case s.AliasDeclaration(type=written):
                return self._key(written.name)
            case s.EnumDeclaration():
                return Type("enum", name=name)
        return t.INT if self.declarations and t.SCALARS.get(name) == t.INT else None

    def is_declared(self, type_: Type) -> bool:
        """Whether a value of this type is checked as it arrives, null included."""
        return type_.name in self.declarations or type_.kind in CHECKED_TEXT

    def open(self, name: str, role: Role = "data") -> TypeVariable:
        self.unsolved.append(Unsolved(TypeVariable(), name, role))
        return self.unsolved[-1].typevar

    def make_record(self, name: str) -> None:
        if name in self.bodies and not is_known(self.bodies[name].type):
            self.set(self.bodies[name], RECORD)

    def field(self, record: str, name: str) -> TypeVariable:
        if record == t.PROBLEM.name:
            return TypeVariable(t.PROBLEM_FIELDS.get(name, ANY), declared=True)
        fields = self.fields[record]
        if name not in fields:
            if record in self.declarations:
                # It is reported later, and must cause no other error.
                return exactly(ANY)
            fields[name] = self.open(record + capitalised(name))
        return fields[name]

    def new_record(self, wanted: str, package: Package | None = None) -> Type:
        """A parameter without a type may get the record that `twfgen types` printed."""
        taken = self.bodies.keys() - self.unclaimed if self.unclaimed else self.bodies
        record = self.named(unused_name(wanted, taken), package)
        self.make_record(record.name)
        return record

    # Propagation

    def shape(self, type_: Type, rule: Rule | None = None) -> Type:
        """A present type with its alias spelled out. `rule` reruns if that changes."""
        body = self.bodies.get(type_.name) if type_.kind == "record" else None
        if body is None or body.type is RECORD:
            return type_.present()
        if rule and rule not in body.rules:
            body.rules.append(rule)
        return body.type.present()

    def innermost(self, type_: Type) -> Type:
        """The shape of what a list or map holds, at any depth."""
        shape = self.shape(type_)
        return self.innermost(shape.item) if shape.kind in ("list", "map") else shape

    def join(self, first: Type, second: Type, are_items: bool = False) -> Type:
        """The narrowest type that holds both. A date becomes a time only on its own."""
        null = max(first.null, second.null)
        if second.kind == "unknown" or first[:3] == second[:3]:
            return (second if second.key and not first.key else first).or_null(null)
        if first.kind == "unknown":
            return (second if _depth(second) < _DEEPEST else ANY).or_null(null)
        kinds = {first.kind, second.kind}
        if kinds <= {*NUMERIC}:
            return (Type("decimal") if "decimal" in kinds else NUMBER).or_null(null)
        if kinds == {"bool", "flag"}:
            return Type("flag", null=null)
        if kinds <= {*t.TEXTUAL}:
            return t.STRING.or_null(null)
        if kinds == {"date", "time"} and not are_items:
            return t.TIME.or_null(null)
        if len(kinds) == 1 and 0 < len(first.items) == len(second.items):
            pairs = zip(first.items, second.items, strict=True)
            items = tuple(self.join(*pair, are_items=True) for pair in pairs)
            name = first.name if first.name == second.name else ""
            joined = Type(first.kind, items, name, null, first.key or second.key)
            return joined if _depth(joined) < _DEEPEST else ANY.or_null(null)
        for named, other in ((first, second), (second, first)):
            shape = self.shape(named)
            if named.name in self.declarations and shape != named.present():
                return self.join(shape, other).or_null(null)
            if named.kind == "record" != other.kind == shape.kind:
                return named.or_null(null)
        return ANY.or_null(null)

    def give(self, typevar: TypeVariable, type_: Type) -> None:
        old = typevar.type
        if type_ == old or typevar.is_exact:
            return
        if typevar.declared:
            new = _with_nulls_of(old, type_)
        else:
            if self.innermost(type_).kind in CHECKED_TEXT:
                # A string literal that is kept in the same place may be one too.
                self.demand(typevar, likely(type_.present()))
            new = self.join(old, type_)
        if new != old:
            self.set(typevar, new)

    def set(self, typevar: TypeVariable, type_: Type) -> None:
        is_newly_named = type_.kind == "record" != typevar.type.kind
        typevar.type = type_
        self._rules.extend(typevar.rules)
        if is_newly_named:
            for demand in list(typevar.demands):
                self._demand_of_body(typevar, demand)

    def watch(self, rule: Rule, *typevars: TypeVariable) -> None:
        """Run a rule now, and whenever one of the type variables changes."""
        for typevar in typevars:
            typevar.rules.append(rule)
        rule()

    def follow(
        self,
        target: TypeVariable,
        source: TypeVariable,
        change: Callable[[Type], Type] | None = None,
    ) -> None:
        """Give `target` the type of `source`, or what `change` makes of it, now and later."""
        self.watch(_Follow(self, target, source, change), source)

    def on_shapes(self, react: Callable[..., None], *typevars: TypeVariable) -> None:
        """Call `react` with their shapes now, and whenever one changes."""
        self.watch(_OnShapes(self, react, typevars), *typevars)

    def demand(self, typevar: TypeVariable, demand: Demand) -> None:
        if demand not in typevar.demands:
            typevar.demands[demand] = None
            self._demands.append((typevar, demand))

    def on_demand(self, typevar: TypeVariable, react: Callable[[Demand], None]) -> None:
        typevar.passes_back.append(react)
        for demand in list(typevar.demands):
            react(demand)

    def pass_back(
        self, target: TypeVariable, source: TypeVariable, *, is_local: bool
    ) -> None:
        """Demand of `source` what is demanded of `target`."""
        self.on_demand(target, _PassBack(self, target, source, is_local))

    def flow(
        self,
        source: TypeVariable,
        target: TypeVariable,
        *,
        is_local: bool = False,
        refuses_null: bool = False,
    ) -> None:
        """A value is kept in a place. `is_local` is for variables of one workflow."""
        self.follow(target, source, Type.present if refuses_null else None)
        target.sources.append(source)
        if target.declared and target.type.kind != "any":
            self.demand(source, passed(target.type.present()))
        if is_local or not target.declared:
            self.pass_back(target, source, is_local=is_local)

    def settle(self) -> None:
        while self._rules or self._demands:
            while self._rules:
                self._rules.popleft()()
            while self._demands:
                typevar, demand = self._demands.popleft()
                self._demand_of_body(typevar, demand)
                is_null_test = demand.evidence is Evidence.MAY_BE_NULL
                if is_null_test and self._yields(typevar, demand):
                    self.give(typevar, demand.type)
                for react in tuple(typevar.passes_back):
                    react(demand)

    def _yields(self, typevar: TypeVariable, null_test: Demand) -> bool:
        is_its_only_null = null_test.typevar is not None
        return typevar.from_outside and (
            is_its_only_null or not self.is_declared(typevar.type)
        )

    def _demand_of_body(self, typevar: TypeVariable, demand: Demand) -> None:
        """Computing with a named type says what it is. Passing it on does not."""
        own = typevar.type
        if own.kind == "record" and (body := self.bodies.get(own.name)):
            is_named = demand.type.kind == "record" and demand.type.name
            if demand.evidence in (Evidence.USED, Evidence.HINTED) and not is_named:
                self.demand(body, demand)


# The commonest rules are objects, since a closure is six or more for the collector to track.


@node
class _Follow:
    solver: Solver
    target: TypeVariable
    source: TypeVariable
    change: Callable[[Type], Type] | None

    def __call__(self) -> None:
        type_ = self.source.type
        self.solver.give(self.target, self.change(type_) if self.change else type_)


@node
class _PassBack:
    solver: Solver
    target: TypeVariable
    source: TypeVariable
    is_local: bool

    def __call__(self, demand: Demand) -> None:
        stays_local = demand.evidence > Evidence.TESTED
        if self.is_local if stays_local else not self.target.declared:
            self.solver.demand(self.source, demand)


@node
class _OnShapes:
    solver: Solver
    react: Callable[..., None]
    typevars: tuple[TypeVariable, ...]

    def __call__(self) -> None:
        self.react(*[self.solver.shape(each.type, self) for each in self.typevars])
