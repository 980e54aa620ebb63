"""Signals, updates and queries: when each may begin, and what it answers."""

from itertools import takewhile

from randomized.reference import names
from randomized.reference.declarations import Misfit
from randomized.reference.scopes import Scope
from randomized.reference.statements import Return
from randomized.reference.tasks import EARLY, Arrival, Wait
from randomized.reference.traces import call_label, written
from randomized.reference.values import Failure
from twfgen.parser import syntax as s


class Handlers:
    """Those of one run."""

    def __init__(self, run):
        self.run, self.tasks, self.held, self.in_line = run, [], [], []

    def of_kind(self, kind):
        return [each for each in self.run.workflow.handlers if each.kind == kind]

    def answers(self):
        for query in self.of_kind("query"):
            try:
                list(
                    self.run.statements.block(query.body, Scope(query, self.run.state))
                )
            except Return as answer:
                yield f"query {query.name} {written(answer.args[0])}"
            except Failure as failure:
                yield f"query {query.name} {failure.seen()}"

    def arrive(self, event):
        run = self.run
        [handler] = [h for h in self.of_kind(event.kind) if h.name == event.subject]
        request = call_label(handler.name, event.value)
        try:
            given = run.declared.arguments(event.value, handler)
        except Misfit:
            run.facts += [f"reply {request} rejected failed on a bad value"] * (
                event.kind == "update"
            )
            return
        scope = Scope(handler, run.state, names.of_one_call(handler, run.workflow))
        for parameter, value in zip(handler.parameters, given, strict=True):
            scope.set(parameter.name, value)
        needed = names.read_before_set(handler.body) - scope.own
        needed &= names.anywhere(names.sets, run.workflow.body)
        earlier = list(self.tasks)

        def is_held():
            return not run.is_set_up and not all(map(run.state.has, needed))

        def is_next(among_the_held):
            ahead = [each for each in earlier if not each.has_begun]
            return not [e for e in ahead if among_the_held or e not in self.held]

        def may_begin():
            is_valid = not validator or validator.is_over
            return is_valid and is_next(task in self.held) and not is_held()

        def validate(checks):
            for check in checks:
                awaits_config = run.awaits_config and run.choose(2)
                if awaits_config or not all(
                    map(scope.has, names.reads(check) & needed)
                ):
                    return
                try:
                    yield from run.statements.statement(check, scope)
                except Failure as failure:
                    run.facts.append(f"reply {request} rejected {failure.seen()}")
                    task.has_begun = True
                    return run.scheduler.stop([task])

        validator = None
        if checks := list(takewhile(_only_raises, handler.body)):
            turn = Wait(lambda: is_next(False), rank=EARLY)
            validator = run.scheduler.spawn(validate(checks), wait=turn)
        steps = self._handle(handler, event, scope)
        task = run.scheduler.spawn(steps, wait=Wait(may_begin, rank=EARLY))
        self.tasks.append(task)
        self.held += [task] * is_held()

    def give_up_turn(self, task):
        """A handler that has asked for the run's end is done."""
        self.in_line = [each for each in self.in_line if not task.is_within(each)]

    def _handle(self, handler, event, scope):
        run, request = self.run, call_label(handler.name, event.value)
        if names.has_directive(handler, "serial"):
            task = run.scheduler.current
            self.in_line.append(task)

            def is_its_turn():
                return next(each for each in self.in_line if not each.is_over) is task

            yield Wait(is_its_turn, frozenset(["call"]))
        try:
            yield from run.statements.block(handler.body, scope)
        except Return as reply:
            run.facts.append(f"reply {request} {written(reply.args[0])}")
        except Failure as failure:
            if handler.kind == "update":
                run.facts.append(f"reply {request} {failure.seen()}")
            else:
                run.fail_from_a_signal(failure)
            return
        given = run.declared.arguments(event.value, handler)
        run.arrivals.append(Arrival(handler.name, given))

    def is_any_at_work(self, work):
        return any(
            each.wait.kinds & work or each.wait.is_over()
            for handler in self.tasks
            if not handler.is_over
            for each in self.run.scheduler.within(handler)
        )


def _only_raises(statement):
    if not isinstance(statement, s.If):
        return False
    lines = (*statement.then, *statement.otherwise)
    return all(isinstance(each, s.RaiseError) or _only_raises(each) for each in lines)
