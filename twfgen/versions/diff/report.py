"""What `diff` found, as text and as JSON."""

import json
from collections.abc import Iterator

from twfgen.diagnostics import Diagnostic
from twfgen.versions.diff.findings import Effect, Quote, Verdict

_MOST_QUOTED = 8


class Difference:
    """What a change of design does to running workflows."""

    def __init__(self) -> None:
        self.verdicts: list[Verdict] = []
        """One for each definition that changed in more than comments."""
        self.diagnostics: list[Diagnostic] = []
        """The errors that kept the designs from being compared."""
        self.sources: dict[str, list[str]] = {}

    @property
    def ok(self) -> bool:
        """Running workflows would replay, and their payloads load."""
        worst = max((each.effect for each in self.verdicts), default=Effect.HARMLESS)
        return not self.diagnostics and worst < Effect.BREAKS_REPLAY

    def text(self) -> str:
        if not self.verdicts:
            return "No change affects running workflows.\n"
        return "\n".join("".join(_lines(verdict)) for verdict in self.verdicts)

    def json(self) -> str:
        def quoted(quotes: tuple[Quote, ...]) -> list[dict[str, object]]:
            return [
                {"file": at.file, "line": at.line, "text": text} for at, text in quotes
            ]

        changes = [
            {
                "kind": verdict.kind,
                "name": verdict.name,
                "class": verdict.effect.label,
                "remedy": verdict.remedy,
                "misses": verdict.misses,
                "findings": [
                    {
                        "class": finding.effect.label,
                        "message": finding.message,
                        "old": quoted(finding.old),
                        "new": quoted(finding.new),
                    }
                    for finding in verdict.findings
                ],
            }
            for verdict in self.verdicts
        ]
        return json.dumps({"replayable": self.ok, "changes": changes}, indent=2)


def _lines(verdict: Verdict) -> Iterator[str]:
    label = verdict.effect.label.replace("-", " ")
    if verdict.effect is Effect.CHANGES_DATA:
        label = f"replays, but {label}"
    yield f"{verdict.kind} {verdict.name}: {label}\n"
    for finding in verdict.findings:
        yield f"  {finding.message}\n"
        for sign, quotes in (("-", finding.old), ("+", finding.new)):
            for at, text in quotes[:_MOST_QUOTED]:
                shown = "".join(c if c.isprintable() else " " for c in text)
                yield f"    {sign} {at.file}:{at.line}: {shown}\n"
            if len(quotes) > _MOST_QUOTED:
                yield f"    {sign} and {len(quotes) - _MOST_QUOTED} more\n"
    yield from (f"  {each}\n" for each in verdict.misses)
    yield f"  remedy: {verdict.remedy}\n"
