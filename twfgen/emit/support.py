"""Copies into a project the run-time modules that its files import."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from twfgen.emit.names import Names
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.source import DO_NOT_EDIT

_RUNTIME = Path(__file__).parent.parent / "runtime"
_SIBLING = re.compile(
    r"^\s*from \.(?:(_\w+) import| import (_\w+(?:, _\w+)*))", re.MULTILINE
)
# Users' own files import these, whatever becomes of the design.
_ALWAYS = ("_failures", "_records", "_values")


@cache
def _available() -> frozenset[str]:
    return frozenset(path.stem for path in _RUNTIME.glob("_[!_]*.py"))


@cache
def runtime_text(module: str) -> str:
    return (_RUNTIME / f"{module}.py").read_text(encoding="utf-8")


def support_files(names: Names, texts: Iterable[str]) -> Files:
    package = names.settings.package
    mention = re.compile(rf"{package}(?:\.| import )(_\w+)")
    pending = [*_ALWAYS, *(name for text in texts for name in mention.findall(text))]
    pending += ["_nanoseconds"] * (names.settings.durations == "nanoseconds")
    copied: dict[str, str] = {}
    while pending:
        module = pending.pop()
        if module in _available() and module not in copied:
            copied[module] = runtime_text(module)
            for one, several in _SIBLING.findall(copied[module]):
                pending += [one, *several.split(", ")]
    return {
        names.path(names.module(None, module)): OutputFile(
            f"# {DO_NOT_EDIT}\n{copied[module]}"
        )
        for module in sorted(copied)
    }
