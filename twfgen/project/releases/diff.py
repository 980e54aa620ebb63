"""`diff`: finds the two designs that it names, and compares them."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from twfgen import ir
from twfgen.analysis.design import Design
from twfgen.analysis.resolution import resolve, resolve_files
from twfgen.analysis.resolve.sources import find_designs
from twfgen.diagnostics import Diagnostics
from twfgen.parser.parse import parse_file
from twfgen.project.config import Config, find_project
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.releases.git_revisions import check_out
from twfgen.project.releases.snapshot import lowered
from twfgen.project.releases.store import ReleaseStore
from twfgen.project.releases.versioned import compare_with
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import describe
from twfgen.versions.diff.findings import Verdict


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
    store = ReleaseStore(folder, settings) if config else None
    if old is None and not (store and store.releases):
        message = "there is no release to compare with"
        raise ProjectError(folder.root, "NO_RELEASE", message, "name the OLD design")
    before = None if old is None else _read([old], designs[0], settings, diagnostics)
    after = _read(designs, old or ".", settings, diagnostics)
    if after is None:
        return []
    verdicts = []
    if before:
        verdicts = Comparison(describe(before), describe(after), after).verdicts()
    if not (store and store.releases):
        return verdicts
    versioning = compare_with(store, after, store.releases, Diagnostics())
    if before is None:
        verdicts = versioning.comparisons[store.releases[-1].number].verdicts()
    released = (each for each in versioning.lineages if each.appearances)
    misses = {("workflow", each.last.key): tuple(each.misses()) for each in released}
    return [each._replace(misses=misses.get(each[:2], ())) for each in verdicts]


def _read(
    specs: list[str], other: str, settings: Settings, diagnostics: Diagnostics
) -> ir.System | None:
    found = Diagnostics()
    if len(specs) > 1 or os.path.lexists(specs[0]) or _is_missing_file(specs[0]):
        design = resolve([Path(each) for each in specs], settings, found)
    else:
        design = _read_revision(specs[0], other, settings, found)
    return lowered(design, found, diagnostics)


def _is_missing_file(spec: str) -> bool:
    return spec.endswith(".twf") and ":" not in spec


def _read_revision(
    spec: str, other: str, settings: Settings, diagnostics: Diagnostics
) -> Design:
    with TemporaryDirectory() as folder:
        design, revision = check_out(spec, other, Path(folder))
        files = []
        for path in find_designs([design], diagnostics):
            shown = f"{revision}:{path.relative_to(folder).as_posix()}"
            files.append(parse_file(path, shown, diagnostics))
            files[-1].path = str(path)  # Its module is looked for from there.
        return resolve_files(files, settings, diagnostics)
