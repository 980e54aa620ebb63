"""Reads a project's folders, and the Python in them."""

from pathlib import Path

from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text


def read_python(folder: Folder, path: str, planned: bytes | None = None) -> str | None:
    """A file that may be the user's, or what is planned for it. It must at least parse."""
    if (content := planned or folder.read(path)) is None:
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
    return {name: folder.text(f"{path}/{name}") for name in files_under(folder, path)}
