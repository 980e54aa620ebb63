"""Makes one module out of what a merge of branches left in a file of the user's.

What twfgen wrote gives way, as it is about to be brought up to date. What the user
wrote on either branch is kept, and where they wrote two things it is theirs to decide.
"""

import ast
from collections.abc import Iterator, Mapping

from twfgen.project.disk.conflicts import sides_of
from twfgen.project.disk.lock import Entries
from twfgen.project.merging.blank_lines import close_seams
from twfgen.project.merging.entries import untouched_start
from twfgen.project.merging.imports import with_imports
from twfgen.project.merging.python_file import SEAM, Edit, PyDefinition, PythonFile


def reconciled(text: str, recorded: Entries, package: str) -> str:
    """The text is returned as it is if only its owner can settle it."""
    merge = _Reconciling(recorded)
    sides = sides_of(text)
    try:
        files = [merge.without_twins(PythonFile(each)) for each in sides or [text]]
        ours, theirs = files[0], files[-1]
        if sides is None:
            return close_seams(ours, package).text
        file = ours.edited(list(merge.grafts(ours, theirs, None, theirs.definitions)))
        missing = theirs.imports.keys() - ours.imports.keys()
        file = close_seams(with_imports(file, missing, (), recorded, package), package)
        kept = set(file.text.splitlines()).union(*map(merge.twfgens_lines, files))
    except (SyntaxError, ValueError, _BothWrote):
        return text
    lines = {line for each in files for line in each.text.splitlines()}
    is_lost = any(line.strip() for line in lines - kept - {SEAM.strip()})
    return text if is_lost else file.text


class _BothWrote(Exception):
    pass


class _Reconciling:
    def __init__(self, recorded: Entries) -> None:
        self._recorded = recorded

    def without_twins(self, file: PythonFile) -> PythonFile:
        """Both branches may have added one definition, at different places."""
        while edit := next(self._twins_to_drop(file), None):
            file = file.edited([edit])
        return file

    def grafts(
        self,
        ours: PythonFile,
        theirs: PythonFile,
        owner: PyDefinition | None,
        wanted: Mapping[str, PyDefinition],
    ) -> Iterator[Edit]:
        """The edits that give `ours` what the user wrote in `theirs`."""
        present = owner.members if owner else ours.definitions
        # A graft goes after the definition before it, but never among the imports.
        starts = (e.comments_start for e in present.values() if e.kind != "docstring")
        at = min(starts, default=owner.end if owner else len(ours.lines))
        for key, other in wanted.items():
            mine = present.get(key)
            if mine is None:
                text = theirs.between(other.comments_start, other.end)
                yield Edit(at, at, SEAM + text + SEAM)
                continue
            at = at if mine.kind == "docstring" else mine.end
            is_same = ours.fingerprint(mine) == theirs.fingerprint(other)
            if not is_same and not self._is_untouched(theirs, other):
                if not self._is_untouched(ours, mine):
                    raise _BothWrote
                yield Edit(mine.comments_start, mine.own_end, theirs.own_text(other))
            yield from self.grafts(ours, theirs, mine, other.members)

    def twfgens_lines(self, file: PythonFile) -> Iterator[str]:
        """Those that may go. Imports do, as their names are merged one by one."""
        for each in file.all_definitions():
            if self._is_untouched(file, each):
                yield from file.own_text(each).splitlines()
        for statement in file.tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                lines = file.between(statement.lineno - 1, statement.end_lineno or 0)
                yield from (line for line in lines.splitlines() if "#" not in line)

    def _twins_to_drop(self, file: PythonFile) -> Iterator[Edit]:
        for twins in file.twins():
            for each in twins:
                parts = (each, *each.members.values())
                if all(self._is_untouched(file, part) for part in parts):
                    yield Edit(each.comments_start, each.end, SEAM)

    def _is_untouched(self, file: PythonFile, definition: PyDefinition) -> bool:
        entries = self._recorded.get(definition.key, [])
        return untouched_start(file, definition, entries) == definition.comments_start
