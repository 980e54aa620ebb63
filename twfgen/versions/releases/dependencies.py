"""Reads a project's Python, to find all the code that one workflow runs."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

Import = ast.Import | ast.ImportFrom
Read = Callable[[str], str | None]
"""The text of a module, by its dotted name within the package, or None."""
ALWAYS = ""
"""In place of a name: what any import of a module needs of it."""

# These serve every workflow of a package, so each takes only what it uses of them.
_DIVISIBLE = ("calls", "constants", "ids", "models", "helpers")
_TYPING = (ast.AnnAssign, ast.Subscript, ast.arg)
_PLACED = (ast.stmt, ast.expr)
_WORD = re.compile(r"[A-Za-z_]\w*")


def role_of(module: str) -> str:
    """Such as "models" or "calls". A workflow's is its own name."""
    return module.rpartition(".")[2].lstrip("_")


def is_divisible(module: str) -> bool:
    return role_of(module) in _DIVISIBLE and "workflows." not in module


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, Import):
        if getattr(node, "module", "") != "__future__":
            yield from (local_name(each) for each in node.names if each.name != "*")
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def defined_in(tree: ast.Module) -> set[str]:
    """The top-level names that are not merely imported."""
    own = (each for each in tree.body if not isinstance(each, Import))
    return {name for each in own for name in bound_by(each)}


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def names_used(node: ast.AST) -> set[str]:
    """Those in quoted annotations too."""
    found: set[str] = set()
    pending = [(node, False)]
    for each, in_annotation in pending:
        if isinstance(each, ast.Name):
            found.add(each.id)
        elif isinstance(each, ast.Constant):
            if in_annotation and isinstance(each.value, str):
                found.update(_WORD.findall(each.value))
        else:
            in_annotation = in_annotation or isinstance(each, _TYPING)
            pending += [(child, in_annotation) for child in ast.iter_child_nodes(each)]
    return found


@dataclass(eq=False)
class Piece:
    """A top-level statement. A workflow needs few of them, so each is read on demand."""

    tree: ast.stmt
    lines: list[str]
    """From the statement before it to its own end."""
    needed_for: set[str]
    """The names that it defines or finishes defining, or ALWAYS."""
    ending: Sequence[str] = ()
    """The lines after it, if it ends the file."""

    @cached_property
    def imports(self) -> dict[str, Import]:
        """Each is one whole line of `text`, and is listed under that."""
        nodes = ast.walk(self.tree) if "import" in "".join(self.lines) else ()
        return {ast.unparse(x): x for x in nodes if isinstance(x, Import)}

    @cached_property
    def text(self) -> str:
        lines = self.lines
        if self.imports:
            first = min(x.lineno for x in ast.walk(self.tree) if isinstance(x, _PLACED))
            own_count = (self.tree.end_lineno or first) - first + 1
            lines = [*lines[:-own_count], ast.unparse(self.tree)]
        return "\n".join([*lines, *self.ending])

    @cached_property
    def uses(self) -> set[str]:
        return names_used(self.tree)

    @cached_property
    def attributes(self) -> set[tuple[str, str]]:
        return {
            (x.value.id, x.attr)
            for x in ast.walk(self.tree)
            if isinstance(x, ast.Attribute) and isinstance(x.value, ast.Name)
        }

    def aliases(self, statement: Import, used: set[str]) -> list[ast.alias]:
        """Those of one of its imports that are needed where these names are used."""
        is_all = statement is not self.tree or ALWAYS in self.needed_for
        return [x for x in statement.names if is_all or local_name(x) in used]


Split = Callable[[str, str, bool], list[Piece]]
"""`pieces_of`, or a cache of it."""


def pieces_of(module: str, text: str, is_divided: bool) -> list[Piece]:
    tree = ast.parse(text, module)
    if any(each.col_offset for each in tree.body):  # Some share a line.
        return pieces_of(module, ast.unparse(tree), is_divided)
    lines, own, pieces, end = text.split("\n"), defined_in(tree), [], 0
    for each in tree.body:
        start, end = end, each.end_lineno or 0
        names = is_divided and (set(bound_by(each)) or own & names_used(each))
        pieces.append(Piece(each, lines[start:end], names or {ALWAYS}))
    if pieces:
        pieces[-1].ending = lines[end:]
    return pieces


class ModuleMember(NamedTuple):
    """A top-level name in a module of the package; with ALWAYS, the module itself."""

    module: str
    name: str = ALWAYS


class ImportGraph:
    """A module that `read` does not know is the user's, and is not looked into.

    Of a module that it `divides`, only what is used counts as needed.
    """

    def __init__(
        self,
        package: str,
        read: Read,
        split: Split,
        divides: Callable[[str], bool] = is_divisible,
    ) -> None:
        self._package, self._read, self._divides = package, cache(read), cache(divides)
        self._split = split
        self._needs = cache(self._known_needs)
        self._index = cache(self._indexed)
        self.target = cache(self._target)
        self.imported_modules = cache(self._imported_modules)

    def _knows(self, module: str) -> bool:
        return bool(module) and self._read(module) is not None

    def pieces(self, module: str, used: Collection[str] | None = None) -> list[Piece]:
        """In order: all of them, or those that some names need."""
        found, positions = self._index(module)
        if used is None:
            return found
        return [found[n] for n in sorted({n for x in used for n in positions[x]})]

    def _indexed(self, module: str) -> tuple[list[Piece], dict[str, list[int]]]:
        """Its pieces, and the positions of those that each name needs."""
        found = self._split(module, self._read(module) or "", self._divides(module))
        positions: dict[str, list[int]] = defaultdict(list)
        for position, piece in enumerate(found):
            for name in piece.needed_for:
                positions[name].append(position)
        return found, positions

    def _target(
        self, module: str, statement: Import, alias: ast.alias
    ) -> ModuleMember | None:
        """What an import binds, or None if that lies outside the package."""
        top, parts = self._package.split("."), alias.name.split(".")
        if isinstance(statement, ast.ImportFrom):
            here = [*top, *module.split(".")]
            start = here[: -statement.level] if statement.level else []
            parts = [*start, *filter(None, (statement.module or "").split(".")), *parts]
        elif not alias.asname:
            return None
        inside = parts[len(top) :]
        if parts[: len(top)] != top or not inside:
            return None
        whole, parent = ".".join(inside), ".".join(inside[:-1])
        is_member = isinstance(statement, ast.ImportFrom) and self._knows(parent)
        if is_member or not self._knows(whole):
            return ModuleMember(parent, parts[-1])
        return ModuleMember(whole)

    def _imported_modules(self, module: str) -> dict[str, str]:
        """Those of the package, by the names that they have in this one."""
        return {
            local_name(alias): target.module
            for piece in self.pieces(module)
            for each in piece.imports.values()
            for alias in each.names
            if (target := self.target(module, each, alias)) and target.name == ALWAYS
        }

    def closure(self, start: str) -> dict[str, set[str]]:
        """The names that a module uses of itself and, through imports, of each other."""
        used: dict[str, set[str]] = {}
        pending = [ModuleMember(start)] if self._knows(start) else []
        seen = set(pending)
        for member in pending:
            used.setdefault(member.module, set()).add(member.name)
            if new := self._needs(member) - seen:
                seen |= new
                pending += new
        return used

    def _known_needs(self, member: ModuleMember) -> set[ModuleMember]:
        return {each for each in self._find_needs(member) if self._knows(each.module)}

    def _find_needs(self, member: ModuleMember) -> Iterator[ModuleMember]:
        module, name = member
        yield from (ModuleMember(module), ModuleMember(module, "__getattr__"))
        if name == "*":
            everything = (n for each in self.pieces(module) for n in each.needed_for)
            yield from (ModuleMember(module, each) for each in everything)
        homes = self.imported_modules(module)
        for piece in self.pieces(module, {name}):
            if self._divides(module):
                yield from (ModuleMember(module, each) for each in piece.uses)
            for owner, attribute in piece.attributes if homes else ():
                if owner in homes:
                    yield ModuleMember(homes[owner], attribute)
            for each in piece.imports.values():
                aliases = piece.aliases(each, {name})
                yield from filter(None, (self.target(module, each, x) for x in aliases))
