"""Python for the built-in functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from twfgen.analysis import types as t
from twfgen.analysis.program import BuiltIn
from twfgen.analysis.types import Type
from twfgen.emit import code as c
from twfgen.emit.code import Code, call
from twfgen.parser import syntax as s

if TYPE_CHECKING:
    from twfgen.emit.expressions import Expressions

_IN_A_WORKFLOW = {
    "now": "workflow.now()",
    "uuid": "str(workflow.uuid4())",
    "random": "workflow.random().random()",
    "workflow_id": "workflow.info().workflow_id",
}


_ELSEWHERE = {"now": "datetime.now(UTC)", "uuid": "str(uuid4())", "random": "random()"}


def computable(shape: Type) -> Type:
    return t.NUMBER if shape.kind == "any" else shape


def built_in(values: Expressions, known: BuiltIn, result: Type) -> Code:
    name, arguments = known
    if not arguments:
        return Code((_IN_A_WORKFLOW if values.in_workflow else _ELSEWHERE)[name])
    first = arguments[0]
    if name == "len":
        if values.shape(first).kind in ("list", "map", "string", "bytes"):
            return call("len", values.present(first).text)
        return call("length_of", values.value(first).text, values.named(first))
    if name == "range":
        return call("list", range_of(values, arguments).text)
    if name == "patched":
        return call("workflow.patched", values.text(first).text)
    if name == "deprecated_patch":
        return call("deprecated_patch", values.text(first).text)
    result = computable(result)
    if name == "abs" or len(arguments) > 1:
        return call(name, *(values.to(each, result).text for each in arguments))
    items = values.to(first, t.list_of(result)).text
    if name != "sum":
        return call(name, call("nonempty", items, values.named(first)).text)
    is_builtin = result.kind not in ("decimal", "duration")
    return call("sum", items, *([] if is_builtin else [c.empty_value(result)]))


def range_of(values: Expressions, arguments: Sequence[s.Expression]) -> Code:
    bounds = [values.to(each, t.INT).text for each in arguments]
    for step in arguments[2:]:
        if not (isinstance(step, s.Constant) and step.value):
            bounds[2] = call("nonzero", bounds[2], values.named(step)).text
    return call("range", *bounds)
