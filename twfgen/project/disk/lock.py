"""twfgen.lock: what was generated, by hash.

A key is a file's path, or `path::part` for a definition or import in a file of the
user's. A key has several values after a merge conflict or an interrupted run, and what
matches any of them is twfgen's. Keys in brackets are facts about the whole project.

A file's value is its kind, the hash of its text, and the hash of what the formatter was
given. A generated file's ends with its fingerprint.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from twfgen.project.disk.conflicts import disputed_lines
from twfgen.project.disk.errors import ProjectError
from twfgen.settings import package_folder

NAME = "twfgen.lock"
FORMAT = 2
PACKAGE, SOURCE_DIR, UNFINISHED = "(package)", "(source_dir)", "(unfinished)"
GENERATED, MERGED, ONCE, TAKEN_OVER = "generated", "merged", "once", "taken-over"
"""The first word of a file's value."""
PLACE = "place "
"""Starts the part that says where in the design a helper belongs."""
UNKNOWN = "?"

Entries = dict[str, list[str]]

_HEADING = "# twfgen lock file, format {}. Commit it; twfgen keeps it up to date.\n"
_FORMAT_LINE = re.compile(r"^# twfgen lock file, format (\d{1,9})\b", re.MULTILINE)
_RELEASE = re.compile(r"\(release ([0-9]{1,9})\)")
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


class Lock:
    def __init__(self) -> None:
        self._entries: dict[str, Entries] = {}
        """By path, then by part; the file's own part is ""."""
        self.was_migrated = False
        """It was read from format 1."""

    @classmethod
    def parse(cls, text: str, shown_as: str) -> Lock:
        version = max(map(int, _FORMAT_LINE.findall(text)), default=FORMAT)
        if version > FORMAT:
            message = f"this lock file has format {version}, from a newer twfgen"
            raise ProjectError(shown_as, "LOCK_FILE", message, "upgrade twfgen")
        lock = cls()
        lock.was_migrated = version == 1
        for number, line in enumerate(re.split("[\r\n]", text), 1):
            key, separator, value = line.strip().partition(" = ")
            if separator:
                path, _, part = key.partition("::")
                lock.add(path, value, part)
            elif key and not key.startswith(("#", *_CONFLICT_MARKERS)):
                raise ProjectError(
                    shown_as,
                    "LOCK_FILE",
                    "this line is not a lock entry",
                    "restore the file from version control, or delete it",
                    number,
                )
        # A release that only one branch lists may be one that the other has retired.
        for found in filter(None, map(_RELEASE.match, disputed_lines(text))):
            lock._entries.pop(found[0], None)
        return lock

    def add(self, path: str, value: str, part: str = "") -> None:
        values = self._entries.setdefault(path, {}).setdefault(part, [])
        if value not in values:
            values.append(value)

    def add_parts(self, path: str, parts: Mapping[str, list[str]]) -> None:
        for part, values in parts.items():
            for value in values:
                self.add(path, value, part)

    def add_all(self, other: Lock) -> None:
        for path, parts in other._entries.items():
            self.add_parts(path, parts)

    def add_releases(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.add(f"(release {number})", "live")

    def releases(self) -> list[int]:
        """The numbers of those that were made and not retired, oldest first."""
        found = map(_RELEASE.fullmatch, self._entries)
        return sorted(int(each[1]) for each in found if each)

    def places(self, path: str) -> Entries:
        """By the name of each helper in a file."""
        return {
            part.removeprefix(PLACE): values
            for part, values in self.parts(path).items()
            if part.startswith(PLACE)
        }

    def definitions(self, path: str) -> Entries:
        """Those of a file's parts that are definitions and imports."""
        parts = self.parts(path).items()
        return {part: v for part, v in parts if part and not part.startswith(PLACE)}

    def parts(self, path: str) -> Entries:
        return self._entries.get(path, {})

    def fact(self, key: str) -> str | None:
        return self.parts(key).get("", [None])[-1]

    def hashes(self, path: str, kind: str) -> list[list[str]]:
        """The words after `kind`, in each of a file's values that starts with it."""
        values = [value.split() for value in self.parts(path).get("", ())]
        return [words[1:] for words in values if words[:1] == [kind]]

    def paths(self) -> Iterator[str]:
        return (path for path in self._entries if not path.startswith("("))

    def follow_package(self, package_dir: str, exists: Callable[[str], bool]) -> None:
        old = (
            package_folder(self.fact(SOURCE_DIR) or "", self.fact(PACKAGE) or "") + "/"
        )
        if old != f"{package_dir}/" and not exists(old):
            for path in [path for path in self.paths() if path.startswith(old)]:
                new = f"{package_dir}/{path.removeprefix(old)}"
                self.add_parts(new, self._entries.pop(path))

    def until(self, finished: Lock) -> Lock:
        """The lock that holds while a project is between this state and `finished`."""
        both = Lock()
        both.add_all(self)
        for path, parts in finished._entries.items():
            # Were it listed but never written, it would pass for deleted by the user.
            if not finished.hashes(path, ONCE):
                both.add_parts(path, parts)
        both.add(UNFINISHED, "yes")
        return both

    def text(self) -> str:
        lines = [
            f"{path}::{part} = {value}\n" if part else f"{path} = {value}\n"
            for path, parts in self._entries.items()
            for part, values in parts.items()
            for value in values
        ]
        return _HEADING.format(FORMAT) + "".join(sorted(lines))
