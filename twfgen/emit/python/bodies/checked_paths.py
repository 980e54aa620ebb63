"""Finds what a function checks for null, and where."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from twfgen import ir

Path = tuple[Any, ...]
"""A variable, and then the names of fields."""


class CheckedPaths:
    """`is_plain` says whether a field is read as a bare attribute."""

    def __init__(self, scope: ir.Scope, is_plain: Callable[[ir.Part], bool]) -> None:
        self._is_plain = is_plain
        self.holders: set[ir.Node] = set()
        """The checks, and all that has one inside."""
        self._checks: dict[Path, list[ir.Node]] = defaultdict(list)
        self._count = 0
        self._checks_before: dict[ir.Node, int] = {}
        self._last_check: dict[Path, int] = {}
        """The number of the last check of a path, or of anything in a variable."""
        self._survey(scope)

    def _survey(self, node: ir.Node) -> None:
        before = self._count
        self._checks_before.setdefault(node, before)
        for child in ir.children(node):
            if not isinstance(child, (ir.Load, ir.Const)):
                self._survey(child)
        match node:
            case ir.Check(that="present") | ir.OrEmpty():
                if path := self.path(node.value, past_checks=True):
                    self._count += 1
                    self._checks[path].append(node)
                    self._last_check[path] = self._last_check[path[:1]] = self._count
        if self._count > before:
            self.holders.add(node)

    def path(self, value: ir.Expression, *, past_checks: bool) -> Path | None:
        match value:
            case ir.Load():
                return (value.var,)
            case ir.Part() if value.kind == "field" and not value.creates:
                holder = self.path(value.holder, past_checks=past_checks)
                if holder and self._is_plain(value):
                    return (*holder, ir.field_name(value))
            case ir.Check() if past_checks and value.that == "present":
                return self.path(value.value, past_checks=True)
        return None

    def repeated(self) -> set[ir.Node]:
        """The checks of the paths that have several."""
        return {each for same in self._checks.values() if same[1:] for each in same}

    def matters_at(self, statement: ir.Statement, path: Path) -> bool:
        """Whether that statement, or one that is written after it, checks the path."""
        return self._last_check.get(path, 0) > self._checks_before[statement]
