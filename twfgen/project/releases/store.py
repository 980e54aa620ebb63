"""Releases as they are kept.

`.twfgen/releases/<number>/release.json` describes one, and names the modules in the
package's `releases/` that its workflows run. Releases share those modules.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from twfgen.hashing import digest
from twfgen.project.disk import lock
from twfgen.project.disk.conflicts import first_conflict
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.formatter import formatted
from twfgen.project.releases import format_1
from twfgen.project.releases.freezing import is_intact
from twfgen.project.releases.numbers import (
    MANIFEST,
    RELEASES,
    manifest_path,
    release_numbers,
)
from twfgen.project.releases.reading import files_under
from twfgen.project.releases.snapshot import SUFFIX
from twfgen.settings import Settings
from twfgen.versions.releases.encoding import decoded, encoded
from twfgen.versions.releases.manifest import FROZEN_FOLDER, Release, module_path

FORMAT = 2
_DIGESTS = "digests"
"""The key of the exact hashes of a release's modules, which spare parsing them."""
_FAULTS = (
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    SyntaxError,
    ArithmeticError,
)
"""What reading a damaged release can raise."""


class ReleaseStore:
    """A release of an older format is read as if it had been migrated."""

    def __init__(self, folder: Folder, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.releases: list[Release] = []
        """Oldest first."""
        self._stored: list[Release] = []
        """Those that are on disk in the present format."""
        self._migrated_texts: dict[str, str] = {}
        self._outdated: list[str] = []
        """The files that only the older format has."""
        self._digests: dict[str, str] = {}
        """Of each frozen module as twfgen wrote it, by name."""
        for number in release_numbers(folder):
            try:
                self.releases.append(self._load(number))
            except _FAULTS as error:
                why = f"this file is not as twfgen wrote it ({error!r})"
                raise self._damaged(number, manifest_path(number), why) from error
        self._require_code()

    @property
    def needs_migrating(self) -> bool:
        return self._stored != self.releases

    def _load(self, number: int) -> Release:
        folder, path, top = self.folder, manifest_path(number), f"{RELEASES}/{number}"
        if (content := folder.read(path)) is None:
            why = f"{lock.NAME} lists it, but it is missing"
            raise self._damaged(number, path, why)
        shown = folder.shown(path)
        if line := first_conflict(as_text(content)):
            message = f"two branches have each made or changed release {number}"
            remedy = "keep the one that was deployed; then scaffold, and release again"
            raise ProjectError(shown, "BAD_RELEASE", message, remedy, line)
        manifest = json.loads(as_text(content)) | {"number": number}
        if (form := manifest.pop("format")) > FORMAT:
            message = f"this release has format {form}, from a newer twfgen"
            raise ProjectError(shown, "BAD_RELEASE", message, "upgrade twfgen")
        if form == FORMAT:
            self._digests |= decoded(dict[str, str], manifest.pop(_DIGESTS, {}))
            self._stored.append(decoded(Release, manifest))
            return self._stored[-1]
        release, texts = format_1.migrated(
            folder, self.settings, top, manifest, self.releases
        )
        self._migrated_texts |= texts
        outdated = (name for name in files_under(folder, top) if name != MANIFEST)
        self._outdated += (f"{top}/{name}" for name in outdated)
        return release

    def _require_code(self) -> None:
        numbers = {name: each.number for each in self._stored for name in each.modules}
        for name, number in sorted(numbers.items()):
            path = self._frozen_path(name)
            if (content := self.folder.read(path)) is None:
                raise self._damaged(number, path, "this frozen module is missing")
            text = as_text(content)
            if digest(text) == self._digests.get(name):
                continue
            if not (self.settings.is_taken_over(path) or is_intact(name, text)):
                raise self._damaged(number, path, "this frozen module has been edited")

    def _damaged(self, number: int, path: str, why: str) -> ProjectError:
        message = f"release {number} cannot be read: {why}"
        remedy = "open runs may need it, so restore it from version control"
        return ProjectError(self.folder.shown(path), "BAD_RELEASE", message, remedy)

    def _frozen_path(self, name: str) -> str:
        return module_path(self.settings, f"{FROZEN_FOLDER}.{name}")

    def changes_to(
        self, after: Sequence[Release], texts: Mapping[str, str]
    ) -> list[Change]:
        """What makes it hold these releases. `texts` has the new modules."""
        before, texts = self._stored, {**self._migrated_texts, **texts}
        had = {name for each in before for name in each.modules}
        has = {name for each in after for name in each.modules}
        changed = [each for each in after if each not in before]
        gone = {each.number for each in before} - {each.number for each in after}
        new = {self._frozen_path(name): texts[name] for name in sorted(has - had)}
        new = formatted(new, self.settings.formatter)
        digests = self._digests | {
            name: digest(new[self._frozen_path(name)]) for name in has - had
        }
        # A manifest is written after its modules, and removed before them.
        contents: dict[str, bytes | None] = {
            **{path: text.encode() for path, text in new.items()},
            **{manifest_path(x.number): _manifest(x, digests) for x in changed},
            **dict.fromkeys(map(manifest_path, sorted(gone))),
            **dict.fromkeys(map(self._frozen_path, sorted(had - has))),
            **dict.fromkeys(self._outdated),
        }
        return [
            Change(path, present, content, precious=True)
            for path, content in contents.items()
            if (present := self.folder.read(path)) != content
        ]


def _manifest(release: Release, digests: Mapping[str, str]) -> bytes:
    """A line for each workflow and for each other table, to keep a review short."""
    stored = {"format": FORMAT} | encoded(release, _position_in(release))
    del stored["number"]
    stored[_DIGESTS] = {x: digests[x] for x in sorted(release.modules) if x in digests}

    def spelled(value: Any, path: tuple[str, ...]) -> str:
        if path not in ((), ("workflows",), ("description",)) or not value:
            return json.dumps(value, separators=(",", ":"))
        indent = "  " * len(path)
        lines = (
            f"{indent}  {json.dumps(key)}: {spelled(each, (*path, key))}"
            for key, each in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

    return f"{spelled(stored, ())}\n".encode()


def _position_in(release: Release) -> Callable[[str], str]:
    """Names a file as `release-2:orders.twf`, wherever it was read from."""
    label = f"release-{release.number}:"
    names = sorted((each.removesuffix(SUFFIX) for each in release.design), key=len)

    @cache
    def shown(file: str) -> str:
        path = f"/{Path(file).as_posix().removesuffix(SUFFIX).replace(':', '/')}"
        known = [name for name in names if path.endswith(f"/{name}")]
        return label + (known[-1] if known else Path(path).name)

    return shown
