"""Builds the node of a line, with its blocks still empty.

Each method is an alias in grammar.lark.
"""

from collections.abc import Sequence
from typing import Literal

from twfgen.diagnostics import Position
from twfgen.parser import strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.expressions import ExpressionBuilder, copied
from twfgen.parser.lalr import Mismatch

Arguments = tuple[s.Argument, ...]
Parameters = tuple[s.Parameter, ...]
Expressions = Sequence[s.Expression]
Types = Sequence[s.TypeName]
HandlerKind = Literal["signal", "query", "update"]
CalleeKind = Literal["activity", "workflow"]


class NodeBuilder(ExpressionBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.notes = s.Notes()
        """Those of the line that is being read."""

    # Definitions

    def package_clause(self, at: Position, name: s.Name) -> s.Name:
        return name

    def import_clause(self, at: Position, *parts: s.Name | s.Constant) -> s.Import:
        alias, path = parts[0], parts[-1]
        assert isinstance(path, s.Constant)
        name = alias.name if isinstance(alias, s.Name) else None
        return s.Import(at, name, str(path.value))

    def annotation(
        self, at: Position, name: str, arguments: Expressions = ()
    ) -> tuple[str, Expressions]:
        return name, arguments

    def parameter(
        self, at: Position, name: str, type: s.TypeName | None = None
    ) -> s.Parameter:
        return s.Parameter(at, name, type)

    def optional_parameter(
        self, at: Position, name: str, type: s.TypeName | None = None
    ) -> s.Parameter:
        if type is None:
            return s.Parameter(at, name, None, self.null(at))
        return s.Parameter(at, name, self.optional_type(at, type))

    def with_default(
        self, at: Position, parameter: s.Parameter, default: s.Constant
    ) -> s.Parameter:
        is_duration = parameter.type and parameter.type.name == "duration"
        if is_duration and type(default.value) is int and default.value >= 0:
            default = self.duration(default.at, f"{default.value}s")
        parameter.default = default
        return parameter

    def workflow(
        self, at: Position, name: str, parameters: Parameters, results: Types = ()
    ) -> s.Workflow:
        return s.Workflow(at, name, self.notes, parameters, tuple(results), (), ())

    def activity(
        self, at: Position, name: str, parameters: Parameters, results: Types = ()
    ) -> s.Activity:
        return s.Activity(at, name, self.notes, parameters, tuple(results), (), ())

    def handler(
        self,
        at: Position,
        kind: HandlerKind,
        name: str,
        parameters: Parameters,
        results: Types = (),
    ) -> s.Handler:
        return s.Handler(at, name, self.notes, parameters, tuple(results), (), (), kind)

    def handler_without_parameters(
        self, at: Position, kind: HandlerKind, name: str, results: Types = ()
    ) -> s.Handler:
        return self.handler(at, kind, name, (), results)

    def sync_operation(
        self, at: Position, name: str, parameters: Parameters, results: Types = ()
    ) -> s.Operation:
        return s.Operation(at, name, self.notes, parameters, tuple(results), (), ())

    def async_operation(
        self, at: Position, name: str, path: list[s.Name]
    ) -> s.Operation:
        workflow = self.reference(at, "workflow", path)
        return s.Operation(at, name, self.notes, (), (), (), (), workflow)

    def worker(self, at: Position, name: str) -> s.Worker:
        return s.Worker(at, name, self.notes, ())

    def namespace(self, at: Position, name: str) -> s.Namespace:
        return s.Namespace(at, name, self.notes, ())

    def service(self, at: Position, name: str) -> s.Service:
        return s.Service(at, name, self.notes, ())

    def reference(
        self, at: Position, kind: CalleeKind, path: list[s.Name]
    ) -> s.Reference:
        return s.Reference(at, kind, *_qualified(path))

    def service_reference(self, at: Position, path: list[s.Name]) -> s.Reference:
        qualifier = ".".join(part.name for part in path[:-1])
        return s.Reference(at, "service", qualifier or None, path[-1].name)

    def worker_instance(self, at: Position, path: list[s.Name]) -> s.Instance:
        return s.Instance(at, "worker", *_qualified(path), ())

    def endpoint_instance(self, at: Position, name: str) -> s.Instance:
        return s.Instance(at, "endpoint", None, name, ())

    # Things to wait for

    timer = s.Timer
    arrival = s.Arrival

    def call(
        self, at: Position, kind: CalleeKind, path: list[s.Name], arguments: Arguments
    ) -> s.Call:
        return s.Call(at, kind, *_qualified(path), arguments)

    def nexus_call(
        self, at: Position, endpoint: str, path: list[s.Name], arguments: Arguments
    ) -> s.Call:
        if len(path) < 2:
            raise Mismatch(path[0].at, "expected `Service.Operation`")
        qualifier, service = _qualified(path[:-1])
        where = at._replace(column=at.column + len("nexus "))
        name = strings.template(where, endpoint, quoted=False)
        assert isinstance(name, s.Template)
        return s.Call(
            at, "nexus", qualifier, path[-1].name, arguments, (), False, name, service
        )

    def detached(self, at: Position, call: s.Call) -> s.Call:
        if call.kind == "activity":
            raise Mismatch(at, "only a workflow or a Nexus call can be detached")
        call.at, call.detached = at, True
        return call

    # Statements

    def wait(
        self, at: Position, target: s.Target, bindings: Expressions = ()
    ) -> s.Await:
        return s.Await(at, self.text, self.notes, target, _bound(target, bindings))

    def race_case(
        self, at: Position, target: s.Target, bindings: Expressions = ()
    ) -> s.Case:
        return s.Case(at, self.text, self.notes, target, _bound(target, bindings), ())

    def await_all(self, at: Position) -> s.AwaitAll:
        return s.AwaitAll(at, self.text, self.notes, ())

    def await_one(self, at: Position) -> s.AwaitOne:
        return s.AwaitOne(at, self.text, self.notes, ())

    def promise(
        self, at: Position, name: s.Name, target: s.Call | s.Timer | s.Arrival
    ) -> s.Promise:
        return s.Promise(at, self.text, self.notes, name, target)

    def send(self, at: Position, path: list[s.Name], arguments: Arguments) -> s.Send:
        if len(path) < 2:
            raise Mismatch(path[0].at, "a send names its receiver before the signal")
        qualifier, _ = _qualified(path[:-1])
        head, name = path[-2], path[-1].name
        return s.Send(at, self.text, self.notes, qualifier, head, name, arguments)

    def declare_condition(self, at: Position, name: s.Name) -> s.DeclareCondition:
        return s.DeclareCondition(at, self.text, self.notes, name)

    def set_condition(self, at: Position, name: s.Name) -> s.SetCondition:
        return s.SetCondition(at, self.text, self.notes, name, True)

    def unset_condition(self, at: Position, name: s.Name) -> s.SetCondition:
        return s.SetCondition(at, self.text, self.notes, name, False)

    def close(
        self,
        at: Position,
        kind: Literal["complete", "fail", "continue_as_new"],
        arguments: Arguments = (),
    ) -> s.Close:
        return s.Close(at, self.text, self.notes, kind, arguments)

    def return_(self, at: Position, values: Expressions = ()) -> s.Return:
        return s.Return(at, self.text, self.notes, self._spread(values))

    def break_(self, at: Position) -> s.Break:
        return s.Break(at, self.text, self.notes)

    def continue_(self, at: Position) -> s.Continue:
        return s.Continue(at, self.text, self.notes)

    def if_(self, at: Position, condition: s.Expression) -> s.If:
        return s.If(at, self.text, self.notes, condition, (), ())

    def switch(self, at: Position, subject: s.Expression) -> s.Switch:
        return s.Switch(at, self.text, self.notes, subject, ())

    def switch_case(self, at: Position, values: Expressions = ()) -> s.SwitchCase:
        return s.SwitchCase(at, self.text, self.notes, self._spread(values), ())

    def loop(self, at: Position, condition: s.Expression | None = None) -> s.Loop:
        if isinstance(condition, s.Constant) and condition.value is True:
            condition = None
        return s.Loop(at, self.text, self.notes, condition, ())

    def loop_names(self, at: Position, *names: str) -> list[s.Name]:
        return [s.Name(at, name) for name in names]

    def for_each(
        self, at: Position, names: list[s.Name], items: s.Expression
    ) -> s.ForEach:
        key = names[0] if len(names) == 2 else None
        return s.ForEach(at, self.text, self.notes, names[-1], items, (), key)

    def assign(
        self, at: Position, targets: Expressions, values: Expressions
    ) -> s.Assign:
        if len(targets) == 1 and isinstance(targets[0], s.ListOf):
            targets = targets[0].items
        if not targets or not all(map(_is_place, targets)):
            raise Mismatch(at, "only a variable, a field or an item can be assigned")
        value = values[0] if len(values) == 1 else self.list_of(values[0].at, values)
        return s.Assign(at, self.text, self.notes, tuple(targets), value)

    def assign_typed(
        self, at: Position, name: s.Name, _: s.TypeName, value: s.Expression
    ) -> s.Assign:
        return self.assign(at, [name], [value])

    def assign_in_place(
        self, at: Position, target: s.Expression, operator: str, value: s.Expression
    ) -> s.Assign:
        result = s.Binary(at, operator[0], copied(target), value)
        return self.assign(at, [target], [result])

    def step(self, at: Position, target: s.Expression, operator: str) -> s.Assign:
        return self.assign_in_place(at, target, operator, s.Constant(at, 1))

    def evaluate(self, at: Position, value: s.Expression) -> s.Evaluate:
        if not isinstance(value, s.Apply):
            raise Mismatch(at, "this expression has no effect")
        return s.Evaluate(at, self.text, self.notes, value)


def _qualified(path: list[s.Name]) -> tuple[str | None, str]:
    if len(path) > 2:
        raise Mismatch(path[2].at, "a name takes one qualifier at most")
    return path[0].name if len(path) == 2 else None, path[-1].name


def _bound(target: s.Target, bindings: Expressions) -> tuple[s.Expression, ...]:
    if bindings and isinstance(target, s.Timer):
        raise Mismatch(bindings[0].at, "a timer has no result to bind")
    if bindings and isinstance(target, s.Call) and target.detached:
        raise Mismatch(bindings[0].at, "a detached call has no result to bind")
    return tuple(bindings)


def _is_place(target: s.Expression) -> bool:
    return isinstance(walk.root(target), s.Name)
