"""Builds the node of a line, with its blocks still empty.

Each function is an alias in grammar.lark. A node that is just its parts needs none.
"""

from copy import deepcopy
from functools import reduce
from typing import Any, Literal

from twfgen.diagnostics import Position
from twfgen.parser import limits, strings
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.expressions import (
    Expressions,
    construct,
    duration,
    is_text,
    optional_type,
)

Arguments = tuple[s.Argument, ...]
Path = tuple[s.Name, ...]
CalleeKind = Literal["activity", "workflow"]


# Definitions


def import_clause(at: Position, alias: str | None, path: s.Constant) -> s.Import:
    return s.Import(at, alias, str(path.value))


def optional_parameter(at: Position, name: str, type: s.TypeName | None) -> s.Parameter:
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


def with_empty_list(at: Position, parameter: s.Parameter) -> s.Parameter:
    parameter.default, parameter.empty_default = s.Constant(at, None), "list"
    return parameter


def with_empty_map(at: Position, parameter: s.Parameter) -> s.Parameter:
    parameter.default, parameter.empty_default = s.Constant(at, None), "map"
    return parameter


def with_named_default(at: Position, parameter: s.Parameter, path: Path) -> s.Parameter:
    head: s.Expression = path[0]
    limits.EXPRESSION_DEPTH.check(len(path), head.at)
    parameter.named_default = reduce(
        lambda base, part: s.Field(base.at, base, part.name), path[1:], head
    )
    return parameter


def handler(at: Position, *parts: Any) -> s.Handler:
    kind, name, parameters, *results = parts
    return s.Handler(at, name, parameters or (), *results, kind=kind)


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
        raise BadSyntax(path[0].at, "expected `Service.Operation`")
    qualifier, service = _qualified(path[:-1])
    where = at._replace(column=at.column + len("nexus "))
    name = strings.template(where, endpoint, quoted=False)
    assert isinstance(name, s.Template)
    return s.Call(
        at, "nexus", qualifier, path[-1].name, arguments, (), False, name, service
    )


def compensation(
    at: Position, kind: str | None, path: Path, given: Arguments
) -> s.Call:
    if kind not in (None, "activity"):
        raise BadSyntax(at, "only an activity can compensate")
    return call(at, "activity", path, given)


def schedule(
    at: Position,
    name: str,
    cron: str,
    workflow: s.Name,
    given: Arguments,
    *options: s.Option,
) -> s.Schedule:
    start = s.Call(workflow.at, "workflow", None, workflow.name, given)
    name = strings.unquote(name) if name[0] in "\"'" else name
    return s.Schedule(at, name, strings.unquote(cron), start, options)


def schedule_option(at: Position, key: str, value: str) -> s.Option:
    return s.Option(at, key, s.Constant(at, value))


def detached(at: Position, call: s.Call) -> s.Call:
    if call.kind == "activity":
        raise BadSyntax(at, "only a workflow or a Nexus call can be detached")
    call.at, call.detached = at, True
    return call


# Statements


def wait(at: Position, target: s.Target, bindings: Expressions = ()) -> s.Await:
    if bindings and isinstance(target, s.Timer):
        raise BadSyntax(bindings[0].at, "a timer has no result to bind")
    if bindings and isinstance(target, s.Call) and target.detached:
        raise BadSyntax(bindings[0].at, "a detached call has no result to bind")
    return s.Await(at, target, bindings)


def race_case(at: Position, target: s.Target, bindings: Expressions = ()) -> s.Case:
    return s.Case(at, target, wait(at, target, bindings).bindings)


def send(at: Position, path: Path, arguments: Arguments) -> s.Send:
    if len(path) < 2:
        raise BadSyntax(path[0].at, "a send names its receiver before the signal")
    qualifier, _ = _qualified(path[:-1])
    return s.Send(at, qualifier, path[-2], path[-1].name, arguments)


def set_condition(at: Position, kind: str, name: s.Name) -> s.SetCondition:
    return s.SetCondition(at, name, kind == "set")


def loop(at: Position, condition: s.Expression | None = None) -> s.Loop:
    if isinstance(condition, s.Constant) and condition.value is True:
        condition = None
    return s.Loop(at, condition)


def for_each(
    at: Position, key: s.Name | None, item: s.Name, items: s.Expression
) -> s.ForEach:
    return s.ForEach(at, item, items, key=key)


def for_triples(
    at: Position, key: s.Name, middle: s.Name, item: s.Name, items: s.Expression
) -> s.ForEach:
    return s.ForEach(at, item, items, key=key, middle=middle)


def assign(at: Position, targets: Expressions, values: Expressions) -> s.Assign:
    if len(targets) == 1 and isinstance(targets[0], s.ListOf):
        targets = targets[0].items
    if not targets or not all(map(_is_place, targets)):
        raise BadSyntax(at, "only a variable, a field or an item can be assigned")
    value = values[0] if len(values) == 1 else s.ListOf(values[0].at, values)
    return s.Assign(at, targets, value)


def assign_typed(
    at: Position, name: s.Name, _: s.TypeName, value: s.Expression
) -> s.Assign:
    return s.Assign(at, (name,), value)


def assign_in_place(
    at: Position, target: s.Expression, operator: str, value: s.Expression | None = None
) -> s.Assign:
    """`x += y`, or with no value `x++`."""
    result = s.Binary(at, operator[:-1], deepcopy(target), value or s.Constant(at, 1))
    return assign(at, (target,), (result,))


def evaluate(at: Position, value: s.Expression) -> s.Evaluate:
    if not isinstance(value, s.Apply):
        raise BadSyntax(at, "this expression has no effect")
    return s.Evaluate(at, value)


def raise_line(at: Position, error: s.Expression) -> s.RaiseError:
    """`raise Late("by a day")` is `raise Late{"by a day"}`."""
    match error:
        case s.Apply(function=s.Name(name=name)) if name[0].isupper():
            entries = tuple(
                (s.Name(value.at, label), value) if label else (value, None)
                for label, value in error.arguments
            )
            error = construct(error.at, error.function, entries)
    if not (isinstance(error, s.Construct) or is_text(error) or _is_place(error)):
        raise BadSyntax(at, "this is no error to raise")
    return s.RaiseError(at, (s.Argument(None, error),))


def _is_place(place: s.Expression) -> bool:
    while isinstance(place, (s.Field, s.Index)):
        if isinstance(place, s.Field) and place.is_optional:
            return False
        place = place.base
    return isinstance(place, s.Name)


def _qualified(path: Path) -> tuple[str | None, str]:
    if len(path) > 2:
        raise BadSyntax(path[2].at, "a name takes one qualifier at most")
    return path[0].name if len(path) == 2 else None, path[-1].name
