"""Migrates a release of format 1, which twfgen 0.1.0 wrote. Nothing else knows it.

That format held a release's design and part of its Python. Its workflows ran on the
project's models and on three shared support modules, whose text of that time lies in
`format_1_support/`. Version 1 recorded no marker, and version N recorded `Name-vN`.
"""

import ast
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from twfgen.analysis.analyse import analyse_design
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.output import Files, Ownership
from twfgen.emit.python.names import Names
from twfgen.ir.lowering.system import lower
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.project.releases import store
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.snapshot import SUFFIX, resolve_copy
from twfgen.project.releases.store import MANIFEST, RELEASES, read_python
from twfgen.settings import Settings
from twfgen.versions.diff.description import describe
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.dependencies import Import, PythonModule, role_of
from twfgen.versions.releases.digests import CodeDigests
from twfgen.versions.releases.lineage import marker_for
from twfgen.versions.releases.manifest import FrozenWorkflow, Release, module_path

_SHARED = Path(__file__).parent / "format_1_support"
_OF_ANOTHER_TWFGEN = CodeDigests("", {}, "0.1.0")

# Replay does not compare memos, so these lines change nothing in a history.
_STARTS_A_CHILD = '    slots = _slots("children")\n'
_ASKS_FOR_ITS_VERSION = '    options = {**options, "memo": workflow.instance()._pinned.memo_for_child(name)}\n'


class _Lenient(Diagnostics):
    """The design was valid when it was released, whatever today's rules say."""

    def error(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        pass


class Migration:
    def __init__(self, folder: Folder, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self.texts: dict[str, str] = {}
        """The frozen modules, by name."""
        self.removals: list[Change] = []

    def release(
        self, number: int, manifest: Mapping[str, Any], earlier: Sequence[Release]
    ) -> Release:
        top = f"{RELEASES}/{number}"
        stored = store.texts_under(self._folder, top)
        try:
            release = self._release(number, manifest, stored, earlier)
        except (*store.FAULTS, SyntaxError) as error:
            raise store.not_as_written(self._folder, number, error) from error
        for path in (f"{top}/{name}" for name in stored if name != MANIFEST):
            self.removals.append(Change(path, self._folder.read(path), None))
        return release

    def _release(
        self,
        number: int,
        manifest: Mapping[str, Any],
        stored: Mapping[str, str],
        earlier: Sequence[Release],
    ) -> Release:
        durations = manifest["settings"]["durations"]
        settings = self._settings._replace(durations=durations)
        design = {
            name.removeprefix("design/"): text
            for name, text in stored.items()
            if name.startswith("design/")
        }
        python = {
            module: stored[f"python/{module.replace('.', '/')}.py{SUFFIX}"]
            for module in manifest["modules"]
        }
        helpers = dict(manifest["helpers"])
        today = self._compiled(number, design, settings, helpers)
        description = describe(today.names.system)
        freezer = self._freezer(manifest["settings"]["package"], python, today.files)
        known = {
            (key, each.version): each.marker
            for release in earlier
            for key, each in release.workflows.items()
        }
        workflows = {}
        for key, each in manifest["workflows"].items():
            name, version = description.workflows[key].name, int(each["version"])
            code = freezer.freeze(each["module"])
            # Only a child of a migrated parent will record the marker of version 1.
            marker = (
                marker_for(name, 1, code.module)
                if version == 1
                else f"{name}-v{version}"
            )
            workflows[key] = FrozenWorkflow(
                version,
                known.get((key, version), marker),
                each["module"],
                each["class"],
                _handlers(python[each["module"]], each["class"]),
                {},
                code,
                _OF_ANOTHER_TWFGEN,
                is_unmarked=version == 1,
            )
        for key, frozen in workflows.items():
            for child in sorted(description.workflows[key].children & workflows.keys()):
                name = description.workflows[child].name
                frozen.children[name] = workflows[child].marker
        self.texts |= freezer.texts
        return Release(
            number, durations, workflows, today.methods(), helpers, description, design
        )

    def _compiled(
        self,
        number: int,
        design: Mapping[str, str],
        settings: Settings,
        helpers: Mapping[str, str],
    ) -> CompiledCode:
        """Only the description comes from this; the code that runs is the stored one."""
        found, top = _Lenient(), self._folder.shown(f"{RELEASES}/{number}/design")
        system = lower(
            analyse_design(resolve_copy(top, design, settings, found), found)
        )
        names = Names(system, settings, released_functions(system, helpers))
        return CompiledCode(names, (), partial(read_python, self._folder))

    def _freezer(
        self, package: str, python: Mapping[str, str], generated: Files
    ) -> Freezer:
        folder, settings = self._folder, self._settings
        users = {
            path.removeprefix(f"{settings.package_dir}/")[:-3].replace("/", "."): path
            for path in folder.modules_under(settings.package_dir)
            if Path(path).stem in ("models", "helpers") and "/workflows/" not in path
        }
        texts = {m: read_python(folder, p) or "" for m, p in users.items()}
        # Had the user's files gone missing, 0.1.0 would have written them again.
        for path, file in generated.items():
            if file.ownership is Ownership.MERGED and Path(path).stem == "models":
                module = path.removeprefix(f"{settings.package_dir}/")[:-3]
                text = file.text.replace(f"{settings.package}._twf.", f"{package}._")
                texts.setdefault(module.replace("/", "."), text)
        homes = {
            name: module
            for module, text in texts.items()
            if role_of(module) == "models"
            for name, binders in PythonModule(module, text).binders.items()
            if not isinstance(binders[0], Import)
        }

        def read(module: str) -> str | None:
            if module in python:
                return python[module].replace(
                    _STARTS_A_CHILD, _ASKS_FOR_ITS_VERSION + _STARTS_A_CHILD
                )
            if (shared := _SHARED / f"{module}.py{SUFFIX}").is_file():
                path = module_path(settings, module)
                theirs = settings.is_taken_over(path) and read_python(folder, path)
                return theirs or shared.read_text("utf-8")
            if role_of(module) != "models":
                return texts.get(module)
            # 0.1.0 followed a model that had moved to another package since the release.
            text = texts.get(module, "").replace(
                f"from {settings.package}.", f"from {package}."
            )
            own = PythonModule(module, text).binders
            moved = (
                f"from {package}.{homes[n]} import {n}" for n in homes if n not in own
            )
            return "\n".join([text, *moved])

        return Freezer(package, read)


def _handlers(text: str, class_name: str) -> dict[str, str]:
    found = {}
    for each in ast.parse(text).body:
        methods = (
            each.body
            if isinstance(each, ast.ClassDef) and each.name == class_name
            else []
        )
        for method in methods:
            for decorator in getattr(method, "decorator_list", ()):
                match decorator:
                    case ast.Call(
                        ast.Attribute(ast.Name("workflow"), kind),
                        keywords=[ast.keyword("name", ast.Constant(name)), *_],
                    ):
                        found[f"{kind} {name!s}"] = getattr(method, "name", "")
    return found
