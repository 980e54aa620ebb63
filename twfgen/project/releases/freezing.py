"""Copies a workflow, and all that it runs on, into modules that never change.

Each is named after its content, and imports the others by their names, so identical
code is stored once. Helpers stay the user's, and are reached through a bridge.
"""

import ast
import re
from collections.abc import Callable
from functools import cache

from twfgen.emit.project.support import runtime_text
from twfgen.emit.source import DO_NOT_EDIT
from twfgen.project.disk import fingerprint
from twfgen.versions.releases.dependencies import (
    Import,
    ImportGraph,
    Read,
    Split,
    bound_by,
    is_divisible,
    is_docstring,
    names_used,
    pieces_of,
    role_of,
)
from twfgen.versions.releases.manifest import FrozenCode

_HEADING = """\
# Frozen by twfgen for the runs of a release. Nothing may change it.
# ruff: noqa
# mypy: ignore-errors
"""
_BRIDGING = "_helper_adapters"
_NOTICE = re.compile(rf"(?:# |\n\n){re.escape(DO_NOT_EDIT)}\n")
_BUILT_IN_TYPES = {"bool", "bytes", "dict", "float", "int", "list", "str", "tuple"}


def name_for(role: str, text: str) -> str:
    return f"{role}_{fingerprint.of_python(text)[:10]}"


def is_intact(name: str, text: str) -> bool:
    return name == name_for(name.rpartition("_")[0], text)


class Freezer:
    def __init__(self, package: str, read: Read, split: Split = pieces_of) -> None:
        self._package, self._read = package, read
        self._modules = ImportGraph(package, self._source, split)
        self._name_for = cache(name_for)
        self.texts: dict[str, str] = {}
        """Every module frozen so far, by name."""

    def _source(self, module: str) -> str | None:
        if module == _BRIDGING:
            return runtime_text(module)
        text = self._read(module)
        is_helpers = role_of(module) == "helpers" and is_divisible(module)
        return self._bridge(module, text or "") if is_helpers else text

    def _bridge(self, module: str, text: str) -> str:
        """A module that has each helper's types as they are now, and calls it."""
        tree = ast.parse(text, module)
        imports = [each for each in tree.body if isinstance(each, Import)]
        known = _BUILT_IN_TYPES.union(*map(bound_by, imports))

        def spelled(hint: ast.expr | None) -> str:
            if isinstance(hint, ast.Constant) and isinstance(hint.value, str):
                hint = ast.parse(hint.value, mode="eval").body
            is_known = hint is not None and names_used(hint) <= known
            return ast.unparse(hint) if hint and is_known else "_Any"

        lines = [
            *map(ast.unparse, imports),
            "from typing import Any as _Any",
            f"import {self._package}.{module} as _written",
            f"from {self._package}.{_BRIDGING} import bridged as _bridged",
            "def __getattr__(name):\n    return _bridged(_written, name)",
        ]
        for each in tree.body:
            if isinstance(each, ast.FunctionDef):
                takes = ", ".join(spelled(arg.annotation) for arg in each.args.args)
                given = f'"{each.name}", [{takes}], {spelled(each.returns)}'
                lines.append(f"{each.name} = _bridged(_written, {given})")
        return "\n".join(lines) + "\n"

    def freeze(self, workflow: str) -> FrozenCode:
        used = self._modules.closure(workflow)
        names: dict[str, str] = {}

        def frozen(module: str) -> str:
            """Empty for a module that stays where it is: the user's, or one in a cycle."""
            if module in used and module not in names:
                names[module] = ""
                text = self._text(module, used[module], frozen)
                names[module] = self._name_for(role_of(module), text)
                self.texts[names[module]] = text
            return names.get(module, "")

        return FrozenCode(frozen(workflow), set(names.values()), self._helpers(used))

    def _helpers(self, used: dict[str, set[str]]) -> dict[str, dict[str, int]]:
        called: dict[str, dict[str, int]] = {}
        for module, names in sorted(used.items()):
            imported = self._modules.imported_modules(module).items()
            homes = {
                name: home for name, home in imported if role_of(home) == "helpers"
            }
            pieces = self._modules.pieces(module, names) if homes else []
            for node in (node for each in pieces for node in ast.walk(each.tree)):
                match node:
                    case ast.Call(ast.Attribute(ast.Name(owner), helper), arguments):
                        if owner in homes:
                            called.setdefault(homes[owner], {})[helper] = len(arguments)
        return called

    def _text(self, module: str, used: set[str], frozen: Callable[[str], str]) -> str:
        parts = []
        for piece in self._modules.pieces(module, used):
            if is_docstring(piece.tree) and is_divisible(module):
                continue
            moved = {
                line: self._import(module, each, piece.aliases(each, used), frozen)
                for line, each in piece.imports.items()
            }
            for line in piece.text.split("\n") if moved else [piece.text]:
                code = line.lstrip(" ")
                parts.append(line.removesuffix(code) + moved.get(code, code))
        return _HEADING + _NOTICE.sub("", "\n".join(parts), count=1).strip("\n") + "\n"

    def _import(
        self,
        module: str,
        statement: Import,
        aliases: list[ast.alias],
        frozen: Callable[[str], str],
    ) -> str:
        """Those within the package become relative, so that it can be renamed."""
        entries: dict[str, list[str]] = {}
        for alias in aliases:
            name, start = alias.name, "import"
            if target := self._modules.target(module, statement, alias):
                copy, name = frozen(target.module), target.name
                home = f".{copy}" if copy else f"..{target.module}"
                if not name:  # It is the module itself.
                    home, _, name = home.rpartition(".")
                    home += "." * (not home.strip("."))
                start = f"from {home} import"
            elif isinstance(statement, ast.ImportFrom):
                start = f"from {statement.module} import"
            local = alias.asname or alias.name
            entry = name if name == local else f"{name} as {local}"
            entries.setdefault(start, []).append(entry)
        return "; ".join(f"{start} {', '.join(x)}" for start, x in entries.items())
