"""What a `for` goes over. The number of items stays open for as long as it can."""

from collections.abc import Callable, Iterator

from twfgen import ir
from twfgen.scenarios.interpreter import structures
from twfgen.scenarios.interpreter.driver import Driver, ForLoop
from twfgen.scenarios.interpreter.expressions import CallFrame, same_object
from twfgen.scenarios.interpreter.values import (
    Unknown,
    Value,
    binary,
    has_parts,
    kind_of,
    pinned,
)

_WITH_KEYS = ("entries", "numbered", "dynamic_entries")
_VIEWS = (*_WITH_KEYS, "keys", "dynamic_items", "list")
"""The built-ins that only say how to go over their argument."""


class LoopItems:
    _nth: Callable[[int], tuple[Value, Value]]
    """A key and an item. No key if a change to the item could not show elsewhere."""

    def __init__(self, loop: ForLoop, frame: CallFrame, driver: Driver) -> None:
        source = loop.items
        items: Value = None
        self._has_keys = _calls(source, *_WITH_KEYS)
        while isinstance(source, ir.CallBuiltIn) and _calls(source, *_VIEWS):
            source = source.arguments[0]
        self._bindings, self._source = loop.bindings, source
        match source:
            case ir.CallBuiltIn(arguments=[_] | [_, _]) if _calls(source, "range"):
                *low, high = frame.values(source.arguments)
                first = pinned(low[0]) if low else 0
                self.size = binary(high, "-", first)
                self._nth = lambda n: (n, first + n)
            case _:
                items = structures.iterable(frame.value(source))
                if type(items) is not Unknown and kind_of(items) != "map":
                    items = structures.as_list(items)
                self.size = structures.length(items)
                self._nth = lambda n: (
                    n,
                    items[n] if type(items) is list else items.part(n),
                )
        driver.enter_loop(loop, self.size)
        if kind_of(items) == "map":
            entries: list[tuple[Value, Value]] = list(structures.as_map(items).items())
            if not self._has_keys:
                entries = [(None, key) for key, _ in entries]
            self.size, self._nth = len(entries), entries.__getitem__

    def bind(self, number: int, frame: CallFrame) -> None:
        key, item = self._nth(number)
        frame.bind(self._bindings, [key, item] if self._has_keys else item)
        source, var = self._source, ir.root_of(self._bindings[-1].place)
        is_a_place = ir.root_of(source) and not any(ir.find(ir.CallHelper, source))
        if var and is_a_place and key is not None:
            frame.holder_of(var).aliases[var] = source, key
        elif not is_a_place:
            self._link_to_originals(frame)

    def _link_to_originals(self, frame: CallFrame) -> None:
        """A list that was made of another's items has those very items."""
        for binding in self._bindings:
            var, item = ir.root_of(binding.place), frame.value(binding.place)
            for place in _places_in(self._source) if has_parts(item) else ():
                for key, each in _parts_of(frame.value(place)):
                    if var and each is item:
                        frame.holder_of(var).aliases[var] = place, key


def _places_in(source: ir.Expression) -> Iterator[ir.Expression]:
    match source := same_object(source):
        case ir.CallBuiltIn():
            for argument in source.arguments:
                yield from _places_in(argument)
        case ir.Collect():
            yield from _places_in(source.clauses[0].items)
        case ir.Load() | ir.Part() if ir.root_of(source):
            if not any(ir.find(ir.CallHelper, source)):
                yield source


def _parts_of(value: Value) -> list[tuple[Value, Value]]:
    if type(value) is Unknown:
        return list(value.parts.items())
    if type(value) is dict:
        return list(value.items())
    return list(enumerate(value)) if type(value) is list else []


def _calls(node: ir.Expression, *names: str) -> bool:
    return isinstance(node, ir.CallBuiltIn) and node.function.name in names
