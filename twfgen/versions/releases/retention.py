"""Makes a copy of a system that also has what released versions still need.

Their activities, workers, models, fields, configs and search attributes are then emitted
like any others, and stay until the release is retired.
"""

from collections.abc import Container
from dataclasses import replace
from itertools import count
from typing import Any

from twfgen import ir
from twfgen.emit.python.names import Names
from twfgen.language.types import ANY, REQUIRED, STRING, Type, TypeDef, TypeTable
from twfgen.versions.diff.comparison import Comparison, same_queue
from twfgen.versions.diff.description import (
    Contract,
    Description,
    WorkerDescription,
    WorkflowDescription,
)
from twfgen.versions.diff.payloads import UNTYPED
from twfgen.versions.releases.compiled import CompiledCode
from twfgen.versions.releases.lineage import Lineage
from twfgen.versions.releases.manifest import ActivityMethod, Release
from twfgen.versions.releases.retyping import Retyping
from twfgen.versions.releases.versioning import Versioning

_PLAIN_JSON = (*UNTYPED, "string", "bool", "int", "float", "number")


def numbered_if_taken(wanted: str, taken: Container[str]) -> str:
    numbered = (f"{wanted}{number}" for number in count(2))
    return next(x for x in numbered if x not in taken) if wanted in taken else wanted


class Retention:
    def __init__(self, versioning: Versioning) -> None:
        self._versioning, designed = versioning, versioning.code.names.system
        self._types, self._workers = TypeTable(designed.types), list(designed.workers)
        self._packages = {each.name: each for each in designed.packages}
        self._activities = {
            each.signature.key: each.signature for each in designed.activities
        } | {
            each.key: each
            for package in designed.packages
            for each in package.externals
            if each.kind == "activity" and each.is_external
        }
        self._foreign = {x.signature for x in designed.activities if not x.is_in_python}
        self._configs = {each.name: each for each in designed.configs}
        self._search_attributes = dict(designed.search_attributes)
        self.late = versioning.description.late_fields
        self.methods: dict[str, ActivityMethod] = {}
        """Of each activity that was put back, by its key."""
        self.hosted: dict[str, dict[Lineage, None]] = {}
        """By worker, the workflows that the design no longer puts on it."""
        self.detaching: set[str] = set()
        """The workers on which a frozen version detaches children."""
        for release in reversed(versioning.releases):
            self._keep(release, versioning.comparisons[release.number])

    def _keep(self, release: Release, comparison: Comparison) -> None:
        frozen = [x for x in self._versioning.frozen if x.release == release.number]
        if frozen:
            self._keep_types(comparison)
        for each in frozen:
            self._keep_settings(release.description, each.description)
        keys = dict(comparison.keys["activity"])
        contracts = release.description.contracts["activity"]
        served = {
            *release.methods,
            *(key for key, x in contracts.items() if x.is_external),
        }
        called = {key for each in frozen for key in each.description.called("activity")}
        for key in sorted(called & served - keys.keys()):
            keys[key] = key
            if key not in self._activities:
                self._keep_activity(release, key)
        # Runs and their tasks stay on the queues that the release put them on.
        released = self._versioning.in_release(release.number)
        lineages = {each.key: lineage for lineage, each in released}
        for old in release.description.workers:
            workflows = [lineages[key] for key in old.workflows if key in lineages]
            present = (self._activities[keys[x]] for x in old.activities if x in keys)
            activities = [each for each in present if each not in self._foreign]
            if old.in_python and (workflows or activities):
                self._host(self._worker_for(old, release.number), workflows, activities)

    def _package(self, name: str) -> ir.PackageDef:
        return self._packages.setdefault(name, ir.PackageDef(name))

    def _keep_activity(self, release: Release, key: str) -> None:
        contract = release.description.contracts["activity"][key]
        signature = self._activities[key] = _signature(contract)
        package = self._package(signature.package)
        if signature.is_external:
            package = replace(package, externals=(*package.externals, signature))
        else:
            self.methods[key] = release.methods[key]
            # Names are claimed in order, and its method has one already.
            kept = ir.ActivityDef(signature, (), None, True)
            package = replace(package, activities=(kept, *package.activities))
        self._packages[package.name] = package

    def _keep_settings(self, old: Description, workflow: WorkflowDescription) -> None:
        """A run may begin on a frozen version too, as the child of an old one."""
        for name in sorted(workflow.configs - self._configs.keys()):
            type_, at, has_default, default = old.configs[name]
            value = _literal(old.types, default, type_) if has_default else None
            self._configs[name] = ir.ValueDef(name, type_, value, at, ir.Comments())
        for name in sorted(workflow.search_attributes):
            self._search_attributes.setdefault(name, old.search_attributes[name])

    def _keep_types(self, comparison: Comparison) -> None:
        old = comparison.old
        for name, each in old.types.items():
            if name not in self._types:
                if each.package is not None:
                    self._package(each.package)
                self._types[name] = each
                self.late |= {(name, key) for key in each.fields} & old.late_fields
        for was, now in comparison.types.pairs:
            self._types[now] = self._merged(old, old.types[was], self._types[now])

    def _merged(self, old: Description, was: TypeDef, now: TypeDef) -> TypeDef:
        """The type with all the shape that the design no longer gives it."""

        def is_lost(before: Type, after: Type) -> bool:
            had_shape = old.types.shape(before).kind not in _PLAIN_JSON
            return had_shape and after.kind in UNTYPED

        if was.values or now.values or now.is_declared and now.aliased:
            return now
        if now.aliased and was.aliased:
            is_restored = is_lost(was.aliased, now.aliased)
            return replace(now, aliased=was.aliased) if is_restored else now
        if now.aliased and now.aliased.kind not in UNTYPED:
            return now
        lost = {
            key: type_
            for key, type_ in was.fields.items()
            if key not in now.fields
            or (not now.is_declared and is_lost(type_, now.fields[key]))
        }
        defaults = dict(now.defaults)
        for key in lost if now.is_declared else ():
            # The design's own records lack it.
            if key in was.defaults:
                defaults[key] = was.defaults[key]
            elif old.types.if_absent(was, key) in (REQUIRED, None):
                lost[key] = lost[key].or_null()
        self.late |= {(now.name, x) for x in lost if (was.name, x) in old.late_fields}
        merged = {**now.fields, **lost}
        return replace(now, fields=merged, aliased=None, defaults=defaults)

    def _worker_for(self, old: WorkerDescription, release: int) -> ir.WorkerDef:
        """The worker that now polls where an old one did. One is added if there is none."""
        address = old.namespace, old.task_queue
        for each in self._workers:
            if same_queue((each.namespace, each.task_queue), address):
                return each
        taken = {each.name for each in self._workers}
        name = numbered_if_taken(f"{old.name}_release{release}", taken)
        self._workers.append(ir.WorkerDef(name, *address, old.options, (), (), ()))
        return self._workers[-1]

    def _host(
        self, worker: ir.WorkerDef, workflows: list[Lineage], called: list[ir.Signature]
    ) -> None:
        names = {each.name for each in worker.activities}
        activities = (*worker.activities, *(x for x in called if x.name not in names))
        self._workers[self._workers.index(worker)] = replace(
            worker, activities=activities
        )
        registered = {each.name for each in worker.workflows}
        for lineage in workflows:
            modules = (m for x in lineage.frozen for m in x.frozen.code.modules)
            if any(each.startswith("detaching_") for each in modules):
                self.detaching.add(worker.name)
            if lineage.name not in registered:
                self.hosted.setdefault(worker.name, {})[lineage] = None

    def code(self) -> CompiledCode:
        """The design's, with all that is kept."""
        code = self._versioning.code
        designed, types = code.names.system, self._types
        packages, workers = tuple(self._packages.values()), tuple(self._workers)
        system = replace(
            designed,
            packages=packages,
            types=types,
            workers=workers,
            configs=tuple(self._configs.values()),
            search_attributes=self._search_attributes,
        )
        records = {
            x
            for x, was in designed.types.items()
            if was.aliased and not types[x].aliased
        }
        narrowed = {
            (name, key): kept
            for name, each in designed.types.items()
            for key, type_ in each.fields.items()
            if designed.shape(type_).kind in UNTYPED
            and types.shape(kept := types[name].fields[key]).kind not in UNTYPED
        }
        if records or narrowed:
            system = Retyping(records, narrowed).copy(system)
        helpers = zip(designed.helpers, system.helpers, strict=True)
        functions = {
            now.signature: code.names.of(was.signature) for was, now in helpers
        }
        names = Names(system, code.names.settings, functions)
        return CompiledCode(names, self.late, code.read, split=code.split)


def _signature(old: Contract) -> ir.Signature:
    parameters = []
    for position, each in enumerate(old.parameters):
        is_optional = position >= old.required
        type_ = each.type.or_null() if is_optional else each.type
        var = ir.Var(each.name, type_)
        parameters.append(ir.Param(each.name, type_, var, may_be_omitted=is_optional))
    signature = ir.Signature(
        "activity", old.name, old.package, old.at, tuple(parameters), old.result, {}
    )
    return replace(signature, is_external=old.is_external)


def _literal(types: TypeTable, data: Any, type_: Type) -> ir.Expression:
    """The expression that a description's plain data was made from."""
    shape = types.shape(type_)
    item = shape.item if shape.items else ANY
    if isinstance(data, list):
        items = (ir.Item(_literal(types, each, item)) for each in data)
        return ir.MakeList(type_, tuple(items))
    if not isinstance(data, dict):
        return ir.Const(type_, data)
    held = types[shape.name].fields if shape.kind == "record" else {}
    entries = tuple(
        ir.Entry(ir.Const(STRING, key), _literal(types, each, held.get(key, item)))
        for key, each in data.items()
    )
    return ir.MakeRecord(shape, entries) if held else ir.MakeMap(type_, entries)
