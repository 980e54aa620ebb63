"""A workflow as lines to compare, at three depths: replay, data and options."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from twfgen.versions.diff.expressions import VARIABLE, variable, variables_in
from twfgen.versions.diff.steps import Step, walk

Section = str
"""A handler's kind and name, such as "signal Approve", or BODY."""
BODY: Section = "body"


class Line(NamedTuple):
    text: str
    step: Step


def kind_of(section: Section) -> str:
    return section.partition(" ")[0]


class Outline:
    """Covers only the sections named, so that a new query disturbs nothing else."""

    def __init__(
        self,
        steps: Mapping[Section, Step],
        state: Collection[str],
        sections: Collection[Section],
    ) -> None:
        self.roots = {key: _copy(steps[key]) for key in sorted(sections)}
        active = [root for key, root in self.roots.items() if kind_of(key) != "query"]
        self._mark_sharing(set(state), active)
        self._replayed = _Relevance(active, with_data=False)
        self._observed = _Relevance(self.roots.values(), with_data=True)

    def _mark_sharing(self, state: set[str], active: list[Step]) -> None:
        """Whether a name is state, and is set first, matters only where two use it."""
        used = [_mentioned(root) & state for root in active]
        shared = {name for name in state if sum(name in each for each in used) > 1}
        for root, names in zip(active, used, strict=True):
            for _, step in walk(root.inside):
                if not step.writes & shared:
                    step.places = step.places.removesuffix(" first")
                elif step.writes & names:
                    step.places += " shared"

    def replay(self, section: Section) -> list[Line]:
        """What decides the commands that a run issues, and whether it fails."""
        return list(self._replayed.lines(self.roots[section]))

    def data(self, section: Section) -> list[Line]:
        return list(self._observed.lines(self.roots[section]))

    def options(self, section: Section) -> list[Line]:
        steps = (step for _, step in walk([self.roots[section]]))
        return [Line(step.options, step) for step in steps if step.options]

    def without_names(self) -> str:
        """Equal for two workflows that differ only in what variables are called."""
        text = "\n".join(
            f"{section} {line.text}"
            for section in self.roots
            for line in self.data(section)
        )
        numbers: dict[str, int] = {}
        return VARIABLE.sub(
            lambda found: variable(str(numbers.setdefault(found[1], len(numbers)))),
            text,
        )


def _copy(step: Step) -> Step:
    return replace(step, inside=[*map(_copy, step.inside)])


def _mentioned(root: Step) -> set[str]:
    return variables_in(
        *(f"{s.action}{s.test}{s.data}{s.places}" for _, s in walk([root]))
    )


class _Relevance:
    """Finds the steps that matter, and with them the variables that those depend on."""

    def __init__(self, roots: Iterable[Step], with_data: bool) -> None:
        self._with_data = with_data
        self._roots = set(roots)
        self._steps: set[Step] = set()
        self._variables: set[str] = set()
        self._parents: dict[Step, Step] = {}
        self._writers: dict[str, list[Step]] = {}
        self._pending: list[Step] = []
        for _, step in walk(self._roots):
            self._parents.update(dict.fromkeys(step.inside, step))
            for name in step.writes:
                self._writers.setdefault(name, []).append(step)
            is_reply = with_data and step.ends_block and step.data
            if step.action or step.risks or is_reply:
                self._pending.append(step)
        while self._pending:
            self._add(self._pending.pop())

    def _add(self, step: Step) -> None:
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

    def _text(self, step: Step) -> str:
        is_written = not step.writes.isdisjoint(self._variables)
        # What a call returns is in the history, whatever it was given.
        is_computed = is_written and not step.action.startswith(
            ("Await", "Case", "Pro")
        )
        parts = [step.action, step.test, *step.risks]
        if step in self._roots:
            places = enumerate(VARIABLE.findall(step.places))
            parts += (f"{n} {variable(x)}" for n, x in places if x in self._variables)
            return " | ".join([*parts, step.data if self._with_data else ""])
        if is_written:
            parts.append(step.places)
        if (
            is_computed
            or (self._with_data and (step.action or step.ends_block))
            or self._with_data
            and step.risks
        ):
            parts.append(step.data)
        return " | ".join(parts)

    def lines(self, root: Step) -> Iterator[Line]:
        for depth, step in walk([root]):
            if step in self._steps or (step is root and self._with_data and step.data):
                yield Line(f"{depth} {self._text(step)}", step)
