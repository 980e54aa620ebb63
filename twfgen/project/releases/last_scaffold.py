"""A project as it was last scaffolded, which `release`, `amend` and `retire` work on."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import cached_property

from twfgen import ir
from twfgen.diagnostics import Diagnostics
from twfgen.project.config import Config
from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.project.plan import Generated
from twfgen.project.releases import store
from twfgen.project.releases.generation import (
    compare_with,
    load_releases,
    versioned_files,
)
from twfgen.project.releases.snapshot import (
    SNAPSHOT,
    lowered,
    pass_on_errors,
    resolve_copy,
    snapshot_files,
)
from twfgen.project.result import Result
from twfgen.project.update import update
from twfgen.versions.releases.manifest import Release
from twfgen.versions.releases.versioning import Versioning


class LastScaffold:
    """The caller holds the folder exclusively."""

    def __init__(
        self, folder: Folder, result: Result, diagnostics: Diagnostics
    ) -> None:
        self.folder, self.result, self.diagnostics = folder, result, diagnostics
        self._next_command = ""
        self._config, recorded = Config(folder, diagnostics), folder.read_lock()
        self.design = store.texts_under(folder, SNAPSHOT)
        if not self.design or recorded.fact(lock.UNFINISHED):
            message = "nothing has been scaffolded here, or the last run did not finish"
            raise self.not_scaffolded(message)
        designs = map(folder.shown, self._config.values.get("designs") or ["design"])
        self.settings = self._config.settings(list(designs), recorded)
        self.releases, migration = load_releases(folder, self.settings)
        if migration or recorded.was_migrated:
            raise self.not_scaffolded("an earlier twfgen made this project")

    @cached_property
    def _system(self) -> ir.System | None:
        found, top = Diagnostics(), self.folder.shown(SNAPSHOT)
        design = resolve_copy(top, self.design, self.settings, found)
        return lowered(design, found, self.diagnostics)

    def not_scaffolded(self, message: str) -> ProjectError:
        remedy = "run `twfgen scaffold` first"
        return ProjectError(self.folder.root, "NOT_SCAFFOLDED", message, remedy)

    def live_release(self, number: int, code: str) -> Release:
        for each in self.releases:
            if each.number == number:
                return each
        live = ", ".join(str(each.number) for each in self.releases) or "none"
        message = f"there is no live release {number}"
        file = self.folder.shown(store.RELEASES)
        raise ProjectError(file, code, message, f"the live releases are: {live}")

    def histories(self, name: str) -> str:
        return posixpath.normpath(f"{self.settings.tests_dir}/histories/{name}")

    def compared_with(self, releases: Sequence[Release]) -> Versioning | None:
        """None after errors."""
        if self._system is None:
            return None
        found = Diagnostics()
        versioning = compare_with(
            self.folder, self._system, self.settings, releases, found
        )
        pass_on_errors(found, self.diagnostics)
        return None if self.diagnostics.has_errors else versioning

    def plan(self, versioning: Versioning) -> list[Change] | None:
        """What a scaffold would change, or None after errors."""
        return self._update(versioning, [], check=True)

    def change(
        self,
        releases: Sequence[Release],
        texts: Mapping[str, str],
        also: Sequence[Change] = (),
        check: bool = False,
    ) -> Versioning | None:
        """Changes the store, and the project to match, all at once."""
        stored = store.changes_to(
            self.folder, self.settings, self.releases, releases, texts
        )
        if versioning := self.compared_with(releases):
            changes = self._update(versioning, [*stored, *also], check)
            if changes is not None:
                self.result.root, self.result.changes = self.folder.root, changes
                self.result.written = not check
                self.result.next_command = self._next_command
                return versioning
        return None

    def _update(
        self, versioning: Versioning, also: Sequence[Change], check: bool
    ) -> list[Change] | None:
        files = versioned_files(self.folder, versioning, Diagnostics(), [])
        found, outcome = Diagnostics(), Result()
        generated = Generated(
            files | snapshot_files(self.design),
            [each.number for each in versioning.pasts],
            also,
            versioning.needed_helpers(),
        )
        update(self._config, self.settings, generated, found, outcome, check)
        pass_on_errors(found, self.diagnostics)
        self._next_command = outcome.next_command
        return None if outcome.root is None else outcome.changes
