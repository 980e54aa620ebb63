"""A Python file seen as definitions, each a run of lines that can be changed alone."""

from __future__ import annotations

import ast
import io
import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import field
from functools import cached_property
from typing import Literal, NamedTuple, TypeGuard

from twfgen.node import node
from twfgen.project.disk.fingerprint import of_statements, parsed

Function = ast.FunctionDef | ast.AsyncFunctionDef
Kind = Literal["docstring", "class", "function", "activity", "field", "value"]

_NAMING = ast.Attribute | ast.keyword | ast.alias | ast.arg | ast.stmt

SEAM = "#\x01seam\n"
"""A line that stands where an edit has left the blank lines to be settled."""


@node
class PyDefinition:
    """Lines count from 0, and `end` is one past the last.

    `key` is `Name`, `Class.member`, or `@Wire` for an activity, wherever it is.
    """

    key: str
    name: str
    kind: Kind
    statement: ast.stmt
    comments_start: int
    start: int
    end: int
    own_end: int
    """A class's own lines are its heading and docstring; its members are apart."""
    own_statements: list[ast.stmt]
    """What stands on its own lines, which may be more than itself."""
    owner: PyDefinition | None = None
    members: dict[str, PyDefinition] = field(default_factory=dict)
    hidden: list[PyDefinition] = field(default_factory=list)
    """Members that a later one of the same key replaces."""


class PyImport(NamedTuple):
    """`name` is "" for a plain `import module`."""

    module: str
    name: str
    alias: str

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def key(self) -> str:
        return " ".join(["import", *filter(None, self)])


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class PythonFile:
    """Its lines keep their own ends."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = io.StringIO(text, newline="").readlines()
        self._fingerprints: dict[tuple[PyDefinition, int], str] = {}

    @cached_property
    def tree(self) -> ast.Module:
        return parsed(self.text)

    @cached_property
    def definitions(self) -> dict[str, PyDefinition]:
        return {each.key: each for each in self._outline}

    @cached_property
    def imports(self) -> dict[PyImport, ast.alias]:
        found = map(imports_in, _top_level(self.tree.body))
        return {each: alias for listed in found for each, alias in listed.items()}

    @cached_property
    def defined_names(self) -> set[str]:
        return {_identify(each, None)[0] for each in _top_level(self.tree.body)}

    @cached_property
    def _outline(self) -> list[PyDefinition]:
        return self._definitions_in(self.tree.body, None)

    def twins(self) -> Iterator[tuple[PyDefinition, PyDefinition]]:
        """Each definition that a later one in its module or class hides, and that one."""
        for each in self._outline:
            if each is not self.definitions[each.key]:
                yield each, self.definitions[each.key]
            for member in each.hidden:
                yield member, each.members[member.key]

    def all_definitions(self) -> Iterator[PyDefinition]:
        for definition in self.definitions.values():
            yield definition
            yield from definition.members.values()

    @cached_property
    def indent(self) -> str:
        """One level of this file's indentation."""
        for statement in self.tree.body:
            body = getattr(statement, "body", None)
            if body and (indent := self.indent_of(body[0])):
                return indent
        return "    "

    def indent_of(self, statement: ast.stmt) -> str:
        """Empty if the statement does not start its line."""
        before = self.lines[statement.lineno - 1][: statement.col_offset]
        return before if before.isspace() else ""

    def between(self, start: int, end: int) -> str:
        return "".join([line.rstrip("\r\n") + "\n" for line in self.lines[start:end]])

    def own_text(self, definition: PyDefinition) -> str:
        return self.between(definition.comments_start, definition.own_end)

    def fingerprint(self, definition: PyDefinition, start: int | None = None) -> str:
        """Of its own lines. `start` leaves out some of the comments above it."""
        start = definition.comments_start if start is None else start
        if (key := (definition, start)) not in self._fingerprints:
            text = "".join(self.lines[start : definition.own_end])
            self._fingerprints[key] = of_statements(definition.own_statements, text)
        return self._fingerprints[key]

    def is_like(self, other: PythonFile) -> bool:
        """Whether the two differ at most in layout."""
        mine, theirs = (of_statements(x.tree.body, x.text) for x in (self, other))
        return mine == theirs

    def edited(self, edits: list[Edit]) -> PythonFile:
        """Edits that start at one line are made in the order given, insertions first."""
        if not edits:
            return self
        first = self.lines[0] if self.lines else ""
        newline = first[len(first.rstrip("\r\n")) :] or "\n"
        parts, at = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += self.lines[at:start]
            if text and parts and not parts[-1].endswith(("\n", "\r")):
                parts.append(newline)
            parts += [text.replace("\n", newline)] if text else []
            at = max(at, end)
        return PythonFile("".join(parts + self.lines[at:]))

    def _definitions_in(
        self, body: list[ast.stmt], owner: PyDefinition | None
    ) -> list[PyDefinition]:
        found: list[PyDefinition] = []
        floor = owner.own_end if owner else 0
        for index, statement in enumerate(body):
            end = self.end_of(statement)
            name, kind = _identify(statement, owner)
            if index == 0 and owner is None and is_docstring(statement):
                name, kind = "__doc__", "docstring"
            elif kind in ("field", "value") and any(
                map(is_docstring, body[index + 1 : index + 2])
            ):
                end = self.end_of(body[index + 1])
            if name:
                start = first_line(statement)
                above = self.comments_above(start, floor)
                key = f"{owner.name}.{name}" if owner else name
                if isinstance(statement, Function) and (wire := wire_name(statement)):
                    key, kind = f"@{wire}", "activity"
                own = _on_lines(body[max(index - 1, 0) : index + 3], start, end)
                if owner and start < owner.own_end:
                    own = [owner.statement]
                definition = PyDefinition(
                    key, name, kind, statement, above, start, end, end, own, owner
                )
                found.append(definition)
                if isinstance(statement, ast.ClassDef) and owner is None:
                    definition.own_end = self._heading_end(statement)
                    definition.own_statements = [
                        _heading(statement, definition.own_end)
                    ]
                    listed = self._definitions_in(statement.body, definition)
                    members = definition.members = {m.key: m for m in listed}
                    definition.hidden = [m for m in listed if members[m.key] is not m]
            floor = end
        return found

    def comments_above(self, line: int, floor: int) -> int:
        while line > floor and _is_comment(self.lines[line - 1]):
            line -= 1
        return line

    def end_of(self, statement: ast.stmt) -> int:
        """Comments that follow and are indented further belong to the statement."""
        end = statement.end_lineno or statement.lineno
        for index in range(end, len(self.lines)):
            line = self.lines[index]
            if _is_comment(line) and line.index("#") > statement.col_offset:
                end = index + 1
            elif not line.isspace():
                break
        return end

    def _heading_end(self, statement: ast.ClassDef) -> int:
        first = statement.body[0]
        if is_docstring(first) or not self.indent_of(first):
            return first.end_lineno or first.lineno
        end = first_line(first)
        while self.lines[end - 1].lstrip()[:1] in ("", "#"):
            end -= 1
        return end


def _on_lines(body: list[ast.stmt], start: int, end: int) -> list[ast.stmt]:
    return [x for x in body if x.lineno <= end and (x.end_lineno or 0) > start]


def _heading(statement: ast.ClassDef, end: int) -> ast.ClassDef:
    """The class as far as a line. A `pass` there only stands for its members."""
    heading = copy(statement)
    heading.body = [
        x for x in statement.body if x.lineno <= end and not isinstance(x, ast.Pass)
    ]
    return heading


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.startswith(SEAM[:-1])


def _identify(statement: ast.stmt, owner: PyDefinition | None) -> tuple[str, Kind]:
    value: Kind = "field" if owner else "value"
    match statement:
        case ast.AnnAssign(target=ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name, value
        case ast.ClassDef(name):
            return name, "class"
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return name, "function"
    # The `type` statement, which Python 3.11 has no class for.
    return getattr(getattr(statement, "name", None), "id", ""), value


def first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return (decorators[0].lineno if decorators else statement.lineno) - 1


def is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and is_text(statement.value)


def is_text(value: ast.AST | None) -> TypeGuard[ast.Constant]:
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def last_name(value: ast.AST) -> str:
    """`b` of `b` or of `a.b`, and "" of anything else."""
    if isinstance(value, ast.Attribute):
        return value.attr
    return value.id if isinstance(value, ast.Name) else ""


def bases_of(definition: PyDefinition) -> list[str]:
    return [last_name(each) for each in getattr(definition.statement, "bases", ())]


def is_enum(definition: PyDefinition) -> bool:
    return any(each.endswith("Enum") for each in bases_of(definition))


def wire_name(function: Function) -> str | None:
    """The name that `@activity.defn` registers a function under."""
    for decorator in function.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else None
        if last_name(call.func if call else decorator) == "defn":
            given = {each.arg: each.value for each in call.keywords} if call else {}
            name = given.get("name")
            return str(name.value) if is_text(name) else function.name
    return None


def mentions(roots: Iterable[ast.AST], skip: Iterable[ast.AST] = ()) -> set[str]:
    """What code refers to: `name`, `.attribute`, `owner.attribute` and `import name`.

    Keyword arguments, and strings that could name one, count as attributes.
    """
    found: set[str] = set()
    skipped = set(skip)
    waiting: list[object] = list(roots)
    # Written for speed: a user's file can have a hundred thousand nodes.
    for each in waiting:
        if type(each) is list:
            waiting += each
        elif type(each) is ast.Name:
            if type(each.ctx) is not ast.Store:
                found.add(each.id)
        elif type(each) is ast.Constant:
            if type(each.value) is str and each.value.isidentifier():
                found.add(f".{each.value}")
        elif isinstance(each, ast.AST) and each not in skipped:
            waiting += [getattr(each, name, None) for name in each._fields]
            if isinstance(each, _NAMING):
                found.update(_named_by(each))
    return found


def _named_by(each: ast.AST) -> Iterable[str]:
    if isinstance(each, ast.Attribute):
        return f".{each.attr}", f"{last_name(each.value)}.{each.attr}"
    if isinstance(each, ast.keyword):
        return (f".{each.arg}",)
    if isinstance(each, ast.alias):
        return f"import {each.name}", f".{each.name}"
    quoting = _may_quote_names(each)
    texts = filter(is_text, ast.walk(quoting)) if quoting else ()
    return [word for text in texts for word in re.findall(r"\w+", str(text.value))]


def _may_quote_names(each: ast.AST) -> ast.expr | None:
    if isinstance(each, ast.Assign) and last_name(each.targets[0]) == "__all__":
        return each.value
    return getattr(each, "annotation", None) or getattr(each, "returns", None)


def imports_in(statement: ast.AST) -> dict[PyImport, ast.alias]:
    match statement:
        case ast.Import(names):
            return {PyImport(e.name, "", e.asname or ""): e for e in names}
        case ast.ImportFrom(module, names, level):
            dotted = "." * level + (module or "")
            return {PyImport(dotted, e.name, e.asname or ""): e for e in names}
    return {}


def _top_level(body: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """The statements that run on import, those under `if`, `try` and `with` too."""
    for each in body:
        if isinstance(each, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            yield from _top_level(ast.iter_child_nodes(each))
        elif isinstance(each, ast.stmt):
            yield each
