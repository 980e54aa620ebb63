"""Makes a copy of a system that also has what released versions still need.

Their activities, workers, models and fields are then emitted like any others, and stay
until the release is retired.
"""

from collections.abc import Collection, Container
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any

from twfgen import ir
from twfgen.emit.python.names import Names
from twfgen.language.types import Type, TypeDef, TypeTable
from twfgen.versions.diff.comparison import Comparison, same_queue
from twfgen.versions.diff.description import Contract, Description, WorkerDescription
from twfgen.versions.diff.payloads import UNTYPED
from twfgen.versions.releases.compiled import CompiledCode
from twfgen.versions.releases.lineage import Lineage
from twfgen.versions.releases.manifest import ActivityMethod, Release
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
        self._activities = {each.signature.key: each for each in designed.activities}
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
        keys = dict(comparison.keys["activity"])
        called = {key for each in frozen for key in each.description.called("activity")}
        for key in sorted(called & release.methods.keys() - keys.keys()):
            keys[key] = key
            if key not in self._activities:
                self._keep_activity(release, key)
        # Runs and their tasks stay on the queues that the release put them on.
        released = self._versioning.in_release(release.number)
        lineages = {each.key: lineage for lineage, each in released}
        for old in release.description.workers:
            workflows = [lineages[key] for key in old.workflows if key in lineages]
            present = (self._activities[keys[x]] for x in old.activities if x in keys)
            activities = [each.signature for each in present if each.is_in_python]
            if old.in_python and (workflows or activities):
                self._host(self._worker_for(old, release.number), workflows, activities)

    def _package(self, name: str) -> ir.PackageDef:
        return self._packages.setdefault(name, ir.PackageDef(name))

    def _keep_activity(self, release: Release, key: str) -> None:
        signature = _signature(release.description.contracts["activity"][key])
        kept = self._activities[key] = ir.ActivityDef(signature, (), None, True)
        self.methods[key] = release.methods[key]
        # Names are claimed in order, and its method has one already.
        package = self._package(signature.package)
        activities = (kept, *package.activities)
        self._packages[package.name] = replace(package, activities=activities)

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

        if now.aliased and was.aliased:
            is_restored = is_lost(was.aliased, now.aliased)
            return replace(now, aliased=was.aliased) if is_restored else now
        if now.aliased and now.aliased.kind not in UNTYPED:
            return now
        lost = {
            key: type_
            for key, type_ in was.fields.items()
            if key not in now.fields or is_lost(type_, now.fields[key])
        }
        self.late |= {(now.name, x) for x in lost if (was.name, x) in old.late_fields}
        return replace(now, fields={**now.fields, **lost}, aliased=None)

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
        system = replace(designed, packages=packages, types=types, workers=workers)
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
            system = _Retyping(records, narrowed).copy(system)
        helpers = zip(designed.helpers, system.helpers, strict=True)
        functions = {
            now.signature: code.names.of(was.signature) for was, now in helpers
        }
        names = Names(system, code.names.settings, functions)
        return CompiledCode(names, self.late, code.read)


def _signature(old: Contract) -> ir.Signature:
    parameters = []
    for position, each in enumerate(old.parameters):
        is_optional = position >= old.required
        type_ = each.type.or_null() if is_optional else each.type
        var = ir.Var(each.name, type_)
        parameters.append(ir.Param(each.name, type_, var, may_be_omitted=is_optional))
    return ir.Signature(
        "activity", old.name, old.package, old.at, tuple(parameters), old.result, {}
    )


class _Retyping:
    """Copies the IR of a design in which some untyped values have a type again.

    `records` were aliases, and `narrowed` has the types of fields that took anything.
    """

    def __init__(
        self, records: Collection[str], narrowed: dict[tuple[str, str], Type]
    ) -> None:
        self._records, self._narrowed = records, narrowed
        self._copies: dict[object, object] = {}

    def copy(self, value: Any) -> Any:
        if isinstance(value, Type):
            is_record = value.kind == "alias" and value.name in self._records
            kind = "record" if is_record else value.kind
            return value._replace(kind=kind, items=self.copy(value.items))
        if type(value) in (tuple, frozenset):
            return type(value)(map(self.copy, value))
        if isinstance(value, dict):
            return type(value)({key: self.copy(each) for key, each in value.items()})
        if not is_dataclass(value):
            return value
        if value not in self._copies:
            node = self._with_conversions(value)
            parts = {f.name: self.copy(getattr(node, f.name)) for f in fields(node)}
            self._copies[value] = replace(node, **parts)
        return self._copies[value]

    def _with_conversions(self, node: Any) -> Any:
        match node:
            case ir.MakeRecord():
                entries = (self._converted(x, node.type, x) for x in node.entries)
                return replace(node, entries=tuple(entries))
            case ir.Store(place=ir.Part() as part) | ir.Binding(
                place=ir.Part() as part
            ):
                if part.kind == "field":
                    return self._converted(node, part.holder.type, part)
        return node

    def _converted(self, node: Any, record: Type, field: ir.Entry | ir.Part) -> Any:
        """`node` puts its `value` into that field."""
        key, given = ir.field_name(field), node.value.type
        wanted = self._narrowed.get((record.name, key))
        if not wanted or given.kind == "null" or given.present() == wanted.present():
            return node
        value = ir.Convert(wanted.or_null(), node.value, "by_shape", key)
        return replace(node, value=value)
