"""A project's folder: reading from it, and staying inside it."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.migration import migrate

if sys.platform != "win32":
    import fcntl


def as_text(content: bytes) -> str:
    """For comparing: the same whatever the line ends, with or without a BOM."""
    return content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


class Folder:
    """Paths are relative to the root, with `/` between their parts."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.fspath(root) or "."
        self._real_root = os.path.join(os.path.realpath(self.root), "")
        self._real_folders: dict[str, str] = {}
        self._locks: dict[str, lock.Lock] = {}
        """By their text, since several stages of a command ask for the lock."""
        if os.path.lexists(self.root) and not os.path.isdir(self.root):
            message = "this is a file, and a project needs a folder"
            raise ProjectError(self.root, "BAD_PATH", message, "name the folder last")

    def shown(self, path: str) -> str:
        """The path as the user would type it."""
        return os.path.normpath(os.path.join(self.root, path))

    def real(self, path: str) -> str:
        parent, _, name = path.rpartition("/")
        if parent not in self._real_folders:
            whole = os.path.join(self._real_root, parent)
            self._real_folders[parent] = os.path.join(os.path.realpath(whole), "")
        whole = self._real_folders[parent] + name
        is_plain = name.strip(".") and os.sep not in name and not os.path.islink(whole)
        return whole if is_plain else os.path.realpath(whole)

    def holds(self, path: str) -> bool:
        """Whether the path is inside the project once its links are followed."""
        return "\0" not in path and self.real(path).startswith(self._real_root)

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def read(self, path: str) -> bytes | None:
        try:
            with open(os.path.join(self.root, path), "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            message = f"cannot read this file: {error.strerror}"
            raise ProjectError(self.shown(path), "CANNOT_READ", message) from error

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return as_text(self.read(path) or b"")

    def read_lock(self, package_dir: str | None = None) -> lock.Lock:
        """With `package_dir`, its entries follow a package that the user has moved."""
        text = self.text(lock.NAME)
        if (found := self._locks.get(text)) is None:
            found = self._locks[text] = lock.Lock.parse(text, self.shown(lock.NAME))
            if found.was_migrated:
                migrate(found, lambda path: self.text(path) if self.holds(path) else "")
        if package_dir:
            found.follow_package(package_dir, self.exists)
        return found

    def modules_under(self, path: str) -> list[str]:
        """The Python files in a folder and its subfolders, in order."""
        top = os.path.join(self.root, path)
        found = []
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [n for n in subfolders if not n.startswith((".", "__"))]
            prefix = path + folder[len(top) :].replace(os.sep, "/")
            found += [f"{prefix}/{name}" for name in names if name.endswith(".py")]
        return sorted(found)

    @contextmanager
    def exclusively(self) -> Iterator[bool]:
        """Waits for other runs in this folder, and yields whether there is a folder.

        A killed run holds nothing.
        """
        exists = os.path.isdir(self.root)
        with ExitStack() as held:
            if sys.platform != "win32" and exists:
                handle = os.open(self.root, os.O_RDONLY)
                held.callback(os.close, handle)
                # Some network file systems cannot lock. Each write still checks its file.
                with suppress(OSError):
                    fcntl.flock(handle, fcntl.LOCK_EX)
            yield exists

    @contextmanager
    def created(self) -> Iterator[None]:
        """Makes the folder and holds it. It goes again if it stays empty."""
        try:
            os.makedirs(self.root, exist_ok=True)
        except OSError as error:
            message = f"cannot make this folder: {error.strerror}"
            raise ProjectError(self.root, "CANNOT_WRITE", message) from error
        with self.exclusively():
            try:
                yield
            finally:
                with suppress(OSError):
                    os.rmdir(self.root)
