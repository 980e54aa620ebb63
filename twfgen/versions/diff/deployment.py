"""Changes to what a design asks of its workers and its server."""

from collections.abc import Iterator

from twfgen.versions.diff.description import Description
from twfgen.versions.diff.findings import DiffFinding, Effect, Quote, Verdict
from twfgen.versions.diff.payloads import TypeMatch, retyped

_APPLY = "none needed for open runs; `schedules apply` brings the server up to date"


def compare_deployment(
    old: Description, new: Description, types: TypeMatch
) -> Iterator[Verdict]:
    """A verdict for each config, search attribute and schedule that has changed."""
    for name in new.configs:
        if finding := _config(name, old, new, types):
            quote = Quote(new.configs[name].at, f"config {name}")
            yield Verdict("config", name, (finding._replace(new=(quote,)),))
    for name, now in new.search_attributes.items():
        was = old.search_attributes.get(name, now)
        if was.present() != now.present():
            finding = retyped(Effect.BREAKS_PAYLOADS, f"`{name}`", was, now)
            yield Verdict("search attribute", name, (finding,))
    for name in old.schedules | new.schedules:
        before, after = old.schedules.get(name), new.schedules.get(name)
        if before != after:
            change = (
                "changes" if before and after else "is new" if after else "is removed"
            )
            finding = DiffFinding(
                Effect.HARMLESS, f"the schedule {change}", remedy=_APPLY
            )
            yield Verdict("schedule", name, (finding,))


def _config(
    name: str, old: Description, new: Description, types: TypeMatch
) -> DiffFinding | None:
    """A worker has one value of it, which it gives to the runs of every version."""
    was, now = old.configs.get(name), new.configs[name]
    if was is None:
        remedy = (
            "" if now.has_default else f"start each worker with --param {name}=VALUE"
        )
        return DiffFinding(Effect.HARMLESS, "the config is new", remedy=remedy)
    if types.fault(was.type, now.type):
        return retyped(Effect.BREAKS_PAYLOADS, f"`{name}`", was.type, now.type)
    if (was.has_default, was.default) != (now.has_default, now.default):
        remedy = "none needed; a run keeps the value that it began with"
        return DiffFinding(Effect.HARMLESS, "its default changes", remedy=remedy)
    return None
