"""`diff`: reads two designs, compares them, and words the outcome."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from twfgen.analysis.analyse import analyse, analyse_design
from twfgen.analysis.program import Program
from twfgen.analysis.resolution import resolve_files
from twfgen.analysis.resolve.sources import find_designs
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.parser.parse import parse_file
from twfgen.project.config import Config, find_project
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.releases.git_revisions import check_out
from twfgen.project.releases.loading import load
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import describe
from twfgen.versions.diff.findings import Effect, Quote, Verdict, pass_on_errors
from twfgen.versions.releases.versioning import Versioning

_MOST_QUOTED = 8


class Difference:
    """`verdicts` has an entry for each definition that changed in more than comments."""

    def __init__(self) -> None:
        self.verdicts: list[Verdict] = []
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


def compare(
    old: str | None, new: str | None, diagnostics: Diagnostics
) -> list[Verdict]:
    """Without `new`, it is the project's design; without `old`, its last release."""
    is_path = new is not None and os.path.exists(new)
    root = (find_project(str(new)) if is_path else None) or find_project()
    folder = Folder(root or ".")
    config = Config(folder, diagnostics) if root or new is None else None
    designs = config.designs([new] if new else []) if config else [str(new)]
    settings = config.settings(designs, folder.read_lock()) if config else Settings()
    releases = load(folder, settings).releases if config else []
    if old is None and not releases:
        message = "there is no release to compare with"
        raise ProjectError(folder.root, "NO_RELEASE", message, "name the OLD design")
    before = None if old is None else _read([old], designs[0], settings, diagnostics)
    after = _read(designs, old or ".", settings, diagnostics)
    if diagnostics.has_errors:
        return []
    verdicts = []
    if before:
        verdicts = Comparison(describe(before), describe(after), after).verdicts()
    if not releases:
        return verdicts
    versioning = Versioning(folder, releases, after, settings, Diagnostics())
    if before is None:
        verdicts = versioning.pasts[-1].comparison.verdicts()
    misses = {
        ("workflow", each.appearances[-1].key): tuple(each.misses())
        for each in versioning.lineages
        if each.appearances
    }
    return [each._replace(misses=misses.get(each[:2], ())) for each in verdicts]


def _read(
    specs: list[str], other: str, settings: Settings, diagnostics: Diagnostics
) -> Program:
    found = Diagnostics()
    if len(specs) > 1 or os.path.lexists(specs[0]) or _is_missing_file(specs[0]):
        program = analyse([Path(each) for each in specs], settings, found)
    else:
        program = _read_revision(specs[0], other, settings, found)
    pass_on_errors(found, diagnostics)
    return program


def _is_missing_file(spec: str) -> bool:
    return spec.endswith(".twf") and ":" not in spec


def _read_revision(
    spec: str, other: str, settings: Settings, diagnostics: Diagnostics
) -> Program:
    with TemporaryDirectory() as folder:
        design, revision = check_out(spec, other, Path(folder))
        files = []
        for path in find_designs([design], diagnostics):
            shown = f"{revision}:{path.relative_to(folder).as_posix()}"
            files.append(parse_file(path, shown, diagnostics))
            files[-1].path = str(path)  # Its module is looked for from there.
        return analyse_design(resolve_files(files, settings, diagnostics), diagnostics)
