"""Executes statements. Those that wait are in `waits` and `concurrency`."""

from collections.abc import Generator, Sequence
from functools import partial
from typing import assert_never

from twfgen import ir
from twfgen.scenarios.interpreter import concurrency, endings, waits
from twfgen.scenarios.interpreter.driver import Condition
from twfgen.scenarios.interpreter.expressions import Environment
from twfgen.scenarios.interpreter.loops import begin_pass, has_another, items_of
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.tasks import Suspension
from twfgen.scenarios.interpreter.values import Failure, Value

Exit = ir.Jump | ir.Leave | ir.End | None
"""The statement that cut a block short, if one did."""

Executing = Generator[Suspension, None, Exit]

_SHORT_LOOP = 40
_BRANCHING = (ir.While, ir.Iterate, ir.FanOut, ir.Race, ir.PutOff)


def scope(run: Run, node: ir.Scope, env: Environment) -> Executing:
    run.evaluator.bind(node.first_values, None, env)
    return (yield from block(run, node.body, env))


def block(run: Run, statements: Sequence[ir.Statement], env: Environment) -> Executing:
    for statement in statements:
        if statement.origin.text:
            run.driver.spend(1)
        try:
            if exit := (yield from _execute(run, statement, env)):
                return exit
        except Failure as failure:
            run.note_failure(failure, statement.origin, env)
            raise
    return None


def _execute(run: Run, statement: ir.Statement, env: Environment) -> Executing:
    evaluator, driver = run.evaluator, run.driver
    # A statement with several ways on tells the driver itself which one it takes.
    if not isinstance(statement, _BRANCHING):
        driver.arrive(statement)
    match statement:
        case ir.Store():
            evaluator.store(statement.place, evaluator.value(statement.value, env), env)
        case ir.Wait():
            yield from waits.wait(run, statement, env)
        case ir.Unpack():
            whole = evaluator.value(statement.value, env)
            evaluator.bind(statement.bindings, whole, env)
        case ir.Extend():
            items = run.structures.as_list(evaluator.value(statement.place, env))
            added = evaluator.items(statement.items, env)
            evaluator.change(statement.place, items + added, env)
        case ir.Discard():
            evaluator.value(statement.value, env)
        case ir.Remark():
            pass
        case ir.Launch():
            yield from waits.launch(run, statement, env)
        case ir.SendSignal():
            yield from waits.send(run, statement, env)
        case ir.Commit():
            run.compensations.clear()
        case ir.Hold():
            yield from waits.hold(run, statement, env)
        case ir.EndSetUp():
            yield from waits.end_set_up(run)
        case ir.FinishHandlers():
            yield from waits.finish_handlers(run, statement.is_continuing)
        case ir.IfElse() | ir.Match():
            return (yield from block(run, _chosen(run, statement, env), env))
        case ir.While():
            return (yield from _while(run, statement, env))
        case ir.Iterate():
            return (yield from _iterate(run, statement, env))
        case ir.Race():
            won = yield from concurrency.race(run, statement, env, partial(block, run))
            return (yield from block(run, won.body, env))
        case ir.Parallel() if concurrency.is_sequential(statement):
            lines = [line for each in statement.branches for line in each.scope.body]
            return (yield from block(run, lines, env))
        case ir.Parallel():
            yield from concurrency.parallel(run, statement, env, partial(block, run))
        case ir.FanOut():
            yield from concurrency.fan_out(run, statement, env, partial(block, run))
            return None
        case ir.PutOff():
            goes_on = driver.branch(statement, not waits.puts_off(run, statement))
            return None if goes_on else ir.Jump(statement.origin, "continue")
        case ir.Jump() | ir.Leave() | ir.End():
            driver.leave(statement)
            return (yield from _exit(run, statement, env))
        case _:
            assert_never(statement)
    driver.leave(statement)
    return None


def _exit(
    run: Run, statement: ir.Jump | ir.Leave | ir.End, env: Environment
) -> Executing:
    match statement:
        case ir.Leave():
            env.result = run.evaluator.value(statement.value, env)
        case ir.End(interrupts=True):
            yield from endings.interrupt(run, statement, env)
            return None
        case ir.End():
            env.result = endings.outcome_of(run, statement, env)
    return statement


def _chosen(run: Run, statement: ir.IfElse | ir.Match, env: Environment) -> ir.Block:
    decide = _holds
    if isinstance(statement, ir.Match):
        run.evaluator.received = run.evaluator.value(statement.subject, env)
        decide = _branch
    for arm in statement.arms:
        conditions = (Condition(arm, test) for test in arm.tests)
        if not arm.tests or any(decide(run, each, env) for each in conditions):
            return arm.body
    return ()


def _holds(run: Run, condition: Condition, env: Environment) -> bool:
    """Branches on each operand of `and`, `or` and `not`, so that each goes both ways."""
    match test := condition.test:
        case ir.Not():
            return not _holds(run, condition._replace(test=test.value), env)
        case ir.Logical():
            left = _holds(run, condition._replace(test=test.left), env)
            if left is not (test.operator == "and"):
                return left
            return _holds(run, condition._replace(test=test.right), env)
    return _branch(run, condition, env)


def _branch(run: Run, condition: Condition, env: Environment) -> bool:
    evaluator, test = run.evaluator, condition.test
    if isinstance(test, ir.Compare) and test.operator not in ("in", "not in"):
        sides: list[Value] = evaluator.values((test.left, test.right), env)
        return run.driver.branch(condition, evaluator.compared(test, *sides), sides)
    return run.driver.branch(condition, evaluator.truth(test, env))


def _while(run: Run, loop: ir.While, env: Environment) -> Executing:
    is_first_pass = True
    while not loop.test or _holds(run, Condition(loop, loop.test, is_first_pass), env):
        if not loop.test:
            run.driver.leave(loop)
        run.driver.repeat(loop)
        exit = yield from block(run, loop.body, env)
        if _ends_the_loop(exit):
            return None if isinstance(exit, ir.Jump) else exit
        is_first_pass = False
        run.driver.leave(loop)
    return None


def _iterate(run: Run, loop: ir.Iterate, env: Environment) -> Executing:
    items, done = items_of(run, loop, env), 0
    is_short = type(items.size) is int and items.size <= _SHORT_LOOP
    while has_another(run, loop, done, items.size):
        if not is_short:
            run.driver.repeat(loop)
        begin_pass(run, loop, items.nth(done), env)
        done += 1
        exit = yield from block(run, loop.body, env)
        if _ends_the_loop(exit):
            return None if isinstance(exit, ir.Jump) else exit
    return None


def _ends_the_loop(exit: Exit) -> bool:
    return exit.kind == "break" if isinstance(exit, ir.Jump) else exit is not None
