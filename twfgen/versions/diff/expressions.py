"""Expressions as text that two designs can be compared by, and the ways they can fail."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from twfgen import ir
from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import Type

VARIABLE = re.compile("\0(\\w+)\0")
"""Marks set the variables apart, so that they can be found and renamed."""

LateFields = frozenset[tuple[str, str]]
"""By type and name, the fields in which an old payload may hold anything."""

# The fields that do not say what a node does.
_HINTS = ("origin", "type", "label", "has_a_place", "creates")


def variable(name: str) -> str:
    return f"\0{name}\0"


def variables_in(*texts: str) -> set[str]:
    return {name for text in texts for name in VARIABLE.findall(text)}


def meaning_of(node: Any) -> Iterator[tuple[str, Any]]:
    """Defaults are left out, so a field that a node gains moves no stored description."""
    for each in fields(node):
        value = getattr(node, each.name)
        if each.name not in _HINTS and value != each.default:
            yield each.name, value


def patch_id(node: ir.Node, function: str) -> str | None:
    """The literal ID in `patched("id")` or `deprecated_patch("id")`."""
    match node:
        case ir.CallBuiltIn(arguments=(ir.Const(value=str(name)),)):
            return name if node.function.name == function else None
    return None


class ExpressionReader:
    """`answers` says what some of the `patched()` calls are known to return."""

    def __init__(
        self, system: ir.System, late: LateFields, answers: Mapping[str, bool]
    ) -> None:
        self._system, self._late, self._answers = system, late, answers

    def decided(self, test: ir.Expression) -> bool | ir.Expression:
        """A test's truth if the answers settle it, else what is left to test."""
        name = patch_id(test, "patched")
        if name is not None and name in self._answers:
            return self._answers[name]
        if isinstance(test, ir.Not):
            inner = self.decided(test.value)
            return not inner if isinstance(inner, bool) else replace(test, value=inner)
        if isinstance(test, ir.Logical):
            settling = test.operator == "or"
            left, right = self.decided(test.left), self.decided(test.right)
            if isinstance(left, bool):
                return left if left is settling else right
            if not isinstance(right, bool):
                return replace(test, left=left, right=right)
            if right is not settling:
                return left
            if not any(self.risks(left)):
                return right
        return test

    def listed(self, nodes: Iterable[ir.Node]) -> str:
        return ", ".join(map(self.text, nodes))

    def text(self, value: object, given: Mapping[ir.Var, str] = {}) -> str:
        """Of a node or of a field. `given` has what to put in place of some variables."""
        match value:
            case ir.Const(value=constant):
                return repr(constant)
            case ir.Load(var=var) | (ir.Var() as var):
                return given.get(var, variable(var.name))
            case ir.Copy(value=inner) | ir.Promised(promise=inner):
                # Values act as if always copied. Where that is needed is no change.
                return self.text(inner, given)
            case ir.Format():
                return f"Format{self.text(value.parts, given)}"
            case ir.MakeRecord():
                entries = sorted(self.text(each, given) for each in value.entries)
                return f"{value.type.name}{{{', '.join(entries)}}}"
            case ir.Node():
                parts = [f"{k}={self.text(v, given)}" for k, v in meaning_of(value)]
                if isinstance(value, ir.Convert | ir.Arithmetic | ir.CallHelper):
                    parts.append(self.shape(value.type))
                return f"{type(value).__name__}({', '.join(parts)})"
            case ir.Signature():
                return f"{value.kind} {value.name!r}"
            case BuiltIn():
                return value.name
            case tuple():
                return f"[{', '.join([self.text(each, given) for each in value])}]"
        return repr(value)

    def shape(self, type_: Type) -> str:
        """A type without its names, which do not travel."""
        shape = self._system.shape(type_)
        if type_.kind == "alias":  # It may hold itself.
            return shape.kind
        return shape.kind + "".join(f"[{self.shape(item)}]" for item in shape.items)

    def risks(self, *nodes: ir.Node) -> Iterator[str]:
        """Each part of an expression that can fail a run, or leave a trace in it.

        Two expressions with equal risks, over equal variables, fail alike.
        """
        for node in nodes:
            if self._is_risky(node):
                yield self.text(node)
            else:
                yield from self.risks(*ir.children(node))

    def _is_risky(self, node: ir.Node) -> bool:
        match node:
            case ir.Logical():
                # The left side decides whether the right one's risks are run.
                return any(self.risks(node.right))
            case ir.Conditional():
                return any(self.risks(node.then, node.otherwise))
            case ir.CallBuiltIn() if node.function.effect == "changes the run":
                return True
            case ir.Part(kind="field"):
                record = self._system.shape(node.holder.type).name
                return (record, ir.field_name(node)) in self._late
        return ir.can_fail(node)
