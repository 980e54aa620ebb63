"""The graph that inference solves.

Types flow forward, from values to where they are kept. What is wanted of a value flows
backward, to the fields, parameters and stubs that nothing else gives a type.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from twfgen.language.types import ANY, NUMBER, NUMERIC, UNKNOWN, Null, Type

RECORD = Type("record")
"""What a name stands for once something looks into it."""

_DEEPEST = 6


class Evidence(IntEnum):
    """How much a want says about a value, strongest first."""

    PASSED = 0
    USED = 1
    HINTED = 2
    LIKELY = 3
    """Good enough for what the project itself makes, but not for data off the wire."""
    TESTED = 4
    # The rest say nothing of the type, and stay within one workflow.
    COMPUTED_WITH = 5
    ITEMS_COMPUTED_WITH = 6
    MAY_BE_NULL = 7


class Want(NamedTuple):
    """`cell` is the record that is looked into, or the item of the list or map."""

    evidence: Evidence
    type: Type = UNKNOWN
    cell: Cell | None = None


COMPUTED_WITH = Want(Evidence.COMPUTED_WITH)

Rule = Callable[[], None]


class Cell:
    """The type of one value, or of one place where values are kept."""

    __slots__ = (
        *("declared", "from_outside", "passes_back", "rules", "sources", "type"),
        "wants",
    )

    def __init__(self, type_: Type = UNKNOWN, declared: bool = False) -> None:
        self.type = type_
        self.declared = declared
        self.from_outside = False
        """A parameter or result, which may turn out to be null."""
        self.sources: list[Cell] = []
        """The cells that its value is taken or computed from."""
        self.rules: list[Rule] = []
        self.wants: dict[Want, None] = {}
        self.passes_back: list[Callable[[Want], None]] = []


def is_known(type_: Type) -> bool:
    return type_.kind != "unknown"


def _depth(type_: Type) -> int:
    return 1 + max(map(_depth, type_.items)) if type_.items else 0


def _with_nulls_of(declared: Type, given: Type) -> Type:
    if declared.items and given[0] == declared[0] and len(given[1]) == len(declared[1]):
        items = tuple(map(_with_nulls_of, declared.items, given.items))
        declared = declared._replace(items=items)
    return declared.or_null(given.null)


class Graph:
    def __init__(self) -> None:
        self.bodies: dict[str, Cell] = {}
        """What each named type stands for."""
        self._rules: deque[Rule] = deque()
        self._wants: deque[tuple[Cell, Want]] = deque()

    def shape(self, type_: Type, rule: Rule | None = None) -> Type:
        """A present type with its alias spelled out. `rule` reruns if that changes."""
        body = self.bodies.get(type_.name) if type_.kind == "record" else None
        if body is None or body.type is RECORD:
            return type_.present()
        if rule and rule not in body.rules:
            body.rules.append(rule)
        return body.type.present()

    def join(self, first: Type, second: Type) -> Type:
        """The narrowest type that holds both."""
        null = max(first.null, second.null)
        if first[:3] == second[:3] or not is_known(second):
            return first.or_null(null)
        if not is_known(first):
            return (second if _depth(second) < _DEEPEST else ANY).or_null(null)
        kinds = {first.kind, second.kind}
        if kinds <= {*NUMERIC}:
            return (Type("decimal") if "decimal" in kinds else NUMBER).or_null(null)
        if kinds == {"bool", "flag"}:
            return Type("flag", null=null)
        if len(kinds) == 1 and 0 < len(first.items) == len(second.items):
            items = tuple(map(self.join, first.items, second.items))
            name = first.name if first.name == second.name else ""
            joined = Type(first.kind, items, name, null)
            return joined if _depth(joined) < _DEEPEST else ANY.or_null(null)
        for named, other in ((first, second), (second, first)):
            if named.kind == "record" != other.kind == self.shape(named).kind:
                return named.or_null(null)
        return ANY.or_null(null)

    def give(self, cell: Cell, type_: Type) -> None:
        old = cell.type
        if type_ == old:
            return
        new = _with_nulls_of(old, type_) if cell.declared else self.join(old, type_)
        if new != old:
            self.set(cell, new)

    def set(self, cell: Cell, type_: Type) -> None:
        is_newly_named = type_.kind == "record" != cell.type.kind
        cell.type = type_
        self._rules.extend(cell.rules)
        if is_newly_named:
            for want in list(cell.wants):
                self._tell_named(cell, want)

    def watch(self, rule: Rule, *cells: Cell) -> None:
        """Run a rule now, and whenever one of the cells changes."""
        for cell in cells:
            cell.rules.append(rule)
        rule()

    def want(self, cell: Cell, want: Want) -> None:
        if want not in cell.wants:
            cell.wants[want] = None
            self._wants.append((cell, want))

    def on_want(self, cell: Cell, react: Callable[[Want], None]) -> None:
        cell.passes_back.append(react)
        for want in list(cell.wants):
            react(want)

    def pass_back(self, target: Cell, source: Cell, *, is_local: bool) -> None:
        """Want of `source` what is wanted of `target`."""

        def react(want: Want) -> None:
            if is_local if want.evidence > Evidence.TESTED else not target.declared:
                self.want(source, want)

        self.on_want(target, react)

    def flow(
        self,
        source: Cell,
        target: Cell,
        *,
        is_local: bool = False,
        refuses_null: bool = False,
    ) -> None:
        """A value is kept in a place. `is_local` is for variables of one workflow."""

        def rule() -> None:
            self.give(target, source.type.present() if refuses_null else source.type)

        self.watch(rule, source)
        target.sources.append(source)
        if target.declared and target.type.kind != "any":
            self.want(source, Want(Evidence.PASSED, target.type.present()))
        if is_local or not target.declared:
            self.pass_back(target, source, is_local=is_local)

    def settle(self) -> None:
        while self._rules or self._wants:
            while self._rules:
                self._rules.popleft()()
            while self._wants:
                cell, want = self._wants.popleft()
                self._tell_named(cell, want)
                if want.evidence is Evidence.MAY_BE_NULL and cell.from_outside:
                    self.give(cell, want.type)
                for react in tuple(cell.passes_back):
                    react(want)

    def _tell_named(self, cell: Cell, want: Want) -> None:
        """Computing with a named type says what it is. Passing it on does not."""
        if cell.type.kind == "record" and (body := self.bodies.get(cell.type.name)):
            is_named = want.type.kind == "record" and want.type.name
            if want.evidence in (Evidence.USED, Evidence.HINTED) and not is_named:
                self.want(body, want)


def may_be_null(null: Null) -> Want:
    return Want(Evidence.MAY_BE_NULL, UNKNOWN.or_null(null))
