"""What a comparison of two designs finds."""

from enum import IntEnum
from typing import NamedTuple

from twfgen.diagnostics import Position


class Effect(IntEnum):
    """What a change does to runs in flight; each is worse than the one before."""

    HARMLESS = 1
    CHANGES_DATA = 2
    BREAKS_REPLAY = 3
    BREAKS_PAYLOADS = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


class Quote(NamedTuple):
    at: Position
    text: str


class DiffFinding(NamedTuple):
    effect: Effect
    message: str
    old: tuple[Quote, ...] = ()
    new: tuple[Quote, ...] = ()
    remedy: str = ""
    gives: str = ""
    """What open runs gain by a harmless change, which frozen versions go without."""


class Verdict(NamedTuple):
    """The findings about one definition, such as a workflow or a type."""

    kind: str
    name: str
    findings: tuple[DiffFinding, ...]
    misses: tuple[str, ...] = ()
    """About the live versions that the change does not reach."""

    @property
    def effect(self) -> Effect:
        return max(finding.effect for finding in self.findings)

    @property
    def remedy(self) -> str:
        worst = max(self.findings, key=lambda finding: finding.effect)
        if self.misses and worst.effect is Effect.HARMLESS and not worst.remedy:
            return "none needed for runs on the current version, which it reaches"
        return worst.remedy or _REMEDIES[worst.effect]


_REMEDIES = {
    Effect.HARMLESS: "none needed; the change reaches running workflows",
    Effect.CHANGES_DATA: "if the old design is released, `twfgen scaffold` gives this a "
    "new version, so that no run mixes old and new values",
    Effect.BREAKS_REPLAY: "release the old design first, and `twfgen scaffold` gives "
    'this a new version; to reach running workflows, guard it with `if (patched("id")):`',
    Effect.BREAKS_PAYLOADS: "no version can help: add only trailing parameters that "
    "are optional or have defaults, or give the definition a new name",
}
