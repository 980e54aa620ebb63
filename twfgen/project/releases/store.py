"""Releases as they are kept.

`.twfgen/releases/<number>/release.json` describes one, and names the modules in the
package's `releases/` that its workflows run. Releases share those modules.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from twfgen.analysis.resolve.modules import STORE
from twfgen.project.disk import lock
from twfgen.project.disk.conflicts import first_conflict
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.releases import format_1
from twfgen.project.releases.freezing import is_intact
from twfgen.project.releases.reading import files_under
from twfgen.project.releases.snapshot import SUFFIX
from twfgen.settings import Settings
from twfgen.versions.releases.encoding import decoded, encoded
from twfgen.versions.releases.manifest import FROZEN_FOLDER, Release, module_path

FORMAT = 2
RELEASES, _MANIFEST = f"{STORE}/releases", "release.json"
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
        found = Path(folder.root, RELEASES).glob(f"*/{_MANIFEST}")
        names = (each.parent.name for each in found)
        held = {int(each) for each in names if re.fullmatch("[1-9][0-9]{0,4}", each)}
        for number in sorted(held.union(folder.read_lock().releases())):
            try:
                self.releases.append(self._load(number))
            except _FAULTS as error:
                why = f"this file is not as twfgen wrote it ({error!r})"
                raise self._damaged(number, _manifest_path(number), why) from error
        self._require_code()

    @property
    def needs_migrating(self) -> bool:
        return self._stored != self.releases

    def _load(self, number: int) -> Release:
        folder, path, top = self.folder, _manifest_path(number), f"{RELEASES}/{number}"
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
            self._stored.append(decoded(Release, manifest))
            return self._stored[-1]
        release, texts = format_1.migrated(
            folder, self.settings, top, manifest, self.releases
        )
        self._migrated_texts |= texts
        outdated = (name for name in files_under(folder, top) if name != _MANIFEST)
        self._outdated += (f"{top}/{name}" for name in outdated)
        return release

    def _require_code(self) -> None:
        numbers = {name: each.number for each in self._stored for name in each.modules}
        for name, number in sorted(numbers.items()):
            path = self._frozen_path(name)
            if (content := self.folder.read(path)) is None:
                raise self._damaged(number, path, "this frozen module is missing")
            is_theirs = self.settings.is_taken_over(path)
            if not (is_theirs or is_intact(name, as_text(content))):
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
        # A manifest is written after its modules, and removed before them.
        contents: dict[str, bytes | None] = {
            **{self._frozen_path(x): texts[x].encode() for x in sorted(has - had)},
            **{_manifest_path(each.number): _manifest(each) for each in changed},
            **dict.fromkeys(map(_manifest_path, sorted(gone))),
            **dict.fromkeys(map(self._frozen_path, sorted(had - has))),
            **dict.fromkeys(self._outdated),
        }
        return [
            Change(path, present, content, precious=True)
            for path, content in contents.items()
            if (present := self.folder.read(path)) != content
        ]


def _manifest_path(number: int) -> str:
    return f"{RELEASES}/{number}/{_MANIFEST}"


def _manifest(release: Release) -> bytes:
    """A line for each workflow and for each other table, to keep a review short."""
    stored = {"format": FORMAT} | encoded(release, _position_in(release))
    del stored["number"]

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

    def shown(file: str) -> str:
        path = f"/{Path(file).as_posix().removesuffix(SUFFIX).replace(':', '/')}"
        known = [name for name in names if path.endswith(f"/{name}")]
        return label + (known[-1] if known else Path(path).name)

    return shown
