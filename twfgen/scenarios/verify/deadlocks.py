"""Tells which runs nothing can ever move on. A set of members is an int, a bit for each.

A run is stuck in a state if no state that follows lets its body get anywhere. Where the
search did not see all that follows, the design's text has to rule it out as well.
"""

from __future__ import annotations

from collections.abc import Iterable

from twfgen import ir
from twfgen.scenarios.interpreter.tasks import Source, Task, with_branches
from twfgen.scenarios.verify.identity import position_of
from twfgen.scenarios.verify.member import Member
from twfgen.scenarios.verify.world import World


def bits(world: World, members: Iterable[Member]) -> int:
    return sum(1 << world.members.index(each) for each in members)


class Prospects:
    """Of one state."""

    __slots__ = (
        "_earlier",
        "_hopeful",
        "_waits",
        "is_open",
        "is_quiet",
        "moving",
        "places",
    )

    def __init__(self, world: World) -> None:
        live = [each for each in world.members if each.is_live]
        self._waits = [
            (bits(world, [each]), bits(world, _awaited(world, each))) for each in live
        ]
        self._hopeful = bits(world, _Hopes(world, live).members())
        self.places = {world.members.index(each): each.place for each in live}
        self._earlier: list[Prospects] = []
        self.moving = bits(world, (e for e in live if e.is_winding_up))
        """Those that some events from here are known to move on."""
        self.is_quiet = not any(each.inbox for each in live)
        self.is_open = True
        """Something may follow that the search has not seen."""

    def leads_to(self, later: Prospects, moved: int) -> None:
        self.moving |= moved
        later._earlier.append(self)

    def stuck(self) -> int:
        """Only once `spread` is done. To wait for a child that moves is not to be stuck."""
        return sum(own for own, below in self._waits if not self.moving & (own | below))

    def is_at_a_standstill(self) -> bool:
        return all(not self.moving & own for own, _ in self._waits)


def spread(states: list[Prospects]) -> None:
    for each in states:
        each.moving |= each._hopeful if each.is_open else 0
    pending = list(states)
    while pending:
        later = pending.pop()
        for earlier in later._earlier:
            if later.moving & ~earlier.moving:
                earlier.moving |= later.moving
                pending.append(earlier)


def _awaited(world: World, parent: Member) -> list[Member]:
    """The children whose ends its body waits for, and theirs."""
    body = [parent.run.body] if parent.run.body else []
    sources = [source for task in with_branches(body) for source in task.sources]
    children = [each for each in world.members if each.call and each.call in sources]
    return [e for child in children for e in (child, *_awaited(world, child))]


class _Hopes:
    """Errs only on the hopeful side: it takes every branch of whatever can run at all."""

    def __init__(self, world: World, live: list[Member]) -> None:
        self._world, self._live = world, live
        self._lines = dict.fromkeys(live, 0)
        """Those that may yet run."""
        self._tasks: set[Task] = set()
        self._hopeful: set[Member] = set()
        self._handlers: set[tuple[Member, ir.Signature]] = set()

    def members(self) -> Iterable[Member]:
        if any(each.inbox or each.is_winding_up for each in self._live):
            return self._live
        before = None
        while len(self._hopeful) < len(self._live) and before != (
            before := (dict(self._lines), len(self._tasks), len(self._hopeful))
        ):
            for member in self._live:
                self._widen(member)
        return self._hopeful

    def _widen(self, member: Member) -> None:
        run, outline = member.run, member.relative.outline
        assert run.body is not None
        for task in with_branches([run.body, *run.handlers]):
            if any(self._can_end(member, task, each) for each in task.sources):
                line = position_of(member, task)
                whole = outline.of_routine[task.frame.routine]
                self._lines[member] |= (line.ahead | line.bit) if line else whole
                self._tasks.add(task)
        for handler in run.workflow.handlers:
            has_a_turn = not handler.is_serial or self._turn_can_come(member)
            if has_a_turn and self._can_arrive(member, handler.signature):
                self._lines[member] |= outline.of_routine[handler.signature]
                self._handlers.add((member, handler.signature))
        parent = member.parent if member.close_policy != "ABANDON" else None
        if (
            run.body in self._tasks
            or self._lines[member] & outline.endings
            or parent in self._hopeful
            or (member.call and member.call.due is not None)
        ):
            self._hopeful.add(member)

    def _can_arrive(self, member: Member, message: ir.Signature) -> bool:
        return message in member.relative.messages or any(
            lines & each.relative.outline.senders(message)
            for each, lines in self._lines.items()
        )

    def _turn_can_come(self, member: Member) -> bool:
        run = member.run
        return bool(run.turns.free) or any(
            run.definitions[task.frame.routine].is_serial and task in self._tasks
            for task in run.handlers
        )

    def _can_end(self, member: Member, task: Task, source: Source) -> bool:
        run = member.run
        if source.queue:
            message = source.queue.handler
            running = (e for e in run.handlers if e.frame.routine is message)
            is_coming = (member, message) in self._handlers or source.queue.untaken
            return bool(is_coming) or not self._tasks.isdisjoint(running)
        if source.until:
            writers = member.relative.outline.setters(source.until)
            return member.relative.asks_the_run or bool(self._lines[member] & writers)
        match source.kind:
            case "tasks" | "slot":
                return not self._tasks.isdisjoint(source.tasks)
            case "turn":
                return self._turn_can_come(member)
            case "other" if task is run.body:
                return not run.turns.waiting or self._turn_can_come(member)
        child = next((each for each in self._live if each.call is source), None)
        return child is None or child in self._hopeful
