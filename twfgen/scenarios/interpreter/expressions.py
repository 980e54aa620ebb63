"""Evaluates expressions, and stores into variables."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import assert_never

from twfgen import ir
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.built_ins import BuiltInCaller
from twfgen.scenarios.interpreter.conversions import by_shape
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.structures import Structures, computed
from twfgen.scenarios.interpreter.values import (
    Failure,
    Record,
    Samples,
    Term,
    Unknown,
    Value,
    pinned,
)


class Environment:
    """The variables of one call of a routine or, with `outer`, of a branch in it."""

    __slots__ = ("aliases", "outer", "own", "result", "routine", "values")

    def __init__(
        self,
        routine: ir.Signature,
        outer: Environment | None = None,
        own: frozenset[ir.Var] = frozenset(),
    ) -> None:
        self.routine, self.outer, self.own = routine, outer, own
        self.values: dict[ir.Var, Value] = {}
        self.aliases: dict[ir.Var, tuple[ir.Expression, Value]] = {}
        """The list or map, and the key, of the item that a loop's variable is."""
        self.result: Value = None
        """What it was left with."""


def given_to(routine: ir.Signature, arguments: Iterable[Value]) -> Environment:
    env = Environment(routine)
    env.values.update(zip((p.var for p in routine.parameters), arguments, strict=True))
    return env


class Evaluator:
    """No value is ever changed in place, so a `Copy` has nothing to do."""

    def __init__(
        self, structures: Structures, samples: Samples, script: Script
    ) -> None:
        self._structures, self._samples, self._script = structures, samples, script
        self._built_ins = BuiltInCaller(structures, samples, script)
        self.state = Environment(script.workflow)
        self.received: Value = None
        """What `ir.Received` stands for."""

    # Variables

    def holder_of(self, var: ir.Var, env: Environment) -> Environment:
        if var.is_state:
            return self.state
        while env.outer and var not in env.own:
            env = env.outer
        return env

    def bind(self, bindings: ir.Bindings, received: Value, env: Environment) -> None:
        self.received = received
        for binding in bindings:
            self.store(binding.place, self.value(binding.value, env), env)

    def store(self, place: ir.Place, value: Value, env: Environment) -> None:
        if isinstance(place, ir.Load):
            self.holder_of(place.var, env).aliases.pop(place.var, None)
        self.change(place, value, env)

    def change(self, place: ir.Expression, value: Value, env: Environment) -> None:
        """Stores a changed copy, also wherever a loop took the original from."""
        structures = self._structures
        match same_object(place):
            case ir.Part(holder=holder, key=key):
                whole = self.value(holder, env)
                changed = structures.with_part(whole, self.value(key, env), value)
                self.change(holder, changed, env)
            case ir.Load(var=var):
                own = self.holder_of(var, env)
                before, own.values[var] = own.values.get(var), value
                if var in own.aliases:
                    source, position = own.aliases[var]
                    items = self.value(source, env)
                    if structures.item(items, position) is before:
                        changed = structures.with_part(items, position, value)
                        self.change(source, changed, env)

    # Expressions

    def values(self, nodes: Iterable[ir.Expression], env: Environment) -> list[Value]:
        return [self.value(each, env) for each in nodes]

    def truth(self, node: ir.Expression, env: Environment) -> Value:
        return self._structures.truth(self.value(node, env))

    def holds(self, node: ir.Expression, env: Environment) -> bool:
        """Its truth as the inputs stand, which then stays."""
        return self._structures.constraints.settled(self.truth(node, env))

    def value(self, node: ir.Expression, env: Environment) -> Value:
        structures = self._structures
        match node:
            case ir.Load():
                return self.holder_of(node.var, env).values.get(node.var)
            case ir.Const():
                return node.value
            case ir.Received():
                if node.position is None or self.received is None:
                    return self.received
                return structures.item(self.received, node.position)
            case ir.Part():
                return self._part(node, env)
            case ir.Check():
                return self._checked(node, self.value(node.value, env))
            case ir.OrEmpty():
                return structures.or_empty(self.value(node.value, env), node.type)
            case ir.Convert(how="by_shape"):
                return by_shape(structures, self.value(node.value, env), node.type)
            case ir.Convert():
                return computed(ops.CONVERSIONS[node.how], self.value(node.value, env))
            case ir.Copy():
                return self.value(node.value, env)
            case ir.Compare():
                return self.compared(node, *self.values((node.left, node.right), env))
            case ir.Arithmetic():
                sides = self.values((node.left, node.right), env)
                if node.is_dynamic:
                    return structures.plus(*sides)
                return computed(ops.ARITHMETIC[node.operator], *sides)
            case ir.Not():
                return computed(operator.not_, self.truth(node.value, env))
            case ir.Negate():
                return computed(operator.neg, self.value(node.value, env))
            case ir.Logical():
                return self._logical(node, env)
            case ir.Conditional():
                holds = self.holds(node.test, env)
                return self.value(node.then if holds else node.otherwise, env)
            case ir.MakeRecord():
                return Record(node.type.name, self._entries(node.entries, env))
            case ir.MakeMap():
                return self._entries(node.entries, env)
            case ir.MakeList():
                return self.items(node.items, env)
            case ir.MakeTuple():
                return self.values(node.items, env)
            case ir.Format():
                return computed(ops.joined, *self.values(node.parts, env))
            case ir.CallBuiltIn():
                arguments = self.values(node.arguments, env)
                return self._built_ins.call(node.function, arguments)
            case ir.CallHelper():
                return self._helper(node.helper, self.values(node.arguments, env))
        assert_never(node)

    def items(self, items: Iterable[ir.Item], env: Environment) -> list[Value]:
        found = []
        for item in items:
            value = self.value(item.value, env)
            found += self._structures.as_list(value) if item.is_spread else [value]
        return found

    def _entries(
        self, entries: Iterable[ir.Entry], env: Environment
    ) -> dict[str, Value]:
        return {
            pinned(self.value(each.key, env)): self.value(each.value, env)
            for each in entries
        }

    def _part(self, part: ir.Part, env: Environment) -> Value:
        structures = self._structures
        holder, key = self.value(part.holder, env), self.value(part.key, env)
        if isinstance(part.key, ir.Const) and isinstance(key, str):
            value = structures.field(holder, key, part.type)
        else:
            value = structures.item(holder, key)
        return structures.or_empty(value, part.type) if part.creates else value

    def _checked(self, check: ir.Check, value: Value) -> Value:
        structures = self._structures
        if check.that == "present":
            return structures.need(value)
        if not structures.constraints.require(structures.truth(value)):
            raise Failure
        return value

    def compared(self, node: ir.Compare, left: Value, right: Value) -> Value:
        structures = self._structures
        match node.operator:
            case "==" | "!=":
                truth = structures.equal(left, right)
            case "is" | "is not":
                truth = structures.is_present(left)
            case "in" | "not in":
                truth = structures.contains(right, left)
            case ordering:
                if node.is_dynamic:
                    structures.make_comparable(left, right)
                truth = computed(ops.ORDERINGS[ordering], left, right)
        is_negated = node.operator in ("!=", "is", "not in")
        return computed(operator.not_, truth) if is_negated else truth

    def _logical(self, node: ir.Logical, env: Environment) -> Value:
        structures, is_and = self._structures, node.operator == "and"
        left = self.value(node.left, env)
        truth = structures.truth(left)
        is_bool = node.type.kind == "bool"
        if is_bool and type(truth) in (Term, Unknown) and _has_no_effect(node.right):
            # Taking both sides leaves the outcome open for a later condition.
            try:
                right = self.value(node.right, env)
            except Failure:
                structures.constraints.require(truth, not is_and)
            else:
                # Null must stay null. Otherwise only the truth of a side matters.
                sides = (
                    (left, right)
                    if node.type.null
                    else (truth, structures.truth(right))
                )
                return computed(ops.both if is_and else ops.either, *sides)
        goes_on = structures.constraints.settled(truth) is is_and
        return self.value(node.right, env) if goes_on else left

    def _helper(self, helper: ir.Signature, arguments: list[Value]) -> Value:
        defined = self._structures.system.helpers
        is_prose = any(e.signature is helper and e.kind == "prose" for e in defined)
        result = self._samples.new("answer" if is_prose else helper.name, helper.result)
        self._script.answer(helper, arguments, result)
        return result


def same_object(node: ir.Expression) -> ir.Expression:
    """The innermost expression whose value a change to this one's would show in."""
    match node:
        case ir.Check() | ir.OrEmpty() | ir.Copy(is_deep=False):
            return same_object(node.value)
        case ir.CallBuiltIn() if node.function.name == "dynamic_items":
            return same_object(node.arguments[0])
    return node


def _has_no_effect(node: ir.Expression) -> bool:
    """Whether evaluating it when Python would not can do no harm."""
    return not any(
        isinstance(each, ir.CallHelper)
        or (isinstance(each, ir.CallBuiltIn) and each.function.name == "random")
        for each in ir.walk(node)
    )
