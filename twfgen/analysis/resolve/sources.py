"""Finds the design files that the paths on a command line name."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from twfgen.diagnostics import Diagnostics, Position, did_you_mean


def find_designs(paths: Sequence[Path], diagnostics: Diagnostics) -> list[Path]:
    """Each file once, in lexical order however they were named."""
    found: dict[str, Path] = {}
    for path in paths:
        at = Position(str(path), 1, 1)
        if os.path.isdir(path):
            files = list(_walk(path, diagnostics))
            if not files:
                diagnostics.error(
                    at,
                    "NO_DESIGNS",
                    "this folder holds no .twf files",
                    "name a design, or a folder that holds one",
                )
        elif os.path.exists(path):
            files = [path]
        else:
            files = []
            diagnostics.error(
                at, "FILE_NOT_FOUND", "there is no such file or folder", _nearby(path)
            )
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return sorted(found.values(), key=lambda file: Path(os.path.abspath(file)))


def _walk(folder: Path, diagnostics: Diagnostics) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        diagnostics.error(
            Position(str(folder), 1, 1),
            "FILE_UNREADABLE",
            f"cannot read this folder: {error.strerror}",
            "check its permissions",
        )
        return
    for entry in entries:
        if entry.name.startswith((".", "_")) or entry.is_symlink():
            continue
        if entry.is_dir():
            if entry.name != "testdata":
                yield from _walk(folder / entry.name, diagnostics)
        elif entry.name.endswith(".twf"):
            yield folder / entry.name


def _nearby(path: Path) -> str:
    try:
        names = [name for name in os.listdir(path.parent) if name.endswith(".twf")]
    except (OSError, ValueError):
        names = []
    return did_you_mean(path.name, names) or "check the path"
