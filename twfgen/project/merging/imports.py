"""The imports of a user's file: adding those that it lacks, removing twfgen's own."""

import posixpath
import sys
from collections.abc import Collection, Iterable
from functools import cache

from twfgen.emit.literals import WIDTH
from twfgen.project.merging.python_file import (
    SEAM,
    Edit,
    PyImport,
    PythonFile,
    imports_in,
    is_docstring,
    mentions,
)


def module_stem(importer: str, module: str, source_dir: str) -> str:
    """The path, without `.py`, of a module that the file `importer` names."""
    dotted = module.lstrip(".")
    level = len(module) - len(dotted)
    base = importer + "/.." * level if level else source_dir
    return posixpath.normpath("/".join([base, *dotted.split(".")]))


def section(module: str, package: str) -> int:
    """Which of isort's groups a module is in."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return 0 if top == "__future__" else 1
    return {package.partition(".")[0]: 3, "": 4}.get(top, 2)


def update_imports(
    file: PythonFile,
    wanted: PythonFile,
    twfgens: Collection[str],
    exported: Collection[str],
    package: str,
    was_edited: bool,
) -> tuple[PythonFile, list[PyImport]]:
    """Returns the file, and the imports that now count as twfgen's.

    `twfgens` are the keys of the imports that were; `exported` is what other modules
    mention.
    """
    needed, present = wanted.imports, file.imports
    mentioned = cache(lambda: mentions([file.tree]))

    def is_used(name: str) -> bool:
        return name == "annotations" or (name in file.text and name in mentioned())

    supplied = {each.binds for each in needed} | wanted.defined_names
    unneeded = {
        each
        for each in present
        if each.key in twfgens
        # One that only the user's own edit left unused is no reason to touch the file.
        and (was_edited or each not in needed)
        and not ((each in needed or each.binds not in supplied) and is_used(each.binds))
        and (each.binds in supplied or f"import {each.binds}" not in exported)
    }
    bound = {each.binds for each in present.keys() - unneeded} | file.defined_names
    has_star = "*" in bound
    missing = [
        each
        for each in needed
        if each.binds not in bound
        and not (has_star and each.key in twfgens)
        and is_used(each.binds)
    ]
    kept = [each for each in present if each.key in twfgens and each not in unneeded]
    return with_imports(file, missing, unneeded, twfgens, package), [*needed, *kept]


def with_imports(
    file: PythonFile,
    missing: Iterable[PyImport],
    unneeded: Collection[PyImport],
    twfgens: Collection[str],
    package: str,
) -> PythonFile:
    edits = []
    added: dict[tuple[int, bool, str], list[PyImport]] = {}
    for each in missing:
        added.setdefault(_order(each, package), []).append(each)
    heading: list[tuple[tuple[int, bool, str], int, int]] = []
    start_of_code, in_heading = _after_docstring(file), True
    for statement in file.tree.body:
        listed = list(imports_in(statement))
        if not listed:
            in_heading = in_heading and is_docstring(statement)
            continue
        start, end = statement.lineno - 1, statement.end_lineno or statement.lineno
        order = _order(listed[0], package)
        if in_heading:
            heading.append((order, file.comments_above(start, start_of_code), end))
        if {"#", ";"} & set(file.between(start, end)):
            continue
        after = [each for each in listed if each not in unneeded]
        if in_heading and listed[0].name and all(e.key in twfgens for e in listed):
            after += added.pop(order, [])
        if after != listed:
            edits.append(Edit(start, end, _statement(after) if after else SEAM))
    for order, listed in sorted(added.items()):
        earlier = [end for other, _, end in heading if other <= order]
        at = max(earlier, default=heading[0][1] if heading else start_of_code)
        edits.append(Edit(at, at, SEAM + _statement(listed) + SEAM))
    return file.edited(edits)


def _after_docstring(file: PythonFile) -> int:
    body = file.tree.body
    if body and is_docstring(body[0]):
        return file.end_of(body[0])
    comments = (n for n, line in enumerate(file.lines) if not line.startswith("#"))
    return next(comments, len(file.lines))


def _order(each: PyImport, package: str) -> tuple[int, bool, str]:
    return section(each.module, package), bool(each.name), each.module


def _statement(listed: list[PyImport]) -> str:
    def by_kind(each: PyImport) -> tuple[bool, bool, str]:
        is_constant = len(each.name) > 1 and each.name.isupper()
        return not is_constant, not each.name[:1].isupper(), each.name.lower()

    names = ", ".join(
        " as ".join(filter(None, (each.name or each.module, each.alias)))
        for each in sorted(listed, key=by_kind)
    )
    source = f"from {listed[0].module} " if listed[0].name else ""
    return wrapped(f"{source}import {names}\n")


def wrapped(line: str) -> str:
    """An import statement of one line, with a name to a line if it is too long."""
    start, keyword, names = line.rstrip().partition(" import ")
    if len(line) <= WIDTH + 1 or not keyword or "(" in names:
        return line
    indent = start.removesuffix(start.lstrip())
    rows = "".join(f"{indent}    {name},\n" for name in names.split(", "))
    return f"{start} import (\n{rows}{indent})\n"
