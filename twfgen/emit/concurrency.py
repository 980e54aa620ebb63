"""Python for `await one` and `await all`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from twfgen.analysis import types as t
from twfgen.analysis.program import Variable
from twfgen.analysis.types import Type, together
from twfgen.analysis.uses import mentions_in
from twfgen.analysis.vague import names_bound
from twfgen.emit import literals
from twfgen.emit.code import Code, call
from twfgen.emit.names import snake
from twfgen.emit.waits import WaitWriter
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_MOST_TYPED_BY_GATHER = 6


def _name_of(target: s.Target | s.AwaitAll) -> str:
    if isinstance(target, s.Timer):
        return "timeout"
    return "all_done" if isinstance(target, s.AwaitAll) else snake(target.name)


class WorkflowWriter(WaitWriter):
    """Writes the body of a workflow, or of one of its handlers."""

    def body(self, block: Sequence[s.Statement]) -> list[str]:
        lines = super().body(block)
        self.members.closes_over_a_loop |= self.closes_over_a_loop
        return lines

    def statement(self, statement: s.Statement) -> None:
        self.commit_before(statement)
        if isinstance(statement, s.AwaitOne):
            self.end_set_up(statement)
            self._race(statement)
        elif isinstance(statement, s.AwaitAll):
            self._all(statement)
        else:
            super().statement(statement)

    def _case(self, target: s.Target | s.AwaitAll) -> str:
        if isinstance(target, s.Timer):
            return f"timer_case({self.duration(target)})"
        if isinstance(target, s.Arrival):
            return f"{self.queue(target)}.case()"
        if isinstance(target, s.Call):
            return f"call_case({self.start(target, keep=True)})"
        if isinstance(target, s.AwaitAll):
            name = self.locals.fresh("run_all")
            outer, self.may_lose = self.may_lose, True
            with self.nested(f"async def {name}", [], "None"):
                self._all(target)
            self.may_lose = outer
            return f"block_case({name}())"
        if self.is_condition(target):
            return f"condition_case({self.predicate(target)})"
        return f"{self.promise(target)}.case()"

    def _race(self, race: s.AwaitOne) -> None:
        seen: Counter[tuple[str, str]] = Counter()
        entered: dict[s.Case, str] = {}
        for case in race.cases:
            wanted = _name_of(case.target)
            if isinstance(case.target, s.Name) or case.bindings:
                wanted += "_case"
            key = wanted, self.names.annotation(self.outcome(case.target))
            seen[key] += 1
            entered[case] = self.locals.temporary(*key, seen[key], "case")
            self.line(f"{entered[case]} = {self._case(case.target)}")
        self.line(f"await first_of({', '.join(entered.values())})")

        arms = {
            name: self.captured(partial(self._arm, case, name))
            for case, name in entered.items()
        }
        arms = {name: lines for name, lines in arms.items() if lines}
        for position, (name, lines) in enumerate(arms.items(), 1):
            if len(race.cases) == 1:
                self.frame.lines += lines
                continue
            test = f"{'if' if position == 1 else 'elif'} {name}.won:"
            with self.under("else:" if position == len(race.cases) else test):
                self.frame.lines += lines

    def _arm(self, case: s.Case, name: str) -> None:
        self.header_comments(case)
        value, outcome = f"{name}.value", self.outcome(case.target)
        if self.is_borrowed(case.target):
            value = f"deepcopy({value})"
        with self.presence.scope():
            self.bind(case.bindings, value, outcome)
            self.show_changes(case)
            self.block(case.body)
        self.comments(case.notes.below)

    def _all(self, block: s.AwaitAll) -> None:
        for copy, original in self.program.snapshots.get(block, ()):
            kind = self.types[copy]
            self.set_variable(copy, self.copy_of(original, kind), kind)
        branches = [e for e in block.body if e.commits or not isinstance(e, s.Pass)]
        if len(branches) > 1:
            self._gather(branches)
        elif branches and (scope := self._own_scope(branches[0])):
            self.line(f"await {self._branch_function(scope)}")
        else:
            for branch in block.body:
                self.noted(branch, self._branch)

    def _own_scope(self, branch: s.Statement) -> s.Statement | None:
        """A fan-out's variables belong to the function of its passes instead."""
        has_one = branch in self.program.own_scopes
        return branch if has_one and not isinstance(branch, s.ForEach) else None

    def _branch_function(self, branch: s.Statement) -> str:
        name = self.locals.fresh(f"run_{self._purpose(branch)}")
        with self.nested(f"async def {name}", [], "None", self._own_scope(branch)):
            self.noted(branch, self._branch)
        return f"{name}()"

    def _gather(self, branches: list[s.Statement]) -> None:
        awaited: list[str] = []
        bound: dict[int, tuple[s.Expression, Type]] = {}
        # A result that is bound after the whole block must not be missed before then.
        may_bind = len(branches) <= _MOST_TYPED_BY_GATHER and not self.may_lose
        mentions = Counter(
            name for branch in branches for name in self._names_in(branch)
        )
        for branch in branches:
            is_alone = all(mentions[name] == 1 for name in names_bound((branch,)))
            if isinstance(branch, s.Await) and self._is_one_expression(
                branch, may_bind and is_alone
            ):
                self.header_comments(branch)
                for place in filter(self.is_kept, branch.bindings):
                    bound[len(awaited)] = place, self.outcome(branch.target)
                awaited.append(self.awaitable(branch.target, keep=True))
                self.comments(branch.notes.below)
            else:
                awaited.append(self._branch_function(branch))
        gathered = f"await {call('asyncio.gather', *awaited).text}"
        if bound:
            targets = [
                (
                    self.target(self.variable_at(bound[i][0]), bound[i][1])
                    if i in bound
                    else "_"
                )
                for i in range(len(awaited))
            ]
            gathered = f"{', '.join(targets)} = {gathered}"
        self.line(gathered)

    def _names_in(self, branch: s.Statement) -> set[str]:
        return {name.name for name in mentions_in(self.program, (branch,))}

    def _is_one_expression(self, branch: s.Await, may_bind: bool) -> bool:
        """Whether a branch can be an argument of `gather`, and be bound afterwards."""
        target, outcome = branch.target, self.outcome(branch.target)
        if branch.commits or any(each.kind == "catch" for each in branch.directives):
            return False
        if isinstance(target, s.Name) and self.routine is not self.workflow:
            return False
        kept = list(filter(self.is_kept, branch.bindings))
        return not self.ends_set_up(branch) and all(
            may_bind
            and len(branch.bindings) == 1
            and outcome.kind not in ("tuple", "null")
            and self.takes(place, outcome)
            and not self.is_borrowed(target)
            and not self.variable_at(place).is_state
            and not self.variable_at(place).shows_in
            for place in kept
        )

    @staticmethod
    def _purpose(branch: s.Statement) -> str:
        waits = (each for each in statements((branch,)) if isinstance(each, s.Await))
        return next((_name_of(each.target) for each in waits), "branch")

    def _branch(self, branch: s.Statement) -> None:
        if isinstance(branch, s.ForEach):
            self.commit_before(branch)
            self._fan_out(branch)
        else:
            self.statement(branch)

    def _fan_out(self, loop: s.ForEach) -> None:
        collected = self.program.fan_outs[loop]
        self.locals.plurals.update(each.all for each in collected)
        result = together([self.types[each.each] for each in collected])
        items, given = self.entries(loop)
        item = together([type_ for _, type_ in given])
        variable = self.program.variables[loop.item]
        is_direct = not loop.key and item == self.types[variable]
        parameter = self.locals[variable] if is_direct else self.locals.fresh("entry")
        name = self.locals.fresh(f"for_{snake(loop.item.name)}")
        signature = [f"{parameter}: {self.names.annotation(item)}"]
        with self.nested(
            f"async def {name}", signature, self.names.annotation(result), loop
        ):
            self.frame.declared.add(parameter)
            if not is_direct:
                self.bind([place for place, _ in given], parameter, item)
            self.block(loop.body)
            if collected and loop in self.program.falls_through:
                self._finish_pass(loop)
        passes = f"await fan_out({name}, {items})"
        if len(collected) == 1:
            self._collect(collected[0].all, passes, result)
        elif collected:
            passes = self.held_in("passes", passes, t.list_of(result))
            each = self.locals.temporary("each_pass")
            for i, (_, listed) in enumerate(collected):
                column = f"[{each}[{i}] for {each} in {passes}]"
                self._collect(listed, column, result.items[i])
        else:
            self.line(passes)

    def _collect(self, listed: Variable, code: str, item: Type) -> None:
        self.set_variable(listed, Code(code), t.list_of(item), is_exact=True)

    def _finish_pass(self, loop: s.ForEach) -> None:
        results = [self.variable(each.each) for each in self.program.fan_outs[loop]]
        value = literals.tuple_of(results) if results[1:] else "".join(results)
        self.line(f"return {value}".rstrip())

    def leave_pass(self, statement: s.Break | s.Continue) -> None:
        if isinstance(self.frame.branch, s.ForEach) and not self.frame.loops:
            self._finish_pass(self.frame.branch)
        else:
            super().leave_pass(statement)
