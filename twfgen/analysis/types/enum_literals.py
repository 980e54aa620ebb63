"""Finds the string literals that must be an enum's value, a UUID or a date."""

from collections.abc import Iterator
from difflib import get_close_matches

from twfgen.analysis.program import Variable
from twfgen.analysis.types import literals
from twfgen.analysis.types.constraints import (
    CHECKED_TEXT,
    Evidence,
    TypeVariable,
    origins,
    passed,
)
from twfgen.analysis.types.statements import StatementTypes
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s

_Texts = dict[TypeVariable, s.Constant]


def texts_that_must_fit(walker: StatementTypes) -> Iterator[tuple[s.Constant, Type]]:
    """Each with the type that it meets, however many variables lie between them."""
    solver, texts = walker.solver, _Texts()
    for key, typevar in walker.typevars.items():
        if isinstance(key, s.Constant) and isinstance(key.value, str):
            texts[typevar] = key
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
    for variable, typevar in walker.typevars.items():
        if not isinstance(variable, Variable):
            continue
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
