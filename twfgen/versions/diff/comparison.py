"""Compares two designs, one definition at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from twfgen import ir
from twfgen.language.name_patterns import family_shape
from twfgen.versions.diff.behaviour import compare_steps
from twfgen.versions.diff.description import Contract, Description, describe, steps_of
from twfgen.versions.diff.findings import Effect, Finding, Quote, Verdict
from twfgen.versions.diff.payloads import TypeMatch

QueueAddress = tuple[str | None, str]
"""A namespace and a task queue."""


def same_queue(one: QueueAddress, other: QueueAddress) -> bool:
    """A worker without a namespace runs in whichever one it is connected to."""
    is_near = None in (one[0], other[0]) or one[0] == other[0]
    return is_near and family_shape(one[1]) == family_shape(other[1])


def queues_of(description: Description, workflow: str) -> list[QueueAddress]:
    hosts = (each for each in description.workers if workflow in each.workflows)
    return [(each.namespace, each.task_queue) for each in hosts]


def described_after(olds: Sequence[Description], system: ir.System) -> Description:
    """With the fields marked that the payloads of earlier designs may not fit."""
    description = describe(system)
    late = {x for old in olds for x in Comparison(old, description, system).types.late}
    return describe(system, frozenset(late)) if late else description


class Comparison:
    """`new` describes `system`. Every table is by the keys of the old design."""

    def __init__(self, old: Description, new: Description, system: ir.System) -> None:
        self.old, self.new, self._system = old, new, system
        self.keys = {
            kind: _paired(contracts, new.contracts[kind])
            for kind, contracts in old.contracts.items()
        }
        """For each kind, the new key of each definition that is still there."""
        self.types = TypeMatch(old, new)
        self.signatures: dict[tuple[str, str], list[Finding]] = {}
        """By kind and key."""
        for kind, pairs in self.keys.items():
            for before, after in pairs.items():
                was, now = old.contracts[kind][before], new.contracts[kind][after]
                self.signatures[kind, before] = list(self.types.signatures(was, now))
        self.types.finish()
        self._definitions = {each.signature.key: each for each in system.workflows}
        self.findings = cache(self._findings)

    def _findings(self, old: str) -> list[Finding]:
        """About a workflow that is still there."""
        new = self.keys["workflow"][old]
        read = partial(
            steps_of, self._system, self._definitions[new], self.new.late_fields
        )
        steps = compare_steps(self.old.workflows[old], self.new.workflows[new], read)
        return [*self.signatures["workflow", old], *steps]

    def needs_version(self, old: str) -> bool:
        if self.types.narrowed and self.types.narrowed & self.old.types_reached(old):
            return True
        return any(each.effect > Effect.HARMLESS for each in self.findings(old))

    def verdicts(self) -> list[Verdict]:
        """One for each definition that has changed in more than comments."""
        return [verdict for verdict in self._verdicts() if verdict.findings]

    def _verdicts(self) -> Iterator[Verdict]:
        for old, signature in self.old.contracts["workflow"].items():
            if new := self.keys["workflow"].get(old):
                moves = _moves(queues_of(self.old, old), queues_of(self.new, new))
                findings = [*self.findings(old), *moves]
            else:
                findings = [_dropped(signature)]
            yield Verdict("workflow", old, tuple(findings))
        kept = set(self.keys["workflow"].values())
        for new, signature in self.new.contracts["workflow"].items():
            if new not in kept:
                quote = Quote(signature.at, f"workflow {signature.name}")
                finding = Finding(Effect.HARMLESS, "the workflow is new", new=(quote,))
                yield Verdict("workflow", new, (finding,))
        for key in self.keys["activity"]:
            yield Verdict("activity", key, tuple(self.signatures["activity", key]))
        for key, signature in self.old.contracts["operation"].items():
            found = self.signatures.get(("operation", key), [_dropped(signature)])
            yield Verdict("operation", _wire_name(key, signature), tuple(found))
        for name, faults in sorted(self.types.faults.items()):
            yield Verdict("type", name, tuple(faults))


def _wire_name(key: str, signature: Contract) -> str:
    return key.removeprefix(f"{signature.package}.") if signature.package else key


def _paired(old: Mapping[str, Contract], new: Mapping[str, Contract]) -> dict[str, str]:
    """Temporal knows no packages, so a definition may move between them."""
    moved = {_wire_name(key, each): key for key, each in new.items() if key not in old}
    uses = Counter(_wire_name(key, each) for key, each in old.items())
    pairs = {}
    for key, each in old.items():
        name = _wire_name(key, each)
        if key in new:
            pairs[key] = key
        elif uses[name] == 1 and name in moved:
            pairs[key] = moved[name]
    return pairs


def _moves(old: list[QueueAddress], new: list[QueueAddress]) -> Iterator[Finding]:
    for place in old:
        if not any(same_queue(place, each) for each in new):
            yield Finding(
                Effect.BREAKS_REPLAY,
                f'it no longer runs on task queue "{place[1]}", where its old runs stay',
                remedy="release the old design first, and `twfgen scaffold` keeps a "
                "worker there until that release is retired",
            )


def _dropped(signature: Contract) -> Finding:
    kind = signature.kind
    remedy = (
        "release the old design first, and `twfgen scaffold` keeps the workflow "
        "registered until that release is retired"
        if kind == "workflow"
        else "keep the operation until no open run can call it"
    )
    return Finding(
        Effect.BREAKS_REPLAY if kind == "workflow" else Effect.BREAKS_PAYLOADS,
        f"the {kind} is removed, and old runs may still need it",
        old=(Quote(signature.at, f"{kind} {signature.name}"),),
        remedy=remedy,
    )
