"""Lowers the expressions that evaluate only some of their parts, or some many times."""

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


def or_else(values: Values, both: s.Binary, type_: Type, keep: bool) -> ir.Expression:
    """`a ?? b`."""
    subject = values.nullable(both.left)
    if subject.type.kind == "null":
        return values.to(both.right, type_, keep)
    if not _can_be_null(values, subject):
        return values.to(both.left, type_, keep)
    var = _var_for(both.left, subject.type)
    then = values.kept(both.left, ir.load(var), keep)
    then = coerced(values.program, then, type_, values.label(both.left))
    return ir.IfPresent(type_, subject, var, then, values.to(both.right, type_, keep))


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


def comprehension(
    values: Values, whole: s.Comprehension, type_: Type, keep: bool
) -> ir.Expression:
    clauses = tuple(_clause(values, each) for each in whole.clauses)
    key = values.text(whole.key) if whole.key else None
    item = values.program.shape(type_).item
    return ir.Collect(type_, clauses, key, values.to(whole.value, item, keep))


def _clause(values: Values, clause: s.ForClause) -> ir.Clause:
    program, count = values.program, len(clause.names)
    items = values.looped_over(clause.items, count)
    item = program.shape(items.type).item
    variables = []
    types = program.shape(item).items if count > 1 else (item,)
    for name, type_ in zip(clause.names, types, strict=True):
        variable = program.variables[name]
        values.bound[variable] = ir.Var(name.name, type_, is_read=variable.is_read)
        variables.append(values.bound[variable])
    return ir.Clause(items, tuple(variables), (*map(values.condition, clause.tests),))
