"""Finds the tests of an enum that mypy could take for impossible.

It remembers what a test showed, whatever a handler or a helper has changed since.
"""

from collections.abc import Iterator
from typing import NamedTuple

from twfgen import ir


class _EnumTest(NamedTuple):
    place: tuple[ir.Var, str]
    """A variable, and the last field of it that is read, if any."""
    only_value: ir.Scalar
    """What it compares with by `==`. None if it may rule out other values."""


def _last_field(value: ir.Expression) -> str:
    if isinstance(value, ir.Part) and value.kind == "field":
        return ir.field_name(value)
    return ""


def _tested_enum(test: ir.Node) -> tuple[ir.Var, str] | None:
    match test:
        case ir.Compare(operator="is" | "is not"):
            return None
        case ir.Compare(left=tested) | ir.Match(subject=tested):
            if tested.type.kind == "enum" and (var := ir.root_of(tested)):
                return var, _last_field(tested)
    return None


def _enum_tests(*nodes: ir.Node) -> Iterator[_EnumTest]:
    tests = [e for e in ir.walk(*nodes) if type(e) in (ir.Compare, ir.Match)]
    found = [(each, place) for each in tests if (place := _tested_enum(each))]
    negated = set(ir.walk(*ir.find(ir.Not, *nodes))) if found else set()
    for test, place in found:
        match test:
            case ir.Compare(operator="==", right=ir.Const(value=value)):
                yield _EnumTest(place, None if test in negated else value)
            case _:
                yield _EnumTest(place, None)


def retests_an_enum(scope: ir.Scope) -> bool:
    """A row of tests, each for another value, is no such thing."""
    seen: set[_EnumTest] = set()
    for test in _enum_tests(scope):
        if test in seen or test._replace(only_value=None) in seen:
            return True
        if test.only_value is None and any(e.place == test.place for e in seen):
            return True
        seen.add(test)
    for node in ir.walk(scope) if seen else ():
        match node:
            case ir.Arm(tests=tests, body=body):
                pass
            case ir.While(test=condition, body=body) if condition:
                tests = (condition,)
            case _:
                continue
        guarded = {each.place for each in _enum_tests(*tests)}
        if guarded and any(each.place in guarded for each in _enum_tests(*body)):
            return True
    return False
