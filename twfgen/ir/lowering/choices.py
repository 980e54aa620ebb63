"""Lowers the expressions that evaluate only some of their parts."""

from twfgen import ir
from twfgen.analysis.scopes.free_names import path_of
from twfgen.ir.lowering.coercion import NULL, coerced
from twfgen.ir.lowering.values import Values
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s


def ternary(
    values: Values, choice: s.Ternary, type_: Type, keep: bool
) -> ir.Expression:
    sides = (values.to(each, type_, keep) for each in (choice.then, choice.otherwise))
    return ir.Conditional(type_, values.condition(choice.test), *sides)


def _can_be_null(values: Values, value: ir.Expression) -> bool:
    return bool(value.type.null) or values.program.shape(value.type).kind == "any"


def _var_for(subject: s.Expression, type_: Type) -> ir.Var:
    return ir.Var(path_of(subject) or "value", type_.present(), "temporary")


def _alternatives(expression: s.Expression) -> list[s.Expression]:
    if isinstance(expression, s.Binary) and expression.operator == "??":
        return [*_alternatives(expression.left), expression.right]
    return [expression]


def or_else(values: Values, whole: s.Binary, type_: Type, keep: bool) -> ir.Expression:
    """`a ?? b ?? c`."""
    *earlier, last = _alternatives(whole)
    result = values.to(last, type_, keep)
    for each in reversed(earlier):
        subject = values.nullable(each)
        if not _can_be_null(values, subject):
            result = values.to(each, type_, keep)
        elif subject.type.kind != "null":
            var = _var_for(each, subject.type)
            then = values.kept(each, ir.load(var), keep)
            then = coerced(values.program, then, type_, values.label(each))
            result = ir.IfPresent(type_, subject, var, then, result)
    return result


def optional_chain(
    values: Values, chain: s.Expression, link: s.Field, keep: bool
) -> ir.Expression:
    """`a?.b.c`, in which `link` is `a?.b`."""
    subject, type_ = values.nullable(link.base), values.program.types[chain]
    call = values.program.built_ins.get(chain)
    with values.past(link):
        if not _can_be_null(values, subject):
            return values.value(chain, keep)
        if call and call.function.changes_first:
            # What is changed must be the place itself.
            is_there = ir.Compare(t.BOOL, "is not", subject, NULL)
            return ir.Conditional(type_, is_there, values.value(chain, keep), NULL)
        var = _var_for(link.base, subject.type)
        values.given[link.base] = ir.load(var)
        then = values.value(chain, keep)
        del values.given[link.base]
    return ir.IfPresent(type_, subject, var, then, NULL)
