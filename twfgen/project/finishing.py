"""Takes emitted files to their final text and their line in the lock.

Only what has changed since the lock is formatted, so a new release of the formatter
changes no file by itself.
"""

import posixpath
from contextlib import ExitStack, closing
from typing import Self

from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.hashing import digest
from twfgen.project.disk import fingerprint, lock
from twfgen.project.disk.folder import Folder
from twfgen.project.fingerprinting import Fingerprinting, of_copied
from twfgen.project.formatter import Formatting
from twfgen.settings import Settings

_WORTH_A_PROCESS = 80_000
"""So many characters take longer to fingerprint than Python takes to start."""


class Finishing:
    """Its work can go on in other processes while later files are emitted. Leaving it
    as a context manager ends those."""

    def __init__(self, folder: Folder, settings: Settings) -> None:
        self._folder, self._formatter = folder, settings.formatter
        self.old = folder.read_lock(settings.package_dir)
        self.sources: dict[str, str] = {}
        """For each file, a hash of its text before formatting."""
        self._formatted: dict[str, str] = {}
        self._fingerprints: dict[str, str] = {}
        self._to_format: dict[str, str] = {}
        self._to_fingerprint: dict[str, str] = {}
        """Fingerprints ignore layout, so they need not wait for the formatter."""
        self._differing: dict[str, tuple[str, str]] = {}
        """The text on disk, and the fingerprint that it has if only its layout differs."""
        self._formatting: list[Formatting] = []
        self._fingerprinting: list[Fingerprinting] = []
        self._held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def begin(self, files: Files) -> None:
        """Starts on some of the files that will be given to `finished`."""
        self._take(_normalized(files))
        if sum(map(len, self._to_fingerprint.values())) > _WORTH_A_PROCESS:
            texts, self._to_fingerprint = self._to_fingerprint, {}
            work = self._held.enter_context(closing(Fingerprinting(texts)))
            self._fingerprinting.append(work)
            self._start_formatting()

    def finished(self, files: Files) -> Files:
        """With their paths normalized, and their Python as it should lie on disk."""
        self._take(files := _normalized(files))
        self._start_formatting()
        self._fingerprints |= fingerprint.of_files(self._to_fingerprint)
        self._to_fingerprint = {}
        while self._formatting:
            self._formatted |= self._formatting.pop(0).result()
        for path, (found, expected) in self._differing.items():
            if self._fingerprint(path, found) == expected:
                self._formatted[path] = found
        return files | {
            path: files[path]._replace(text=text)
            for path, text in self._formatted.items()
            if path in files
        }

    def entry(self, path: str, kind: str, text: str) -> str:
        """The value in the lock for a file whose final text this is."""
        if hashes := self._unchanged(path, kind):
            return " ".join([kind, *hashes])
        entry = f"{kind} {digest(text)} {self.sources.get(path, lock.UNKNOWN)}"
        is_generated = kind == lock.GENERATED
        return f"{entry} {self._fingerprint(path, text)}" if is_generated else entry

    def _fingerprint(self, path: str, text: str) -> str:
        while path not in self._fingerprints and self._fingerprinting:
            self._fingerprints |= self._fingerprinting.pop(0).result()
        return self._fingerprints.get(path) or fingerprint.of_file(path, text)

    def _take(self, files: Files) -> None:
        for path, file in files.items():
            if path not in self.sources:
                is_python = path.endswith(".py")
                self.sources[path] = digest(self._formatter * is_python + file.text)
                if is_python:
                    self._take_module(path, file)

    def _take_module(self, path: str, file: OutputFile) -> None:
        if file.ownership is Ownership.ONCE and self._folder.exists(path):
            return
        kind = lock.MERGED if file.ownership is Ownership.MERGED else lock.GENERATED
        hashes = self._unchanged(path, kind)
        found = self._folder.text(path) if hashes else ""
        if hashes and hashes[0] == digest(found):
            self._formatted[path] = found
            return
        if not file.is_copied:
            self._to_format[path] = file.text
        if file.ownership is not Ownership.GENERATED:
            return
        if hashes:
            self._differing[path] = found, hashes[-1]
            self._to_fingerprint[path] = found
        elif file.is_copied:
            self._fingerprints[path] = of_copied(file.text)
        else:
            self._to_fingerprint[path] = file.text

    def _start_formatting(self) -> None:
        texts, self._to_format = self._to_format, {}
        if texts:
            work = closing(Formatting(texts, self._formatter))
            self._formatting.append(self._held.enter_context(work))

    def _unchanged(self, path: str, kind: str) -> list[str]:
        """A file's hashes in the old lock, if it was made from the same text as now."""
        source, recorded = [self.sources.get(path)], self.old.hashes(path, kind)
        return min((words for words in recorded if words[1:2] == source), default=[])


def _normalized(files: Files) -> Files:
    return {posixpath.normpath(path): file for path, file in files.items()}
