"""Lowers the expressions that evaluate only some of their parts."""

from dataclasses import replace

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


def _var_for(subject: s.Expression, type_: Type) -> ir.Var:
    return ir.Var(path_of(subject) or "value", type_.present(), "temporary")


def _alternatives(expression: s.Expression) -> list[s.Expression]:
    if isinstance(expression, s.Binary) and expression.operator == "??":
        return [*_alternatives(expression.left), expression.right]
    return [expression]


def _is_null_only_at_first(values: Values, chain: ir.IfPresent) -> bool:
    """Whether `a?.b` is null only if `a` is."""
    match chain.then:
        case ir.Part(kind="field") as part:
            record = values.program.shape(part.holder.type).present()
            type_ = values.held_in(record, ir.field_name(part)) or t.ANY
        case ir.CallBuiltIn(function=function) if function.result.kind != "generic":
            type_ = function.result
        case _:
            return False
    return ir.is_null(chain.otherwise) and not values.program.named.takes_null(type_)


def or_else(values: Values, whole: s.Binary, type_: Type, keep: bool) -> ir.Expression:
    """`a ?? b ?? c`."""
    *earlier, last = _alternatives(whole)
    result = values.to(last, type_, keep)
    for each in reversed(earlier):
        subject = values.nullable(each)
        if not values.program.named.takes_null(subject.type):
            result = values.to(each, type_, keep)
        elif isinstance(subject, ir.IfPresent) and _is_null_only_at_first(
            values, subject
        ):
            then = replace(subject.then, type=subject.then.type.present())
            then = coerced(
                values.program, values.kept(each, then, keep), type_, values.label(each)
            )
            result = replace(subject, type=type_, then=then, otherwise=result)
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
        if not values.program.named.takes_null(subject.type):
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
