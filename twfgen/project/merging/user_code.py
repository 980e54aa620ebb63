"""The user's own modules, read and parsed only when a question needs them."""

import ast
import io
import re
import sys
import tokenize
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from twfgen.diagnostics import Diagnostics, Position
from twfgen.project.disk import lock
from twfgen.project.disk.conflicts import first_conflict
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.merging.git_conflicts import reconciled
from twfgen.project.merging.imports import module_stem
from twfgen.project.merging.moved_modules import with_moved_imports
from twfgen.project.merging.python_file import (
    PyDefinition,
    PyImport,
    PythonFile,
    last_name,
    mentions,
)
from twfgen.settings import Settings

_BASES_WITH_NO_MEMBERS = {"ABC", "BaseModel", "Generic", "Protocol", "Record", "object"}


class Located(NamedTuple):
    path: str
    definition: PyDefinition


class UserCode:
    def __init__(
        self,
        folder: Folder,
        settings: Settings,
        recorded: lock.Lock,
        twfgens: Collection[str] = (),
    ) -> None:
        self.folder, self.settings, self.recorded = folder, settings, recorded
        self._twfgens = twfgens
        self._on_disk: dict[str, bytes | None] = {}
        self._contents: dict[str, bytes | None] = {}
        self._parsed: dict[str, PythonFile] = {}
        self._encodings: dict[str, str] = {}

    def content(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._on_disk[path] = self.folder.read(path)
        return self._contents[path]

    def change(self, path: str, after: bytes | None, precious: bool = False) -> Change:
        """From the file as it is on disk, before `settle` did anything to it."""
        return Change(path, self._on_disk[path], after, precious)

    def settle(self, path: str, wanted: str = "") -> str:
        """Readies a file that twfgen merges into, and returns where it now is.

        The user may have made the module a package. From here on, its content is as if
        a merge of branches had been resolved and twfgen's imports were up to date.
        """
        package = path.removesuffix(".py") + "/__init__.py"
        home = path if self.content(package) is None else package
        self._tidy(home, path)
        content = self.content(home)
        is_lacking = content and b"class Activities" not in content
        if is_lacking and "\nclass Activities" in wanted:
            # The user may have moved the class, and imported it back.
            found = self.resolve(home, "Activities")
            if found and found.definition.key == "Activities":
                self._tidy(found.path, path)
                return found.path
        return home

    def _tidy(self, home: str, path: str) -> None:
        content, parts = self.content(home), self.recorded.parts(path)
        if content is None:
            return
        text = content.decode(errors="surrogateescape")
        mark = "\ufeff" * text.startswith("\ufeff")
        text = text.removeprefix(mark)
        if len(parts.get("", ())) > 1 or first_conflict(text):
            text = reconciled(text, parts, self.settings.package)
        text, moved = with_moved_imports(text, parts, self.settings.package)
        self.recorded.add_parts(path, moved)
        self._contents[home] = (mark + text).encode(errors="surrogateescape")
        self._parsed.pop(home, None)

    def parsed(self, path: str) -> PythonFile:
        if path not in self._parsed:
            content = self.content(path) or b""
            try:
                encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
                self._encodings[path] = encoding
                file = PythonFile(content.decode(encoding))
                _ = file.tree  # Its faults are raised here, and not at its first use.
                self._parsed[path] = file
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                if line := first_conflict(as_text(content)):
                    raise ProjectError(
                        self.folder.shown(path),
                        "MERGE_CONFLICT",
                        "two branches disagree about code of yours in this file",
                        "nothing was changed; resolve the conflict and run the command "
                        "again, which settles the generated files",
                        line,
                    ) from error
                raise ProjectError(
                    self.folder.shown(path),
                    "PYTHON_SYNTAX",
                    f"this is not valid Python 3.{sys.version_info.minor}: "
                    f"{getattr(error, 'msg', error)}",
                    "nothing was changed; correct it and run the command again",
                    getattr(error, "lineno", None) or 1,
                ) from error
        return self._parsed[path]

    def position(self, mine: Located, diagnostics: Diagnostics) -> Position:
        """`diagnostics` gains the file's lines, to quote them."""
        file, statement = self.folder.shown(mine.path), mine.definition.statement
        if file not in diagnostics.sources:
            lines = self.parsed(mine.path).lines
            diagnostics.sources[file] = [line.rstrip("\r\n") for line in lines]
        return Position(file, statement.lineno, statement.col_offset + 1)

    def encoded(self, path: str, text: str) -> bytes:
        return text.encode(self._encodings.get(path, "utf-8"), "backslashreplace")

    @cached_property
    def modules(self) -> list[str]:
        """Those in the package, less what is twfgen's."""
        return self._modules_under(self.settings.package_dir)

    @cached_property
    def tests(self) -> list[str]:
        return self._modules_under(self.settings.tests_dir)

    def _modules_under(self, folder: str) -> list[str]:
        frozen = f"{self.settings.package_dir}/releases/"
        return [
            path
            for path in self.folder.modules_under(folder)
            if path not in self._twfgens and not path.startswith(frozen)
        ]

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
        sought = {name.encode() for name in names}
        return mentions(
            self.parsed(path).tree
            for path in self._modules_under(self.settings.top_package_dir) + self.tests
            if path not in paths
            and not sought.isdisjoint(re.findall(rb"\w+", self.content(path) or b""))
        )

    def resolve(self, path: str, name: str, depth: int = 0) -> Located | None:
        """Follows imports to where the project defines a dotted name."""
        file = self.parsed(path)
        if name in file.definitions:
            return Located(path, file.definitions[name])
        head, _, rest = name.partition(".")
        for each in file.imports if depth < 20 else ():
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
            for each in self.parsed(path).imports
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
        in_file = name in self.parsed(path).defined_names
        return in_file or self.resolve(path, name) is not None

    def after(self, changes: Iterable[Change]) -> dict[str, bytes]:
        """The user's modules and tests, once the changes are made."""
        contents = {path: self.content(path) for path in self.modules + self.tests}
        for change in changes:
            if change.path.endswith(".py") and change.path not in self._twfgens:
                contents[change.path] = change.after
        return {path: contents[path] or b"" for path in sorted(contents)}

    def _module_path(self, path: str, each: PyImport, inner: list[str]) -> str | None:
        module = module_stem(path, each.module, self.settings.source_dir)
        stem = "/".join([module, *inner])
        for candidate in (f"{stem}/__init__.py", f"{stem}.py"):
            if candidate not in self._twfgens and self.content(candidate) is not None:
                return candidate
        return None
