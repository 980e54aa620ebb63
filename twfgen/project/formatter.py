"""Formats generated Python with ruff or black: many files in one process."""

import ast
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory

from twfgen.project.disk.errors import ProjectError
from twfgen.settings import Formatter

# Neither reads any configuration, so a design gives the same text on every machine.
_ARGUMENTS: Mapping[Formatter, list[str]] = {
    "ruff": ["format", "--isolated", "--no-respect-gitignore"],
    "black": ["--config", os.devnull, "--fast"],
}
_SHARED = ["--quiet", "--no-cache", "--target-version", "py311", "."]


def formatted(
    texts: Mapping[str, str],
    formatter: Formatter,
    meanwhile: Callable[[], None] = lambda: None,
) -> dict[str, str]:
    """`texts` are modules by path, and so is the result. `meanwhile` is called while
    the formatter works, if it has any work."""
    if not texts:
        return {}
    try:
        with TemporaryDirectory(prefix="twfgen-") as folder:
            copies = {path: Path(folder, f"m{n}.py") for n, path in enumerate(texts)}
            for path, copy in copies.items():
                copy.write_bytes(texts[path].encode())
            command = [
                sys.executable,
                "-m",
                formatter,
                *_ARGUMENTS[formatter],
                *_SHARED,
            ]
            with Popen(command, cwd=folder, stdout=DEVNULL, stderr=PIPE) as done:
                meanwhile()
                _, errors = done.communicate()
            if done.returncode == 0:
                return {path: copies[path].read_bytes().decode() for path in texts}
    except OSError as error:
        raise ProjectError(
            error.filename or formatter,
            "CANNOT_WRITE",
            f"cannot write the temporary files for {formatter}: {error.strerror}",
            "nothing was changed; put that right and run the command again",
        ) from error
    for path, text in texts.items():
        _require_python(path, text)
    said = errors.decode(errors="replace").strip().rpartition("\n")[2]
    raise ProjectError(
        formatter,
        "CANNOT_FORMAT",
        f"the formatter failed: {said or f'status {done.returncode}'}",
        f"nothing was changed; install {formatter} beside twfgen, "
        "or choose another `formatter` under [tool.twfgen]",
    )


def _require_python(path: str, text: str) -> None:
    try:
        ast.parse(text)
    except SyntaxError as error:
        raise ProjectError(
            path,
            "BAD_TEMPLATE",
            f"what was generated for this file is not valid Python: {error.msg}",
            "if you override its template, correct that; otherwise report this",
            error.lineno or 1,
        ) from error
