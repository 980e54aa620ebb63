"""A project as it was last scaffolded, which `release` and `retire` work on."""

import posixpath
from collections.abc import Callable, Sequence

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.output import Files
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.project import fingerprint, lock, transaction
from twfgen.project.config import Config
from twfgen.project.errors import ProjectError
from twfgen.project.folder import Folder, as_text
from twfgen.project.result import Result
from twfgen.project.update import update
from twfgen.settings import Settings
from twfgen.versions import store
from twfgen.versions.snapshot import SNAPSHOT, snapshot_files
from twfgen.versions.versioning import Versioning

Emit = Callable[[Program, Settings, Diagnostics, ReleaseFacts], Files]


class Scaffolded:
    """The caller holds the folder exclusively."""

    def __init__(
        self, folder: Folder, emit: Emit, result: Result, diagnostics: Diagnostics
    ) -> None:
        self.folder, self.result = folder, result
        self._emit, self._diagnostics = emit, diagnostics
        self._config, self._lock = Config(folder, diagnostics), folder.read_lock()
        self.design = store.texts_under(folder, SNAPSHOT)
        if not self.design or self._lock.fact(lock.UNFINISHED):
            message = "nothing has been scaffolded here, or the last run did not finish"
            remedy = "run `twfgen scaffold`"
            raise ProjectError(folder.root, "NOT_SCAFFOLDED", message, remedy)
        designs = map(folder.shown, self._config.values.get("designs") or ["design"])
        self.settings = self._config.settings(list(designs), self._lock)
        self.releases = store.live_releases(folder)

    def histories(self, name: str) -> str:
        return posixpath.normpath(f"{self.settings.tests_dir}/histories/{name}")

    def ready(self) -> Versioning | None:
        """None if something would stop the update, which is better known beforehand."""
        for path in filter(self._is_edited, self._lock.paths()):
            self._diagnostics.error(
                Position(self.folder.shown(path), 1, 1),
                "HAND_EDITED",
                "this generated file was edited by hand",
                "run `twfgen scaffold` first, which shows the ways out",
            )
        return self._versioning()

    def _is_edited(self, path: str) -> bool:
        known = {h for words in self._lock.hashes(path, lock.GENERATED) for h in words}
        if not known or path.endswith("/__init__.py") or not self.folder.holds(path):
            return False
        text = as_text(self.folder.read(path) or b"")
        is_intact = not text or fingerprint.digest(text) in known
        return not is_intact and fingerprint.of_file(path, text) not in known

    def change(self, changes: Sequence[transaction.Change]) -> Versioning | None:
        """Changes the store, and then the project to match. A scaffold completes it."""
        transaction.apply(self.folder, changes)
        self.releases = store.live_releases(self.folder)
        versioning, result = self._versioning(), self.result
        if versioning:
            files, notes = self._files(versioning), list(result.notes)
            found = self._diagnostics
            update(self.folder, files, self._config, self.settings, found, result)
            result.notes, result.kept, result.stubs = notes, [], []
        return versioning

    def _versioning(self) -> Versioning | None:
        found = Diagnostics()
        top = self.folder.shown(SNAPSHOT)
        program = store.analyse_copy(top, self.design, self.settings, found)
        versioning = None
        if not (found.has_errors or self._diagnostics.has_errors):
            versioning = Versioning(
                self.releases, program, self.design, self.settings, found
            )
        if versioning is None or found.has_errors:
            self._pass_on_errors(found)
            return None
        versioning.keep()
        return versioning

    def _pass_on_errors(self, found: Diagnostics) -> None:
        self._diagnostics.sources.update(found.sources)
        for at, severity, code, message, remedy in found.in_order():
            if severity == "error":
                self._diagnostics.error(at, code, message, remedy)

    def _files(self, versioning: Versioning) -> Files:
        def emit(facts: ReleaseFacts) -> Files:
            return self._emit(versioning.program, self.settings, Diagnostics(), facts)

        return versioning.files(emit) | snapshot_files(self.design)
