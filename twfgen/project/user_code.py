"""The user's own modules, read and parsed only when a question needs them."""

import ast
import io
import posixpath
import re
import sys
import tokenize
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from twfgen.project.errors import ProjectError
from twfgen.project.folder import Folder
from twfgen.project.imports import Import, imports_of
from twfgen.project.python_file import (
    Definition,
    PythonFile,
    defined_names,
    last_name,
    mentions,
)
from twfgen.project.stubs import Stub, stubs_in
from twfgen.project.transaction import Change
from twfgen.settings import Settings

_BASES_WITH_NO_MEMBERS = {"ABC", "BaseModel", "Generic", "Protocol", "Record", "object"}


class Located(NamedTuple):
    path: str
    definition: Definition


class UserCode:
    def __init__(
        self, folder: Folder, settings: Settings, twfgens: Collection[str]
    ) -> None:
        self.folder, self.settings, self._twfgens = folder, settings, twfgens
        self._contents: dict[str, bytes | None] = {}
        self._parsed: dict[str, PythonFile] = {}
        self._encodings: dict[str, str] = {}

    def content(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self.folder.read(path)
        return self._contents[path]

    def parsed(self, path: str) -> PythonFile:
        if path not in self._parsed:
            content = self.content(path) or b""
            try:
                encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
                self._encodings[path] = encoding
                self._parsed[path] = PythonFile.parse(content.decode(encoding))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                raise ProjectError(
                    self.folder.shown(path),
                    "PYTHON_SYNTAX",
                    f"this is not valid Python 3.{sys.version_info.minor}: "
                    f"{getattr(error, 'msg', error)}",
                    "nothing was changed; correct it and run the command again",
                    getattr(error, "lineno", None) or 1,
                ) from error
        return self._parsed[path]

    def encoded(self, path: str, text: str) -> bytes:
        return text.encode(self._encodings.get(path, "utf-8"), "backslashreplace")

    @cached_property
    def modules(self) -> list[str]:
        """Those in the package, less what is twfgen's."""
        found = self.folder.modules_under(self.settings.package_dir)
        return [path for path in found if path not in self._twfgens]

    def activities_in(self, paths: Iterable[str]) -> dict[str, Located]:
        return {
            definition.key: Located(path, definition)
            for path in paths
            if b"defn" in (self.content(path) or b"")
            for definition in self.parsed(path).all_definitions()
            if definition.kind == "activity"
        }

    def mentions_outside(
        self, paths: Collection[str], names: Iterable[str]
    ) -> set[str]:
        """What the user's other modules and tests refer to.

        Files that hold none of `names` are passed over.
        """
        package = self.folder.modules_under(self.settings.package_dir)
        tests = self.folder.modules_under(self.settings.tests_dir)
        sought = {name.encode() for name in names}
        return mentions(
            self.parsed(path).tree
            for path in package + tests
            if path not in paths
            and path not in self._twfgens
            and not sought.isdisjoint(re.findall(rb"\w+", self.content(path) or b""))
        )

    def resolve(self, path: str, name: str, depth: int = 0) -> Located | None:
        """Follows imports to where the project defines a dotted name."""
        file = self.parsed(path)
        if name in file.definitions:
            return Located(path, file.definitions[name])
        head, _, rest = name.partition(".")
        for each in imports_of(file) if depth < 20 else ():
            if each.binds not in (head, "*"):
                continue
            if each.name == "*" or not (each.name or each.alias):
                inner = name.removeprefix(each.module + ".")
            else:
                inner = ".".join(filter(None, (each.name, rest)))
            *modules, last = inner.split(".")
            source = self._module_path(path, each, modules)
            if source and (found := self.resolve(source, last, depth + 1)):
                return found
        return None

    def imports_everything_unseen(self, path: str) -> bool:
        return any(
            each.name == "*" and not self._module_path(path, each, [])
            for each in imports_of(self.parsed(path))
        )

    def inherited(self, located: Located, depth: int = 0) -> Iterator[Located | None]:
        """The base classes of a class, with None for each that is not the project's."""
        bases: list[ast.expr] = getattr(located.definition.statement, "bases", [])
        for base in bases if depth < 20 else ():
            base = base.value if isinstance(base, ast.Subscript) else base
            found = self.resolve(located.path, ast.unparse(base))
            if found:
                yield found
                yield from self.inherited(found, depth + 1)
            elif last_name(base) not in _BASES_WITH_NO_MEMBERS:
                yield None

    def binds_otherwise(self, path: str, name: str) -> bool:
        """Whether the name is defined under an `if` or `try`, or by a star import."""
        in_file = name in defined_names(self.parsed(path).tree.body)
        return in_file or self.resolve(path, name) is not None

    def stubs(self, changes: Iterable[Change]) -> list[Stub]:
        """What will be left to fill in, once the changes are made."""
        contents = {path: self.content(path) for path in self.modules}
        for change in changes:
            if change.path.endswith(".py") and change.path not in self._twfgens:
                contents[change.path] = change.after
        return [s for path in sorted(contents) for s in stubs_in(path, contents[path])]

    def _module_path(self, path: str, each: Import, inner: list[str]) -> str | None:
        dotted = each.module.lstrip(".")
        level = len(each.module) - len(dotted)
        base = path + "/.." * level if level else self.settings.source_dir
        stem = posixpath.normpath("/".join([base, *dotted.split("."), *inner]))
        for candidate in (f"{stem}/__init__.py", f"{stem}.py"):
            if candidate not in self._twfgens and self.content(candidate) is not None:
                return candidate
        return None
