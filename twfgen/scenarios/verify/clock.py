"""The time that all runs share, which decides the order of their timers."""

from datetime import datetime, timedelta
from typing import NamedTuple

from twfgen.runtime.testing.conventions import START
from twfgen.scenarios.interpreter.tasks import Source
from twfgen.scenarios.interpreter.values import Value, binary
from twfgen.scenarios.verify.member import Member

_MOMENT = timedelta(seconds=1)
_AGE = timedelta(days=1000)


class Due(NamedTuple):
    """A timer, or a call that the server will end."""

    member: Member
    source: Source


class Clock:
    """It moves when a timer fires, or in a pause to just before the next one does. So a
    timer starts as early as it can or as late, and each order that results is real."""

    def __init__(self, members: list[Member]) -> None:
        self.now: Value = START
        self._members = members

    def dues(self) -> list[Due]:
        return [
            Due(member, source)
            for member in self._members
            if member.is_live
            for source in member.run.requests.pending.values()
            if source.due is not None
        ]

    def is_next(self, first: Due) -> list[Value]:
        """What has to hold. Of one run's timers that are due together, the older wins."""
        member, source = first

        def order(other: Due) -> str:
            is_older = other.member is member and other.source.serial < source.serial
            return "<" if is_older else "<="

        others = (each for each in self.dues() if each.source is not source)
        return [binary(source.due, order(e), e.source.due) for e in others]

    def pause(self, is_read: bool) -> timedelta | None:
        """How long nothing need happen, if that can make a difference."""
        times = [each.source.due for each in self.dues()]
        if not times:
            return _AGE if is_read else None
        if not all(isinstance(each, datetime) for each in (self.now, *times)):
            return None
        left: timedelta = min(times) - self.now - _MOMENT
        return left if left > timedelta(0) else None
