"""Copies a workflow, and all that it runs on, into modules that never change.

Each is named after its content, and imports the others by their names, so identical
code is stored once. Helpers stay the user's, and are reached through a bridge.
"""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache

from twfgen.emit.project.support import runtime_text
from twfgen.emit.source import DO_NOT_EDIT
from twfgen.project.disk import fingerprint
from twfgen.versions.releases.dependencies import (
    Import,
    ImportGraph,
    Read,
    UsedCode,
    is_docstring,
    local_name,
    names_used,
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


@lru_cache(maxsize=256)  # Every workflow freezes the same support.
def name_for(role: str, text: str) -> str:
    return f"{role}_{fingerprint.of_python(text)[:10]}"


def is_intact(name: str, text: str) -> bool:
    return name == name_for(name.rpartition("_")[0], text)


class Freezer:
    def __init__(self, package: str, read: Read) -> None:
        self._package, self._read = package, read
        self._modules = ImportGraph(package, self._source)
        self.texts: dict[str, str] = {}
        """Every module frozen so far, by name."""

    def _source(self, module: str) -> str | None:
        if module == _BRIDGING:
            return runtime_text(module)
        text = self._read(module)
        is_helpers = role_of(module) == "helpers" and "workflows." not in module
        return self._bridge(module, text or "") if is_helpers else text

    def _bridge(self, module: str, text: str) -> str:
        """A module that has each helper's types as they are now, and calls it."""
        tree = ast.parse(text, module)
        imports = [each for each in tree.body if isinstance(each, Import)]
        known = {
            local_name(a) for each in imports for a in each.names
        } | _BUILT_IN_TYPES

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
                types = f"[{takes}], {spelled(each.returns)}"
                lines.append(
                    f'{each.name} = _bridged(_written, "{each.name}", {types})'
                )
        return "\n".join(lines) + "\n"

    def freeze(self, workflow: str) -> FrozenCode:
        closure = self._modules.closure(workflow)
        names: dict[str, str | None] = {}
        start = self._freeze(workflow, closure, names)
        assert start is not None
        frozen = {each for each in names.values() if each}
        return FrozenCode(start, frozen, self._helpers_called(closure))

    def _helpers_called(
        self, closure: Mapping[str, UsedCode]
    ) -> dict[str, dict[str, int]]:
        called: dict[str, dict[str, int]] = {}
        for name, part in closure.items():
            homes = {
                local_name(alias): target.module
                for statement in part.statements
                for each in self._modules.imports_in(statement)
                for alias in each.names
                if (target := self._modules.target(name, each, alias))
                and target.member is None
                and role_of(target.module) == "helpers"
            }
            for node in (n for s in part.in_order() if homes for n in ast.walk(s)):
                match node:
                    case ast.Call(ast.Attribute(ast.Name(owner), helper), arguments):
                        if owner in homes:
                            called.setdefault(homes[owner], {})[helper] = len(arguments)
        return called

    def _freeze(
        self, module: str, closure: Mapping[str, UsedCode], names: dict[str, str | None]
    ) -> str | None:
        """None for a module that stays where it is: the user's, or one in a cycle."""
        if module in names or module not in closure:
            return names.get(module)
        names[module] = None
        part = closure[module]
        lines = [each.encode() for each in part.module.text.split("\n")]
        imports = [i for s in part.in_order() for i in self._modules.imports_in(s)]
        replaced = {each: self._import(part, each, closure, names) for each in imports}
        if part.is_whole:
            body = _text(lines, 1, len(lines), replaced)
        else:
            body = _chosen(part, lines, replaced)
        text = _HEADING + _NOTICE.sub("", body, count=1).strip("\n") + "\n"
        name = names[module] = name_for(role_of(module), text)
        self.texts[name] = text
        return name

    def _import(
        self,
        part: UsedCode,
        statement: Import,
        closure: Mapping[str, UsedCode],
        names: dict[str, str | None],
    ) -> list[str]:
        """Those within the package become relative, so that it can be renamed."""
        entries: dict[str, list[str]] = {}
        for alias in part.aliases(statement):
            target = self._modules.target(part.module.name, statement, alias)
            name, start = alias.name, "import"
            if target is None and isinstance(statement, ast.ImportFrom):
                start = f"from {statement.module} import"
            elif target is not None:
                frozen = self._freeze(target.module, closure, names)
                home = f".{frozen}" if frozen else f"..{target.module}"
                if target.member is None:
                    home, _, name = home.rpartition(".")
                    home += "." * (not home.strip("."))
                start, name = f"from {home} import", target.member or name
            local = alias.asname or alias.name
            entries.setdefault(start, []).append(
                name if name == local else f"{name} as {local}"
            )
        return [f"{start} {', '.join(listed)}" for start, listed in entries.items()]


def _chosen(
    part: UsedCode, lines: list[bytes], replaced: Mapping[Import, list[str]]
) -> str:
    text, follows_import, last = "", False, 0
    for each in part.in_order():
        decorators = getattr(each, "decorator_list", [])
        first = min(node.lineno for node in (each, *decorators))
        is_import = isinstance(each, Import)
        # Statements that share a line come together.
        if first > last and not is_docstring(each):
            last = each.end_lineno or first
            text += "\n" if is_import and follows_import else "\n\n\n"
            text += _text(lines, first, last, replaced)
            follows_import = is_import
    return text


def _text(
    lines: list[bytes], first: int, last: int, replaced: Mapping[Import, list[str]]
) -> str:
    """Some lines, counted from 1, with their imports replaced."""
    chosen = lines[first - 1 : last]
    for each in sorted(replaced, key=lambda i: (i.lineno, i.col_offset), reverse=True):
        if first <= each.lineno <= last:
            start, end = each.lineno - first, (each.end_lineno or 0) - first
            before, after = (
                chosen[start][: each.col_offset],
                chosen[end][each.end_col_offset :],
            )
            between = b"; " if before.strip() else b"\n" + before
            written = between.join(line.encode() for line in replaced[each])
            chosen[start : end + 1] = [before + written + after]
    return b"\n".join(chosen).decode()
