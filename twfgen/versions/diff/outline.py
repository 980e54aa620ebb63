"""A workflow as lines to compare, at three depths: replay, data and options."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from twfgen.versions.diff.expressions import (
    VARIABLE,
    variable,
    variables_in,
    with_numbers_for_names,
)
from twfgen.versions.diff.steps import ReplayStep, Section, Sections, kind_of, nested


class OutlineLine(NamedTuple):
    text: str
    step: ReplayStep


class StepOutline:
    """Covers only the sections given, so that a new query disturbs nothing else.

    `empty_values` has what some variables hold before anything is stored into them.
    """

    def __init__(
        self, roots: Sections, state: Collection[str], empty_values: Mapping[str, str]
    ) -> None:
        self.roots, self._empty_values = dict(sorted(roots.items())), empty_values
        active = [root for key, root in self.roots.items() if kind_of(key) != "query"]
        # Whether a name is state, and is set first, matters only where two use it.
        used = [mentioned_in(root) for root in active]
        shared = {name for name in state if sum(name in each for each in used) > 1}
        self._replayed = _Slice(active, shared, with_data=False)
        self._observed = _Slice(self.roots.values(), shared, with_data=True)

    def replay(self, section: Section) -> list[OutlineLine]:
        """What decides the commands that a run issues, and whether it fails."""
        return self._lines(self._replayed, section)

    def data(self, section: Section) -> list[OutlineLine]:
        return self._lines(self._observed, section)

    def options(self, section: Section) -> list[OutlineLine]:
        steps = (step for _, step in nested([self.roots[section]]))
        return [OutlineLine(step.options, step) for step in steps if step.options]

    def _lines(self, slice_: "_Slice", section: Section) -> list[OutlineLine]:
        empty = self._empty_values
        return [
            OutlineLine(VARIABLE.sub(lambda v: v[0] + empty.get(v[1], ""), text), step)
            for text, step in slice_.lines(self.roots[section])
        ]

    def without_names(self) -> str:
        """Equal for two workflows that differ only in what variables are called."""
        lines = (f"{x} {line.text}" for x in self.roots for line in self.data(x))
        return with_numbers_for_names("\n".join(lines))


def mentioned_in(*roots: ReplayStep) -> set[str]:
    steps = (step for _, step in nested(roots))
    return variables_in(*(f"{s.action}{s.test}{s.data}{s.stores}" for s in steps))


class _Slice:
    """A backward slice: the steps that matter, and all that their variables depend on."""

    def __init__(
        self, roots: Iterable[ReplayStep], shared: set[str], with_data: bool
    ) -> None:
        self._roots, self._shared, self._with_data = set(roots), shared, with_data
        self._steps: set[ReplayStep] = set()
        self._variables: set[str] = set()
        self._parents: dict[ReplayStep, ReplayStep] = {}
        self._writers: dict[str, list[ReplayStep]] = {}
        self._pending: list[ReplayStep] = []
        for _, step in nested(self._roots):
            self._parents.update(dict.fromkeys(step.inside, step))
            for name in step.writes:
                self._writers.setdefault(name, []).append(step)
            if step.action or step.risks or (with_data and step.data):
                self._pending.append(step)
        while self._pending:
            self._add(self._pending.pop())

    def _add(self, step: ReplayStep) -> None:
        if step not in self._steps:
            self._steps.add(step)
            if step in self._parents:
                self._pending.append(self._parents[step])
            if step.is_choice:
                self._pending += step.inside
        if step not in self._roots:
            for name in variables_in(self._text(step)) - self._variables:
                self._variables.add(name)
                self._pending += self._writers.get(name, ())

    def _text(self, step: ReplayStep) -> str:
        parts = [step.action, step.test, *step.risks, step.data * self._with_data]
        if step in self._roots:
            parameters = enumerate(VARIABLE.findall(step.stores))
            parts += (
                f"{n} {variable(x)}" for n, x in parameters if x in self._variables
            )
        elif step.writes & self._variables:
            parts.append(step.stores)
            if step.writes & self._shared:
                parts.append("shared first" if step.is_opening else "shared")
        return " | ".join(parts)

    def lines(self, root: ReplayStep) -> Iterator[OutlineLine]:
        for depth, step in nested([root]):
            if step in self._steps:
                yield OutlineLine(f"{depth} {self._text(step)}", step)
