"""Migrates a release of format 1, which twfgen 0.1.0 wrote. Nothing else knows it.

That format held a release's design and part of its Python. Its workflows ran on the
project's models and on three shared support modules, whose text of that time lies in
`format_1_support/`. Version 1 recorded no marker, and version N recorded `Name-vN`.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from twfgen.analysis.analyse import analyse_design
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.output import Files, Ownership
from twfgen.emit.python.names import Names
from twfgen.ir.lowering.system import lower
from twfgen.language.types import Type, TypeTable
from twfgen.project.disk.folder import Folder
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.reading import read_python, texts_under
from twfgen.project.releases.snapshot import SUFFIX, resolve_copy
from twfgen.settings import Settings
from twfgen.versions.diff.description import Contract, Description, describe
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.dependencies import bound_by, defined_in, role_of
from twfgen.versions.releases.digests import CodeDigests
from twfgen.versions.releases.manifest import (
    FrozenWorkflow,
    Release,
    WorkflowClass,
    module_path,
)
from twfgen.versions.releases.versioning import marker_for

_SHARED = Path(__file__).parent / "format_1_support"
_OF_ANOTHER_TWFGEN = CodeDigests("", {}, "0.1.0")

# Replay does not compare memos, so these lines change nothing in a history.
_STARTS_A_CHILD = '    slots = _slots("children")\n'
_ASKS_FOR_ITS_VERSION = '    options = {**options, "memo": workflow.instance()._pinned.memo_for_child(name)}\n'


class _Lenient(Diagnostics):
    """The design was valid when it was released, whatever today's rules say."""

    def error(self, at: Position, code: str, message: str, remedy: str = "") -> None:
        pass


def migrated(
    folder: Folder,
    settings: Settings,
    top: str,
    manifest: Mapping[str, Any],
    earlier: Sequence[Release],
) -> tuple[Release, dict[str, str]]:
    """The release that lies in the folder `top`, and its frozen modules by name."""
    durations, helpers = manifest["settings"]["durations"], dict(manifest["helpers"])
    settings = settings._replace(durations=durations)
    design, stored = (texts_under(folder, f"{top}/{x}") for x in ("design", "python"))
    python = {
        x: stored[f"{x.replace('.', '/')}.py{SUFFIX}"] for x in manifest["modules"]
    }
    # Only the description comes from today's compiler; the stored code is what runs.
    found = _Lenient()
    resolved = resolve_copy(folder.shown(f"{top}/design"), design, settings, found)
    system = lower(analyse_design(resolved, found))
    names = Names(system, settings, released_functions(system, helpers))
    today = CompiledCode(names, frozenset(), partial(read_python, folder))
    description = _with_opaque_types(describe(system))
    contracts = description.contracts["workflow"]
    freezer = _freezer(
        folder, settings, manifest["settings"]["package"], python, today.files
    )
    known = {(k, x.version): x.marker for r in earlier for k, x in r.workflows.items()}
    workflows = {}
    for key, each in manifest["workflows"].items():
        name, version, module = (
            contracts[key].name,
            int(each["version"]),
            each["module"],
        )
        code, is_first = freezer.freeze(module), version == 1
        # Only a child of a migrated parent will record the marker of version 1.
        marker = marker_for(name, 1, code.module) if is_first else f"{name}-v{version}"
        marker = known.get((key, version), marker)
        handlers = _handlers(python[module], each["class"])
        class_ = WorkflowClass(module, each["class"], handlers)
        workflows[key] = FrozenWorkflow(
            version, marker, class_, {}, code, _OF_ANOTHER_TWFGEN, is_unmarked=is_first
        )
    for key, frozen in workflows.items():
        for child in description.workflows[key].called("workflow"):
            if child in workflows:
                frozen.children[contracts[child].name] = workflows[child].marker
    number, methods = manifest["number"], today.methods()
    made = Release(number, durations, workflows, methods, helpers, description, design)
    return made, freezer.texts


def _with_opaque_types(today: Description) -> Description:
    """`uuid` and `date` were names like any other, so their values could be anything."""

    def opaque(type_: Type) -> Type:
        kind = "any" if type_.kind in ("uuid", "date") else type_.kind
        return type_._replace(kind=kind, items=tuple(map(opaque, type_.items)))

    def contract(each: Contract) -> Contract:
        return each._replace(
            parameters=tuple(x._replace(type=opaque(x.type)) for x in each.parameters),
            result=opaque(each.result),
            handlers={key: contract(x) for key, x in each.handlers.items()},
        )

    types = {
        name: replace(
            each,
            fields={key: opaque(x) for key, x in each.fields.items()},
            aliased=each.aliased and opaque(each.aliased),
        )
        for name, each in today.types.items()
    }
    contracts = {
        kind: {key: contract(each) for key, each in listed.items()}
        for kind, listed in today.contracts.items()
    }
    return today._replace(contracts=contracts, types=TypeTable(types))


def _freezer(
    folder: Folder,
    settings: Settings,
    package: str,
    python: Mapping[str, str],
    generated: Files,
) -> Freezer:
    """`package` is the name that the project's had at the release."""
    # Had the user's files gone missing, 0.1.0 would have written them again.
    by_path = {
        path: file.text.replace(f"{settings.package}._twf.", f"{package}._")
        for path, file in generated.items()
        if file.ownership is Ownership.MERGED and Path(path).stem == "models"
    }
    for path in folder.modules_under(settings.package_dir):
        if Path(path).stem in ("models", "helpers") and "/workflows/" not in path:
            by_path[path] = read_python(folder, path) or ""
    texts = {
        path.removeprefix(f"{settings.package_dir}/")[:-3].replace("/", "."): text
        for path, text in by_path.items()
    }
    models = (module for module in texts if role_of(module) == "models")
    homes = {
        name: x for x in models for name in sorted(defined_in(ast.parse(texts[x])))
    }

    def read(module: str) -> str | None:
        if module in python:
            asking = _ASKS_FOR_ITS_VERSION + _STARTS_A_CHILD
            return python[module].replace(_STARTS_A_CHILD, asking)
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
        own = set(bound_by(ast.parse(text)))
        moved = (f"from {package}.{homes[n]} import {n}" for n in homes if n not in own)
        return "\n".join([text, *moved])

    return Freezer(package, read)


def _handlers(text: str, class_name: str) -> dict[str, str]:
    found = {}
    classes = (each for each in ast.parse(text).body if isinstance(each, ast.ClassDef))
    for method in (x for each in classes if each.name == class_name for x in each.body):
        for decorator in getattr(method, "decorator_list", ()):
            match decorator:
                case ast.Call(
                    ast.Attribute(ast.Name("workflow"), kind),
                    keywords=[ast.keyword("name", ast.Constant(name)), *_],
                ):
                    found[f"{kind} {name!s}"] = getattr(method, "name", "")
    return found
