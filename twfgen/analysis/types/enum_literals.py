"""Finds the string literals that are, or must be, an enum's value, a UUID or a date."""

from collections.abc import Iterator
from difflib import get_close_matches

from twfgen.analysis.program import Variable
from twfgen.analysis.types import literals
from twfgen.analysis.types.statements import StatementTypes
from twfgen.analysis.types.typevars import (
    CHECKED_TEXT,
    Evidence,
    TypeVariable,
    origins,
    passed,
)
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s

_Texts = dict[TypeVariable, s.Constant]
_WHAT_NARROWS = Evidence.PASSED, Evidence.USED, Evidence.LIKELY


def narrower_literals(walker: StatementTypes) -> dict[s.Expression, Type]:
    """The string literals and calls of `uuid()` that meet one such type, and suit it."""
    program, found = walker.program, {}
    uuids = [each for each, call in program.built_ins.items() if call.name == "uuid"]
    for key in (*walker.every(s.Constant), *uuids):
        typevar = walker.typevars.get(key)
        if not (typevar and typevar.demands and typevar.type == t.STRING):
            continue
        wanted = {*literals.wanted_as(walker.solver, typevar, *_WHAT_NARROWS)}
        if (text := literals.text_in(key)) is None:
            wanted &= {t.UUID}
        else:
            # A date that is also passed as a string would have to be written out again.
            is_text_too = passed(t.STRING) in typevar.demands
            wanted = {
                each
                for each in wanted
                if literals.is_valid(program, text, each)
                if each.kind == "enum" or not is_text_too
            }
        if len(wanted) == 1:
            found[key] = wanted.pop()
    return found


def texts_that_must_fit(walker: StatementTypes) -> Iterator[tuple[s.Constant, Type]]:
    """Each with the type that it meets, however many variables lie between them."""
    solver, constants = walker.solver, walker.every(s.Constant)
    texts = {walker.typevars[e]: e for e in constants if isinstance(e.value, str)}
    for typevar, literal in texts.items():
        for shape in literals.wanted_as(solver, typevar, Evidence.PASSED):
            # A variable may hold "" until it has a value.
            if literal.value and shape.kind in CHECKED_TEXT:
                yield literal, shape
    for typevar, other in solver.compared:
        shape = solver.shape(other.type)
        if shape.kind in CHECKED_TEXT and not _only_literals(walker, other, texts):
            yield from (
                (each, shape) for each in _only_literals(walker, typevar, texts)
            )
    yield from _kept_beside_an_enum(walker, texts)


def _only_literals(
    walker: StatementTypes, typevar: TypeVariable, texts: _Texts
) -> list[s.Constant]:
    """All that a value can be, or nothing if it can be anything but a literal."""
    found = origins(typevar)
    for each in found:
        is_open = not each.sources or each.from_outside or each.declared
        if each in walker.solver.calculations or (is_open and each not in texts):
            return []
    return [texts[each] for each in found if each in texts]


def _kept_beside_an_enum(
    walker: StatementTypes, texts: _Texts
) -> Iterator[tuple[s.Constant, Type]]:
    """A variable may hold an enum's values and other text, such as "none". But not if
    it is given `Status.paid`, nor if the text looks like a slip."""
    program = walker.program
    members = {walker.typevars.get(each) for each in program.enum_values}
    for variable in walker.every(Variable) if program.design.types else ():
        typevar = walker.typevars[variable]
        enums = {e.type.present() for e in typevar.sources if e.type.kind == "enum"}
        if len(enums) != 1:
            continue
        enum, is_text = enums.pop(), passed(t.STRING) in typevar.demands
        values = literals.values_of(program, enum)
        for literal in (texts[each] for each in typevar.sources if each in texts):
            is_close = get_close_matches(str(literal.value).lower(), values, cutoff=0.6)
            is_named = not members.isdisjoint(typevar.sources)
            if literal.value and (is_named or (is_close and not is_text)):
                yield literal, enum
