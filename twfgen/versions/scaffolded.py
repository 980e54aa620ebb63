"""A project as it was last scaffolded, which `release` and `retire` work on."""

import posixpath
from collections.abc import Callable, Sequence

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.project import lock, transaction
from twfgen.project.config import Config
from twfgen.project.errors import ProjectError
from twfgen.project.folder import Folder, as_text
from twfgen.project.plan import Plan
from twfgen.project.result import Result
from twfgen.project.update import update
from twfgen.settings import Settings
from twfgen.versions import store
from twfgen.versions.snapshot import SNAPSHOT
from twfgen.versions.versioning import Versioning

Emit = Callable[[Program, Settings, Diagnostics, ReleaseFacts], Files]


class Scaffolded:
    """The caller holds the folder exclusively."""

    def __init__(
        self, folder: Folder, emit: Emit, result: Result, diagnostics: Diagnostics
    ) -> None:
        self.folder, self.result = folder, result
        self._emit, self._diagnostics = emit, diagnostics
        self._config, recorded = Config(folder, diagnostics), folder.read_lock()
        self.design = self.texts_under(SNAPSHOT)
        if not self.design or recorded.fact(lock.UNFINISHED):
            message = "nothing has been scaffolded here, or the last run did not finish"
            remedy = "run `twfgen scaffold`"
            raise ProjectError(folder.root, "NOT_SCAFFOLDED", message, remedy)
        designs = map(folder.shown, self._config.values.get("designs") or ["design"])
        self.settings = self._config.settings(list(designs), recorded)
        self.releases = store.live_releases(folder)

    def texts_under(self, path: str) -> dict[str, str]:
        return {
            name: as_text(self.folder.read(f"{path}/{name}") or b"")
            for name in store.files_under(self.folder, path)
        }

    def histories(self, name: str) -> str:
        return posixpath.normpath(f"{self.settings.tests_dir}/histories/{name}")

    def ready(self) -> Versioning | None:
        """None if something would stop the update, which is better known beforehand."""
        versioning, found = self._versioning(), Diagnostics()
        if versioning is None:
            return None
        if Plan(self.folder, self._files(versioning), self.settings, found).blocked:
            self._pass_on_errors(found, "first run `twfgen scaffold`: ")
            return None
        return versioning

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
        program = store.analyse_copy(self.folder, SNAPSHOT, self.settings, found)
        versioning = None
        if not (found.has_errors or self._diagnostics.has_errors):
            versioning = Versioning(self.releases, program, self.settings, found)
        if versioning is None or found.has_errors:
            self._pass_on_errors(found)
            return None
        versioning.keep()
        return versioning

    def _pass_on_errors(self, found: Diagnostics, advice: str = "") -> None:
        self._diagnostics.sources.update(found.sources)
        for at, severity, code, message, remedy in found.in_order():
            if severity == "error":
                self._diagnostics.error(at, code, message, advice + remedy)

    def _files(self, versioning: Versioning) -> Files:
        def emit(facts: ReleaseFacts) -> Files:
            return self._emit(versioning.program, self.settings, Diagnostics(), facts)

        copies = {
            f"{SNAPSHOT}/{n}": OutputFile(text) for n, text in self.design.items()
        }
        return versioning.files(emit) | copies
