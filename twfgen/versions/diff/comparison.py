"""Compares two designs, one definition at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from twfgen import ir
from twfgen.language.name_patterns import family_shape
from twfgen.versions.diff.behaviour import compare_steps
from twfgen.versions.diff.deployment import compare_deployment
from twfgen.versions.diff.description import Contract, Description, describe, types_in
from twfgen.versions.diff.expressions import ExpressionReader
from twfgen.versions.diff.findings import DiffFinding, Effect, Quote, Verdict
from twfgen.versions.diff.payloads import TypeMatch
from twfgen.versions.diff.signatures import compare_signatures
from twfgen.versions.diff.steps import Sections, StepReader, kind_of

QueueAddress = tuple[str | None, str]
"""A namespace and a task queue."""
_IF_DROPPED = (
    "first see that no open run was sent that in a signal: "
    "it dropped the signal, and a replay would not"
)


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
        self.types = TypeMatch(old, new, system.types)
        self.signatures: dict[tuple[str, str], list[DiffFinding]] = {}
        """By kind and key."""
        for kind, pairs in self.keys.items():
            for before, after in pairs.items():
                was, now = old.contracts[kind][before], new.contracts[kind][after]
                found = compare_signatures(was, now, self.types)
                self.signatures[kind, before] = list(found)
        self.deployment = list(compare_deployment(old, new, self.types))
        self.types.finish()
        self._definitions = {each.signature.key: each for each in system.workflows}
        self.findings = cache(self._findings)

    def _findings(self, old: str) -> list[DiffFinding]:
        """About a workflow that is still there."""
        new = self.keys["workflow"][old]
        now, new_defaults = self.new.workflows[new], frozenset(self.types.new_defaults)

        def read(answers: Mapping[str, bool]) -> Sections:
            if not (answers or new_defaults):
                return now.steps
            late = self.new.late_fields
            values = ExpressionReader(self._system, late, answers, new_defaults)
            return StepReader(self._definitions[new], values).sections()

        steps = compare_steps(self.old.workflows[old], now, read)
        return [*self.signatures["workflow", old], *steps, *self._by_its_types(old)]

    def _by_its_types(self, old: str) -> Iterator[DiffFinding]:
        if self.types.changed:
            for name in sorted(self.types.changed & self.old.types_reached(old)):
                yield DiffFinding(
                    Effect.CHANGES_DATA, f"it reads a `{name}` differently"
                )
        if admitted := self.newly_admitted(old):
            handlers = self.old.contracts["workflow"][old].handlers
            signals = (x for key, x in handlers.items() if kind_of(key) == "signal")
            is_sent = self.types.widened.keys() & self.old.types.reached(
                types_in(signals)
            )
            yield DiffFinding(
                Effect.HARMLESS,
                f"it now takes {' and '.join(admitted)}",
                remedy=_IF_DROPPED if is_sent else "",
            )

    def newly_admitted(self, old: str) -> list[str]:
        """The values that a workflow of the old design would refuse, and now takes."""
        widened = self.types.widened
        reached = widened.keys() & self.old.types_reached(old) if widened else ()
        return [each for name in sorted(reached) for each in widened[name]]

    def needs_version(self, old: str) -> bool:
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
                finding = DiffFinding(
                    Effect.HARMLESS, "the workflow is new", new=(quote,)
                )
                yield Verdict("workflow", new, (finding,))
        for kind in ("activity", "external workflow"):
            for key in self.keys[kind]:
                yield Verdict(kind, key, tuple(self.signatures[kind, key]))
        for key, signature in self.old.contracts["operation"].items():
            found = self.signatures.get(("operation", key), [_dropped(signature)])
            yield Verdict("operation", _wire_name(key, signature), tuple(found))
        for name, of_type in sorted(self.types.findings.items()):
            yield Verdict("type", name, tuple(of_type))
        yield from self.deployment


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


def _moves(old: list[QueueAddress], new: list[QueueAddress]) -> Iterator[DiffFinding]:
    for place in old:
        if not any(same_queue(place, each) for each in new):
            yield DiffFinding(
                Effect.BREAKS_REPLAY,
                f'it no longer runs on task queue "{place[1]}", where its old runs stay',
                remedy="release the old design first, and `twfgen scaffold` keeps a "
                "worker there until that release is retired",
            )


def _dropped(signature: Contract) -> DiffFinding:
    kind = signature.kind
    remedy = (
        "release the old design first, and `twfgen scaffold` keeps the workflow "
        "registered until that release is retired"
        if kind == "workflow"
        else "keep the operation until no open run can call it"
    )
    return DiffFinding(
        Effect.BREAKS_REPLAY if kind == "workflow" else Effect.BREAKS_PAYLOADS,
        f"the {kind} is removed, and old runs may still need it",
        old=(Quote(signature.at, f"{kind} {signature.name}"),),
        remedy=remedy,
    )
