"""Which inferred fields could not be required, were their record declared."""

from collections.abc import Collection, Iterator
from functools import cache

from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.declarations import entries_of
from twfgen.analysis.types.pseudocode import values_in
from twfgen.analysis.types.statements import StatementTypes
from twfgen.analysis.types.typevars import TESTED, TypeVariable, may_be_null, used
from twfgen.language import types as t
from twfgen.language.types import Null, Type
from twfgen.node import find
from twfgen.parser import syntax as s

_NULL = t.UNKNOWN.or_null(Null.OPTIONAL)
_COMPARED = may_be_null(Null.BY_DESIGN)


def find_optional_fields(walker: StatementTypes) -> None:
    """It spreads nulls through the solver, so the solution must be stored by now."""
    solver, uses = walker.solver, walker.expressions.field_uses
    for typevar in _other_nulls(walker):
        solver.give(typevar, _NULL)
    for kept in (*_tested(walker), *_left_out(walker), *_circular(solver)):
        if solver.shape(kept.type).kind not in ("list", "map"):
            solver.give(kept, _NULL)
    for use in uses:
        read = walker.typevars[use.node]
        if _COMPARED in read.demands:
            solver.give(use.kept, _NULL)
        solver.follow(read, use.kept, _only_its_null)
    solver.settle()
    for name, named in walker.program.named.items():
        if not named.is_declared:
            fields = solver.fields[name].items()
            named.optional = tuple(
                k for k, each in fields if each.type.null >= Null.BY_DESIGN
            )


def _only_its_null(type_: Type) -> Type:
    return _NULL if type_.null >= Null.BY_DESIGN else t.UNKNOWN


def _other_nulls(walker: StatementTypes) -> Iterator[TypeVariable]:
    """What may be absent, for some other reason than that a record lacks a field."""
    reads = {walker.typevars[use.node] for use in walker.expressions.field_uses}
    lookups = {typevar for typevar, _ in walker.expressions.lookups} - reads
    pending = [
        kept for fields in walker.solver.fields.values() for kept in fields.values()
    ]
    seen = set(reads)
    while pending:
        typevar = pending.pop()
        if typevar not in seen and typevar.type.null is Null.IF_ABSENT:
            seen.add(typevar)
            pending += typevar.sources
            if typevar in lookups or not any(e.type.null for e in typevar.sources):
                yield typevar


def _tested(walker: StatementTypes) -> Iterator[TypeVariable]:
    """`x == false` is a test too, since Go leaves a false field out."""
    for use in walker.expressions.field_uses:
        if TESTED in use.kept.demands or used(t.BOOL) in use.kept.demands:
            yield use.kept


def _circular(solver: Solver) -> Iterator[TypeVariable]:
    """No record could be built that required another of its own kind."""

    @cache
    def reached_from(record: str) -> set[str]:
        pending, found = [record], {record}
        while pending:
            fields = solver.fields.get(pending.pop(), {}).values()
            held = {each.type.name for each in fields if each.type.kind == "record"}
            pending += held - found
            found |= held
        return found

    for name, fields in solver.fields.items():
        for kept in fields.values():
            is_inferred_record = kept.type.kind == "record" and not kept.is_exact
            if is_inferred_record and name in reached_from(kept.type.name):
                yield kept


def _left_out(walker: StatementTypes) -> Iterator[TypeVariable]:
    fields, ever_given = walker.solver.fields, set()
    for record, given in _built(walker):
        for name, kept in fields.get(record, {}).items():
            if name in given:
                ever_given.add(kept)
            else:
                yield kept
    # A field that the design fills in has no value in the record as it arrives.
    written, seen = {place for place, _ in walker.stores}, set(ever_given)
    uses = walker.expressions.field_uses
    for use in sorted(uses, key=lambda e: (e.node.at[:2], e.node in written)):
        if use.node in written and use.kept not in seen:
            yield use.kept
        seen.add(use.kept)


def _built(walker: StatementTypes) -> Iterator[tuple[str, Collection[str]]]:
    """Each record that is made, outright or by shape, and the fields that it is given."""
    program, innermost = walker.program, cache(walker.solver.innermost)
    for each in walker.every(s.Construct):
        yield walker.typevars[each].type.name, each.fields
    for activity in program.design.activities:
        if activity not in program.computable:
            for each in find(s.Construct, *values_in(activity.body)):
                yield each.type_name, each.fields
    for value, place, _, _ in walker.coercions:
        given, wanted = program.types[value], walker.finished[place]
        given, wanted = innermost(given), innermost(wanted)
        if given.kind == "record" and given.name != wanted.name:
            yield wanted.name, walker.solver.fields.get(given.name, ())
        elif (entries := entries_of(value)) is not None:
            yield wanted.name, entries
