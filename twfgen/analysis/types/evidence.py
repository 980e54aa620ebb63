"""Gives a type to what nothing flows into, from the way it is used."""

import re

from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.typevars import (
    RECORD,
    Demand,
    Evidence,
    Role,
    Unsolved,
    is_known,
    passed,
)
from twfgen.language.types import ANY, FLAG, INT, NUMBER, NUMERIC, STRING, TEXTUAL, Type

_NARROWEST_FIRST = ("int", "decimal", "float", "number")
_OURS = ("stub", "variable")
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=[^su])s$")
_ITEM_ROLES: dict[Role, Role] = {"stub": "stub", "variable": "empty", "empty": "empty"}


def _singular(name: str) -> str:
    singular = _PLURAL.sub(lambda end: "y" if end[0] == "ies" else "", name)
    return f"{name}Item" if singular == name else singular


def solve(solver: Solver) -> None:
    """Weaker evidence counts only once the stronger has all been used."""
    solver.settle()
    for rule in solver.postponed:
        rule()
    solver.settle()
    weakest = Evidence.USED
    while weakest <= Evidence.TESTED:
        waiting, solver.unsolved = solver.unsolved, []
        progress = False
        for each in waiting:
            if not is_known(each.typevar.type) and _decide(solver, each, weakest):
                progress = True
                solver.settle()
        solver.unsolved += (each for each in waiting if not is_known(each.typevar.type))
        weakest = Evidence.USED if progress else Evidence(weakest + 1)
    _widen_counts(solver)
    while solver.unsolved:
        waiting, solver.unsolved = solver.unsolved, []
        for each in waiting:
            if not (is_known(each.typevar.type) or each.role == "empty"):
                solver.give(each.typevar, ANY)
                solver.settle()


def _widen_counts(solver: Solver) -> None:
    """`order.discount = 0` does not say that every discount is whole."""
    for name, fields in solver.fields.items():
        for typevar in fields.values() if name in solver.inbound else ():
            is_whole = passed(INT) in typevar.demands
            if typevar.type.kind == "int" and not is_whole:
                solver.give(typevar, NUMBER)
    solver.settle()


def _decide(solver: Solver, each: Unsolved, weakest: Evidence) -> bool:
    """Gives it a type, if there is evidence that is at least as strong as `weakest`."""
    if each.role == "empty" and weakest < Evidence.LIKELY:
        weakest = Evidence.PASSED
    is_ours = each.role in _OURS
    demands = [
        demand
        for demand in each.typevar.demands
        if demand.evidence <= weakest
        and (is_ours or demand.evidence is not Evidence.LIKELY)
    ]
    # A variable's structure is better named after the data that it will be given.
    is_early = each.role == "variable" and weakest < Evidence.LIKELY
    if not demands or (is_early and any(demand.typevar for demand in demands)):
        return False
    strongest = max(Evidence.USED, min(demand.evidence for demand in demands))
    if strongest is Evidence.TESTED:
        solver.give(each.typevar, FLAG)
        return True
    demands = [demand for demand in demands if demand.evidence <= strongest]
    if each.role == "named" and any(demand.type.kind == "record" for demand in demands):
        solver.make_record(each.name)
    else:
        _choose(solver, each, demands)
    return True


def _choose(solver: Solver, each: Unsolved, demands: list[Demand]) -> None:
    looked_into = [
        demand.typevar for demand in demands if demand.type is RECORD and demand.typevar
    ]
    named = [
        demand.type
        for demand in demands
        if demand.type.kind == "record" and demand.type.name
    ]
    named += (typevar.type for typevar in looked_into if typevar.type.kind == "record")
    plain = [demand for demand in demands if demand.type.kind != "record"]
    kinds = {demand.type.kind for demand in plain}
    records = [type_ for type_ in named if solver.shape(type_).kind == "record"]
    computed = {w.type.kind for w in plain if w.evidence > Evidence.PASSED}
    if kinds and (records or looked_into):
        chosen = ANY
    elif named and kinds <= computed:
        chosen = (records or named)[0].present()
    elif looked_into:
        chosen = solver.new_record(each.name)
    elif kinds <= {*NUMERIC}:
        chosen = Type(min(kinds, key=_NARROWEST_FIRST.index))
        if chosen == NUMBER and each.role == "variable":
            # It starts at 0, and widens if anything else is assigned to it.
            chosen = INT
    elif "duration" in kinds and kinds <= {"duration", "any", *NUMERIC}:
        chosen = Type("duration")
    elif kinds <= {*TEXTUAL}:
        narrower = {demand.type.present() for demand in plain} - {STRING}
        chosen = narrower.pop() if len(narrower) == 1 else STRING
    elif len(kinds) > 1:
        chosen = ANY
    elif whole := {demand.type: None for demand in plain if demand.typevar is None}:
        chosen = next(iter(whole))
        if len(whole) > 1:
            chosen = chosen._replace(items=(ANY,) * len(chosen.items))
    else:
        _open_container(solver, each, kinds.pop())
        return
    if each.role == "named" and _mentions(solver, chosen, each.name):
        chosen = ANY
    _mark_inbound(solver, chosen)
    solver.give(each.typevar, chosen)


def _mentions(solver: Solver, type_: Type, name: str) -> bool:
    """Whether an alias would stand for itself."""
    if type_.name == name:
        return True
    return any(_mentions(solver, item, name) for item in solver.shape(type_).items)


def _mark_inbound(solver: Solver, type_: Type) -> None:
    solver.inbound.add(type_.name)
    for item in type_.items:
        _mark_inbound(solver, item)


def _open_container(solver: Solver, each: Unsolved, kind: str) -> None:
    """A list or map whose items are known only by what is done with them."""
    container = each.typevar
    if each.name.count("Item") > 8:
        solver.give(container, ANY)
        return
    item = solver.open(_singular(each.name), _ITEM_ROLES.get(each.role, "data"))

    def widen() -> None:
        is_circular = each.role == "named" and _mentions(solver, item.type, each.name)
        solver.give(container, Type(kind, (ANY if is_circular else item.type,)))

    def link(demand: Demand) -> None:
        if demand.typevar and demand.type.kind == kind:
            solver.pass_back(demand.typevar, item, is_local=False)

    solver.watch(widen, item)
    solver.on_demand(container, link)
