"""What a `for` goes over. The number of items stays open for as long as it can."""

from collections.abc import Callable
from typing import NamedTuple

from twfgen import ir
from twfgen.scenarios.interpreter import operators as ops
from twfgen.scenarios.interpreter.driver import Condition, ForLoop
from twfgen.scenarios.interpreter.expressions import Environment
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.structures import computed, kind_of
from twfgen.scenarios.interpreter.values import Unknown, Value, pinned

_WITH_KEYS = ("entries", "numbered", "dynamic_entries")
_VIEWS = (*_WITH_KEYS, "keys", "dynamic_items", "list")
"""The built-ins that only say how to go over their argument."""


class LoopItem(NamedTuple):
    """`key` is None if a change to the item could not show anywhere else."""

    key: Value
    value: Value


class LoopItems(NamedTuple):
    size: Value
    nth: Callable[[int], LoopItem]


def items_of(run: Run, loop: ForLoop, env: Environment) -> LoopItems:
    items = _items(run, loop, env)
    run.driver.enter_loop(loop, items.size)
    return items


def has_another(run: Run, loop: ForLoop, done: int, size: Value) -> bool:
    truth = computed(ops.ORDERINGS["<"], done, size)
    return run.driver.branch(Condition(loop, loop.items), truth, (done, size))


def begin_pass(run: Run, loop: ForLoop, item: LoopItem, env: Environment) -> None:
    received = list(item) if _calls(loop.items, *_WITH_KEYS) else item.value
    run.evaluator.bind(loop.bindings, received, env)
    source, var = _source(loop.items), ir.root_of(loop.bindings[-1].place)
    is_a_place = ir.root_of(source) and not any(ir.find(ir.CallHelper, source))
    if var and is_a_place and item.key is not None:
        run.evaluator.holder_of(var, env).aliases[var] = source, item.key


def _calls(node: ir.Expression, *names: str) -> bool:
    return isinstance(node, ir.CallBuiltIn) and node.function.name in names


def _source(items: ir.Expression) -> ir.Expression:
    """The list, map or range itself."""
    while isinstance(items, ir.CallBuiltIn) and _calls(items, *_VIEWS):
        items = items.arguments[0]
    return items


def _items(run: Run, loop: ForLoop, env: Environment) -> LoopItems:
    structures, source = run.structures, _source(loop.items)
    match source:
        case ir.CallBuiltIn(arguments=[_] | [_, _]) if _calls(source, "range"):
            *low, high = run.evaluator.values(source.arguments, env)
            first = pinned(low[0]) if low else 0
            size = computed(ops.ARITHMETIC["-"], high, first)
            return LoopItems(size, lambda n: LoopItem(n, first + n))
    items = structures.iterable(run.evaluator.value(source, env))
    if kind_of(items) == "map":
        is_empty = not run.driver.wants_items(loop) and run.constraints.require(
            structures.truth(items), False
        )
        entries = [] if is_empty else list(structures.as_map(items).items())
        if _calls(loop.items, *_WITH_KEYS):
            return LoopItems(len(entries), lambda n: LoopItem(*entries[n]))
        return LoopItems(len(entries), lambda n: LoopItem(None, entries[n][0]))
    if type(items) is Unknown:
        return LoopItems(structures.length(items), lambda n: LoopItem(n, items.part(n)))
    known = structures.as_list(items)
    return LoopItems(len(known), lambda n: LoopItem(n, known[n]))
