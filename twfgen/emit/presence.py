"""Which variables are known not to be null, so that code need not check them again.

Everything known here is also known to mypy, or the output would not pass it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from twfgen.analysis.expression_types import is_null
from twfgen.analysis.program import Program, Variable
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands


class Presence:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.known: dict[Variable, str | None] = {}
        """Each such variable, and the local that holds its value if one does."""

    def variable(self, expression: s.Expression) -> Variable | None:
        if isinstance(expression, s.Name):
            return self._program.variables.get(expression)
        return None

    def holds(self, expression: s.Expression) -> bool:
        return bool(self.known) and self.variable(expression) in self.known

    def forget(self, is_stale: Callable[[Variable], bool]) -> None:
        if self.known:
            self.known = {v: held for v, held in self.known.items() if not is_stale(v)}

    def forget_state(self) -> None:
        """A handler may run at any wait."""
        self.forget(lambda variable: variable.is_state)

    def learn(self, condition: s.Expression, truth: bool) -> None:
        for variable in self._implied(condition, truth):
            self.known.setdefault(variable, None)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is learnt inside is dropped at the end; what is forgotten stays so."""
        before = dict(self.known)
        yield
        self.known = dict(before.items() & self.known.items())

    def _implied(self, condition: s.Expression, truth: bool) -> Iterator[Variable]:
        if isinstance(condition, s.Unary) and condition.operator == "not":
            yield from self._implied(condition.operand, not truth)
        elif isinstance(condition, s.Binary):
            if condition.operator == ("and" if truth else "or"):
                yield from self._implied(condition.left, truth)
                yield from self._implied(condition.right, truth)
            elif condition.operator == ("!=" if truth else "==") and is_null(
                condition.right
            ):
                yield from self._implied(condition.left, True)
        elif truth and (variable := self.variable(condition)):
            # mypy learns nothing from `any_result`.
            yield from () if variable.fan_out_depth else (variable,)

    def looked_into_twice(self, expressions: Iterable[s.Expression]) -> list[s.Name]:
        """Variables that may be null, of which these are sure to read several fields."""
        program = self._program
        bases: dict[Variable, s.Name] = {}
        counts: Counter[Variable] = Counter()
        pending = list(expressions)[::-1]
        while pending:
            expression = pending.pop()
            if isinstance(expression, s.Binary) and expression.operator in (
                "and",
                "or",
            ):
                pending.append(expression.left)
                continue
            pending += operands(expression)[::-1]
            base = expression.base if isinstance(expression, s.Field) else None
            if isinstance(base, s.Name) and (variable := self.variable(base)):
                type_ = program.types[variable]
                if type_.null and type_.kind == "record" and variable not in self.known:
                    bases.setdefault(variable, base)
                    counts[variable] += 1
        return [base for variable, base in bases.items() if counts[variable] > 1]
