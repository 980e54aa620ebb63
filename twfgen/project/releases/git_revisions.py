"""Reads a design out of a git revision."""

import os
import posixpath
import subprocess
from pathlib import Path

from twfgen.analysis.resolve.modules import MODULE_FILE
from twfgen.parser.parse import TYPES_SUFFIX
from twfgen.project.disk.errors import ProjectError


def check_out(spec: str, beside: str, into: Path) -> tuple[Path, str]:
    """`spec` is `REV:PATH` as git takes it, or `REV` for the path `beside`.

    Returns the copy of the design, and the revision.
    """
    revision, colon, path = spec.partition(":")
    start = Path("." if colon else beside).absolute()
    home = next(each for each in (start, *start.parents) if each.is_dir())

    def git(*arguments: str) -> bytes:
        try:
            done = subprocess.run(["git", *arguments], cwd=home, capture_output=True)
        except (OSError, ValueError):
            done = None
        if done is None or done.returncode or not revision or revision.startswith("-"):
            message = "there is no such file, folder or git revision"
            remedy = "name a design, or a revision such as `HEAD~1` or `main:design/`"
            raise ProjectError(spec, "FILE_NOT_FOUND", message, remedy)
        return done.stdout

    top = os.fsdecode(git("rev-parse", "--show-toplevel")).rstrip("\n")
    tree = git("rev-parse", "--verify", f"{revision}^{{tree}}").decode().strip()
    if not colon or path.startswith(("./", "../")):
        path = os.path.relpath(os.path.realpath(path or beside), os.path.realpath(top))
    path = posixpath.normpath(path.replace(os.sep, "/"))
    its_types = posixpath.splitext(path)[0] + TYPES_SUFFIX
    for entry in git("ls-tree", "-r", "-z", "--full-tree", tree).split(b"\0")[:-1]:
        details, _, name = os.fsdecode(entry).partition("\t")
        mode, _, blob = details.split()
        is_module = posixpath.basename(name) == MODULE_FILE
        is_safe = mode.startswith("100") and ".." not in name.split("/")
        is_named = is_module or name in (path, its_types)
        if is_safe and (is_named or name.endswith((".twf", TYPES_SUFFIX))):
            # Of a design that is not an input, it matters only that it exists.
            is_read = is_named or path == "." or f"{name}/".startswith(f"{path}/")
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            (into / name).write_bytes(git("cat-file", "blob", blob) if is_read else b"")
    if path.split("/")[0] in ("..", "") or not (into / path).exists():
        message = f"revision `{revision}` has no design at `{path}`"
        raise ProjectError(spec, "FILE_NOT_FOUND", message, "write it as `REV:PATH`")
    return into / path, revision
