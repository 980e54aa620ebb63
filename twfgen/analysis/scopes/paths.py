"""Control flow: carries a fact forward along every path through a block."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar, assert_never

from twfgen.analysis.scopes.uses import is_endless
from twfgen.parser import syntax as s

Fact = TypeVar("Fact")


class Exits(Generic[Fact]):
    """The paths out of one pass of a loop."""

    def __init__(self) -> None:
        self.breaks: list[Fact] = []
        self.rounds: list[Fact] = []
        """Those that go round again, by a `continue` or from the last line."""
        self.falls_through = False


class Paths(ABC, Generic[Fact]):
    """An analysis says how facts `join`, and fills in the four hooks that follow it.

    A fact is never changed in place. None stands for the fact of a path that has ended.
    """

    def __init__(self) -> None:
        self.cut_off: set[s.Statement] = set()
        """The statements that follow, in their block, the end of every path."""
        self._passes: list[Exits[Fact]] = []
        self._heads: dict[s.Statement, Fact] = {}

    @abstractmethod
    def join(self, facts: Sequence[Fact], /) -> Fact:
        """What is known where paths meet."""

    def evaluate(self, statement: s.Statement, fact: Fact, /) -> Fact:
        """A statement evaluates its own expressions, and starts what it calls."""
        return fact

    def wait(self, fact: Fact, /) -> Fact:
        """Other tasks may run."""
        return fact

    def bind(self, statement: s.Statement, fact: Fact, /) -> Fact:
        """A statement is over, a case has won or a pass begins, and sets its targets."""
        return fact

    def assume(self, test: s.Expression | None, holds: bool, fact: Fact, /) -> Fact:
        """The path is one on which a test had this outcome."""
        return fact

    def meet(self, *facts: Fact | None) -> Fact | None:
        live = [fact for fact in facts if fact is not None]
        return self.join(live) if live else None

    def after(self, block: s.Block, fact: Fact | None) -> Fact | None:
        for statement in block:
            if fact is None:
                self.cut_off.add(statement)
            else:
                fact = self.step(statement, fact)
        return fact

    def step(self, statement: s.Statement, fact: Fact, /) -> Fact | None:
        match statement:
            case s.Assign() | s.Evaluate() | s.SetCondition() | s.DeclareCondition():
                return self.bind(statement, self.evaluate(statement, fact))
            case s.Await() | s.Promise() | s.Send():
                return self.bind(statement, self.wait(self.evaluate(statement, fact)))
            case s.If(condition=test):
                fact = self.evaluate(statement, fact)
                return self.meet(
                    self.after(statement.then, self.assume(test, True, fact)),
                    self.after(statement.otherwise, self.assume(test, False, fact)),
                )
            case s.Switch(cases=cases):
                fact = self.evaluate(statement, fact)
                for case in cases:
                    fact = self.evaluate(case, fact)
                ends = [self.step(case, fact) for case in cases]
                may_miss = cases[-1].values and not statement.is_exhaustive
                return self.meet(*ends, fact if may_miss else None)
            case s.Case() | s.SwitchCase():
                return self.after(statement.body, self.bind(statement, fact))
            case s.AwaitOne():
                return self._race(statement, fact)
            case s.AwaitAll():
                return self.together(statement, self.evaluate(statement, fact))
            case s.Loop() | s.ForEach():
                return self.loop(statement, fact)
            case s.Break():
                self._passes[-1].breaks.append(fact)
            case s.Continue():
                self._passes[-1].rounds.append(fact)
            case s.Close() | s.Return() | s.RaiseError():
                self.evaluate(statement, fact)
            case s.Pass():
                return fact
            case _:
                assert_never(statement)
        return None

    def _race(self, race: s.AwaitOne, fact: Fact) -> Fact | None:
        for case in race.cases:
            fact = self.evaluate(case, fact)
            if isinstance(case.target, s.AwaitAll):
                fact = self.contend(case.target, self.evaluate(case.target, fact))
        fact, ends = self.wait(fact), []
        for case in race.cases:
            ends.append(self.step(case, fact))
            if isinstance(case.target, s.Name):
                # Had it been true, it would have beaten the cases below it.
                fact = self.assume(case.target, False, fact)
        return self.meet(*ends)

    def together(self, block: s.AwaitAll, fact: Fact, /) -> Fact | None:
        """The block is over only once every branch is."""
        ends = [self.step(branch, fact) for branch in block.body]
        done = None if None in ends else self.meet(*ends or [fact])
        return None if done is None else self.wait(done)

    def contend(self, block: s.AwaitAll, fact: Fact, /) -> Fact:
        """The block is a case of a race, and may lose before it has done anything."""
        done = self.together(block, fact)
        return fact if done is None else self.join([fact, done])

    def loop(self, loop: s.Loop | s.ForEach, fact: Fact, /) -> Fact | None:
        """Goes round until the fact at the head of the loop settles."""
        test = loop.condition if isinstance(loop, s.Loop) else None
        if isinstance(loop, s.ForEach):
            fact = self.evaluate(loop, fact)
        # Starting from the last visit's head keeps nested loops from multiplying.
        fact, head = self.join([fact, self._heads.get(loop, fact)]), None
        while fact != head:
            head = self._heads[loop] = fact
            tested = self.evaluate(loop, head) if test else head
            start = self.bind(loop, self.assume(test, True, tested))
            exits = self.one_pass(loop.body, start)
            fact = self.join([head, *exits.rounds])
        ran_out = None if is_endless(loop) else self.assume(test, False, tested)
        return self.meet(*exits.breaks, ran_out)

    def one_pass(self, body: s.Block, fact: Fact) -> Exits[Fact]:
        exits: Exits[Fact] = Exits()
        self._passes.append(exits)
        if (end := self.after(body, fact)) is not None:
            exits.rounds.append(end)
            exits.falls_through = True
        return self._passes.pop()


class PathsUntil(Paths[bool]):
    """Follows each path as far as the first statement that `stops` it."""

    def __init__(self, stops: Callable[[s.Statement], bool]) -> None:
        super().__init__()
        self._stops = stops
        self.passed: set[s.Statement] = set()
        self.stopped_at: set[s.Statement] = set()

    def join(self, facts: Sequence[bool], /) -> bool:
        return True

    def step(self, statement: s.Statement, fact: bool, /) -> bool | None:
        if self._stops(statement):
            self.stopped_at.add(statement)
            return None
        self.passed.add(statement)
        return super().step(statement, fact)
