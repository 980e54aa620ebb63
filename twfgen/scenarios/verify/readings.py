"""Follows each reading of a state variable, to see whether it is outdated when used.

A reading travels with whatever is made of it: through variables, and through a call from
its arguments to its result.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from twfgen import ir
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.values import BadValue, Value, current
from twfgen.scenarios.verify.outline import Flow, Line, PartRead, keys_to

Keys = tuple[Value, ...]
"""They lead from a variable to a part of it."""


def strand_of(frame: CallFrame) -> CallFrame:
    """The frame of the body, or of the handler's call, that a branch belongs to."""
    while frame.own is not None and frame.outer:
        frame = frame.outer
    return frame


class Write(NamedTuple):
    strand: CallFrame
    origin: ir.Origin
    before: Value
    after: Value


@dataclass(eq=False)
class Reading:
    var: ir.Var
    keys: Keys
    whole: Value
    """The variable's value at the time."""
    strand: CallFrame
    origin: ir.Origin
    since: list[Write] = field(default_factory=list)
    """By other strands."""


class LostUpdate(NamedTuple):
    reading: Reading
    lost: Write
    overwrite: Write


class Readings:
    """Of one run. `racy` are the variables that are worth following."""

    def __init__(self, state: CallFrame, racy: Collection[ir.Var]) -> None:
        self._state, self._racy = state, racy
        self._last = dict.fromkeys(racy)
        self._all: list[Reading] = []
        self._writer: tuple[CallFrame, ir.Origin] | None = None
        self.held: dict[tuple[CallFrame, ir.Var], list[Reading]] = {}
        """What each variable's value was made of."""
        self.pending: dict[CallFrame, list[tuple[Flow, list[Reading]]]] = {}
        """The same, for what the statement that a task is at will store."""
        self.lost: list[LostUpdate] = []

    def before(self, line: Line, frame: CallFrame) -> None:
        statement = line.statement
        self._notice_writes()
        self._writer = strand_of(frame), statement.origin
        for origin, parts in line.parts_tested:
            self._forgive(self._gather(parts, frame, origin))
        taken = self.pending[frame] = []
        for flow in line.flows:
            taken.append((flow, self._gather(flow.parts_read, frame, statement.origin)))
        if isinstance(statement, (ir.Iterate, ir.FanOut)):
            for flow, readings in taken:
                self._pass_on(flow, readings, frame)

    def after(self, line: Line, frame: CallFrame, case: int) -> None:
        self._writer = strand_of(frame), line.statement.origin
        for flow, readings in self.pending.pop(frame, ()):
            if flow.case in (None, case):
                if readings:
                    self._judge(flow, readings, frame)
                self._pass_on(flow, readings, frame)
        self._notice_writes()

    def _notice_writes(self) -> None:
        for var, before in self._last.items():
            if (after := self._state.variables.get(var)) is not before:
                self._last[var] = after
                for reading in self._all:
                    assert self._writer is not None
                    if reading.var is var and reading.strand is not self._writer[0]:
                        reading.since.append(Write(*self._writer, before, after))

    def _gather(
        self, parts: list[PartRead], frame: CallFrame, origin: ir.Origin
    ) -> list[Reading]:
        found: dict[Reading, None] = {}
        strand = strand_of(frame)
        for var, keys in parts:
            if var in self._racy:
                whole = self._state.variables.get(var)
                reading = Reading(var, _worked_out(keys, frame), whole, strand, origin)
                self._all.append(reading)
                found[reading] = None
            for reading in self._held_in(var, frame):
                if reading.strand is strand:
                    found[reading] = None
        return list(found)

    def _held_in(self, var: ir.Var, frame: CallFrame) -> list[Reading]:
        """A pass's item is noted in the frame around it."""
        holder: CallFrame | None = frame.holder_of(var)
        while holder and (holder, var) not in self.held:
            holder = holder.outer
        return self.held[holder, var] if holder else []

    def _pass_on(self, flow: Flow, readings: list[Reading], frame: CallFrame) -> None:
        if var := flow.var:
            is_replaced = isinstance(flow.place, ir.Load) and not flow.adds
            held = [] if is_replaced else list(self._held_in(var, frame))
            for reading in readings:
                if reading.var is not var and reading not in held:
                    held.append(reading)
            self.held[frame.holder_of(var), var] = held

    def _forgive(self, readings: list[Reading]) -> None:
        """A test that sets an old reading against a new one knows of the change."""
        fresh = {each.var for each in readings if not each.since}
        for each in readings:
            if each.var in fresh:
                each.since.clear()

    def _judge(self, flow: Flow, readings: list[Reading], frame: CallFrame) -> None:
        var = flow.var
        own = [each for each in readings if each.var is var]
        if var is None or flow.adds or not any(each.since for each in own):
            return
        written, before = _worked_out(keys_to(flow.place), frame), self._last[var]
        overlaps = [
            (e, max(e.keys, written, key=len)) for e in own if _overlap(e.keys, written)
        ]
        losses = [(e, keys, _change_since(e, keys)) for e, keys in overlaps]
        # One reading that is up to date carries the other handler's change along.
        if not all(change for _, _, change in losses):
            return
        for reading, keys, change in losses:
            if change and _part(reading.whole, keys) != _part(before, keys):
                assert self._writer is not None
                overwrite = Write(*self._writer, before, self._state.variables[var])
                self.lost.append(LostUpdate(reading, change, overwrite))
                return


def _worked_out(keys: list[ir.Expression], frame: CallFrame) -> Keys:
    """Up to the first that fails."""
    values = []
    for key in keys:
        try:
            values.append(frame.value(key))
        except BadValue:
            break
    return tuple(values)


def _overlap(one: Keys, other: Keys) -> bool:
    return all(current(a) == current(b) for a, b in zip(one, other, strict=False))


def _change_since(reading: Reading, keys: Keys) -> Write | None:
    changes = (
        e for e in reading.since if _part(e.before, keys) != _part(e.after, keys)
    )
    return next(changes, None)


def _part(whole: Value, keys: Keys) -> Any:
    plain = current(whole)
    for key in map(current, keys):
        if isinstance(plain, dict):
            plain = plain.get(str(key))
        elif isinstance(plain, list) and type(key) is int:
            plain = plain[key] if -len(plain) <= key < len(plain) else None
    return plain
