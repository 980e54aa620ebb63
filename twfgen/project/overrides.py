"""Faults in a user's own templates, as diagnostics."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.project.disk.errors import ProjectError

_OWN_TEMPLATES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "templates")


@contextmanager
def using_overrides(folder: str | None, diagnostics: Diagnostics) -> Iterator[None]:
    if not folder:
        yield
        return
    known = _files_in(_OWN_TEMPLATES)
    for name in sorted(set(_files_in(folder)) - set(known)):
        if remedy := did_you_mean(name, known):
            at = Position(os.path.join(folder, name), 1, 1)
            message = "twfgen has no template of this name"
            diagnostics.warning(at, "BAD_TEMPLATE", message, remedy)
    try:
        yield
    except ProjectError:
        raise
    except Exception as error:
        # Jinja puts a frame for each template, at its own line, in the traceback.
        inside = os.path.join(os.path.abspath(folder), "")
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if os.path.abspath(frame.filename).startswith(inside)
        ]
        file, line = (frames[-1].filename, frames[-1].lineno) if frames else (folder, 1)
        raise ProjectError(
            file,
            "BAD_TEMPLATE",
            f"generating from your templates failed: {error}",
            f"compare with the originals in {_OWN_TEMPLATES}",
            line or 1,
        ) from error


def _files_in(folder: str) -> list[str]:
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
