"""Imports of support modules in the user's files, some of which have moved to `_twf/`."""

import ast
import re
from collections.abc import Iterator, Mapping

from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.literals import WIDTH
from twfgen.emit.project.support import runtime_modules
from twfgen.emit.support_folder import SUPPORT, located
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.lock import Entries
from twfgen.project.merging.imports import module_stem, wrapped
from twfgen.project.merging.python_file import Edit, PyImport, PythonFile, imports_in
from twfgen.settings import Settings

_WRITTEN_FOR_THE_DESIGN = ("_calls", "_ids", "_signatures")
_IN_SUPPORT = re.compile(rf"\.{SUPPORT}(?:\.(\w+)| import (\([^)]*|.*))")


def support_named(text: str, package: str) -> list[str]:
    """The support modules that a file of the user's may import, as dotted names.

    It goes by the text, so that a file that does not parse today keeps its support.
    """
    names = re.findall(rf"{re.escape(package)}\._(\w+)", text)
    for dotted, listed in _IN_SUPPORT.findall(text):
        names += re.findall(r"\w+", dotted or listed)
    return [f"{package}.{located(f'_{name}')}" for name in names]


def with_moved_imports(
    text: str, recorded: Entries, package: str
) -> tuple[str, Entries]:
    """Corrects the statements that twfgen wrote. Returns their new lock entries too."""
    file, edits, entries = PythonFile(text), [], {}
    for statement, each in _moved_imports(file, package):
        if each.key not in recorded:
            continue
        new = each._replace(module=_new_name(each.module))
        entries[new.key] = recorded[each.key]
        start = statement.lineno - 1
        line = file.between(start, start + 1)
        corrected = line.replace(each.module, new.module, 1)
        is_plain = statement.end_lineno == statement.lineno and "#" not in line
        if is_plain and len(line) <= WIDTH + 1:
            corrected = wrapped(corrected)
        edits.append(Edit(start, start + 1, corrected))
    return file.edited([*dict.fromkeys(edits)]).text, entries


def report_moved_imports(
    texts: Mapping[str, str],
    folder: Folder,
    settings: Settings,
    diagnostics: Diagnostics,
) -> None:
    """`texts` are the user's files by path, with twfgen's own imports corrected."""
    for path, text in texts.items():
        file, shown = PythonFile(text), folder.shown(path)
        _report_taken_over(path, shown, settings, diagnostics)
        for statement, each in _moved_imports(file, settings.package):
            old = each.module if _has_moved(each.module) else _dotted(each)
            target = module_stem(path, old, settings.source_dir)
            is_inside = target.startswith(f"{settings.package_dir}/")
            is_users_own = {f"{target}.py", f"{target}/__init__.py"} & texts.keys()
            if is_inside and not is_users_own:
                diagnostics.sources[shown] = text.split("\n")
                diagnostics.error(
                    Position(shown, statement.lineno, statement.col_offset + 1),
                    "MOVED_MODULE",
                    f"`{old}` has moved",
                    f"import `{_new_name(old)}` in its place",
                )


def _report_taken_over(
    path: str, shown: str, settings: Settings, diagnostics: Diagnostics
) -> None:
    """The user's changes to such a module would otherwise stop counting, unannounced."""
    folder, _, name = path.removesuffix(".py").rpartition("/")
    if _has_moved(name) and settings.is_taken_over(path):
        new = f"{folder}/{located(name).replace('.', '/')}.py"
        diagnostics.error(
            Position(shown, 1, 1),
            "MOVED_MODULE",
            f"you have taken this file over, but the project now uses {new}",
            "make your changes there, take that over instead, and delete this one",
        )


def _moved_imports(
    file: PythonFile, package: str
) -> Iterator[tuple[ast.stmt, PyImport]]:
    """A file that does not parse has none; whoever needs to read it says why."""
    if not any(map(_has_moved, re.findall(r"(?:\.|import |, )(_[a-z]\w*)", file.text))):
        return
    try:
        statements = [e for e in ast.walk(file.tree) if isinstance(e, ast.stmt)]
    except (SyntaxError, ValueError, RecursionError):
        return
    for statement in statements:
        for each in imports_in(statement):
            is_ours = f"{each.module}.".startswith((f"{package}.", "."))
            if is_ours and (_has_moved(each.module) or _has_moved(each.name)):
                yield statement, each


def _has_moved(dotted: str) -> bool:
    name = dotted.rpartition(".")[2]
    is_support = name in runtime_modules() or name in _WRITTEN_FOR_THE_DESIGN
    return is_support and located(name) != name


def _dotted(each: PyImport) -> str:
    return each.module + "." * (not each.module.endswith(".")) + each.name


def _new_name(dotted: str) -> str:
    parent, dot, name = dotted.rpartition(".")
    return parent + dot + located(name)
