"""A project as it was last scaffolded, which `release`, `amend` and `retire` work on."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import cached_property

from twfgen import ir
from twfgen.diagnostics import Diagnostics
from twfgen.emit.output import Files
from twfgen.project.config import Config
from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.project.emitting import Emitting
from twfgen.project.finishing import Finishing
from twfgen.project.releases.numbers import RELEASES
from twfgen.project.releases.reading import files_under, texts_under
from twfgen.project.releases.snapshot import (
    SNAPSHOT,
    lowered,
    pass_on_errors,
    resolve_copy,
)
from twfgen.project.releases.store import ReleaseStore
from twfgen.project.releases.versioned import compare_with, with_releases
from twfgen.project.result import Result
from twfgen.project.update import update
from twfgen.versions.releases.compiled import CompiledCode
from twfgen.versions.releases.manifest import Release
from twfgen.versions.releases.versioning import Versioning


class LastScaffold:
    """The caller holds the folder exclusively. An error ends the command at once."""

    def __init__(
        self, folder: Folder, result: Result, diagnostics: Diagnostics
    ) -> None:
        self.folder, self.result, self.diagnostics = folder, result, diagnostics
        self._config, recorded = Config(folder, diagnostics), folder.read_lock()
        self.design = texts_under(folder, SNAPSHOT)
        if not self.design or recorded.fact(lock.UNFINISHED):
            message = "nothing has been scaffolded here, or the last run did not finish"
            raise self.not_scaffolded(message)
        designs = map(folder.shown, self._config.values.get("designs") or ["design"])
        self.settings = self._config.settings(list(designs), recorded)
        self.store = ReleaseStore(folder, self.settings)
        self.releases = self.store.releases
        self._tests: dict[CompiledCode, Files] = {}
        """A release is planned and then made from the same code, with the same tests."""
        if self.store.needs_migrating or recorded.was_migrated:
            raise self.not_scaffolded("an earlier twfgen made this project")

    @cached_property
    def _system(self) -> ir.System:
        found, top = Diagnostics(), self.folder.shown(SNAPSHOT)
        design = resolve_copy(top, self.design, self.settings, found)
        system = lowered(design, found, self.diagnostics)
        self.stop_at_errors()
        assert system is not None
        return system

    def stop_at_errors(self) -> None:
        for each in self.diagnostics.in_order():
            if each.severity == "error":
                error = ProjectError(each.at.file, each.code, each.message)
                error.diagnostic = each  # So it is not reported twice.
                raise error

    def not_scaffolded(self, message: str) -> ProjectError:
        remedy = "run `twfgen scaffold` first"
        return ProjectError(self.folder.root, "NOT_SCAFFOLDED", message, remedy)

    def live_release(self, number: int, code: str) -> Release:
        for each in self.releases:
            if each.number == number:
                return each
        live = ", ".join(str(each.number) for each in self.releases) or "none"
        message = f"there is no live release {number}"
        file = self.folder.shown(RELEASES)
        raise ProjectError(file, code, message, f"the live releases are: {live}")

    def histories(self, name: str) -> str:
        return posixpath.normpath(f"{self.settings.tests_dir}/histories/{name}")

    def kept_histories(self, name: str) -> list[str]:
        top = self.histories(name)
        return [f"{top}/{each}" for each in files_under(self.folder, top)]

    def compared_with(self, releases: Sequence[Release]) -> Versioning:
        found = Diagnostics()
        versioning = compare_with(self.store, self._system, releases, found)
        pass_on_errors(found, self.diagnostics)
        self.stop_at_errors()
        return versioning

    def plan(
        self, versioning: Versioning, texts: Mapping[str, str] = {}
    ) -> list[Change]:
        """What `change` would do."""
        outcome = self._update(versioning, texts, [], check=True)
        self.stop_at_errors()
        return outcome.changes

    def change(
        self,
        versioning: Versioning,
        texts: Mapping[str, str],
        also: Sequence[Change] = (),
    ) -> None:
        """Stores its releases, with their new modules, and makes the project match."""
        outcome = self._update(versioning, texts, also, check=False)
        if not outcome.written:
            self.stop_at_errors()
        self.result.root, self.result.changes = outcome.root, outcome.changes
        self.result.written, self.result.next_command = True, outcome.next_command

    def _update(
        self,
        versioning: Versioning,
        texts: Mapping[str, str],
        also: Sequence[Change],
        check: bool,
    ) -> Result:
        found, outcome = Diagnostics(), Result()
        stored = self.store.changes_to(versioning.releases, texts)
        tests = self._tests.get(versioning.code)
        with Finishing(self.folder, self.settings) as finishing:
            emitting = Emitting(Diagnostics(), [], finishing.begin, tests)
            generated = with_releases(versioning, self.design, emitting)
            generated = generated._replace(to_store=[*stored, *also])
            update(
                self._config, self.settings, generated, finishing, found, outcome, check
            )
        self._tests[versioning.code] = {
            path: file
            for path, file in generated.files.items()
            if path.startswith(f"{self.settings.tests_dir}/generated/")
        }
        pass_on_errors(found, self.diagnostics)
        return outcome
