"""The project's own copy of the design that it was last scaffolded from."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from twfgen import ir
from twfgen.analysis.analyse import analyse_design
from twfgen.analysis.design import Design
from twfgen.analysis.resolution import resolve_files
from twfgen.analysis.resolve.modules import MODULE_FILE, STORE
from twfgen.diagnostics import Diagnostics
from twfgen.emit.output import Files, OutputFile
from twfgen.ir.lowering.system import lower
from twfgen.parser.parse import parse_text
from twfgen.settings import Settings

SNAPSHOT = f"{STORE}/design"
MARK = "# Written by twfgen: a copy of the design, which releases are made from.\n"
SUFFIX = ".txt"
"""Keeps the copies out of the way of tools that look for designs or for Python."""


def copy_of(files: Iterable[str], sources: Mapping[str, list[str]]) -> dict[str, str]:
    """A design's texts, by their paths from the folder that holds them all."""
    paths = {Path(os.path.abspath(file)): sources[file] for file in files}
    top = os.path.commonpath([path.parent for path in paths])
    return {
        path.relative_to(top).as_posix()
        + SUFFIX * (path.name != MODULE_FILE): _tidied(lines)
        for path, lines in paths.items()
    }


def resolve_copy(
    top: str, design: Mapping[str, str], settings: Settings, diagnostics: Diagnostics
) -> Design:
    """`design` has the texts of the copy that lies in the folder `top`."""
    files = [
        parse_text(text.replace(MARK, ""), str(Path(top, name)), diagnostics)
        for name, text in design.items()
        if name.endswith(SUFFIX)
    ]
    return resolve_files(files, settings, diagnostics)


def lowered(design: Design, found: Diagnostics, to: Diagnostics) -> ir.System | None:
    """For a design that is only consulted, whose warnings are nobody's concern."""
    program = analyse_design(design, found)
    pass_on_errors(found, to)
    return None if to.has_errors else lower(program)


def pass_on_errors(found: Diagnostics, to: Diagnostics) -> None:
    for at, severity, code, message, remedy in found.in_order():
        if severity == "error":
            to.sources.update(found.sources)
            to.error(at, code, message, remedy)


def snapshot_files(design: Mapping[str, str]) -> Files:
    return {f"{SNAPSHOT}/{name}": OutputFile(text) for name, text in design.items()}


def _tidied(lines: Iterable[str]) -> str:
    """The same text however it was indented and saved."""
    tidy = [line.rstrip() for line in lines]
    parts = [
        (line[: len(line) - len(text)], text)
        for line in tidy
        for text in [line.lstrip()]
    ]
    unit = min((indent for indent, _ in parts if indent), key=len, default="")
    if unit and not any(indent.replace(unit, "") for indent, _ in parts):
        tidy = ["\t" * (len(indent) // len(unit)) + text for indent, text in parts]
    return "\n".join(tidy).rstrip("\n") + "\n" + MARK
