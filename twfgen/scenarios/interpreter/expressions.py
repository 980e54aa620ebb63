"""Evaluates expressions, and stores into variables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import assert_never

from twfgen import ir
from twfgen.language.built_ins import BuiltIn
from twfgen.scenarios.interpreter import built_ins, structures
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.constants import constant, defaults_of
from twfgen.scenarios.interpreter.conversions import by_shape
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.solving import require, settled
from twfgen.scenarios.interpreter.values import (
    BadValue,
    Record,
    Term,
    Unknown,
    Value,
    binary,
    computed,
    pinned,
)

Decide = Callable[[ir.Node, Value], bool]
"""Settles for good which side an expression takes."""
_ASKING = ir.CallHelper | ir.Conditional | ir.IfPresent | ir.Clause
"""The nodes that ask a scenario for a result, or for a side."""


class CallFrame:
    """The variables of a run's state, of a routine's call in that, or of a branch in
    that. No value is ever changed in place, so a `Copy` has nothing to do."""

    def __init__(
        self,
        script: Script,
        decide: Decide,
        routine: ir.Signature,
        outer: CallFrame | None = None,
    ) -> None:
        self._script, self._system = script, script.samples.system
        self._decide = decide
        self.routine, self.outer = routine, outer
        self.own: frozenset[ir.Var] | None = None
        """For a branch, the variables that it does not share."""
        self.result: Value = None
        """What it was left with."""
        self.received: Value = None
        """What `ir.Received` stands for."""
        self.variables: dict[ir.Var, Value] = {}
        self.aliases: dict[ir.Var, tuple[ir.Expression, Value]] = {}
        """The list or map, and the key, of the item that a loop's variable is."""

    def call(self, routine: ir.Signature, arguments: Iterable[Value]) -> CallFrame:
        frame = CallFrame(self._script, self._decide, routine, self)
        for parameter, argument in zip(routine.parameters, arguments, strict=True):
            frame.variables[parameter.var] = argument
        return frame

    def branch(self, own: frozenset[ir.Var]) -> CallFrame:
        frame = CallFrame(self._script, self._decide, self.routine, self)
        frame.own = own
        return frame

    # Variables

    def holder_of(self, var: ir.Var) -> CallFrame:
        frame, is_state = self, var.is_state
        while frame.outer and (
            is_state or (frame.own is not None and var not in frame.own)
        ):
            frame = frame.outer
        return frame

    def bind(self, bindings: ir.Bindings, received: Value = None) -> None:
        self.received = received
        for binding in bindings:
            self.store(binding.place, self.value(binding.value))

    def store(self, place: ir.Place, value: Value) -> None:
        if isinstance(place, ir.Load):
            holder = self.holder_of(place.var)
            holder.variables[place.var] = value
            holder.aliases.pop(place.var, None)
        else:
            self.change(place, value)

    def change(self, place: ir.Expression, value: Value) -> None:
        """Stores a changed copy, also wherever a loop took the original from."""
        match same_object(place):
            case ir.Part(holder=holder, key=key):
                self.change(
                    holder,
                    structures.with_part(self.value(holder), self.value(key), value),
                )
            case ir.Load(var=var):
                own = self.holder_of(var)
                before, own.variables[var] = own.variables.get(var), value
                if var in own.aliases:
                    source, position = own.aliases[var]
                    items = self.value(source)
                    if structures.item(items, position) is before:
                        self.change(
                            source, structures.with_part(items, position, value)
                        )

    # Expressions

    def values(self, nodes: Iterable[ir.Expression]) -> list[Value]:
        return list(map(self.value, nodes))

    def truth(self, node: ir.Expression) -> Value:
        return structures.truth(self.value(node))

    def holds(self, node: ir.Expression) -> bool:
        """Its truth as the inputs stand, which then stays."""
        return settled(self.truth(node))

    def value(self, node: ir.Expression) -> Value:
        """The commonest kinds come first, since each test of a kind takes time."""
        if isinstance(node, ir.Load):
            return self.holder_of(node.var).variables.get(node.var)
        if isinstance(node, ir.Const):
            if type(node.value) is str and node.type.kind != "string":
                return constant(self._system.types, node.value, node.type)
            return node.value
        match node:
            case ir.Part():
                holder, key = self.value(node.holder), self.value(node.key)
                if isinstance(node.key, ir.Const) and isinstance(key, str):
                    value = structures.field(holder, key, node.type)
                else:
                    value = structures.item(holder, key)
                return self._or_empty(value, node) if node.creates else value
            case ir.Check():
                return _checked(self.value(node.value), node)
            case ir.Received():
                if node.position is None or self.received is None:
                    return self.received
                return structures.item(self.received, node.position)
            case ir.Named() | ir.Copy():
                return self.value(node.value)
            case ir.Compare():
                return compared(node, self.value(node.left), self.value(node.right))
            case ir.CallBuiltIn():
                return self._built_in(node.function, node.arguments)
            case ir.Arithmetic():
                left, right = self.value(node.left), self.value(node.right)
                if node.is_dynamic:
                    dynamic = (
                        structures.plus if node.operator == "+" else structures.minus
                    )
                    return dynamic(left, right)
                return binary(left, node.operator, right)
            case ir.Convert():
                if node.how == "by_shape":
                    return by_shape(self._system, self.value(node.value), node.type)
                return computed(ops.CONVERSIONS[node.how], self.value(node.value))
            case ir.MakeRecord():
                name = self._system.shape(node.type).name
                given = self.entries(node.entries)
                return Record(name, defaults_of(self._system.types, name) | given)
            case ir.OrEmpty():
                return self._or_empty(self.value(node.value), node)
            case ir.Not():
                return computed(operator.not_, self.truth(node.value))
            case ir.Negate():
                return computed(operator.neg, self.value(node.value))
            case ir.Logical():
                return self._logical(node)
            case ir.Conditional():
                holds = self._decide(node, self.truth(node.test))
                return self.value(node.then if holds else node.otherwise)
            case ir.IfPresent():
                return self._if_present(node)
            case ir.MakeMap():
                return self.entries(node.entries)
            case ir.MakeList():
                return self.items(node.items)
            case ir.Collect():
                return self._collected(node)
            case ir.MakeTuple():
                return self.values(node.items)
            case ir.Format():
                return computed(ops.joined, *self.values(node.parts))
            case ir.CallHelper():
                return self._helper(node.helper, self.values(node.arguments))
        assert_never(node)

    def items(self, items: Iterable[ir.Item]) -> list[Value]:
        found = []
        for item in items:
            value = self.value(item.value)
            found += structures.as_list(value) if item.is_spread else [value]
        return found

    def entries(self, entries: Iterable[ir.Entry]) -> dict[Value, Value]:
        return {pinned(self.value(e.key)): self.value(e.value) for e in entries}

    def _collected(self, node: ir.Collect) -> Value:
        passes = self._passes(node.clauses)
        if (key := node.key) is None:
            return [self.value(node.value) for _ in passes]
        return {pinned(self.value(key)): self.value(node.value) for _ in passes}

    def _if_present(self, node: ir.IfPresent) -> Value:
        subject = self.value(node.subject)
        if not self._decide(node, structures.is_present(subject)):
            return self.value(node.otherwise)
        variables = self.holder_of(node.var).variables
        variables[node.var] = subject
        result = self.value(node.then)
        del variables[node.var]
        return result

    def _passes(self, clauses: Sequence[ir.Clause]) -> Iterator[None]:
        """Binds a comprehension's variables for each of its results in turn."""
        if not clauses:
            yield
            return
        clause = clauses[0]
        variables = self.holder_of(clause.variables[0]).variables
        for item in structures.as_list(self.value(clause.items)):
            parts = structures.as_list(item) if clause.variables[1:] else [item]
            variables.update(zip(clause.variables, parts, strict=True))
            if all(self._decide(test, self.truth(test)) for test in clause.tests):
                yield from self._passes(clauses[1:])
        for var in clause.variables:
            variables.pop(var, None)

    def _built_in(self, function: BuiltIn, arguments: Sequence[ir.Expression]) -> Value:
        given = self.values(arguments)
        if not function.evaluate:
            return built_ins.call(self._script, function, given)
        result, first = built_ins.evaluated(function, given)
        if function.changes_first:
            self.change(arguments[0], first)
        return result

    def _or_empty(self, value: Value, node: ir.Expression) -> Value:
        return structures.or_empty(value, self._system.shape(node.type))

    def _logical(self, node: ir.Logical) -> Value:
        left, is_and = self.value(node.left), node.operator == "and"
        truth, is_bool = structures.truth(left), node.type.kind == "bool"
        if is_bool and type(truth) in (Term, Unknown) and _has_no_effect(node.right):
            # Taking both sides leaves the outcome open for a later condition.
            join = ops.both if is_and else ops.either
            try:
                # Null must stay null. Otherwise only the truth of a side matters.
                if node.type.null:
                    return computed(join, left, self.value(node.right))
                return computed(join, truth, self.truth(node.right))
            except BadValue:
                require(truth, not is_and)
        return self.value(node.right) if settled(truth) is is_and else left

    def _helper(self, helper: ir.Signature, arguments: list[Value]) -> Value:
        label = "answer" if helper in self._script.samples.prose else helper.name
        result = self._script.samples.new(label, helper.result)
        self._script.answer(helper, arguments, result)
        return result


def _checked(value: Value, check: ir.Check) -> Value:
    if check.that == "present":
        return structures.need(value, check.label)
    is_sign = check.that == "positive"
    if not require(binary(value, ">", 0) if is_sign else structures.truth(value)):
        raise BadValue(value, check.label)
    return value


def compared(node: ir.Compare, left: Value, right: Value) -> Value:
    match node.operator:
        case "==" | "!=":
            truth = structures.equal(left, right)
        case "is" | "is not":
            truth = structures.is_present(left)
        case "in" | "not in":
            truth = structures.contains(right, left)
        case sign:
            order = structures.ordered if node.is_dynamic else binary
            truth = order(left, sign, right)
    is_negated = node.operator in ("!=", "is", "not in")
    return computed(operator.not_, truth) if is_negated else truth


def same_object(node: ir.Expression) -> ir.Expression:
    """The innermost expression whose value a change to this one's would show in."""
    match node:
        case ir.Check() | ir.OrEmpty() | ir.Copy(is_deep=False):
            return same_object(node.value)
        case ir.CallBuiltIn() if node.function.gives_first:
            return same_object(node.arguments[0])
    return node


def _has_no_effect(node: ir.Expression) -> bool:
    """Whether evaluating it when Python would not can do no harm."""
    return not any(
        isinstance(each, _ASKING)
        or (
            isinstance(each, ir.CallBuiltIn)
            and (each.function.name == "random" or each.function.changes_first)
        )
        for each in ir.walk(node)
    )
