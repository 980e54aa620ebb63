"""The blank lines around an edit, set as black would set them."""

import ast
from bisect import bisect_left

from twfgen.project.merging.imports import section
from twfgen.project.merging.python_file import (
    SEAM,
    Edit,
    Function,
    PythonFile,
    first_line,
    imports_in,
    is_docstring,
)


def close_seams(file: PythonFile, package: str) -> PythonFile:
    seam = SEAM.strip()
    if seam not in file.text:
        return file
    gaps = dict(_gaps(file.tree.body, 2, package))
    for statement in file.tree.body:
        if isinstance(statement, ast.ClassDef):
            gaps.update(_gaps(statement.body, 1, package))
    starts = sorted(gaps)
    lines = [line.strip() for line in file.lines]
    edits, end = [], 0
    for start, line in enumerate(lines):
        if line != seam or start < end:
            continue
        end = start
        while start and not lines[start - 1]:
            start -= 1
        while end < len(lines) and lines[end] in ("", seam):
            end += 1
        following = bisect_left(starts, end)
        gap = gaps[starts[following]] if following < len(starts) else None
        if gap is None:
            gap = min(lines[start:end].count(""), 1) if end < len(lines) else 0
        edits.append(Edit(start, end, "\n" * gap if start else ""))
    return file.edited(edits)


def _gaps(
    body: list[ast.stmt], around_definitions: int, package: str
) -> list[tuple[int, int | None]]:
    """Each statement's first line, and the blank lines above it; None if any will do."""
    gaps: list[tuple[int, int | None]] = [(first_line(each), 0) for each in body[:1]]
    for before, after in zip(body, body[1:], strict=False):
        sections = [
            [section(each.module, package) for each in imports_in(statement)][:1]
            for statement in (before, after)
        ]
        gap = None
        if any(isinstance(each, Function | ast.ClassDef) for each in (before, after)):
            gap = around_definitions
        elif before is body[0] and is_docstring(before):
            gap = 1
        elif any(sections):
            gap = int(sections[0] != sections[1])
        gaps.append((first_line(after), gap))
    return gaps
