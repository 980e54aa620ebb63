"""Works on generated Python: what a workflow imports, its frozen copy, and its gate."""

import ast
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from twfgen.emit import literals
from twfgen.emit.imports import Origin
from twfgen.emit.layout import lay_out
from twfgen.emit.source import DO_NOT_EDIT

Import = ast.Import | ast.ImportFrom

# The user's modules, and what the user's models are built on. All versions share them.
_SHARED = ("models", "helpers", "_failures", "_nanoseconds", "_records")
_DECORATOR = "@versioned("


class Gate(NamedTuple):
    """`frozen` has the module and class of each earlier version that is left."""

    workflow: str
    current: int
    frozen: Mapping[int, Origin]


def marker(workflow: str, version: int) -> str:
    return f"{workflow}-v{version}"


def is_shared(module: str) -> bool:
    return module.rpartition(".")[2] in _SHARED


def _imports(tree: ast.Module) -> Iterator[Import]:
    for statement in tree.body:
        inner = statement.body if isinstance(statement, ast.With) else [statement]
        yield from (each for each in inner if isinstance(each, Import))


def _within(package: str, module: str, statement: Import, name: str) -> str | None:
    """The dotted name, inside the package, of what a statement imports."""
    if isinstance(statement, ast.ImportFrom):
        start = (
            [package, *module.split(".")][: -statement.level] if statement.level else []
        )
        name = ".".join(filter(None, [*start, statement.module, name]))
    return name.removeprefix(f"{package}.") if name.startswith(f"{package}.") else None


class Modules:
    """A package's modules, by dotted name inside it. `read` gives None for no module."""

    def __init__(self, package: str, read: Callable[[str], str | None]) -> None:
        self.package, self._read = package, read
        self._texts: dict[str, str | None] = {}
        self._trees: dict[str, ast.Module] = {}
        self._needs: dict[str, list[str]] = {}

    def text(self, module: str) -> str | None:
        if module not in self._texts:
            self._texts[module] = self._read(module)
        return self._texts[module]

    def tree(self, module: str) -> ast.Module:
        if module not in self._trees:
            self._trees[module] = ast.parse(self.text(module) or "", module)
        return self._trees[module]

    def _home(self, dotted: str) -> str | None:
        """The module that a dotted name is, or is a member of."""
        for candidate in (dotted, dotted.rpartition(".")[0]):
            if candidate and (is_shared(candidate) or self.text(candidate) is not None):
                return candidate
        return None

    def imported_by(self, module: str) -> list[str]:
        if module not in self._needs:
            self._needs[module] = [
                home
                for statement in _imports(self.tree(module))
                for alias in statement.names
                if (dotted := _within(self.package, module, statement, alias.name))
                and (home := self._home(dotted))
            ]
        return self._needs[module]

    def closure(self, modules: Iterable[str]) -> list[str]:
        """These and all that they import, leaving out what versions share."""
        found = dict.fromkeys(modules)
        pending = list(found)
        while pending:
            for other in self.imported_by(pending.pop()):
                if other not in found and not is_shared(other):
                    found[other] = None
                    pending.append(other)
        return sorted(found)

    def same_code(self, other: "Modules", module: str) -> bool:
        """Whether two copies of a module differ in no more than comments and layout."""
        mine, theirs = self.text(module), other.text(module)
        if mine is None or theirs is None or mine == theirs:
            return mine == theirs
        return _code(mine) == _code(theirs)

    def relocated(
        self, module: str, package: str, home: str, models: Mapping[str, Origin]
    ) -> str:
        """A module for the package `home`, inside the project's present `package`.

        `models` says where each of its models is now, and under what name.
        """
        lines = (self.text(module) or "").split("\n")
        for statement in reversed(list(_imports(self.tree(module)))):
            dotted = [
                _within(self.package, module, statement, a.name)
                for a in statement.names
            ]
            if None in dotted:
                continue
            written: dict[str, list[str]] = {}
            for alias, name in zip(statement.names, map(str, dotted), strict=True):
                found = self._home(name) or name
                top = package if is_shared(found) else home
                parent, _, last = f"{top}.{name}".rpartition(".")
                if parent.endswith(".models") and last in models:
                    parent, last = models[last].module, str(models[last].name)
                local = alias.asname or alias.name
                entry = last if last == local else f"{last} as {local}"
                written.setdefault(parent, []).append(entry)
            indent = " " * statement.col_offset
            lines[statement.lineno - 1 : statement.end_lineno] = [
                f"{indent}from {parent} import {', '.join(entries)}"
                for parent, entries in written.items()
            ]
        return lay_out("\n".join(lines))


def _code(text: str) -> str:
    tree = ast.parse(text)
    for each in ast.walk(tree):
        body = getattr(each, "body", None)
        if isinstance(body, list) and isinstance(
            first := next(iter(body), None), ast.Expr
        ):
            if isinstance(first.value, ast.Constant):
                del body[0]
        elif isinstance(each, Import):
            each.names.sort(key=lambda alias: alias.name)
    return ast.dump(tree)


def as_frozen(text: str, release: int) -> str:
    """The models that it was checked against have moved on, so checkers leave it be."""
    notice = f"Frozen by twfgen as part of release {release}."
    heading = "# mypy: ignore-errors\n# ruff: noqa: I001\n"
    if DO_NOT_EDIT in text:
        return heading + text.replace(DO_NOT_EDIT, notice, 1)
    return f"# {notice}\n{heading}{text}"


def _class_start(text: str) -> tuple[int, int]:
    """The line indexes of the workflow class's first decorator and of `class`."""
    found = [
        each
        for each in ast.parse(text).body
        if isinstance(each, ast.ClassDef) and each.decorator_list
    ]
    return found[-1].decorator_list[0].lineno - 1, found[-1].lineno - 1


def gated(text: str, package: str, gate: Gate) -> str:
    """A workflow's module, with the choice of version added above its class."""
    versions = sorted([*gate.frozen, gate.current], reverse=True)
    arms = "".join(
        f"{each} if workflow.patched({literals.string(marker(gate.workflow, each))}) else "
        for each in versions
        if each > 1
    )
    has_first = versions[-1] == 1
    classes = ", ".join(
        f"{number}: version_{number}.{origin.name}"
        for number, origin in sorted(gate.frozen.items())
    )
    heading = [
        "with workflow.unsafe.imports_passed_through():",
        *(
            f"    import {origin.module} as version_{number}"
            for number, origin in sorted(gate.frozen.items())
        ),
        f"    from {package}._versions import {'' if has_first else 'RETIRED, '}versioned",
        "",
        f"MINIMUM_VERSION = {versions[-1]}",
        f"CURRENT_VERSION = {gate.current}",
        "",
        "",
        "def _pin() -> int:",
        '    """A new run takes the current version, and keeps it to the end."""',
        f"    return {arms}{1 if has_first else 'RETIRED'}",
        "",
        "",
    ]
    lines = text.split("\n")
    first, start = _class_start(text)
    decorator = f"{_DECORATOR}_pin, CURRENT_VERSION, {{{classes}}})"
    return lay_out(
        "\n".join(
            [*lines[:first], *heading, *lines[first:start], decorator, *lines[start:]]
        )
    )


def ungated(text: str) -> str:
    """Undoes `gated`, also after the module has been reformatted."""
    if _DECORATOR not in text:
        return text
    lines = text.split("\n")
    first, start = _class_start(text)
    opening = [
        each.lineno - 1
        for each in ast.parse(text).body
        if isinstance(each, ast.With) and "_versions import" in ast.unparse(each)
    ]
    ours = [n for n in range(first, start) if lines[n].startswith(_DECORATOR)]
    if not (opening and ours):
        return text
    return "\n".join([*lines[: opening[0]], *lines[first : ours[0]], *lines[start:]])


def package_modules(modules: Iterable[str], existing: Container[str]) -> list[str]:
    """The `__init__` of each package that the modules lie in."""
    found = {
        ".".join([*parts[:depth], "__init__"]): None
        for parts in (module.split(".") for module in modules)
        for depth in range(1, len(parts))
    }
    return [each for each in found if each not in existing]
