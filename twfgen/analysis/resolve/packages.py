"""Groups files into packages, and binds each package's imports.

Inside a module a package is a folder and imports go by exact path. Outside one, as in
TWF 0.14, a package is every file with the same clause and imports go by last element.
"""

import re
from collections.abc import Container, Sequence
from itertools import chain
from pathlib import Path

from twfgen.analysis.design import Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.modules import (
    STORE,
    ModuleFile,
    assumed_name,
    folder_of,
    is_identifier,
    path_fault,
)
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.parse import TYPES_SUFFIX


def unused_name(wanted: str, taken: Container[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}{number}"
    return name


def load_packages(resolution: Resolution, files: Sequence[s.File]) -> None:
    packages = resolution.design.packages = _group(resolution, files)
    _name(packages)
    importer = _Importer(resolution)
    for package in packages:
        for file in package.files:
            in_module = bool(file.imports and resolution.modules.of(file.path))
            for declaration in file.imports:
                importer.bind(package, declaration, in_module)


def report_unused_imports(resolution: Resolution) -> None:
    for (package, name), at in resolution.unused_imports.items():
        if not any(file.broken for file in package.files):
            resolution.diagnostics.warning(
                at, "UNUSED_IMPORT", f"nothing refers to `{name}`", "remove the import"
            )


def _group(resolution: Resolution, files: Sequence[s.File]) -> list[Package]:
    modules, diagnostics = resolution.modules, resolution.diagnostics
    by_folder: dict[Path, list[s.File]] = {}
    for file in files:
        by_folder.setdefault(folder_of(file.path), []).append(file)
    by_clause: dict[str, Package] = {}
    by_path: dict[str, Package] = {}
    first_copies: dict[str, ModuleFile] = {}
    for folder, members in by_folder.items():
        for file in members:
            if file.is_types and file.package is None:
                file.package = _inherited_clause(resolution, file, members)
        clauses = [file.package for file in members if file.package]
        module = modules.of(members[0].path) if clauses else None
        if module is None:
            for file in members:
                name = file.package.name if file.package else ""
                by_clause.setdefault(name, Package(name, name)).files.append(file)
            continue
        first = first_copies.setdefault(module.path.lower(), module)
        if first is not module:
            diagnostics.error(
                module.at,
                "DUPLICATE_MODULE",
                f"module `{module.path}` is also declared in {first.at.file}",
                "give one of them another path, or leave one out",
            )
            continue
        path = "/".join((module.path, *folder.relative_to(module.root).parts))
        name = _clause(path, members, clauses, diagnostics)
        other = by_path.setdefault(path.lower(), Package(name, name, path, members))
        if other.files is not members:
            diagnostics.error(
                clauses[0].at,
                "DUPLICATE_PACKAGE",
                f"`{path}` is also the path of {other.files[0].path}, ignoring case",
                "rename one of the folders",
            )
    packages = [*by_clause.values(), *by_path.values()]
    return sorted(packages, key=lambda package: (package.clause, package.path))


def _inherited_clause(
    resolution: Resolution, types: s.File, members: list[s.File]
) -> s.Name | None:
    """A `.types` file is in the package of its namesake, or else of its folder."""
    designs = [file for file in members if not file.is_types]
    stem = Path(types.path).name.rpartition(TYPES_SUFFIX)[0]
    namesakes = [f for f in designs if Path(f.path).name.rpartition(".twf")[0] == stem]
    clauses = [file.package for file in namesakes or designs]
    at = Position(types.path, 1, 1)
    module = resolution.modules.of(types.path) if any(clauses) or not designs else None
    if module and not designs:
        inside = folder_of(types.path).relative_to(module.root)
        name = assumed_name("/".join((module.path, *inside.parts)))
        return s.Name(at, name) if is_identifier(name) else None
    names = sorted({each.name for each in clauses if each})
    if len(names) > 1 and module is None and all(clauses):
        resolution.diagnostics.error(
            at,
            "PACKAGE_CLAUSE_CONFLICT",
            f"this folder holds both package `{names[0]}` and package `{names[1]}`",
            "start this file with a `package` clause, or name it after a `.twf` file",
        )
    return s.Name(at, names[0]) if names and (module or all(clauses)) else None


def _clause(
    path: str, files: list[s.File], clauses: list[s.Name], diagnostics: Diagnostics
) -> str:
    """The name of the package that a module's folder holds."""
    assumed = assumed_name(path)
    winner = next((each for each in clauses if each.name == assumed), clauses[0])
    if fault := path_fault(path):
        diagnostics.error(
            winner.at,
            "INVALID_PACKAGE_PATH",
            f"this folder's import path `{path}` is invalid: {fault}",
            "rename the folder",
        )
    elif winner.name != assumed and is_identifier(assumed):
        diagnostics.error(
            winner.at,
            "PACKAGE_NAME_MISMATCH",
            f"the package at `{path}` must be named `{assumed}`",
            f"write `package {assumed}`, or rename the folder",
        )
    for file in files:
        if file.package is None or file.package.name != winner.name:
            diagnostics.error(
                file.package.at if file.package else Position(file.path, 1, 1),
                "PACKAGE_CLAUSE_CONFLICT",
                f"{winner.at.file} makes this folder package `{winner.name}`",
                f"start this file with `package {winner.name}`, or move it",
            )
    return winner.name


def _name(packages: Sequence[Package]) -> None:
    """Tell `billing` from `billing/v2`, and `eu/tax` from `us/tax`."""
    taken = {package.clause.lower() for package in packages}
    named: set[str] = set()
    for package in packages:
        if (name := package.clause.lower()) in named:
            tail = "_".join((package.path or name).split("/")[-2:])
            tail = re.sub(r"\W", "_", tail).lower()
            package.name = unused_name(tail if is_identifier(tail) else name, taken)
            taken.add(package.name)
        named.add(package.name.lower())


class _Importer:
    def __init__(self, resolution: Resolution) -> None:
        self.modules, self.diagnostics = resolution.modules, resolution.diagnostics
        self.unused = resolution.unused_imports
        packages = resolution.design.packages
        self.by_path = {each.path: each for each in packages if each.path}
        self.by_clause = {each.clause: each for each in packages[::-1] if each.clause}

    def bind(self, package: Package, declaration: s.Import, in_module: bool) -> None:
        at, path = declaration.at, declaration.path
        name = declaration.alias or assumed_name(path)
        if in_module and self._is_illegal(package, at, path, name):
            package.imports.setdefault(name, None)
            return
        loaded = self.by_path.get(path) or self._by_last_element(path, in_module)
        meaning = package.imports.get(name, package if name == package.clause else None)
        if meaning not in (None, loaded or path):
            self.diagnostics.error(
                at,
                "DUPLICATE_IMPORT_NAME",
                f"`{name}` already means another package here",
                f'give it an alias: `import other "{path}"`',
            )
        elif name not in package.imports:
            package.imports[name] = loaded or self._external(at, path)
            if loaded:
                self.unused[package, name] = at

    def _is_illegal(self, package: Package, at: Position, path: str, name: str) -> bool:
        if fault := path_fault(path):
            self.diagnostics.error(
                at,
                "INVALID_IMPORT_PATH",
                f"`{path}` is no import path: {fault}",
                "write the module's path, then the package's folder",
            )
        elif path == package.path:
            self.diagnostics.error(
                at, "SELF_IMPORT", "a package imports itself", "remove the import"
            )
        elif not is_identifier(name):
            self.diagnostics.error(
                at,
                "IMPORT_NEEDS_ALIAS",
                f"`{name}` cannot be used as a package's name",
                f'give it an alias: `import name "{path}"`',
            )
        else:
            return False
        return True

    def _by_last_element(self, path: str, in_module: bool) -> Package | None:
        package = self.by_clause.get(assumed_name(path))
        if package and in_module and (package.path or self.modules.holding(path)):
            return None
        return package

    def _external(self, at: Position, path: str) -> str | None:
        code, absence = "UNRESOLVED_IMPORT", "not in this design"
        if module := self.modules.holding(path):
            code, absence = "IMPORT_NOT_LOADED", "not an input"
            folder = module.root / path[len(module.path) + 1 :]
            # A project's copy of its design has only the files that were inputs.
            found = chain(folder.glob("*.twf"), folder.glob(f"*{TYPES_SUFFIX}"))
            if STORE not in folder.parts and not any(found):
                self.diagnostics.error(
                    at,
                    "IMPORT_NOT_FOUND",
                    f"module `{module.path}` has no package `{path}`",
                    did_you_mean(path, self.by_path) or "check the folder's name",
                )
                return None
        self.diagnostics.warning(
            at,
            code,
            f"`{path}` is {absence}, so it is called by name, unchecked",
            "name its folder too, to have it checked and generated",
        )
        return path
