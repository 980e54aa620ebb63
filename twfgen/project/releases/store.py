"""Releases as they are kept.

`.twfgen/releases/<number>/release.json` describes one, and names the modules in the
package's `releases/` that its workflows run. Releases share those modules.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from twfgen.analysis.resolve.modules import STORE
from twfgen.project.disk import lock
from twfgen.project.disk.conflicts import first_conflict
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.releases.freezing import is_intact
from twfgen.project.releases.snapshot import SUFFIX
from twfgen.settings import Settings
from twfgen.versions.releases.encoding import decoded, encoded
from twfgen.versions.releases.manifest import FROZEN_FOLDER, Release, module_path

FORMAT = 2
RELEASES, MANIFEST = f"{STORE}/releases", "release.json"
FAULTS = (ValueError, KeyError, TypeError, AttributeError)
"""What reading a damaged manifest can raise."""


def release_numbers(folder: Folder) -> list[int]:
    """Those that the lock lists or the store holds, oldest first."""
    found = Path(folder.root, RELEASES).glob(f"*/{MANIFEST}")
    names = (each.parent.name for each in found)
    held = {int(each) for each in names if re.fullmatch("[1-9][0-9]{0,4}", each)}
    return sorted(held.union(folder.read_lock().releases()))


def manifest_path(number: int) -> str:
    return f"{RELEASES}/{number}/{MANIFEST}"


def frozen_path(settings: Settings, name: str) -> str:
    return module_path(settings, f"{FROZEN_FOLDER}.{name}")


def damaged(folder: Folder, number: int, path: str, why: str) -> ProjectError:
    message = f"release {number} cannot be read: {why}"
    remedy = "open runs may need it, so restore it from version control"
    return ProjectError(folder.shown(path), "BAD_RELEASE", message, remedy)


def read_manifest(folder: Folder, number: int) -> dict[str, Any]:
    """Of any format that this twfgen knows."""
    path = manifest_path(number)
    if (content := folder.read(path)) is None:
        raise damaged(folder, number, path, f"{lock.NAME} lists it, but it is missing")
    if line := first_conflict(as_text(content)):
        message = f"two branches have each made or changed release {number}"
        remedy = "keep the one that was deployed; then scaffold, and release again"
        raise ProjectError(folder.shown(path), "BAD_RELEASE", message, remedy, line)
    try:
        stored: dict[str, Any] = json.loads(as_text(content))
        is_newer = stored["format"] > FORMAT
    except FAULTS as error:
        raise not_as_written(folder, number, error) from error
    if is_newer:
        message = f"this release has format {stored['format']}, from a newer twfgen"
        raise ProjectError(folder.shown(path), "BAD_RELEASE", message, "upgrade twfgen")
    return stored


def not_as_written(folder: Folder, number: int, error: Exception) -> ProjectError:
    why = f"this file is not as twfgen wrote it ({error!r})"
    return damaged(folder, number, manifest_path(number), why)


def from_manifest(folder: Folder, number: int, stored: Mapping[str, Any]) -> Release:
    try:
        fields = {key: value for key, value in stored.items() if key != "format"}
        return decoded(Release, fields | {"number": number})
    except FAULTS as error:
        raise not_as_written(folder, number, error) from error


def require_code(
    folder: Folder, settings: Settings, releases: Iterable[Release]
) -> None:
    numbers = {name: each.number for each in releases for name in each.modules}
    for name, number in sorted(numbers.items()):
        path = frozen_path(settings, name)
        if (content := folder.read(path)) is None:
            raise damaged(folder, number, path, "this frozen module is missing")
        if not (is_intact(name, as_text(content)) or settings.is_taken_over(path)):
            raise damaged(folder, number, path, "this frozen module has been edited")


def changes_to(
    folder: Folder,
    settings: Settings,
    before: Sequence[Release],
    after: Sequence[Release],
    texts: Mapping[str, str],
) -> list[Change]:
    """What takes the store from one state to the other. `texts` has the new modules."""
    had, has = ({name for r in side for name in r.modules} for side in (before, after))
    gone = {each.number for each in before} - {each.number for each in after}
    # A manifest is written after its modules, and removed before them.
    contents: dict[str, bytes | None] = {
        **{frozen_path(settings, n): texts[n].encode() for n in sorted(has - had)},
        **{manifest_path(r.number): _manifest(r) for r in after if r not in before},
        **dict.fromkeys(map(manifest_path, sorted(gone))),
        **dict.fromkeys(frozen_path(settings, name) for name in sorted(had - has)),
    }
    return [
        Change(path, present, content, precious=True)
        for path, content in contents.items()
        if (present := folder.read(path)) != content
    ]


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


def read_python(folder: Folder, path: str) -> str | None:
    return as_python(folder, path, folder.read(path))


def as_python(folder: Folder, path: str, content: bytes | None) -> str | None:
    """The text of a file that may be the user's, which must at least parse."""
    if content is None:
        return None
    try:
        compile(as_text(content), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        message = f"this is not valid Python: {getattr(error, 'msg', error)}"
        line, shown = getattr(error, "lineno", 1) or 1, folder.shown(path)
        raise ProjectError(shown, "CANNOT_READ", message, "", line) from error
    return as_text(content)


def files_under(folder: Folder, path: str) -> list[str]:
    """From `path`, in the order that a design's files are read."""
    top = Path(folder.root, path)
    found = sorted(each for each in top.rglob("*") if each.is_file())
    return [each.relative_to(top).as_posix() for each in found]


def texts_under(folder: Folder, path: str) -> dict[str, str]:
    names = files_under(folder, path)
    return {name: as_text(folder.read(f"{path}/{name}") or b"") for name in names}
