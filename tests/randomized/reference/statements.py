"""Statements. Each method is a generator that yields where the design waits."""

from contextlib import suppress

from randomized.reference import names
from randomized.reference.scopes import BranchScope, Scope
from randomized.reference.tasks import (
    EARLY,
    LAST,
    LATE,
    NO_WAIT,
    Claim,
    Condition,
    Limit,
    Task,
    Wait,
    Watched,
)
from randomized.reference.values import (
    Results,
    Unspecified,
    as_failure,
    copy,
    evaluate,
    is_true,
    perform,
    rows,
)
from twfgen.parser import syntax as s
from twfgen.parser import walk


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Return(Exception):
    pass


class Statements:
    def __init__(self, run):
        self.run, self.scheduler = run, run.scheduler

    def block(self, block, scope):
        for statement in block:
            is_held = not all(each.has_begun for each in self.run.handlers.held)
            if is_held and scope.routine is self.run.workflow:
                # Once what it needs is assigned, a held handler may go at any point.
                yield NO_WAIT
            yield from self.statement(statement, scope)

    def statement(self, statement, scope):
        if statement.commits:
            self.run.saga.commit()
        match statement:
            case s.Assign(targets=[place]):
                store(place, evaluate(statement.value, scope), scope)
            case s.Evaluate():
                perform(statement.value, scope)
            case s.DeclareCondition() if when := names.directive(statement, "when"):
                watched = Watched(lambda: is_true(evaluate(when, scope)))
                scope.set(statement.name.name, watched)
            case s.DeclareCondition():
                scope.set(statement.name.name, Condition())
            case s.SetCondition():
                scope.get(statement.name.name).is_over = statement.value
            case s.If():
                holds = is_true(evaluate(statement.condition, scope))
                chosen = statement.then if holds else statement.otherwise
                yield from self.block(chosen, scope)
            case s.Switch():
                yield from self.switch(statement, scope)
            case s.Loop() | s.ForEach():
                yield from self.loop(statement, scope)
            case s.Promise():
                scope.set(statement.name.name, self.begin(statement, scope))
                if getattr(statement.target, "kind", None) == "workflow":
                    yield NO_WAIT
            case s.Await():
                awaited = self.begin(statement, scope)
                rank = LAST if self.scheduler.current.gives_way(awaited) else 0
                yield Wait(lambda: awaited.is_over, frozenset([awaited.kind]), rank)
                if isinstance(awaited, Condition):
                    # Having woken, it goes on even if another unsets the condition first.
                    yield NO_WAIT
                self.bind(statement, awaited, scope)
            case s.AwaitOne():
                yield from self.race(statement, scope)
            case s.AwaitAll():
                yield from self.together(statement, scope)
            case s.Close():
                if (yield from self.run.close(statement, scope)) == "put off":
                    raise Continue
            case s.Return(values=[value]):
                raise Return(copy(evaluate(value, scope)))
            case s.RaiseError():
                raise as_failure(statement.arguments, scope)
            case s.Break():
                raise Break
            case s.Continue():
                raise Continue
            case s.Pass():
                pass
            case _:
                raise NotImplementedError(statement.text)

    def switch(self, switch, scope):
        subject = evaluate(switch.subject, scope)
        for case in switch.cases:
            if not case.values or subject in [evaluate(v, scope) for v in case.values]:
                yield from self.block(case.body, scope)
                return

    def loop(self, loop, scope):
        if isinstance(loop, s.ForEach):
            items = evaluate(loop.items, scope)
            scope = Scope(scope.routine, scope, names.variables_of(loop))
            passes = _items(items, names.variables_of(loop), scope)
        else:
            passes = _rounds(loop, scope)
        for _ in passes:
            try:
                yield from self.block(loop.body, scope)
            except Continue:
                continue
            except Break:
                break

    # Waits

    def begin(self, statement, scope):
        """Starts what a line waits for."""
        target = statement.target
        owner = None if isinstance(statement, s.Promise) else self.scheduler.current
        match target:
            case s.Call():
                return self.run.calls.call(statement, scope, owner)
            case s.Timer():
                return self.run.calls.timer(evaluate(target.duration, scope), owner)
            case s.Arrival():
                return Claim(target.name, self.run.arrivals)
            case s.AwaitAll():
                steps = self.statement(target, scope)
                return self.scheduler.spawn(steps, self.scheduler.current)
        return scope.get(target.name)

    def bind(self, statement, awaited, scope):
        caught, failure = names.directive(statement, "catch"), awaited.failure
        if failure and (
            not caught or failure.type not in (caught.kinds or [failure.type])
        ):
            raise failure
        if caught:
            scope.set(caught.name.name, failure)
        if isinstance(awaited, Claim):
            results = awaited.take(self.scheduler.current)
        else:
            results = [None if failure else getattr(awaited, "result", None)]
        for place, result in zip(statement.bindings, results, strict=False):
            store(place, result, scope)

    def race(self, race, scope):
        begun = {case: self.begin(case, scope) for case in race.cases}
        cases = list(begun.values())
        blocks = [each for each in cases if isinstance(each, Task)]
        for block in blocks:
            block.earlier_cases = cases[: cases.index(block)]
        # A case of a race around this one may be first in line for the same message.
        unserved = list(filter(self.scheduler.current.gives_way, cases))
        if unserved and self.run.choose(2):
            unserved = []

        def on_loan(blocks):
            """The arrivals that blocks have taken, and give back if they lose."""
            taken = [each for each in self.run.arrivals if each.taker]
            return [a for a in taken if any(map(a.taker.is_within, blocks))]

        def winner():
            for case, awaited in begun.items():
                if awaited in unserved:
                    continue
                if awaited.is_over:
                    return case
                if isinstance(awaited, Claim) and awaited.name in [
                    a.name for a in on_loan(blocks)
                ]:
                    return case
                # An `await all` that needs no further event to finish counts as ready.
                if isinstance(awaited, Task) and self.scheduler.can_go_on(awaited):
                    return None

        kinds = frozenset(getattr(each, "kind", "branches") for each in cases)
        yield Wait(winner, kinds, LATE if blocks else 0)
        won = winner()
        losers = [each for each in blocks if each is not begun[won]]
        for arrival in on_loan(losers):
            arrival.claim = arrival.taker = None
        for loser in losers:
            self.run.abandon(loser)
        for case in race.cases:
            if isinstance(case.target, s.Timer):
                begun[case].is_over = True
        self.bind(won, begun[won], scope)
        yield from self.block(won.body, scope)

    def together(self, block, scope):
        set_here = names.anywhere(names.sets, block.body)
        at_start = {name: _value_now(name, scope) for name in set_here}
        at_start = {name: held[0] for name, held in at_start.items() if held}
        lent, results, branches = set(), {}, []
        most = names.directive(block, "limit")
        limit = Limit(most and evaluate(most, scope), block.body)

        def scope_of(body, bound=frozenset(), shared=frozenset()):
            own = names.temporaries(body) - shared
            own |= names.temporaries_in(block) & names.only_read(body)
            return BranchScope(scope, at_start, lent, own, bound)

        for branch in block.body:
            if isinstance(branch, s.ForEach):
                steps = self.fan_out(branch, scope_of, results, limit)
            else:
                others = [each for each in block.body if each is not branch]
                shared = names.set_by_awaited_handlers([branch], self.run.workflow)
                shared -= names.anywhere(names.sets, others)
                # What it waits for may set its temporary. It may then see that value.
                if shared & names.temporaries((branch,)) and self.run.choose(2):
                    shared = set()
                steps = self.statement(branch, scope_of((branch,), shared=shared))
            is_call = isinstance(getattr(branch, "target", None), s.Call)
            turn = NO_WAIT._replace(rank=EARLY if is_call else 0)
            if not isinstance(branch, s.ForEach):
                turn = limit.admitting(turn, branch)
            branches.append(self.scheduler.spawn(steps, self.scheduler.current, turn))
            if not isinstance(branch, s.ForEach):
                limit.tasks[branch] = branches[-1:]
        if not any(hasattr(each, "target") for each in walk.statements(block.body)):
            # A block that waits for nothing is likeliest to run through at once.
            self.scheduler.favoured = self.scheduler.current
        yield from _join(branches)
        self.scheduler.favoured = None
        for name, value in results.items():
            if sum(name in names.anywhere(names.sets, [b]) for b in block.body) > 1:
                # Another branch sets it too, and which of the two counts is open.
                value.routine = None
            scope.set(name, value)

    def one_pass(self, loop, scope):
        with suppress(Break, Continue):
            yield from self.block(loop.body, scope)

    def fan_out(self, loop, scope_of, results, limit):
        bound = names.anywhere(names.binds, loop.body)
        passes, scopes, outside = [], [], scope_of(())
        for row in rows(evaluate(loop.items, outside), names.variables_of(loop)):
            scope = scope_of(loop.body, bound | set(row))
            for name, value in row.items():
                scope.set(name, value)
            turn = Wait(lambda last=passes[-1:]: all(each.has_begun for each in last))
            turn = turn._replace(rank=EARLY if passes else 0)
            turn = limit.admitting(turn, loop, len(passes))
            steps = self.one_pass(loop, scope)
            passes.append(self.scheduler.spawn(steps, self.scheduler.current, turn))
            scopes.append(scope)
        limit.tasks[loop] = passes
        yield from _join(passes)
        caught = [names.caught_in(each) for each in walk.statements(loop.body)]
        for name in bound:
            results[name] = Results(each.result(name) for each in scopes)
            inner = [each for each in results[name] if isinstance(each, Results)]
            if all(each.routine for each in inner):
                results[name].routine = outside.routine
            results[name].is_of_catch = name in [each.name for each in caught if each]


def store(place, value, scope):
    if isinstance(place, s.Name):
        scope.set(place.name, copy(value))
    else:
        if (record := evaluate(place.base, scope)) is None:
            raise Unspecified("the error that writing onto null gives")
        is_field = isinstance(place, s.Field)
        record[place.name if is_field else evaluate(place.index, scope)] = copy(value)
        scope.changed(walk.root(place).name)


def _value_now(name, scope):
    """A list of the name's value, which is empty if it has none that can be read."""
    try:
        return [copy(scope.get(name))]
    except Unspecified:
        return []


def _join(tasks):
    def failures():
        return [task.failure for task in tasks if task.failure]

    yield Wait(
        lambda: failures() or all(task.is_over for task in tasks),
        frozenset(["branches"]),
    )
    if failures():
        raise failures()[0]


def _rounds(loop, scope):
    for _ in range(100):
        if loop.condition and not is_true(evaluate(loop.condition, scope)):
            return
        yield
    raise Unspecified("a loop without end")


def _items(items, variables, scope):
    for row in (at_start := rows(items, variables)):
        scope.values.update(row)
        yield
        if len(items) > len(at_start):
            raise Unspecified("a list that grows while a loop goes over it")
