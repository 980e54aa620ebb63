"""Gives a type to what nothing flows into, from the way it is used."""

import re
from typing import Literal, NamedTuple

from twfgen.analysis.design import Package
from twfgen.analysis.types.constraints import (
    RECORD,
    Cell,
    Evidence,
    Graph,
    Want,
    is_known,
)
from twfgen.language.types import ANY, FLAG, INT, NUMBER, NUMERIC, PROBLEM, Type
from twfgen.parser.syntax import TypeName

_SCALARS = {
    **{kind: kind for kind in ("string", "bool", "int", "float", "decimal")},
    **{kind: kind for kind in ("duration", "time", "bytes", "any")},
    **dict.fromkeys(("int32", "int64", "uint", "uint32", "uint64", "integer"), "int"),
    **dict.fromkeys(("float32", "float64", "double"), "float"),
    "str": "string",
    "boolean": "bool",
    "number": "number",
    "datetime": "time",
}
_NARROWEST_FIRST = ("int", "decimal", "float", "number")
_OURS = ("stub", "variable")
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=[^su])s$")


Role = Literal["data", "stub", "variable", "named", "empty"]
"""`data` comes off the wire. `empty` is the items of `[]`, which later ones decide."""


_ITEM_ROLES: dict[Role, Role] = {"stub": "stub", "variable": "empty", "empty": "empty"}


class Open(NamedTuple):
    """A cell that may need evidence. A record made for it is called `name`."""

    cell: Cell
    name: str
    role: Role


def capitalised(name: str) -> str:
    words = re.split(r"[\W_]+", name)
    return "".join(word[:1].upper() + word[1:] for word in words) or "Value"


def _singular(name: str) -> str:
    singular = _PLURAL.sub(lambda end: "y" if end[0] == "ies" else "", name)
    return f"{name}Item" if singular == name else singular


class Solver(Graph):
    """The graph, with the named types and the cells that are still open."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, dict[str, Cell]] = {}
        self.users: dict[str, set[Package]] = {}
        self.inbound: set[str] = set()
        """Records that something other than the design may build."""
        self._open: list[Open] = []

    def named(self, name: str, package: Package | None = None) -> Type:
        if name not in self.bodies:
            self.bodies[name], self.fields[name], self.users[name] = Cell(), {}, set()
            self._open.append(Open(self.bodies[name], name, "named"))
        if package:
            self.users[name].add(package)
        return Type("record", name=name)

    def declared(self, written: TypeName, package: Package, inbound: bool) -> Type:
        name, arguments, optional = written
        if name in ("list", "map"):
            item = self.declared(arguments[0], package, inbound) if arguments else ANY
            type_ = Type(name, (item,))
        elif name in _SCALARS:
            type_ = Type(_SCALARS[name])
        else:
            if inbound:
                self.inbound.add(name)
            type_ = self.named(name, package)
        return type_.or_null() if optional else type_

    def open(self, name: str, role: Role = "data") -> Cell:
        self._open.append(Open(Cell(), name, role))
        return self._open[-1].cell

    def make_record(self, name: str) -> None:
        if name in self.bodies and not is_known(self.bodies[name].type):
            self.set(self.bodies[name], RECORD)

    def field(self, record: str, name: str) -> Cell:
        if record == PROBLEM.name:
            return Cell(Type("string") if name in ("type", "message") else ANY, True)
        fields = self.fields[record]
        if name not in fields:
            fields[name] = self.open(record + capitalised(name))
        return fields[name]

    def solve(self) -> None:
        """Weaker evidence counts only once the stronger has all been used."""
        self.settle()
        weakest = Evidence.USED
        while weakest <= Evidence.TESTED:
            waiting, self._open = self._open, []
            progress = False
            for each in waiting:
                if not is_known(each.cell.type) and self._decide(each, weakest):
                    progress = True
                    self.settle()
            self._open += (each for each in waiting if not is_known(each.cell.type))
            weakest = Evidence.USED if progress else Evidence(weakest + 1)
        self._widen_counts()
        while self._open:
            waiting, self._open = self._open, []
            for each in waiting:
                if not (is_known(each.cell.type) or each.role == "empty"):
                    self.give(each.cell, ANY)
                    self.settle()

    def _widen_counts(self) -> None:
        """`order.discount = 0` does not say that every discount is whole."""
        for name, fields in self.fields.items():
            for cell in fields.values() if name in self.inbound else ():
                is_whole = Want(Evidence.PASSED, INT) in cell.wants
                if cell.type.kind == "int" and not is_whole:
                    self.give(cell, NUMBER)
        self.settle()

    def _decide(self, each: Open, weakest: Evidence) -> bool:
        if each.role == "empty" and weakest < Evidence.LIKELY:
            weakest = Evidence.PASSED
        is_ours = each.role in _OURS
        wants = [
            want
            for want in each.cell.wants
            if want.evidence <= weakest
            and (is_ours or want.evidence is not Evidence.LIKELY)
        ]
        # A variable's structure is better named after the data that it will be given.
        is_early = each.role == "variable" and weakest < Evidence.LIKELY
        if not wants or (is_early and any(want.cell for want in wants)):
            return False
        strongest = max(Evidence.USED, min(want.evidence for want in wants))
        if strongest is Evidence.TESTED:
            self.give(each.cell, FLAG)
            return True
        wants = [want for want in wants if want.evidence <= strongest]
        if each.role == "named" and any(want.type.kind == "record" for want in wants):
            self.make_record(each.name)
        else:
            self._choose(each, wants)
        return True

    def _choose(self, each: Open, wants: list[Want]) -> None:
        looked_into = [want.cell for want in wants if want.type is RECORD and want.cell]
        named = [want.type for want in wants if want.type.name]
        named += (cell.type for cell in looked_into if cell.type.kind == "record")
        plain = [want for want in wants if want.type.kind != "record"]
        kinds = {want.type.kind for want in plain}
        records = [type_ for type_ in named if self.shape(type_).kind == "record"]
        computed = {w.type.kind for w in plain if w.evidence > Evidence.PASSED}
        if kinds and (records or looked_into):
            chosen = ANY
        elif named and kinds <= computed:
            chosen = (records or named)[0].present()
        elif looked_into:
            chosen = self.new_record(each.name)
        elif kinds <= {*NUMERIC}:
            chosen = Type(min(kinds, key=_NARROWEST_FIRST.index))
            if chosen == NUMBER and each.role == "variable":
                # It starts at 0, and widens if anything else is assigned to it.
                chosen = INT
        elif "duration" in kinds and kinds <= {"duration", *NUMERIC}:
            chosen = Type("duration")
        elif len(kinds) > 1:
            chosen = ANY
        elif whole := {want.type: None for want in plain if want.cell is None}:
            chosen = next(iter(whole))
            if len(whole) > 1:
                chosen = chosen._replace(items=(ANY,) * len(chosen.items))
        else:
            self._open_container(each, kinds.pop())
            return
        if each.role == "named" and self._mentions(chosen, each.name):
            chosen = ANY
        self._mark_inbound(chosen)
        self.give(each.cell, chosen)

    def _mentions(self, type_: Type, name: str) -> bool:
        """Whether an alias would stand for itself."""
        if type_.name == name:
            return True
        return any(self._mentions(item, name) for item in self.shape(type_).items)

    def _mark_inbound(self, type_: Type) -> None:
        self.inbound.add(type_.name)
        for item in type_.items:
            self._mark_inbound(item)

    def new_record(self, wanted: str) -> Type:
        name, number = wanted, 1
        while name in self.bodies:
            number += 1
            name = f"{wanted}{number}"
        record = self.named(name)
        self.make_record(name)
        return record

    def _open_container(self, each: Open, kind: str) -> None:
        """A list or map whose items are known only by what is done with them."""
        container = each.cell
        if each.name.count("Item") > 8:
            self.give(container, ANY)
            return
        item = self.open(_singular(each.name), _ITEM_ROLES.get(each.role, "data"))

        def widen() -> None:
            is_circular = each.role == "named" and self._mentions(item.type, each.name)
            self.give(container, Type(kind, (ANY if is_circular else item.type,)))

        def link(want: Want) -> None:
            if want.cell and want.type.kind == kind:
                self.pass_back(want.cell, item, is_local=False)

        self.watch(widen, item)
        self.on_want(container, link)
