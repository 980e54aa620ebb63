"""Formats generated Python with ruff or black: many files in one process."""

import ast
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from twfgen.project.disk.errors import ProjectError
from twfgen.settings import Formatter

# Neither reads any configuration, so a design gives the same text on every machine.
_ARGUMENTS: Mapping[Formatter, list[str]] = {
    "ruff": ["format", "--isolated", "--no-respect-gitignore"],
    "black": ["--config", os.devnull, "--fast"],
}
_SHARED_ARGUMENTS = ["--quiet", "--no-cache", "--target-version", "py311"]


def formatted(texts: Mapping[str, str], formatter: Formatter) -> dict[str, str]:
    """`texts` are modules by path, and so is the result."""
    if not texts:
        return {}
    try:
        return _in_a_temporary_folder(texts, formatter)
    except OSError as error:
        raise ProjectError(
            error.filename or formatter,
            "CANNOT_WRITE",
            f"cannot write the temporary files for {formatter}: {error.strerror}",
            "nothing was changed; put that right and run the command again",
        ) from error


def _in_a_temporary_folder(
    texts: Mapping[str, str], formatter: Formatter
) -> dict[str, str]:
    with TemporaryDirectory(prefix="twfgen-") as folder:
        copies = {path: Path(folder, f"m{n}.py") for n, path in enumerate(texts)}
        for path, copy in copies.items():
            copy.write_bytes(texts[path].encode())
        done = subprocess.run(
            [sys.executable, "-m", formatter, *_ARGUMENTS[formatter]]
            + [*_SHARED_ARGUMENTS, "."],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode == 0:
            return {path: copy.read_bytes().decode() for path, copy in copies.items()}
    for path, text in texts.items():
        _require_python(path, text)
    said = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
    raise ProjectError(
        formatter,
        "CANNOT_FORMAT",
        f"the formatter failed: {said}",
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
