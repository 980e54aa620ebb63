"""Spares a run from generating a project that is known to be up to date.

A run that leaves nothing to report hashes all that it depended on: the design, the
settings, twfgen's own files and the project's. The hash is an extended attribute of
the lock file, so it is never committed and never differs between checkouts. Where there
are no such attributes, every run does all of its work.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b

from twfgen.project.disk import lock
from twfgen.project.disk.folder import Folder
from twfgen.project.merging.stubs import stubs_in
from twfgen.project.result import Result
from twfgen.settings import Settings

_ATTRIBUTE = "user.twfgen.up-to-date"
_TWFGEN = os.path.dirname(os.path.dirname(__file__))


class Memo:
    def __init__(
        self, folder: Folder, settings: Settings, design: Mapping[str, list[str]]
    ) -> None:
        self._folder, self._settings = folder, settings
        sources = [(os.path.realpath(file), lines) for file, lines in design.items()]
        tools = [*_stamps(_TWFGEN), *_stamps(settings.templates)]
        # The templates count by their stamps, not by how their folder was spelled.
        self._inputs = repr([sources, settings._replace(templates=None), tools])

    def recall(self, result: Result) -> bool:
        """Fills in the result, if the project is just as a clean run left it."""
        if sys.platform != "linux":
            return False
        try:
            stored = os.getxattr(self._folder.real(lock.NAME), _ATTRIBUTE)
            known, others, kept, notes, unfilled = json.loads(zlib.decompress(stored))
        except (OSError, ValueError, zlib.error):
            return False
        contents = self._read([*self._usual_paths(), *others])
        if self._hash(contents) != known:
            return False
        result.root, result.kept, result.notes = self._folder.root, kept, notes
        result.stubs = [s for path in unfilled for s in stubs_in(path, contents[path])]
        return True

    def remember(self, result: Result) -> None:
        """Call after the changes are written."""
        if sys.platform != "linux" or not self._folder.holds(lock.NAME):
            return
        # What the run saw, and not what is there now: the user may be saving a file.
        seen = self._folder.seen | {each.path: each.after for each in result.changes}
        usual = self._usual_paths()
        contents = self._read(usual - seen.keys()) | seen
        others = sorted(seen.keys() - usual)
        unfilled = sorted({stub.path for stub in result.stubs})
        facts = [self._hash(contents), others, result.kept, result.notes, unfilled]
        with suppress(OSError):
            stored = zlib.compress(json.dumps(facts).encode())
            os.setxattr(self._folder.real(lock.NAME), _ATTRIBUTE, stored)

    def _usual_paths(self) -> set[str]:
        folder, settings = self._folder, self._settings
        return {
            *filter(folder.holds, folder.read_lock().paths()),
            *folder.modules_under(settings.package_dir),
            *folder.modules_under(settings.tests_dir),
        }

    def _read(self, paths: Iterable[str]) -> dict[str, bytes | None]:
        return {path: self._folder.read(path) for path in paths}

    def _hash(self, contents: Mapping[str, bytes | None]) -> str:
        total = blake2b(ascii(self._inputs).encode(), digest_size=16)
        for path, content in sorted(contents.items()):
            total.update(ascii([path, content and len(content)]).encode())
            total.update(content or b"")
        return total.hexdigest()


def _stamps(folder: str | None) -> Iterator[tuple[str, int, int]]:
    for entry in sorted(os.scandir(folder), key=lambda e: e.name) if folder else ():
        if entry.is_file():
            yield entry.name, entry.stat().st_size, entry.stat().st_ctime_ns
        elif entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
            yield from _stamps(entry.path)
