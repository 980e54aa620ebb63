"""Compares two designs, one definition at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from twfgen.analysis.program import Program
from twfgen.analysis.shapes import Shape, family_shape
from twfgen.parser import syntax as s
from twfgen.versions.behaviour import compare_steps
from twfgen.versions.findings import Effect, Finding, Quote, Verdict
from twfgen.versions.outline import BODY, sections_of
from twfgen.versions.payloads import TypeMatch

D = TypeVar("D", bound=s.Definition)


def key_of(program: Program, definition: s.Definition) -> str:
    package = program.design.package_of[definition].name
    return f"{package}.{definition.name}" if package else definition.name


def same_place(one: tuple[str | None, Shape], other: tuple[str | None, Shape]) -> bool:
    """A worker without a namespace runs in whichever one it is connected to."""
    namespaces = one[0], other[0]
    return one[1] == other[1] and (None in namespaces or one[0] == other[0])


class Comparison:
    def __init__(self, old: Program, new: Program, same_text: bool = False) -> None:
        self.old, self.new, self._same_text = old, new, same_text
        self.workflows = self._paired(old.design.workflows, new.design.workflows)
        """Each old workflow that is still there, and what it is now. So for the rest."""
        self.activities = self._paired(old.design.activities, new.design.activities)
        self.operations: dict[s.Operation, s.Operation] = {}
        for was, now in self._paired(old.design.services, new.design.services).items():
            named = {operation.name: operation for operation in now.operations}
            self.operations |= {
                o: named[o.name] for o in was.operations if o.name in named
            }
        self.types = TypeMatch(old, new)
        self.signatures: dict[s.Routine, list[Finding]] = {}
        """By the old definition. A workflow's include those of its handlers."""
        for before, after in self.workflows.items():
            self.signatures[before] = list(self._workflow_signatures(before, after))
        for activity, same in self.activities.items():
            self.signatures[activity] = [
                *self.types.signatures(activity, same, "activity")
            ]
        for operation, kept in self.operations.items():
            found = self.types.signatures(operation, kept, "operation")
            self.signatures[operation] = list(found)
        self.types.finish()
        self.steps = cache(self._steps)

    def _paired(self, old: Sequence[D], new: Sequence[D]) -> dict[D, D]:
        """Temporal knows no packages, so a definition may move between them."""
        by_key = {key_of(self.new, each): each for each in new}
        by_name = {each.name: each for each in new}
        old_keys = {key_of(self.old, each) for each in old}
        uses = Counter(each.name for each in old)
        pairs = {}
        for each in old:
            moved = by_name.get(each.name) if uses[each.name] == 1 else None
            if moved and key_of(self.new, moved) in old_keys:
                moved = None
            if found := by_key.get(key_of(self.old, each)) or moved:
                pairs[each] = found
        return pairs

    def _workflow_signatures(
        self, old: s.Workflow, new: s.Workflow
    ) -> Iterator[Finding]:
        now = sections_of(new)
        for section, routine in sections_of(old).items():
            if section in now:
                kind = "workflow" if section == BODY else section[0]
                yield from self.types.signatures(routine, now[section], kind)

    def _steps(self, old: s.Workflow) -> list[Finding]:
        if self._same_text:
            return []
        return list(compare_steps(self.old, old, self.new, self.workflows[old]))

    def needs_version(self, old: s.Workflow) -> bool:
        findings = (*self.steps(old), *self.signatures[old])
        return any(finding.effect > Effect.HARMLESS for finding in findings)

    def verdicts(self) -> list[Verdict]:
        """One for each definition that has changed in more than comments."""
        return [verdict for verdict in self._verdicts() if verdict.findings]

    def _verdicts(self) -> Iterator[Verdict]:
        old_places, new_places = _places(self.old), _places(self.new)
        for old in self.old.design.workflows:
            if new := self.workflows.get(old):
                findings = [*self.signatures[old], *self.steps(old)]
                findings += _moves(old_places.get(old, []), new_places.get(new, []))
            else:
                findings = [_dropped("workflow", old)]
            yield Verdict("workflow", key_of(self.old, old), tuple(findings))
        kept = set(self.workflows.values())
        for new in self.new.design.workflows:
            if new not in kept:
                quote = Quote(new.at, f"workflow {new.name}")
                finding = Finding(Effect.HARMLESS, "the workflow is new", new=(quote,))
                yield Verdict("workflow", key_of(self.new, new), (finding,))
        for activity in self.activities:
            found = tuple(self.signatures[activity])
            yield Verdict("activity", key_of(self.old, activity), found)
        for service in self.old.design.services:
            for operation in service.operations:
                found = tuple(
                    self.signatures.get(operation, [_dropped("operation", operation)])
                )
                yield Verdict("operation", f"{service.name}.{operation.name}", found)
        for name, faults in sorted(self.types.faults.items()):
            yield Verdict("type", name, tuple(faults))


_Place = tuple[str | None, str]


def _places(program: Program) -> dict[s.Workflow, list[_Place]]:
    places: dict[s.Workflow, list[_Place]] = {}
    for each in program.design.deployments:
        for workflow in each.workflows:
            places.setdefault(workflow, []).append((each.namespace, each.task_queue))
    return places


def _moves(old: list[_Place], new: list[_Place]) -> Iterator[Finding]:
    for namespace, queue in old:
        place = namespace, family_shape(queue)
        if not any(same_place(place, (n, family_shape(q))) for n, q in new):
            yield Finding(
                Effect.BREAKS_REPLAY,
                f'it no longer runs on task queue "{queue}", where its old runs stay',
                remedy="release the old design first, and `twfgen scaffold` keeps a "
                "worker there until that release is retired",
            )


def _dropped(kind: str, definition: s.Definition) -> Finding:
    remedy = (
        "release the old design first, and `twfgen scaffold` keeps the workflow "
        "registered until that release is retired"
        if kind == "workflow"
        else "keep the operation until no open run can call it"
    )
    return Finding(
        Effect.BREAKS_REPLAY if kind == "workflow" else Effect.BREAKS_PAYLOADS,
        f"the {kind} is removed, and old runs may still need it",
        old=(Quote(definition.at, f"{kind} {definition.name}"),),
        remedy=remedy,
    )
