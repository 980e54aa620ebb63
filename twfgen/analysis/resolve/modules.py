"""Modules: `twf.mod` files, and the import paths that they give to folders."""

import os
import re
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

from twfgen.diagnostics import Diagnostics, Position

MODULE_FILE = "twf.mod"
STORE = ".twfgen"

_ELEMENT = r"[A-Za-z0-9._~+-]+"
_WINDOWS_NAME = r"(?i)con|prn|aux|nul|com[1-9]|lpt[1-9]|.*~\d+"
_VERSION = r"v\d+"


class ModuleFile(NamedTuple):
    path: str
    root: Path
    at: Position


def folder_of(file: str) -> Path:
    return Path(os.path.abspath(file)).parent


def find_module_file(folder: Path) -> Path | None:
    """The nearest `twf.mod` in or above a folder."""
    for candidate in (folder, *folder.parents):
        if candidate.name == STORE:
            break  # The copies of a design that lie there bring their own.
        # One left in the temporary folder would capture every design unpacked below it.
        file = candidate / MODULE_FILE
        if os.path.isfile(file) and not candidate.samefile(gettempdir()):
            return file
    return None


class ModuleFiles:
    """Reads each module that a design's files lie in, once."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._by_file: dict[Path, ModuleFile | None] = {}

    @property
    def loaded(self) -> list[ModuleFile]:
        return [module for module in self._by_file.values() if module]

    def of(self, file: str) -> ModuleFile | None:
        found = find_module_file(folder_of(file))
        if found and found not in self._by_file:
            shown = str(found) if os.path.isabs(file) else os.path.relpath(found)
            self._by_file[found] = self._read(found, shown)
        return self._by_file[found] if found else None

    def holding(self, import_path: str) -> ModuleFile | None:
        holders = [m for m in self.loaded if f"{import_path}/".startswith(f"{m.path}/")]
        return max(holders, key=lambda module: len(module.path), default=None)

    def _read(self, file: Path, shown: str) -> ModuleFile | None:
        def refuse(line: int, why: str) -> None:
            self._diagnostics.error(
                Position(shown, line, 1),
                "MODULE_FILE_INVALID",
                why,
                "it needs exactly one line such as `module example.org/shop`",
            )

        try:
            lines = file.read_text(encoding="utf-8-sig").split("\n")
        except (OSError, UnicodeDecodeError) as error:
            refuse(1, f"cannot read this file as UTF-8 text: {error}")
            return None
        self._diagnostics.sources[shown] = lines
        declared = []
        for number, line in enumerate(lines, 1):
            words = line.partition("#")[0].split()
            if words[:1] == ["module"]:
                declared.append((number, " ".join(words[1:])))
            elif words:
                self._diagnostics.warning(
                    Position(shown, number, 1),
                    "MODULE_FILE_UNKNOWN_DIRECTIVE",
                    f"`{words[0]}` means nothing in {MODULE_FILE}",
                    "remove the line",
                )
        if not declared:
            refuse(1, "there is no `module` line")
        elif len(declared) > 1:
            refuse(declared[1][0], "there is more than one `module` line")
        elif fault := path_fault(declared[0][1]):
            refuse(declared[0][0], f"the module path is invalid: {fault}")
        else:
            number, path = declared[0]
            return ModuleFile(path, file.parent, Position(shown, number, 1))
        return None


def path_fault(path: str) -> str:
    """Why this is no import path, or ""."""
    if path.startswith("-"):
        return "it starts with `-`"
    for element in path.split("/"):
        if not element:
            return "it has an empty element"
        if not re.fullmatch(_ELEMENT, element):
            return f"`{element}` may hold only ASCII letters, digits and `-._~+`"
        if element.endswith("."):
            return f"`{element}` ends in a dot"
        if re.fullmatch(_WINDOWS_NAME, element.partition(".")[0]):
            return f"`{element}` is a reserved name on Windows"
    return ""


def assumed_name(path: str) -> str:
    """The last element of an import path, passing over a final `v2`."""
    *before, last = path.split("/")
    return before[-1] if before and re.fullmatch(_VERSION, last) else last


def is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier()
