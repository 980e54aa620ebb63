"""What makes a state the one that it is: two with equal identities have the same future."""

import math
from collections.abc import Hashable, Iterator
from datetime import datetime

from twfgen import ir
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.run import RequestedEnd
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.interpreter.tasks import Arrivals, Source, Task, with_branches
from twfgen.scenarios.interpreter.values import Term, Value, current
from twfgen.scenarios.verify.describing import Describer
from twfgen.scenarios.verify.member import Member
from twfgen.scenarios.verify.outline import Line
from twfgen.scenarios.verify.readings import Reading
from twfgen.scenarios.verify.relevance import PASS_RESULTS
from twfgen.scenarios.verify.world import World


def identity_of(world: World) -> Hashable:
    return _Portrait(world).whole()


def position_of(member: Member, task: Task) -> Line | None:
    """None for a task that waits to begin."""
    is_queued = any(each.kind in ("turn", "slot") for each in task.sources)
    return None if is_queued else member.positions.get(task)


class _Portrait:
    def __init__(self, world: World) -> None:
        self._world, self._data = world, Describer(self._promise)
        self._sources: dict[Source, int] = {}
        self._members = {each: number for number, each in enumerate(world.members)}

    def whole(self) -> Hashable:
        world = self._world
        members = tuple(map(self._member, world.members))
        dues = tuple(
            (self._members[member], self._source(source), self._left(source.due))
            for member, source in world.clock.dues()
        )
        now = world.family.reads_the_clock and self._data.value(world.clock.now)
        shared = bool(world.family.children) and self._data.value(world.samples.configs)
        return members, dues, now, shared, world.has_paused, self._data.conditions()

    def _left(self, due: Value) -> Hashable:
        now = self._world.clock.now
        if isinstance(due, datetime) and isinstance(now, datetime):
            return due - now
        if type(due) is Term and due.operands[0] is now:
            return self._data.value(due.operands[1])
        return self._data.value([due, now])

    def _member(self, member: Member) -> Hashable:
        if not member.is_live:
            return None
        run, data = member.run, self._data
        self._run, self._deciding = member, member.relative.relevance.deciding
        # Handlers that are in calls go on in any order, whichever came first.
        handlers = sorted(run.handlers, key=self._rank)
        tasks = [run.body, *handlers] if run.body else []
        self._tasks = {task: number for number, task in enumerate(with_branches(tasks))}
        self._strands = {task.frame: number for number, task in enumerate(tasks)}
        self._frames: dict[CallFrame, set[ir.Var]] = {run.state: {*run.workflow.state}}
        return (
            member.signature,
            member.parent and self._members[member.parent],
            member.call and self._source(member.call),
            tuple(map(self._task, self._tasks)),
            self._ending(member),
            tuple(self._frame(*each) for each in self._frames.items()),
            tuple(self._queue(each) for each in run.queues.values()),
            tuple(
                self._tasks.get(e) for e in run.scheduler.waiting if not _is_calling(e)
            ),
            tuple(
                (self._members[e.sender], e.signal, data.value(list(e.values)))
                for e in member.inbox
            ),
            tuple(self._child_end(each.sender) for each in member.inbox),
            data.value([run.script.patches, run.script.history]),
            self._ids(member),
        )

    def _rank(self, handler: Task) -> int:
        line = position_of(self._run, handler)
        return line.number if line and _is_calling(handler) else -1

    def _ids(self, member: Member) -> Hashable:
        steps = member.call and member.call.step, member.run.script.start
        ids = [step and step.options.get("id") for step in steps]
        return bool(self._world.family.children) and self._data.value(ids)

    def _child_end(self, sender: Member) -> Hashable:
        return self._outcome(sender.run.outcome) if sender.parent else None

    def _outcome(self, outcome: ScriptStep | None) -> Hashable:
        if outcome is None:
            return None
        return outcome.kind, self._data.value([outcome.values, outcome.options])

    def _ending(self, member: Member) -> Hashable:
        run, request = member.run, member.run.requested_end
        if isinstance(request, RequestedEnd):
            line = member.relative.outline.lines[request.statement]
            self._keep(request.frame, set(line.reads))
        lines = member.relative.outline.lines if run.workflow.continues_as_new else ()
        put_off = [
            sum(run.queues[queue].taken for queue in each.queues)
            == run.taken_when_put_off
            for each in lines
            if isinstance(each, ir.PutOff)
        ]
        undo = [(e.invocation, self._source(call)) for e, call in run.compensations]
        return (
            request.statement if isinstance(request, RequestedEnd) else bool(request),
            (run.is_set_up, run.is_undoing, run.is_cancelled, member.undone),
            (run.is_tidying and tuple(member.final_calls), run.is_stop_due),
            (run.is_complete, member.close, *put_off, *undo),
        )

    def _keep(self, frame: CallFrame, live: set[ir.Var]) -> None:
        holder: CallFrame | None = frame
        while holder and holder.outer:
            self._frames.setdefault(holder, set()).update(live)
            holder = holder.outer

    def _task(self, task: Task) -> Hashable:
        member, frame = self._run, task.frame
        result = frame.result
        if isinstance(result, ScriptStep):
            result = member.parent and self._outcome(result)
        else:
            result = self._slot(PASS_RESULTS, result)
        if task.done:
            return result, bool(task.failure)
        line = position_of(member, task)
        self._keep(frame, set(line.live if line else frame.variables))
        message, readings = member.messages.get(task), member.readings
        is_queued = frame.routine in member.run.queues
        pending = readings.pending.get(frame, ()) if readings else ()
        return (
            line or frame.routine,
            tuple(self._loops(task, line)),
            tuple(map(self._source, task.sources)),
            tuple(self._source(each) for each in task.taken if task.blocks),
            message and is_queued and self._slot(frame.routine, message.values),
            tuple(self._readings(each) for _, each in pending),
            result,
        )

    def _loops(self, task: Task, line: Line | None) -> Iterator[Hashable]:
        for loop in line.loops if line else ():
            progress = self._run.loops.get((task, loop))
            if progress and not isinstance(loop, ir.While):
                yield progress.passes, self._data.value(progress.over)

    def _frame(self, frame: CallFrame, live: set[ir.Var]) -> Hashable:
        readings, found = self._run.readings, []
        for var in sorted(live.intersection(frame.variables), key=id):
            held = readings.held.get((frame, var), []) if readings else []
            value = self._slot(var, frame.variables[var])
            found.append((var, value, self._readings(held)))
        return tuple(found)

    def _slot(self, holder: Hashable, value: Value) -> Hashable:
        is_deciding = holder in self._deciding
        return self._data.value(value) if is_deciding else self._data.shape(value)

    def _readings(self, readings: list[Reading]) -> Hashable:
        return tuple(
            (
                (each.var, *map(repr, current(list(each.keys)))),
                (self._strands[each.strand], bool(each.since)),
                self._data.value(each.whole),
            )
            for each in readings
            if each.strand in self._strands
        )

    def _queue(self, queue: Arrivals) -> Hashable:
        member, ahead = self._run, 0
        body = [member.run.body] if member.run.body else []
        for task in with_branches(body):
            if line := member.positions.get(task):
                ahead |= line.ahead | line.bit
        room = member.relative.relevance.room_in(queue.handler, ahead)
        untaken = queue.untaken if room == math.inf else queue.untaken[: int(room)]
        arrivals = tuple(self._slot(queue.handler, each) for _, each in untaken)
        return arrivals, tuple(map(self._source, queue.waiters))

    def _promise(self, value: Value) -> Hashable:
        return self._source(value) if isinstance(value, Source) else value

    def _source(self, source: Source) -> Hashable:
        if source in self._sources:
            return self._sources[source]
        self._sources[source] = len(self._sources)
        failure = source.failure and source.failure.parts
        is_kept = source.is_a_promise or source.queue
        return (
            (source.kind, source.done, source.call, len(source.tasks)),
            self._data.value([source.value, failure]) if is_kept else bool(failure),
            source.promised and self._source(source.promised),
        )


def _is_calling(task: Task) -> bool:
    return all(each.kind == "call" for each in task.sources)
