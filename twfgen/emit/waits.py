"""Python for a workflow's calls, waits, sends and endings."""

from twfgen.analysis import types as t
from twfgen.analysis.program import Variable
from twfgen.analysis.statement_types import ending_values
from twfgen.analysis.types import Type
from twfgen.analysis.uses import continues_as_new, names_in, written_by
from twfgen.emit.calls import Calls, Way, has_close_timeout
from twfgen.emit.code import SUM, Code, call, infix
from twfgen.emit.literals import string
from twfgen.emit.members import Members
from twfgen.emit.options import option_keywords
from twfgen.emit.statements import StatementWriter
from twfgen.parser import syntax as s
from twfgen.parser.walk import root


class WaitWriter(StatementWriter):
    def __init__(self, members: Members, calls: Calls, routine: s.Routine) -> None:
        super().__init__(members.names, calls, routine, members.sharing, members.state)
        self.members, self.workflow = members, members.workflow
        self.lifecycle = members.lifecycle
        self.may_lose = False
        """Whether the current line is in an `await all` that is a case of a race."""

    def after_assigning(self, variable: Variable) -> None:
        held = (
            self.lifecycle.held.get(self.routine, ())
            if isinstance(self.routine, s.Handler)
            else ()
        )
        is_news = not (self.declares_state or variable in held)
        if variable in self.members.marked and is_news:
            self.line(self.members.mark(variable))
        self._show(variable)

    def _show(self, variable: Variable) -> None:
        if outer := variable.shows_in:
            wanted = self.types[outer]
            self.set_variable(outer, self.copy_of(variable, wanted), wanted)

    def show_changes(self, statement: s.Statement) -> None:
        """A temporary that was changed in place shows outside its branch too."""
        for place in written_by(statement):
            is_in_place = isinstance(statement, s.Evaluate) or place is not root(place)
            for name in names_in(self.program, [root(place)] * is_in_place):
                self._show(self.program.variables[name])

    def commit_before(self, statement: s.Statement) -> None:
        if statement.commits and self.lifecycle.compensates:
            self.line(f"{self.members.support('compensations')}.commit()")

    def statement(self, statement: s.Statement) -> None:
        if isinstance(statement, s.Await):
            self.end_set_up(statement)
            self._await(statement)
        elif isinstance(statement, s.Promise):
            self._promise(statement)
        elif isinstance(statement, s.Send):
            self._send(statement)
        else:
            super().statement(statement)
        self.show_changes(statement)

    def ends_set_up(self, statement: s.Statement) -> bool:
        return bool(self.lifecycle.held) and statement in self.lifecycle.ends_set_up

    def end_set_up(self, statement: s.Statement) -> None:
        if self.ends_set_up(statement):
            self.line(f"await {self.members.support('set_up')}.end()")

    def _call_parts(self, target: s.Call, way: Way, keep: bool = False) -> list[str]:
        """The wrapper, and then its arguments."""
        site, expressions = self.design.calls[target], self.expressions
        callee = site.callee
        parts = [self.calls.wrapper(callee, way, self.package)]
        if target.endpoint:
            parts.append(expressions.template(target.endpoint).text)
        parts += expressions.arguments(
            site.arguments, self.names.declared(callee), keep
        )
        keywords = option_keywords(
            site.options,
            "child" if target.kind == "workflow" else target.kind,
            lambda template: expressions.template(template).text,
        )
        if way == "undo":
            keywords.pop("retry_policy", None)
        elif constant := self.calls.retry_constant(site.options, self.package):
            keywords["retry_policy"] = constant
        has_default = target.kind == "activity" and not has_close_timeout(
            self.design.options[callee]
        )
        if has_default and has_close_timeout(keywords):
            keywords.setdefault("start_to_close_timeout", "None")
        return [*parts, *(f"{key}={value}" for key, value in keywords.items())]

    def start(self, target: s.Call, way: Way = "run", keep: bool = False) -> str:
        """A call, ready to await. Its compensation is registered first."""
        undo = self.design.calls[target].compensation
        undoing = undo and call(*self._call_parts(undo, "undo", keep=True))
        way = "detach" if target.detached else way
        made = call(*self._call_parts(target, way, keep)).text
        if not undoing:
            return made
        step = f"{self.members.support('compensations')}.step"
        return call(step, f"undo={undoing.text}", f"call={made}").text

    def duration(self, timer: s.Timer) -> str:
        expressions = self.expressions
        if expressions.shape(timer.duration).kind == "time":
            moment = expressions.present(timer.duration)
            return infix(moment, "-", Code("workflow.now()"), SUM).text
        return expressions.to(timer.duration, t.DURATION).text

    def queue(self, arrival: s.Arrival) -> str:
        return self.members.queues[self.design.arrivals[arrival]]

    def is_condition(self, target: s.Target | s.AwaitAll) -> bool:
        return isinstance(target, s.Name) and target not in self.design.awaited

    def predicate(self, condition: s.Name) -> str:
        value = self.variable(self.program.variables[condition])
        return (
            f"lambda: {value if self.types[condition] == t.BOOL else f'bool({value})'}"
        )

    def promise(self, name: s.Name) -> str:
        """A handler may come to a promise before the body has bound it."""
        variable = self.program.variables[name]
        if variable.is_state and isinstance(self.routine, s.Handler):
            is_bound = f"lambda: {self.variable(variable)} is not None"
            self.line(f"await workflow.wait_condition({is_bound})")
        return self.expressions.present(name).text

    def outcome(self, target: s.Target | s.AwaitAll) -> Type:
        if isinstance(target, s.Call) and not target.detached:
            return self.program.results[self.design.calls[target].callee]
        if isinstance(target, s.Arrival):
            return self.members.arrival_type(self.design.arrivals[target])
        if isinstance(target, s.Name) and not self.is_condition(target):
            promise = self.types[target]
            return promise.item if promise.kind == "promise" else t.ANY
        return t.NULL

    def awaitable(self, target: s.Target, keep: bool = False) -> str:
        if isinstance(target, s.Call):
            return self.start(target, keep=keep)
        if isinstance(target, s.Timer):
            is_fixed = isinstance(target.duration, s.Constant)
            runs_once = self.routine is self.workflow and not self.frame.loops
            is_plain = is_fixed and runs_once and len(self.frames) == 1 and not keep
            sleep = "workflow.sleep" if is_plain else "durable_sleep"
            return f"{sleep}({self.duration(target)})"
        if isinstance(target, s.Arrival):
            return f"{self.queue(target)}.take()"
        if self.is_condition(target):
            wait = "until" if self.may_lose else "workflow.wait_condition"
            return f"{wait}({self.predicate(target)})"
        return self.promise(target)

    def is_borrowed(self, target: s.Target | s.AwaitAll) -> bool:
        """Whether another wait may get the same value, which the design changes."""
        is_given_back = isinstance(target, s.Arrival) and self.may_lose
        is_shared = isinstance(target, s.Name) or is_given_back
        return is_shared and self.sharing.needs_copy(self.outcome(target))

    def _await(self, statement: s.Await) -> None:
        target, places = statement.target, statement.bindings
        waited, outcome = f"await {self.awaitable(target)}", self.outcome(target)
        self.presence.forget_state()
        is_bound = any(map(self.is_kept, places))
        if is_bound and self.is_borrowed(target):
            waited = self.held_in("result", f"deepcopy({waited})", outcome)
        caught = [each.value for each in statement.directives if each.kind == "catch"]
        if not caught:
            if not self.bind(places, waited, outcome) and waited.startswith("await "):
                self.line(waited)
            return
        (problem,) = caught
        assert isinstance(problem, s.Name)
        is_kept = self.is_kept(problem)
        with self.under("try:"):
            if not self.bind(places, waited, outcome):
                self.line(waited)
            if is_kept:
                self.store(problem, Code("None"), t.NULL)
        error = self.locals.temporary("error")
        with self.under(f"except FailureError as {error}:"):
            if is_kept:
                self.store(problem, Code(f"caught({error})"), t.PROBLEM)
            else:
                self.line(f"caught({error})")
            self.bind(places, "None", t.NULL)

    def _promise(self, statement: s.Promise) -> None:
        target, kind = statement.target, ""
        if isinstance(target, s.Arrival):
            code = f"{self.queue(target)}.promise()"
        elif (
            isinstance(target, s.Call)
            and target.kind == "workflow"
            and not target.detached
        ):
            code, kind = f"await {self.start(target, 'start')}", "child"
        else:
            code = f"await in_background({self.awaitable(target, keep=True)})"
        if self.is_kept(statement.name):
            promise = Type("promise", (self.outcome(target),), kind)
            self.store(statement.name, Code(code), promise, is_exact=True)
        else:
            self.line(code)

    def _send(self, send: s.Send) -> None:
        site, expressions = self.design.sends[send], self.expressions
        if site.by_handle:
            target = self.promise(send.head)
        elif isinstance(send.address, s.Expression):
            address = [expressions.text(send.address).text]
            if send.run_id:
                address.append(f"run_id={expressions.text(send.run_id).text}")
            target = call("workflow_with_id", *address).text
        else:
            target = "parent_workflow()"
        wrapper = self.calls.wrapper(site.signal, "signal", self.package, site.workflow)
        arguments = expressions.arguments(
            site.arguments, self.names.declared(site.signal)
        )
        self.line(f"await {call(wrapper, target, *arguments).text}")

    def reach_the_end(self) -> None:
        if self.routine is self.workflow:
            if self.lifecycle.held and self.lifecycle.set_up_may_last:
                self.line(f"await {self.members.support('set_up')}.end()")
            self._let_handlers_finish()
        super().reach_the_end()

    def _let_handlers_finish(self, close: s.Statement | None = None) -> None:
        if isinstance(close, s.Close) and continues_as_new(close):
            if self.members.waited_for or self._carries(close):
                self.line("await handlers_finished(continuing=True)")
        elif self.members.waited_for:
            self.line("await handlers_finished()")

    def _carries(self, close: s.Close) -> bool:
        return close.carries and self.lifecycle.compensates

    def end(self, statement: s.Close | s.Return) -> None:
        is_the_body = self.routine is self.workflow
        if isinstance(statement, s.Return) and not is_the_body:
            super().end(statement)
        elif is_the_body and len(self.frames) == 1:
            self._close(statement)
        else:
            self._request_close(statement)

    def _close(self, statement: s.Close | s.Return) -> None:
        self.end_set_up(statement)
        self._let_handlers_finish(statement)
        if (values := ending_values(statement)) is not None:
            self.return_(values)
            return
        assert isinstance(statement, s.Close)
        if statement.kind == "fail":
            self.line(f"raise {self.failure(statement)}")
            return
        if taken := self.lifecycle.put_off.get(statement):
            queues = ", ".join(self.members.queues[handler] for handler in taken)
            with self.under(
                f"if {self.members.support('backlog')}.puts_off({queues}):"
            ):
                self.line("continue")
        self._continue_as_new(statement)

    def _continue_as_new(self, close: s.Close) -> None:
        if self.members.queues and not close.drops_arrivals:
            self.line(f"{self.members.support('backlog')}.hand_over()")
        if self._carries(close):
            self.line(f"{self.members.support('compensations')}.carry()")
        if conditions := self.lifecycle.left_set.get(close):
            entries = (f"{string(c.name)}: {self.variable(c)}" for c in conditions)
            self.line(f"leave_set({{{', '.join(entries)}}})")
        arguments = self.expressions.arguments(
            self.design.continuations[close], self.names.declared(self.workflow)
        )
        self.line(call("continue_as_new", "self.run", *arguments).text)

    def _request_close(self, statement: s.Close | s.Return) -> None:
        """Only the body can end a run, so a handler or a branch asks it to."""
        request = f"{self.members.support('ending')}.request"
        result = self.names.annotation(self.program.results[self.workflow])
        kind = statement.kind if isinstance(statement, s.Close) else "complete"
        if kind == "fail":
            request, result = f"{request}_failure", "ApplicationError"
        # The values are read later, when nothing that is known now need still hold.
        self.presence.known = {}
        if isinstance(statement, s.Close) and kind == "continue_as_new":
            request, outcome = f"{request}_continuation", self.locals.fresh("next_run")
            with self.nested(f"def {outcome}", [], result):
                self._continue_as_new(statement)
        elif any(frame.loops for frame in self.frames):
            outcome = self.locals.fresh("outcome")
            with self.nested(f"def {outcome}", [], result):
                self.line(f"return {self._outcome(statement)}")
        else:
            outcome = f"lambda: {self._outcome(statement)}"
        self.line(f"{request}({outcome})")
        if len(self.frames) > 1:
            self.line(f"await {self.members.support('ending')}.park()")
        else:
            self.return_(())

    def _outcome(self, statement: s.Close | s.Return) -> str:
        if (values := ending_values(statement)) is not None:
            return self.result(self.workflow, values)
        assert isinstance(statement, s.Close)
        return self.failure(statement)
