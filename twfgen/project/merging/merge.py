"""Merges the design into all of the user's files, which refer to one another."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from twfgen.diagnostics import Diagnostics
from twfgen.hashing import digest
from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.merging.blank_lines import close_seams
from twfgen.project.merging.entries import ADDED, definition_entries, import_entries
from twfgen.project.merging.file_merge import FileMerge
from twfgen.project.merging.imports import update_imports
from twfgen.project.merging.python_file import PyDefinition, PythonFile, mentions
from twfgen.project.merging.user_code import UserCode


class Outcome(NamedTuple):
    change: Change
    """It is `precious` if the file holds code of the user's."""
    entries: lock.Entries
    """Those of the file's definitions and imports."""


def merge_files(
    wanted: Mapping[str, str],
    code: UserCode,
    diagnostics: Diagnostics,
    needed: Collection[str],
) -> dict[str, Outcome]:
    """`wanted` is what twfgen would write, and "" for a file that the design dropped.

    `needed` has the lock's keys of the definitions that stay although it drops them.
    """
    homes = {path: code.settle(path, text) for path, text in wanted.items()}
    others = [path for path in code.modules if path not in homes.values()]
    moved = code.activities_in(others)
    was_interrupted = code.recorded.fact(lock.UNFINISHED)

    @cache
    def models() -> dict[str, PyDefinition]:
        """The design's, and those that it has dropped but the user still has."""
        paths = [path for path in wanted if path.endswith("/models.py")]
        files = [code.parsed(homes[path]) for path in paths]
        files += (PythonFile(wanted[path]) for path in paths)
        return {name: x for file in files for name, x in file.definitions.items()}

    merges: dict[str, FileMerge] = {}
    outcomes: dict[str, Outcome] = {}
    for path, text in wanted.items():
        home, recorded = homes[path], code.recorded.parts(path)
        content = code.content(home)
        if content and as_text(content) == text:
            is_sure = len(recorded.get("", ())) == 1 and not was_interrupted
            if is_sure and _was_generated(text, recorded):
                entries = code.recorded.definitions(path)
            else:
                entries = _entries(PythonFile(text))
            outcomes[path] = Outcome(code.change(home, content), entries)
            continue
        file = PythonFile(text)
        generated = definition_entries(file)
        if content is None:
            is_written_whole = not (moved and "defn" in text)
        else:
            # What the design has dropped may have to stay, for other code that uses it.
            had = code.recorded.definitions(path)
            has_lost = any(had[key] != ADDED for key in had.keys() - generated.keys())
            is_untouched = _can_replace(content, recorded, generated, moved)
            is_written_whole = is_untouched and bool(text) and not has_lost
        if is_written_whole:
            entries = generated | import_entries(file)
            outcomes[path] = Outcome(code.change(home, text.encode()), entries)
        else:
            elsewhere = moved | code.activities_in([home])
            prefix = f"{path}::"
            keys = [e.removeprefix(prefix) for e in needed if e.startswith(prefix)]
            merges[path] = FileMerge(
                home,
                file,
                generated,
                recorded,
                code,
                diagnostics,
                elsewhere,
                keys,
                models,
            )
    exported = _settle_dropped(list(merges.values()), set(homes.values()), code)
    designed = {
        key: code.folder.shown(home)
        for path, home in homes.items()
        for key in (
            merges[path].generated if path in merges else outcomes[path].entries
        )
        if key != "Activities"
    }
    for path, merge in merges.items():
        merge.report_kept(designed)
        outcomes[path] = _finish(merge, exported, moved, code)
    return outcomes


def _was_generated(text: str, recorded: lock.Entries) -> bool:
    """Whether the lock has this very text as what twfgen wrote for the whole file."""
    start = f"{lock.MERGED} {digest(text)}"
    return any(value.startswith(start) for value in recorded.get("", ()))


def _can_replace(
    content: bytes | None,
    recorded: lock.Entries,
    generated: lock.Entries,
    moved: Collection[str],
) -> bool:
    """Whether a file is just as twfgen wrote it, and the user has nowhere written an
    activity that its new text would give them again."""
    return (
        content is not None
        and b"\r" not in content
        and _was_generated(as_text(content), recorded)
        and generated.keys().isdisjoint(moved)
    )


def _entries(file: PythonFile) -> lock.Entries:
    """For a file that is just as it was generated."""
    return definition_entries(file) | import_entries(file)


def _settle_dropped(
    merges: list[FileMerge], homes: set[str], code: UserCode
) -> set[str]:
    """Removes what the design has dropped, unless code that stays refers to it.

    Returns what the user's other modules mention.
    """
    waiting = [(merge, each) for merge in merges for each in merge.dropped]
    names = {each.name for _, each in waiting}
    for merge in merges:
        gone = merge.mine.imports.keys() - merge.wanted.imports.keys()
        names |= {each.binds for each in gone if each.key in merge.recorded}
    outside = code.mentions_outside(homes, names) if names else set()
    within = {merge: merge.users_mentions() for merge in merges if waiting}
    anywhere = outside.union(*within.values())
    while needed := [
        (merge, each)
        for merge, each in waiting
        if _is_mentioned(each, merge.path, within[merge], anywhere)
    ]:
        for merge, each in needed:
            merge.keep(each, "your code uses it")
            within[merge] |= (more := mentions([each.statement]))
            anywhere |= more
        waiting = [pair for pair in waiting if pair[1].key not in pair[0].entries]
    for merge, each in waiting:
        merge.drop(each)
    return outside


def _is_mentioned(
    each: PyDefinition, path: str, here: set[str], anywhere: set[str]
) -> bool:
    name = each.name
    if each.kind == "field":
        return f".{name}" in anywhere
    if each.owner:
        return bool({f"self.{name}", f"{each.owner.name}.{name}"} & anywhere)
    if each.kind == "function":
        module = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        return name in here or bool({f"{module}.{name}", f"import {name}"} & anywhere)
    return name in anywhere or f".{name}" in anywhere


def _finish(
    merge: FileMerge, exported: set[str], moved: Collection[str], code: UserCode
) -> Outcome:
    package, wanted = code.settings.package, merge.wanted
    before = code.content(merge.path)
    is_all_designed = merge.entries == merge.generated
    if is_all_designed and _can_replace(before, merge.recorded, merge.generated, moved):
        entries = merge.generated | import_entries(wanted)
        return Outcome(code.change(merge.path, wanted.text.encode() or None), entries)
    merge.fill_emptied_classes()
    try:
        file = merge.mine.edited(merge.edits)
        file, added = update_imports(
            file, wanted, merge.recorded, exported, package, bool(merge.edits)
        )
        file = close_seams(file, package)
        is_users = merge.has_users_definitions() or not file.is_like(wanted)
    except SyntaxError as error:
        raise ProjectError(
            code.folder.shown(merge.path),
            "CANNOT_MERGE",
            "twfgen cannot update this file as it is laid out",
            "nothing was changed; format it with black or ruff, and run again",
        ) from error
    entries = merge.entries | {each.key: ADDED for each in added}
    if not wanted.text and not file.text.strip():
        return Outcome(code.change(merge.path, None), {})
    after = before if file is merge.mine else code.encoded(merge.path, file.text)
    return Outcome(code.change(merge.path, after, precious=is_users), entries)
