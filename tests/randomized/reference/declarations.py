"""What a design declares: the values of its consts, and how payloads become values."""

from datetime import date
from decimal import Decimal
from uuid import UUID

from randomized.reference.scopes import Scope
from randomized.reference.values import copy, evaluate
from twfgen.parser import syntax as s


class Misfit(Exception):
    """A payload is not of its declared type."""


class Declarations:
    def __init__(self, run):
        self.definitions, self.scope = run.definitions, Scope(None, run=run)

    def is_config(self, name):
        return getattr(self.definitions.get(name), "kind", None) == "config"

    def value_of(self, name):
        """That of a const, or an enum as a record of its values."""
        match self.definitions[name]:
            case s.EnumDeclaration(values=values):
                return {each.replace("-", "_"): each for each in values}
            case const:
                value = evaluate(const.value, self.scope)
                return self.typed(value, const.type) if const.type else value

    def arguments(self, payloads, routine):
        """Those that are left out have their defaults."""
        given = list(payloads)
        for parameter in routine.parameters[len(given) :]:
            default = parameter.named_default or parameter.default
            given.append(evaluate(default, self.scope))
        typed = zip(given, routine.parameters, strict=True)
        return [self.typed(value, parameter.type) for value, parameter in typed]

    def typed(self, value, declared):
        """A payload, or a literal, as a value of a declared type."""
        if value is None and declared.optional:
            return None
        match declared.name, self.definitions.get(declared.name):
            case "list", _:
                return [self.typed(e, declared.arguments[0]) for e in value or []]
            case "map", _:
                return dict(value or {})
            case _, s.AliasDeclaration(type=meant):
                return self.typed(value, meant)
            case _, s.RecordDeclaration(fields=fields) if value is not None:
                return copy(value) | {e.name: self._field(value, e) for e in fields}
            case _, s.EnumDeclaration(values=values) if value not in values:
                raise Misfit
            case "decimal" | "date" | "uuid" | "int" as kind, _:
                return _read(kind, value)
        return copy(value)

    def _field(self, record, field):
        if not isinstance(record, dict):
            raise Misfit
        value = record.get(field.name)
        if value is None and field.value:
            value = evaluate(field.value, self.scope)
        return self.typed(value, field.type)


def _read(kind, value):
    readers = {"decimal": Decimal, "date": date.fromisoformat, "uuid": UUID, "int": int}
    try:
        read = readers[kind](str(value))
    except (ValueError, ArithmeticError):
        raise Misfit from None
    return str(read) if kind == "uuid" else read
