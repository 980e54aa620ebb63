"""The records, enums and aliases that a design declares, for the solver and the IR."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from twfgen.analysis.design import Design
from twfgen.analysis.program import Program
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.literals import number_in
from twfgen.analysis.types.typevars import RECORD, exactly
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s


def solver_for(design: Design) -> Solver:
    """One that knows the declared types, and leaves the rest to inference."""
    solver = Solver(design.types)
    for name, declaration in design.types.items():
        solver.named(name, design.package_of[declaration])
    solver.unclaimed = {
        name
        for name, each in design.types.items()
        if isinstance(each, s.RecordDeclaration)
    }
    for name, declaration in design.types.items():
        if isinstance(declaration, s.RecordDeclaration):
            body = RECORD
            for each in declaration.fields:
                type_ = solver.declared(each.type, None, True) if each.type else t.ANY
                solver.fields[name][each.name] = exactly(type_)
        elif isinstance(declaration, s.AliasDeclaration):
            body = solver.declared(declaration.type, None, inbound=True)
        else:
            body = t.STRING
        solver.bodies[name] = exactly(body)
    return solver


def add_what_is_declared(program: Program) -> None:
    """Completes the table of named types with what the solver has no use for."""
    for name, declaration in program.design.types.items():
        named = program.named[name]
        named.is_declared, named.comments = True, {"": declaration.notes}
        named.positions = {"": declaration.at}
        if isinstance(declaration, s.EnumDeclaration):
            named.aliased, named.values = None, declaration.values
        elif isinstance(declaration, s.RecordDeclaration):
            named.comments |= {each.name: each.notes for each in declaration.fields}
            named.positions |= {each.name: each.at for each in declaration.fields}
            named.defaults = {
                each.name: _plain(program, each.value, named.fields[each.name])
                for each in declaration.fields
                if each.value
            }


def _plain(program: Program, literal: s.Expression, wanted: Type) -> Any:
    """A default as data of its field's type. One that does not fit is reported later."""
    shape = program.shape(wanted)
    if (number := number_in(literal)) is not None:
        return _number_as(number, shape.kind)
    match literal:
        case s.Constant(value=str(text)) if shape.kind == "bytes":
            return text.encode()
        case s.Constant(value=None) if not shape.null:
            return {"list": [], "map": {}}.get(shape.kind)
        case s.Constant():
            return literal.value
        case s.ListOf():
            return [
                _plain(program, e, part_type(program, shape, "")) for e in literal.items
            ]
    return {
        key: _plain(program, value, part_type(program, shape, key))
        for key, value in (entries_of(literal) or {}).items()
    }


def _number_as(number: int | Decimal, kind: str) -> object:
    if kind == "decimal":
        return Decimal(number)
    if kind == "duration" and abs(float(number)) < timedelta.max.total_seconds():
        return timedelta(seconds=float(number))
    is_whole = isinstance(number, int) or kind == "int"
    return int(number) if is_whole and kind != "float" else float(number)


def part_type(program: Program, shape: Type, key: str) -> Type:
    """That of a list's or a map's items, or of one field of a record."""
    if shape.kind in ("list", "map"):
        return shape.item
    named = program.named.get(shape.name)
    return named.held_in(key) if named and key in named.fields else t.ANY


def entries_of(literal: s.Expression) -> dict[str, s.Expression] | None:
    """Those of a record, or of a map whose keys are all written out."""
    if isinstance(literal, s.Construct):
        return literal.fields
    if not isinstance(literal, s.MapOf):
        return None
    keys = [key for key, _ in literal.entries if isinstance(key, s.Constant)]
    if len(keys) < len(literal.entries):
        return None
    return {
        str(key.value): value
        for key, (_, value) in zip(keys, literal.entries, strict=True)
    }
