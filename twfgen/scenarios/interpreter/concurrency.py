"""Executes `await one`, `await all` and fan-outs."""

from collections.abc import Callable, Generator, Sequence

from twfgen import ir
from twfgen.scenarios.interpreter import waits
from twfgen.scenarios.interpreter.driver import FALSE, TRUE, Condition
from twfgen.scenarios.interpreter.expressions import Environment
from twfgen.scenarios.interpreter.loops import LoopItem, begin_pass, items_of
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.tasks import Running, Source, Suspension
from twfgen.scenarios.interpreter.values import Abandoned, pinned

Execute = Callable[[ir.Block, Environment], Running]

_MOST_TASKS = 300


def _branch(run: Run, scope: ir.Scope, env: Environment, execute: Execute) -> Running:
    own = Environment(env.routine, env, scope.variables)
    run.evaluator.bind(scope.first_values, None, own)
    yield from execute(scope.body, own)


def _together(
    run: Run, branches: Sequence[Running], env: Environment, may_lose: bool = False
) -> Source:
    def is_over() -> bool:
        source.failure = next((t.failure for t in source.tasks if t.failure), None)
        return bool(source.failure) or all(task.done for task in source.tasks)

    scheduler = run.scheduler
    run.driver.spend(len(branches))
    if scheduler.size + len(branches) > _MOST_TASKS:
        raise Abandoned("it comes only with hundreds of calls at once")
    source = Source("tasks", is_over)
    source.tasks = tuple(scheduler.spawn(env.routine, each) for each in branches)
    taken = [] if may_lose else scheduler.taken
    for task in source.tasks:
        task.taken, task.blocks = taken, {source, *scheduler.blocks}
    return source


def _join(run: Run, branches: Sequence[Running], env: Environment) -> Running:
    source = _together(run, branches, env)
    yield from waits.wait_for(source)
    if source.failure:
        raise source.failure


def is_sequential(statement: ir.Parallel) -> bool:
    """Whether it has one branch at most to run, which needs no task of its own."""
    scopes = [branch.scope for branch in statement.branches]
    working = [
        scope
        for scope in scopes
        if any(not isinstance(e, ir.Remark) or e.unreachable for e in scope.body)
    ]
    return len(working) < 2 and not any(scope.variables for scope in scopes)


def parallel(
    run: Run, statement: ir.Parallel, env: Environment, execute: Execute
) -> Running:
    branches = [_branch(run, e.scope, env, execute) for e in statement.branches]
    return _join(run, branches, env)


def fan_out(run: Run, loop: ir.FanOut, env: Environment, execute: Execute) -> Running:
    def one_pass(item: LoopItem, own: Environment) -> Running:
        run.evaluator.bind(loop.scope.first_values, None, own)
        begin_pass(run, loop, item, own)
        yield from execute(loop.scope.body, own)

    items, has_another = items_of(run, loop, env), Condition(loop, loop.items)
    if (size := pinned(items.size)) > _MOST_TASKS:
        raise Abandoned(f"it comes only after a fan-out of {size:,} passes")
    passes = [Environment(env.routine, env, loop.scope.variables) for _ in range(size)]
    branches = []
    for number, own in enumerate(passes):
        branches.append(one_pass(items.nth(number), own))
        run.driver.leave(has_another, TRUE)
    yield from _join(run, branches, env)
    run.driver.leave(has_another, FALSE)
    results = [own.result for own in passes]
    if (parts := len(loop.collected)) > 1:
        results = [[result[n] for result in results] for n in range(parts)]
    run.evaluator.bind(loop.collected, results, env)


def race(
    run: Run, statement: ir.Race, env: Environment, execute: Execute
) -> Generator[Suspension, None, ir.Contender]:
    """Gives the winner, whose body has yet to run."""
    sources: list[Source] = []
    for case in statement.contenders:
        if isinstance(case.target, ir.Branch):
            branch = _branch(run, case.target.scope, env, execute)
            source = _together(run, [branch], env, may_lose=True)
        else:
            source = waits.start(run, case, case.target, env)
        source.blocks_above = tuple(each for each in sources if each.tasks)
        sources.append(source)
    run.driver.spend(len(sources))
    run.driver.arrive(statement)
    suspension = Suspension(statement, *sources, is_race=True)
    way = yield from _winner(suspension)
    run.driver.race_ended(suspension, way, run.script.now)
    winner, case = sources[way], statement.contenders[way]
    _settle(run, sources, winner)
    if winner.failure:
        raise winner.failure
    run.evaluator.bind(case.bindings, winner.value, env)
    run.driver.leave(statement, way)
    return case


def _winner(race: Suspension) -> Generator[Suspension, None, int]:
    """Every `await all` among the cases first goes as far as it can."""
    tasks = tuple(task for source in race.sources for task in source.tasks)
    settled = Source("tasks", lambda: all(task.is_settled() for task in tasks))
    settled.tasks = tasks
    while True:
        yield from waits.wait_for(settled)
        if (winner := race.winner()) is not None:
            return winner
        yield race


def _settle(run: Run, sources: list[Source], winner: Source) -> None:
    """Losing blocks give their arrivals back before the winner takes its own."""
    for source in sources:
        if source is not winner and source.kind == "tasks":
            _lose(run, source)
    if winner.handler:
        waits.take_arrival(run, winner)
    elif winner.tasks and (taken := run.scheduler.taken) is not None:
        taken += winner.tasks[0].taken or ()
    for source in sources:
        if source is not winner and source.handler:
            run.queues[source.handler].leave(source, won=False)
        elif source.kind == "timer" and source.is_inline:
            run.requests.withdraw(source)


def _lose(run: Run, block: Source) -> None:
    """Its calls run on. Its other waits end, and then its arrivals go back."""
    tasks = list(block.tasks)
    for task in tasks:
        for source in task.wait.sources if task.wait and not task.done else ():
            tasks += source.tasks
            if source.handler:
                run.queues[source.handler].leave(source, won=False)
            elif source.kind == "timer" and not source.is_a_promise:
                run.requests.withdraw(source)
        run.scheduler.drop(task)
    for task in tasks:
        while task.taken:
            taker = task.taken.pop()
            assert taker.handler is not None
            run.queues[taker.handler].give_back(taker)
