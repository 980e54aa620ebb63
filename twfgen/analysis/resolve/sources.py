"""Finds the design files that the paths on a command line name."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser.parse import TYPES_SUFFIX


def find_designs(paths: Sequence[Path], diagnostics: Diagnostics) -> list[Path]:
    """Each file once, in lexical order however they were named.

    `NAME.twf` brings the `NAME.types` beside it.
    """
    found: dict[str, Path] = {}
    for path in paths:
        at = Position(str(path), 1, 1)
        if os.path.isdir(path):
            files = list(_walk(path, diagnostics))
            if all(file.suffix == TYPES_SUFFIX for file in files):
                diagnostics.error(
                    at,
                    "NO_DESIGNS",
                    "this folder holds no .twf files",
                    "name a design, or a folder that holds one",
                )
        elif os.path.exists(path):
            beside = path.with_suffix(TYPES_SUFFIX)
            files = [path, beside] if os.path.isfile(beside) else [path]
        else:
            files = []
            diagnostics.error(
                at, "FILE_NOT_FOUND", "there is no such file or folder", _nearby(path)
            )
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return sorted(found.values(), key=lambda file: Path(os.path.abspath(file)))


def _walk(folder: Path, diagnostics: Diagnostics) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        diagnostics.error(
            Position(str(Path(error.filename)), 1, 1),
            "FILE_UNREADABLE",
            f"cannot read this folder: {error.strerror}",
            "check its permissions",
        )

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [f for f in folders if f[0] not in "._" and f != "testdata"]
        read = (
            n for n in names if n[0] not in "._" and n.endswith((".twf", TYPES_SUFFIX))
        )
        files = (Path(parent, name) for name in read)
        yield from (file for file in files if not os.path.islink(file))


def _nearby(path: Path) -> str:
    try:
        names = [name for name in os.listdir(path.parent) if name.endswith(".twf")]
    except (OSError, ValueError):
        names = []
    return did_you_mean(path.name, names) or "check the path"
