"""Changing many files, all or none.

Every new file is first written beside its place, so a full disk or a forbidden folder
is met before anything has changed. Renames then put them in place, each one atomic.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder

Progress = Callable[[str], None]


class Change(NamedTuple):
    """`before` is None for a new file, and `after` for one that is removed."""

    path: str
    before: bytes | None
    after: bytes | None
    precious: bool = False
    """Holds the user's work, so it must reach the disk before the old file goes."""


def apply(
    folder: Folder,
    changes: Sequence[Change],
    meanwhile: lock.Lock | None = None,
    progress: Progress = lambda _: None,
) -> None:
    """Makes the changes in order, or raises ProjectError and leaves things as they were.

    `meanwhile` is the lock file that a kill leaves behind, until the change to the
    lock file itself is made.
    """
    for change in changes:
        _require_changeable(folder, change)
    work = _Work(folder)
    try:
        if meanwhile is not None:
            final = next(each for each in changes if each.path == lock.NAME)
            first = final._replace(after=meanwhile.text().encode())
            work.stage(first)
            work.commit(first)
            changes = [
                each._replace(before=first.after) if each is final else each
                for each in changes
            ]
        for count, change in enumerate(changes, 1):
            progress(f"writing file {count} of {len(changes)}")
            work.stage(change)
        for change in changes:
            work.commit(change)
    except BaseException as error:
        shown = folder.shown(work.at)
        outcome = "nothing was changed" if work.undo() else "no work of yours was lost"
        if not isinstance(error, OSError):
            raise
        message = f"cannot write this file: {error.strerror}"
        remedy = f"{outcome}; put that right and run the command again"
        raise ProjectError(shown, "CANNOT_WRITE", message, remedy) from error
    for change in changes:
        if change.after is None:
            _remove_empty_folders(folder, change.path)


def clear_leftovers(folder: Folder, paths: Iterable[str]) -> None:
    """Removes what a killed run had staged for these paths."""
    for path in paths:
        if folder.holds(path):
            with suppress(OSError):
                os.unlink(_staged(folder.real(path)))


def _staged(real: str) -> str:
    parent, separator, name = real.rpartition(os.sep)
    return f"{parent}{separator}.{name}.twfgen-new"


def _require_changeable(folder: Folder, change: Change) -> None:
    if not folder.holds(change.path):
        raise ProjectError(
            folder.shown(change.path),
            "OUTSIDE_PROJECT",
            f"this leads out of the project, to {folder.real(change.path)}",
            "nothing was changed; replace the link with a real file or folder",
        )
    if change.before is not None and not os.access(folder.real(change.path), os.W_OK):
        raise ProjectError(
            folder.shown(change.path),
            "CANNOT_WRITE",
            "this file has to change, but it is read-only",
            "nothing was changed; make it writable and run the command again",
        )


def _remove_empty_folders(folder: Folder, path: str) -> None:
    with suppress(OSError):
        while (path := path.rpartition("/")[0]) and folder.holds(path):
            os.rmdir(os.path.join(folder.root, path))


class _Work:
    def __init__(self, folder: Folder) -> None:
        self.at = ""
        """The path being worked on."""
        self._folder = folder
        self._real: dict[str, str] = {}
        self._folders: set[str] = set()
        """Those that are known to exist."""
        self._new_folders: list[str] = []
        self._done: list[Change] = []

    def stage(self, change: Change) -> None:
        self.at = change.path
        real = self._real[change.path] = self._folder.real(change.path)
        if change.after is None:
            return
        self._make_folder(os.path.dirname(real))
        staged = _staged(real)
        if os.path.lexists(staged):
            os.unlink(staged)
        with open(staged, "xb") as file:
            file.write(change.after)
            if change.precious:
                file.flush()
                os.fsync(file.fileno())
        if change.before is not None and os.path.exists(real):
            os.chmod(staged, stat.S_IMODE(os.stat(real).st_mode))

    def commit(self, change: Change) -> None:
        self.at, real = change.path, self._real[change.path]
        if self._folder.read(change.path) != change.before:
            raise OSError(errno.EAGAIN, "something else changed it during this run")
        if change.after is None:
            os.unlink(real)
        else:
            os.replace(_staged(real), real)
        self._done.append(change)

    def undo(self) -> bool:
        """If this fails part of the way, the project is as a kill would leave it."""
        clear_leftovers(self._folder, self._real)
        try:
            for change in self._done[::-1]:
                reverse = change._replace(before=change.after, after=change.before)
                self.stage(reverse)
                self.commit(reverse)
        except OSError:
            clear_leftovers(self._folder, self._real)
            return False
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                os.rmdir(folder)
        return True

    def _make_folder(self, real: str) -> None:
        if real not in self._folders and not os.path.isdir(real):
            self._make_folder(os.path.dirname(real))
            os.mkdir(real)
            self._new_folders.append(real)
        self._folders.add(real)
