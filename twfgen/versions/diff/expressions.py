"""Expressions as text that two designs can be compared by, and the ways they can fail."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any

from twfgen import ir
from twfgen.language.built_ins import BuiltIn
from twfgen.language.types import Type, TypeTable

VARIABLE = re.compile("\0(\\w+)\0")
"""Marks set the variables apart, so that they can be found and renamed."""

Fields = frozenset[tuple[str, str]]
"""By type and name."""
LateFields = Fields
"""Those in which an old payload may hold anything."""

# The fields that do not say what a node does.
_HINTS = ("origin", "type", "label", "has_a_place", "creates")


def variable(name: str) -> str:
    return f"\0{name}\0"


def variables_in(*texts: str) -> set[str]:
    return {name for text in texts for name in VARIABLE.findall(text)}


def with_numbers_for_names(text: str) -> str:
    """Equal for two texts that differ only in what variables are called."""
    numbers: dict[str, int] = {}
    return VARIABLE.sub(
        lambda found: variable(str(numbers.setdefault(found[1], len(numbers)))), text
    )


def unaliased(types: TypeTable, type_: Type, within: tuple[str, ...] = ()) -> Type:
    """With each declared alias spelled out, except inside itself."""
    named = types.get(type_.name) if type_.kind == "alias" else None
    if named and named.is_declared and named.aliased and named.name not in within:
        spelled = named.aliased.or_null(type_.null)
        return unaliased(types, spelled, (*within, named.name))
    if not type_.items:
        return type_
    return type_._replace(items=tuple(unaliased(types, x, within) for x in type_.items))


def meaning_of(node: Any) -> Iterator[tuple[str, Any]]:
    """Defaults are left out, so a field that a node gains moves no stored description."""
    for name, default in _meaningful_fields(node.__class__):
        if (value := getattr(node, name)) != default:
            yield name, value


@cache
def _meaningful_fields(kind: Any) -> list[tuple[str, object]]:
    return [(x.name, x.default) for x in fields(kind) if x.name not in _HINTS]


def patch_id(node: ir.Node, function: str) -> str | None:
    """The literal ID in `patched("id")` or `deprecated_patch("id")`."""
    if not (isinstance(node, ir.CallBuiltIn) and node.function.name == function):
        return None
    name = ir.spelled_out(node.arguments[0])
    return str(name.value) if isinstance(name, ir.Const) else None


class ExpressionReader:
    """`answers` says what some of the `patched()` calls are known to return. A read of a
    field in `new_defaults` is told from the same read in the earlier design."""

    def __init__(
        self,
        system: ir.System,
        late: LateFields,
        answers: Mapping[str, bool] = {},
        new_defaults: Fields = frozenset(),
    ) -> None:
        self._system, self._late, self._answers = system, late, answers
        self._new_defaults = new_defaults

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
            case ir.Named(value=inner):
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
                if self._new_defaults and self._field(value) in self._new_defaults:
                    parts.append("with a new default")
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
        type_ = unaliased(self._system.types, type_)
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
            case ir.Conditional() | ir.IfPresent():
                return any(self.risks(node.then, node.otherwise))
            case ir.Collect():
                # The items and the tests decide how often the rest is run.
                return any(self.risks(*ir.children(node)))
            case ir.CallBuiltIn() if node.function.effect == "changes the run":
                return True
            case ir.Part(kind="field"):
                return self._field(node) in self._late
        return ir.can_fail(node)

    def _field(self, node: ir.Node) -> tuple[str, str] | None:
        if isinstance(node, ir.Part) and node.kind == "field":
            return self._system.shape(node.holder.type).name, ir.field_name(node)
        return None
