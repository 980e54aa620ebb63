"""Branches that run at once, races between waits, and stopping those that must end."""

from collections.abc import Generator, Sequence
from functools import partial

from twfgen import ir
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.run import RequestedEnd, Run
from twfgen.scenarios.interpreter.tasks import (
    Failure,
    Running,
    Source,
    Suspension,
    Task,
    wait_for,
    with_branches,
)
from twfgen.scenarios.interpreter.values import Abandoned

MOST_TASKS = 300

Branches = Sequence[tuple[CallFrame, Running]]


class Interrupted(Exception):
    """Thrown into the body, where it waits."""


def together(run: Run, branches: Branches, may_lose: bool = False) -> Source:
    def is_over() -> bool:
        source.failure = next((t.failure for t in source.tasks if t.failure), None)
        return bool(source.failure) or all(task.done for task in source.tasks)

    scheduler, parent = run.scheduler, run.scheduler.current
    if len(scheduler.ready) + len(scheduler.waiting) + len(branches) > MOST_TASKS:
        raise Abandoned("it comes only with hundreds of calls at once")
    source = Source("tasks", is_over)
    source.tasks = tuple(scheduler.spawn(*each) for each in branches)
    taken = [] if may_lose else parent.taken
    for task in source.tasks:
        task.taken, task.blocks = taken, {source, *parent.blocks}
        task.may_lose = may_lose or parent.may_lose
    return source


def join(run: Run, branches: Branches) -> Running:
    yield from wait_for(source := together(run, branches))
    if source.failure:
        raise source.failure


def race(
    run: Run, statement: ir.Race, sources: list[Source]
) -> Generator[Suspension, None, int]:
    """Gives the number of the case that wins."""
    blocks: tuple[Source, ...] = ()
    tasks: tuple[Task, ...] = ()
    for source in sources:
        source.blocks_above = blocks
        if source.tasks:
            blocks, tasks = (*blocks, source), tasks + source.tasks
    suspension = Suspension(statement, *sources)
    while True:
        # Every `await all` among the cases first goes as far as it can.
        if tasks:
            yield from wait_for(Source("tasks", partial(_are_idle, tasks), tasks=tasks))
        if (way := suspension.winner()) is not None:
            break
        yield suspension
    run.driver.race_ended(suspension, way, run.script.now)
    _settle(run, sources, sources[way])
    if failure := sources[way].failure:
        raise failure
    return way


def _are_idle(tasks: Sequence[Task]) -> bool:
    return all(each.is_idle() for each in with_branches(tasks))


def _settle(run: Run, sources: list[Source], winner: Source) -> None:
    """Losing blocks give their arrivals back before the winner takes its own."""
    for source in sources:
        if source is not winner and source.tasks:
            _lose(run, source)
    if winner.queue:
        winner.queue.take(winner, run.scheduler.current)
    elif winner.tasks:
        run.scheduler.current.taken += winner.tasks[0].taken
    for source in sources:
        if source.queue:
            source.queue.leave(source)
        elif source.is_inline:
            run.requests.withdraw(source)


def _lose(run: Run, block: Source) -> None:
    """Its calls run on. Its other waits end, and then its arrivals go back."""
    tasks = with_branches(block.tasks)
    for task in tasks:
        for source in task.sources:
            if source.queue:
                source.queue.leave(source)
            elif source.kind == "timer" and not source.is_a_promise:
                run.requests.withdraw(source)
        run.scheduler.drop(task)
    for task in tasks:
        while task.taken:
            taker = task.taken.pop()
            assert taker.queue is not None
            taker.queue.give_back(taker)


def request_end(run: Run, ending: RequestedEnd | Failure) -> None:
    if run.requested_end is None and not run.is_undoing and not run.outcome:
        run.requested_end = ending
        stop_body(run)


def stop_body(run: Run) -> None:
    """A body that has yet to start finds the request by itself."""
    if run.is_complete:
        return
    run.is_stop_due = run.is_tidying
    if run.body and run.body.wait and not run.is_tidying:
        for task in with_branches([run.body]):
            for source in task.sources:
                if source.queue:
                    source.queue.leave(source)
                run.requests.withdraw(source)
            if task is not run.body:
                run.scheduler.drop(task)
        run.scheduler.interrupt(run.body, Interrupted())
