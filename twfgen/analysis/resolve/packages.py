"""Groups files into packages, and binds each package's imports.

Inside a module a package is a folder and imports go by exact path. Outside one, as in
TWF 0.14, a package is every file with the same clause and imports go by last element.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import field
from pathlib import Path

from twfgen.analysis.design import Package
from twfgen.analysis.resolve.modules import (
    STORE,
    ModuleFile,
    ModuleFiles,
    assumed_name,
    folder_of,
    is_identifier,
    path_fault,
)
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.node import node
from twfgen.parser import syntax as s


@node
class Unit:
    """A package's files. `clause` is its name in the design, which may not be unique."""

    clause: str
    path: str | None
    files: list[s.File]
    package: Package = field(default_factory=lambda: Package(""))
    imports: dict[str, Imported] = field(default_factory=dict)


@node
class Imported:
    """`target` is a loaded package, the path of an external one, or None if it failed."""

    declaration: s.Import
    target: Unit | str | None
    is_used: bool = False


def unused_name(wanted: str, taken: Container[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}{number}"
    return name


def load_packages(
    files: Sequence[s.File], modules: ModuleFiles, diagnostics: Diagnostics
) -> list[Unit]:
    units = _group(files, modules, diagnostics)
    _name(units)
    importer = _Importer(units, modules, diagnostics)
    for unit in units:
        for file in unit.files:
            for declaration in file.imports:
                importer.bind(unit, declaration, modules.of(file.path) is not None)
    return units


def report_unused_imports(units: Sequence[Unit], diagnostics: Diagnostics) -> None:
    for unit in units:
        if any(file.broken for file in unit.files):
            continue
        for name, binding in unit.imports.items():
            if isinstance(binding.target, Unit) and not binding.is_used:
                diagnostics.warning(
                    binding.declaration.at,
                    "UNUSED_IMPORT",
                    f"nothing refers to `{name}`",
                    "remove the import",
                )


def _group(
    files: Sequence[s.File], modules: ModuleFiles, diagnostics: Diagnostics
) -> list[Unit]:
    by_folder: dict[Path, list[s.File]] = {}
    for file in files:
        by_folder.setdefault(folder_of(file.path), []).append(file)
    by_clause: dict[str, Unit] = {}
    by_path: dict[str, Unit] = {}
    first_copies: dict[str, ModuleFile] = {}
    for folder, members in by_folder.items():
        clauses = [file.package for file in members if file.package]
        module = modules.of(members[0].path) if clauses else None
        if module is None:
            for file in members:
                name = file.package.name if file.package else ""
                by_clause.setdefault(name, Unit(name, None, [])).files.append(file)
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
        path = module.import_path(folder)
        unit = Unit(_clause(path, members, clauses, diagnostics), path, members)
        other = by_path.setdefault(path.lower(), unit)
        if other is not unit:
            diagnostics.error(
                clauses[0].at,
                "DUPLICATE_PACKAGE",
                f"`{path}` is also the path of {other.files[0].path}, ignoring case",
                "rename one of the folders",
            )
    units = [*by_clause.values(), *by_path.values()]
    return sorted(units, key=lambda unit: (unit.clause, unit.path or ""))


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


def _name(units: Sequence[Unit]) -> None:
    """Tell `billing` from `billing/v2`, and `eu/tax` from `us/tax`."""
    taken = {unit.clause.lower() for unit in units}
    named: set[str] = set()
    for unit in units:
        name = unit.clause
        if name.lower() in named:
            tail = "_".join((unit.path or name).split("/")[-2:])
            tail = re.sub(r"\W", "_", tail).lower()
            name = unused_name(tail if is_identifier(tail) else name.lower(), taken)
        taken.add(name.lower())
        named.add(name.lower())
        unit.package.name = name


class _Importer:
    def __init__(
        self, units: Sequence[Unit], modules: ModuleFiles, diagnostics: Diagnostics
    ) -> None:
        self.modules = modules
        self.diagnostics = diagnostics
        self.by_path = {unit.path: unit for unit in units if unit.path}
        self.by_clause: dict[str, Unit] = {}
        for unit in units:
            if unit.clause:
                self.by_clause.setdefault(unit.clause, unit)

    def bind(self, unit: Unit, declaration: s.Import, in_module: bool) -> None:
        name = declaration.alias or assumed_name(declaration.path)
        if in_module and self._is_illegal(unit, declaration, name):
            unit.imports.setdefault(name, Imported(declaration, None))
            return
        loaded = self._loaded(declaration.path, in_module)
        earlier = unit.imports.get(name)
        meaning = earlier.target if earlier else unit if name == unit.clause else None
        if meaning is not None and meaning != (loaded or declaration.path):
            self.diagnostics.error(
                declaration.at,
                "DUPLICATE_IMPORT_NAME",
                f"`{name}` already means another package here",
                f'give it an alias: `import other "{declaration.path}"`',
            )
        elif earlier is None:
            target = loaded or self._external(declaration)
            unit.imports[name] = Imported(declaration, target)

    def _is_illegal(self, unit: Unit, declaration: s.Import, name: str) -> bool:
        at, path = declaration.at, declaration.path
        if fault := path_fault(path):
            self.diagnostics.error(
                at,
                "INVALID_IMPORT_PATH",
                f"`{path}` is no import path: {fault}",
                "write the module's path, then the package's folder",
            )
        elif path == unit.path:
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

    def _loaded(self, path: str, in_module: bool) -> Unit | None:
        if path in self.by_path:
            return self.by_path[path]
        unit = self.by_clause.get(assumed_name(path))
        if unit and in_module and (unit.path or self._module_of(path)):
            return None
        return unit

    def _module_of(self, path: str) -> ModuleFile | None:
        holders = [module for module in self.modules.loaded if module.holds(path)]
        return max(holders, key=lambda module: len(module.path), default=None)

    def _external(self, declaration: s.Import) -> str | None:
        at, path = declaration.at, declaration.path
        module = self._module_of(path)
        if module is None:
            self.diagnostics.warning(
                at,
                "UNRESOLVED_IMPORT",
                f"`{path}` is not in this design, so it is called by name, unchecked",
                "name its folder too, to have it checked and generated",
            )
            return path
        folder = module.root / path[len(module.path) + 1 :]
        # A project's copy of its design has only the files that were inputs.
        if STORE in folder.parts or next(folder.glob("*.twf"), None):
            self.diagnostics.warning(
                at,
                "IMPORT_NOT_LOADED",
                f"`{path}` is not an input, so it is called by name, unchecked",
                "name its folder too, to have it checked and generated",
            )
            return path
        self.diagnostics.error(
            at,
            "IMPORT_NOT_FOUND",
            f"module `{module.path}` has no package `{path}`",
            did_you_mean(path, self.by_path) or "check the folder's name",
        )
        return None
