"""Reads a project's Python, to find all the code that one workflow runs."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Import = ast.Import | ast.ImportFrom
Read = Callable[[str], str | None]
"""The text of a module, by its dotted name within the package, or None."""

# These serve every workflow of a package, so each takes only what it uses of them.
_DIVISIBLE = ("calls", "ids", "models", "helpers")
_WORD = re.compile(r"[A-Za-z_]\w*")


def role_of(module: str) -> str:
    return module.rpartition(".")[2].lstrip("_")


class ImportTarget(NamedTuple):
    """What an import binds: a module of the package, or a `member` of one."""

    module: str
    member: str | None


class PythonModule:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.tree = ast.parse(text, name)
        self.binders: dict[str, list[ast.stmt]] = {}
        """The top-level statements that define each name, or finish its definition."""
        self.always: list[ast.stmt] = []
        for statement in self.tree.body:
            for bound in _bound_by(statement):
                self.binders.setdefault(bound, []).append(statement)
        own = {
            name
            for name, statements in self.binders.items()
            if not isinstance(statements[0], Import)
        }
        for statement in self.tree.body:
            if not any(_bound_by(statement)):
                touched = own & names_used(statement)
                for bound in touched:
                    self.binders[bound].append(statement)
                self.always += [statement] * (not touched)


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, Import):
        if getattr(node, "module", "") != "__future__":
            yield from (local_name(each) for each in node.names if each.name != "*")
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def names_used(node: ast.AST, in_annotation: bool = False) -> set[str]:
    """Those in quoted annotations too."""
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return set(_WORD.findall(node.value)) if in_annotation else set()
    is_typing = isinstance(node, ast.AnnAssign | ast.Subscript | ast.arg)
    children = ast.iter_child_nodes(node)
    return set().union(*(names_used(c, in_annotation or is_typing) for c in children))


class UsedCode(NamedTuple):
    """What a workflow uses of a module."""

    module: PythonModule
    statements: set[ast.stmt]
    names: set[str]

    @property
    def is_whole(self) -> bool:
        return role_of(self.module.name) not in _DIVISIBLE

    def in_order(self) -> list[ast.stmt]:
        return [each for each in self.module.tree.body if each in self.statements]

    def aliases(self, statement: Import) -> list[ast.alias]:
        """Those that are used."""
        if self.is_whole or statement not in self.statements:
            return statement.names
        is_kept = statement in self.module.always
        return [a for a in statement.names if is_kept or local_name(a) in self.names]


class ImportGraph:
    """A module that `read` does not know is the user's, and is not looked into."""

    def __init__(self, package: str, read: Read) -> None:
        self.package, self._read = package, read
        self._modules: dict[str, PythonModule | None] = {}
        self._contents: dict[ast.stmt, tuple[list[Import], set[str]]] = {}

    def get(self, name: str) -> PythonModule | None:
        if name not in self._modules:
            text = self._read(name) if name else None
            self._modules[name] = None if text is None else PythonModule(name, text)
        return self._modules[name]

    def target(
        self, module: str, statement: Import, alias: ast.alias
    ) -> ImportTarget | None:
        """None for what lies outside the package."""
        parts = alias.name.split(".")
        if isinstance(statement, ast.ImportFrom):
            here = [self.package, *module.split(".")]
            start = here[: -statement.level] if statement.level else []
            parts = [*start, *filter(None, (statement.module or "").split(".")), *parts]
        elif not alias.asname:
            return None
        if parts[0] != self.package or len(parts) < 2:
            return None
        whole, parent = ".".join(parts[1:]), ".".join(parts[1:-1])
        is_member = isinstance(statement, ast.ImportFrom) and self.get(parent)
        if is_member or not self.get(whole):
            return ImportTarget(parent, parts[-1])
        return ImportTarget(whole, None)

    def imports_in(self, statement: ast.stmt) -> list[Import]:
        return self._content(statement)[0]

    def _content(self, statement: ast.stmt) -> tuple[list[Import], set[str]]:
        if statement not in self._contents:
            imports = [x for x in ast.walk(statement) if isinstance(x, Import)]
            self._contents[statement] = imports, names_used(statement)
        return self._contents[statement]

    def closure(self, start: str) -> dict[str, UsedCode]:
        """What a module needs of itself and, through its imports, of every other."""
        parts: dict[str, UsedCode] = {}
        wanted: dict[str, set[str] | None] = {start: None}
        pending = [start]
        while pending:
            name = pending.pop()
            if module := self.get(name):
                parts[name] = self._part(module, wanted[name])
                for other, members in self._needs(parts[name]):
                    known = wanted.get(other, set())
                    both = None if known is None or members is None else known | members
                    if other not in wanted or both != known:
                        wanted[other] = both
                        pending.append(other)
        return parts

    def _part(self, module: PythonModule, wanted: set[str] | None) -> UsedCode:
        if wanted is None or role_of(module.name) not in _DIVISIBLE:
            return UsedCode(module, set(module.tree.body), set(module.binders))
        part = UsedCode(module, set(), set(wanted))
        pending = [s for name in wanted for s in module.binders.get(name, ())]
        pending += [*module.always, *module.binders.get("__getattr__", ())]
        while pending:
            if (statement := pending.pop()) not in part.statements:
                part.statements.add(statement)
                for name in self._content(statement)[1] - part.names:
                    part.names.add(name)
                    pending += module.binders.get(name, ())
        return part

    def _needs(self, part: UsedCode) -> Iterator[tuple[str, set[str] | None]]:
        for statement in part.in_order():
            for each in self.imports_in(statement):
                for alias in part.aliases(each):
                    target = self.target(part.module.name, each, alias)
                    if target and target.member is None:
                        yield target.module, _attributes(part, local_name(alias))
                    elif target and target.member:
                        is_all = target.member == "*"
                        yield target.module, None if is_all else {target.member}


def _attributes(part: UsedCode, owner: str) -> set[str]:
    return {
        node.attr
        for statement in part.statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id == owner
    }
