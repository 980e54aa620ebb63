"""Copies into a project the run-time modules that its files import."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from twfgen.emit import literals
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.source import DO_NOT_EDIT
from twfgen.emit.support_folder import SUPPORT, located
from twfgen.settings import Settings

_RUNTIME = Path(__file__).parents[2] / "runtime"
# `^` in place of the line break would make the search many times slower.
_RELATIVE_IMPORT = re.compile(r"\nfrom \.[\w.]*?(\w+) import (\([^)]*\)|.*)")
_SETTINGS_IN_LIMITS = ("history_events", "history_bytes", "payload_bytes")


@cache
def _sources() -> dict[str, Path]:
    """By the name that `located` takes. A project has them all in one folder."""
    return {
        f"_{path.stem}": path
        for folder in ("workflow", "process")
        for path in (_RUNTIME / folder).rglob("[!_]*.py")
    }


def runtime_modules() -> Collection[str]:
    return _sources().keys()


@cache
def runtime_text(module: str) -> str:
    return _sources()[module].read_text(encoding="utf-8")


def with_support(settings: Settings, files: Files) -> Files:
    """The files, and all the support that they and the user may need."""
    imported = (name for file in files.values() for name in file.imports)
    # Only the user's activities would import it, so every project has it.
    always = f"{settings.package}.{located('_idempotency')}"
    files = files | support_files(settings, [always, *imported])
    text = literals.docstring(["Support for the generated code.", "", DO_NOT_EDIT])
    folders = {path.rpartition("/")[0] for path in files}
    return files | {
        f"{folder}/__init__.py": OutputFile(f"{text}\n")
        for folder in sorted(folders)
        if folder.endswith(f"/{SUPPORT}")
    }


def support_files(settings: Settings, imported: Iterable[str]) -> Files:
    """The support modules among these dotted names, and those that they import."""
    by_name = {f"{settings.package}.{located(m)}": m for m in runtime_modules()}
    pending = {by_name[name] for name in by_name.keys() & imported}
    files = {}
    while pending:
        module = pending.pop()
        path = f"{settings.package_dir}/{located(module).replace('.', '/')}.py"
        if path not in files:
            files[path], imports = _copy(settings, module)
            pending.update(imports)
    return dict(sorted(files.items()))


def _relative_name(target: str, importer: str) -> str:
    """How one support module names another, where they lie in a project."""
    folder, parts = located(importer).split(".")[:-1], located(target).split(".")
    shared = sum(a == b for a, b in zip(folder, parts, strict=False))
    return "." * (1 + len(folder) - shared) + ".".join(parts[shared:])


def _copy(settings: Settings, module: str) -> tuple[OutputFile, list[str]]:
    """The module as a project has it, and the modules that it imports."""
    text = runtime_text(module)
    found = [(f"_{name}", names) for name, names in _RELATIVE_IMPORT.findall(text)]
    lines = sorted(f"\nfrom {_relative_name(m, module)} import {n}" for m, n in found)
    text = _RELATIVE_IMPORT.sub(lambda _: lines.pop(0), text)
    for key in _SETTINGS_IN_LIMITS if module == "_limits" else ():
        if (value := getattr(settings, key)) != getattr(Settings(), key):
            text = re.sub(rf"(?m)^({key.upper()} = ).*", rf"\g<1>{value:_}", text)
    file = OutputFile(f"# {DO_NOT_EDIT}\n{text}", is_copied=True)
    return file, [name for name, _ in found]
