"""Builds the node of a line, with its blocks still empty.

Each function is an alias in grammar.lark. A node that is just its parts needs none.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Literal

from twfgen.diagnostics import Position
from twfgen.parser import strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import Mismatch
from twfgen.parser.expressions import duration, optional_type

Arguments = tuple[s.Argument, ...]
Parameters = tuple[s.Parameter, ...]
Expressions = Sequence[s.Expression]
Types = tuple[s.TypeName, ...]
Path = Sequence[s.Name]
HandlerKind = Literal["signal", "query", "update"]
CalleeKind = Literal["activity", "workflow"]


# Definitions


def import_clause(at: Position, *parts: Any) -> s.Import:
    *alias, path = parts
    return s.Import(at, alias[0].name if alias else None, path.value)


def annotation(
    at: Position, name: str, arguments: Expressions = ()
) -> tuple[str, Expressions]:
    return name, arguments


def optional_parameter(
    at: Position, name: str, type: s.TypeName | None = None
) -> s.Parameter:
    if type is None:
        return s.Parameter(at, name, None, s.Constant(at, None))
    return s.Parameter(at, name, optional_type(at, type))


def with_default(
    at: Position, parameter: s.Parameter, default: s.Constant
) -> s.Parameter:
    is_duration = parameter.type and parameter.type.name == "duration"
    if is_duration and type(default.value) is int and default.value >= 0:
        default = duration(default.at, f"{default.value}s")
    parameter.default = default
    return parameter


def handler(
    at: Position,
    kind: HandlerKind,
    name: str,
    parameters: Parameters,
    results: Types = (),
) -> s.Handler:
    return s.Handler(at, name, parameters, results, kind=kind)


def handler_without_parameters(
    at: Position, kind: HandlerKind, name: str, results: Types = ()
) -> s.Handler:
    return handler(at, kind, name, (), results)


def async_operation(at: Position, name: str, path: Path) -> s.Operation:
    return s.Operation(at, name, workflow=reference(at, "workflow", path))


def reference(at: Position, kind: CalleeKind, path: Path) -> s.Reference:
    return s.Reference(at, kind, *_qualified(path))


def service_reference(at: Position, path: Path) -> s.Reference:
    qualifier = ".".join(part.name for part in path[:-1])
    return s.Reference(at, "service", qualifier or None, path[-1].name)


def worker_instance(at: Position, path: Path) -> s.Instance:
    return s.Instance(at, "worker", *_qualified(path))


def endpoint_instance(at: Position, name: str) -> s.Instance:
    return s.Instance(at, "endpoint", None, name)


# Things to wait for


def call(at: Position, kind: CalleeKind, path: Path, arguments: Arguments) -> s.Call:
    return s.Call(at, kind, *_qualified(path), arguments)


def nexus_call(at: Position, endpoint: str, path: Path, arguments: Arguments) -> s.Call:
    if len(path) < 2:
        raise Mismatch(path[0].at, "expected `Service.Operation`")
    qualifier, service = _qualified(path[:-1])
    where = at._replace(column=at.column + len("nexus "))
    name = strings.template(where, endpoint, quoted=False)
    assert isinstance(name, s.Template)
    return s.Call(
        at, "nexus", qualifier, path[-1].name, arguments, (), False, name, service
    )


def detached(at: Position, call: s.Call) -> s.Call:
    if call.kind == "activity":
        raise Mismatch(at, "only a workflow or a Nexus call can be detached")
    call.at, call.detached = at, True
    return call


# Statements


def wait(at: Position, target: s.Target, bindings: Expressions = ()) -> s.Await:
    return s.Await(at, target, _bound(target, bindings))


def race_case(at: Position, target: s.Target, bindings: Expressions = ()) -> s.Case:
    return s.Case(at, target, _bound(target, bindings))


def send(at: Position, path: Path, arguments: Arguments) -> s.Send:
    if len(path) < 2:
        raise Mismatch(path[0].at, "a send names its receiver before the signal")
    qualifier, _ = _qualified(path[:-1])
    head, name = path[-2], path[-1].name
    return s.Send(at, qualifier, head, name, arguments)


def set_condition(at: Position, kind: str, name: s.Name) -> s.SetCondition:
    return s.SetCondition(at, name, kind == "set")


def return_(at: Position, values: Expressions = ()) -> s.Return:
    return s.Return(at, _spread(values))


def switch_case(at: Position, values: Expressions = ()) -> s.SwitchCase:
    return s.SwitchCase(at, _spread(values))


def nothing(at: Position) -> None:
    return None


def loop(at: Position, condition: s.Expression | None = None) -> s.Loop:
    if isinstance(condition, s.Constant) and condition.value is True:
        condition = None
    return s.Loop(at, condition)


def loop_names(at: Position, *names: str) -> list[s.Name]:
    return [s.Name(at, name) for name in names]


def for_each(at: Position, names: list[s.Name], items: s.Expression) -> s.ForEach:
    key = names[0] if len(names) == 2 else None
    return s.ForEach(at, names[-1], items, key=key)


def assign(at: Position, targets: Expressions, values: Expressions) -> s.Assign:
    if len(targets) == 1 and isinstance(targets[0], s.ListOf):
        targets = targets[0].items
    if not targets or not all(map(_is_place, targets)):
        raise Mismatch(at, "only a variable, a field or an item can be assigned")
    value = values[0] if len(values) == 1 else s.ListOf(values[0].at, tuple(values))
    return s.Assign(at, tuple(targets), value)


def assign_typed(
    at: Position, name: s.Name, _: s.TypeName, value: s.Expression
) -> s.Assign:
    return assign(at, [name], [value])


def assign_in_place(
    at: Position, target: s.Expression, operator: str, value: s.Expression
) -> s.Assign:
    result = s.Binary(at, operator[0], deepcopy(target), value)
    return assign(at, [target], [result])


def step(at: Position, target: s.Expression, operator: str) -> s.Assign:
    return assign_in_place(at, target, operator, s.Constant(at, 1))


def evaluate(at: Position, value: s.Expression) -> s.Evaluate:
    if not isinstance(value, s.Apply):
        raise Mismatch(at, "this expression has no effect")
    return s.Evaluate(at, value)


def _qualified(path: Path) -> tuple[str | None, str]:
    if len(path) > 2:
        raise Mismatch(path[2].at, "a name takes one qualifier at most")
    return path[0].name if len(path) == 2 else None, path[-1].name


def _bound(target: s.Target, bindings: Expressions) -> tuple[s.Expression, ...]:
    if bindings and isinstance(target, s.Timer):
        raise Mismatch(bindings[0].at, "a timer has no result to bind")
    if bindings and isinstance(target, s.Call) and target.detached:
        raise Mismatch(bindings[0].at, "a detached call has no result to bind")
    return tuple(bindings)


def _spread(values: Expressions) -> tuple[s.Expression, ...]:
    """`a, b` whether or not it was written in parentheses."""
    match values:
        case [s.ListOf(in_parentheses=True, items=items)]:
            return items
    return tuple(values)


def _is_place(target: s.Expression) -> bool:
    return isinstance(walk.root(target), s.Name)
