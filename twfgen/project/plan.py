"""Who owns what: decides what a run changes, and changes nothing itself."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.output import Files, Ownership
from twfgen.emit.project.support import support_files
from twfgen.hashing import digest
from twfgen.project.config import PYPROJECT
from twfgen.project.disk import lock
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.recognition import is_recorded
from twfgen.project.disk.transaction import Change
from twfgen.project.finishing import Finishing
from twfgen.project.git_history import Branches
from twfgen.project.merging.merge import merge_files
from twfgen.project.merging.moved_modules import report_moved_imports, support_named
from twfgen.project.merging.stubs import stubs_in
from twfgen.project.merging.user_code import UserCode
from twfgen.settings import Settings, package_folder

_MARK = re.compile(r"\b(generated|written|frozen) by twfgen\b", re.IGNORECASE)
_NO_CODE = re.compile(r'("""(?:(?!""").)*""")?\s*', re.DOTALL)


class Generated(NamedTuple):
    """What a project should hold."""

    files: Files
    releases: Sequence[int] = ()
    """The numbers of the live ones."""
    to_store: Sequence[Change] = ()
    """Changes to the stored releases, made in the same transaction."""
    needed_helpers: Collection[str] = ()
    """As `path::name`, the helpers that only released code may still call."""


class UpdatePlan:
    """What disagrees with the design, or stops the run, goes to `diagnostics`."""

    def __init__(
        self,
        folder: Folder,
        settings: Settings,
        wanted: Generated,
        finishing: Finishing,
        diagnostics: Diagnostics,
        force: bool,
    ) -> None:
        self._folder, self._settings, self._force = folder, settings, force
        self._diagnostics, self._needed = diagnostics, wanted.needed_helpers
        self.changes: list[Change] = []
        self.blocked = False
        """Going on would lose someone's work."""
        self.backups: list[str] = []
        self.kept: list[str] = []
        """The user's files that differ from what twfgen would write."""
        self._finishing = finishing
        self.old, self.new = finishing.old, lock.Lock()
        self.files = finishing.finished(wanted.files)
        self._branches = Branches(folder, self.old)
        self.new.add(lock.PACKAGE, settings.package)
        self.new.add(lock.SOURCE_DIR, settings.source_dir)
        self.new.add_releases(wanted.releases)

        self.is_guest = (
            PYPROJECT in self.files
            and not self.old.hashes(PYPROJECT, lock.ONCE)
            and folder.read(PYPROJECT) is not None
            and folder.text(PYPROJECT) != self.files[PYPROJECT].text
        )
        """This is the first run in a repo that has its own pyproject.toml."""

        merged: dict[str, str] = {}
        generated: dict[str, str | None] = {}
        for path in sorted({*self.files, *filter(self._is_stale, self.old.paths())}):
            file = self.files.get(path)
            if file and file.ownership is Ownership.ONCE:
                self._write_once(path, file.text)
            elif settings.is_taken_over(path):
                if file:
                    self._leave(path, file.text)
            elif file and file.ownership is Ownership.MERGED:
                merged[path] = file.text
            elif file is None and self.old.hashes(path, lock.MERGED):
                merged[path] = ""
            else:
                generated[path] = file.text if file else None
        users_code = self._merge(merged, set(generated))
        self.stubs = [
            stub
            for path, content in users_code.items()
            if path.startswith(f"{settings.package_dir}/")
            for stub in stubs_in(path, content)
        ]
        support = finishing.finished(self._support_for(users_code))
        generated |= {path: file.text for path, file in support.items()}
        for path, text in generated.items():
            self._generate(path, text)
        self.changes.sort(key=lambda change: change.path not in self.backups)

        before, after = folder.read(lock.NAME), self.new.text()
        self.lock_change = Change(lock.NAME, before, after.encode())
        self.lock_differs = before is None or as_text(before) != after

    def _record(self, path: str, kind: str, text: str) -> None:
        self.new.add(path, self._finishing.entry(path, kind, text))

    def _merge(self, wanted: dict[str, str], twfgens: set[str]) -> dict[str, bytes]:
        """Returns all of the user's Python, as it is going to be."""
        code = UserCode(self._folder, self._settings, self.old, twfgens)
        outcomes = merge_files(wanted, code, self._diagnostics, self._needed)
        for path, (change, entries) in outcomes.items():
            if change.after is not None:
                self._record(path, lock.MERGED, wanted[path])
            self.new.add_parts(path, entries)
            self._record_places(path, change.after or b"")
            if change.before != change.after:
                self.changes.append(change)
            if change.precious:
                self.kept.append(change.path)
        return code.after(self.changes)

    def _record_places(self, path: str, content: bytes) -> None:
        """A helper that the design has dropped keeps its place for as long as it stays."""
        places = self.files[path].places if path in self.files else {}
        for name, place in places.items():
            self.new.add(path, place, lock.PLACE + name)
        for name, earlier in self.old.places(path).items():
            word = rf"\b{re.escape(name)}\b"
            if name not in places and re.search(word, as_text(content)):
                self.new.add_parts(path, {lock.PLACE + name: earlier})

    def _support_for(self, users_code: Mapping[str, bytes]) -> Files:
        """The support that only the user's own code still imports."""
        texts = {path: as_text(content) for path, content in users_code.items()}
        report_moved_imports(texts, self._folder, self._settings, self._diagnostics)
        package, top = self._settings.package, self._settings.source_dir
        named = {n for text in texts.values() for n in support_named(text, package)}
        imported = (
            n for n in named if f"{package_folder(top, n)}.py" not in self.files
        )
        return {
            path: file
            for path, file in support_files(self._settings, imported).items()
            if path not in self.files and not self._settings.is_taken_over(path)
        }

    def _is_stale(self, path: str) -> bool:
        """A lock file may say anything, so only a plain file of the project counts."""
        whole = os.path.join(self._folder.root, path)
        return (
            path not in self.files
            and path == posixpath.normpath(path)
            and not path.startswith(("/", "../"))
            and any(self.old.hashes(path, k) for k in (lock.GENERATED, lock.MERGED))
            and self._folder.holds(path)
            and os.path.isfile(whole)
            and not os.path.islink(whole)
        )

    def _write_once(self, path: str, text: str) -> None:
        self.new.add(path, lock.ONCE)
        is_needed = path.endswith(".py") or path == PYPROJECT
        is_unwanted = self.is_guest or self.old.hashes(path, lock.ONCE)
        if (is_needed or not is_unwanted) and not self._folder.exists(path):
            self.changes.append(Change(path, None, text.encode()))

    def _leave(self, path: str, text: str) -> None:
        self._record(path, lock.TAKEN_OVER, text)
        if not self._folder.exists(path):
            self.changes.append(Change(path, None, text.encode()))
            return
        self.kept.append(path)
        kinds = (lock.TAKEN_OVER, lock.GENERATED)
        earlier = [words for kind in kinds for words in self.old.hashes(path, kind)]
        now = {digest(text), self._finishing.sources[path]}
        if earlier and all(map(now.isdisjoint, earlier)):
            self._diagnostics.warning(
                Position(self._folder.shown(path), 1, 1),
                "TAKEN_OVER",
                "the design changed this file, but you have taken it over",
                "make the change by hand; to see it, scaffold into an empty folder",
            )

    def _generate(self, path: str, text: str | None) -> None:
        """`text` is None for a file that the design no longer has."""
        before, after = self._folder.read(path), None
        if before is not None and self._is_their_package(path, before, text):
            return
        if text is not None:
            after = text.encode()
            self._record(path, lock.GENERATED, text)
        if before == after:
            return
        # An empty file is what a power cut leaves, and holds nothing to lose.
        if before:
            found, recorded = as_text(before), self.old.hashes(path, lock.GENERATED)
            if found == text:
                return
            if not any(digest(found) in words for words in recorded):
                if is_recorded(path, found, self.new):
                    return  # The user has only reformatted it.
                is_edited = not (
                    is_recorded(path, found, self.old)
                    or self._branches.explain(path, found, text)
                )
                if is_edited and not self._may_overwrite(path, before, bool(recorded)):
                    return
            if after and b"\r\n" in before:
                after = after.replace(b"\n", b"\r\n")
        self.changes.append(Change(path, before, after))

    def _is_their_package(self, path: str, content: bytes, text: str | None) -> bool:
        """An `__init__.py` that twfgen has no code for may hold anything, or nothing."""
        if not (path.endswith("/__init__.py") and _NO_CODE.fullmatch(text or "")):
            return False
        found = as_text(content)
        return found != text and not is_recorded(path, found, self.old)

    def _may_overwrite(self, path: str, content: bytes, is_locked: bool) -> bool:
        is_marked = path.startswith(".twfgen/") or _MARK.search(as_text(content))
        is_twfgens = is_locked or is_marked
        if is_twfgens and self._force:
            backup, number = f"{path}.bak", 1
            while self._folder.exists(backup):
                backup = f"{path}.{(number := number + 1)}.bak"
            self.backups.append(backup)
            self.changes.append(Change(backup, None, content, precious=True))
            return True
        self.blocked = True
        take_over = (
            f'or keep it for good with take_over = ["{path}"] '
            f"under [tool.twfgen] in {PYPROJECT}"
        )
        verb = "overwrite" if path in self.files else "remove"
        code = "HAND_EDITED"
        remedy = f"use --force to {verb} it and keep a backup, {take_over}"
        if is_locked:
            message = "this generated file was edited by hand"
        elif is_twfgens:
            message = f"this generated file is not in {lock.NAME}, and may hold edits"
        else:
            code, message = "IN_THE_WAY", "twfgen needs this path, and a file is there"
            package = self._settings.package
            elsewhere = (
                f"generate beside your code with --package {package}.generated"
                if self.is_guest and path.startswith(f"{self._settings.package_dir}/")
                else "choose another package or folder"
            )
            remedy = f"move the file, {elsewhere}, {take_over}"
        at = Position(self._folder.shown(path), 1, 1)
        self._diagnostics.error(at, code, message, remedy)
        return False
