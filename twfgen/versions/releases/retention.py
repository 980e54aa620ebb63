"""Makes a copy of a system that also has what released versions still need.

Their activities, workers, models and fields are then emitted like any others, and stay
until the release is retired.
"""

from collections.abc import Collection, Container, Iterable
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any

from twfgen import ir
from twfgen.language.types import Type, TypeTable
from twfgen.versions.diff.comparison import Comparison, same_queue
from twfgen.versions.diff.description import (
    Contract,
    Description,
    TypeDescription,
    WorkerDescription,
)
from twfgen.versions.diff.expressions import LateFields
from twfgen.versions.diff.payloads import UNTYPED
from twfgen.versions.releases.manifest import ActivityMethod, Release

_PLAIN_JSON = (*UNTYPED, "string", "bool", "int", "float", "number")


def numbered_if_taken(wanted: str, taken: Container[str]) -> str:
    numbered = (f"{wanted}{number}" for number in count(2))
    return next(x for x in numbered if x not in taken) if wanted in taken else wanted


class Retention:
    def __init__(self, designed: ir.System, late: LateFields) -> None:
        self._designed, self._types = designed, dict(designed.types)
        self._packages = {each.name: each for each in designed.packages}
        self._activities = {each.signature.key: each for each in designed.activities}
        self._workers = list(designed.workers)
        self.late = set(late)
        self.methods: dict[str, ActivityMethod] = {}
        """Of each activity that was put back, by its key."""

    def _package(self, name: str) -> ir.PackageDef:
        return self._packages.setdefault(name, ir.PackageDef(name))

    def keep_activities(
        self, release: Release, comparison: Comparison, called: Iterable[str]
    ) -> dict[str, ir.ActivityDef]:
        """Returns the present form of every old activity that has one, by its old key."""
        present = {k: self._activities[n] for k, n in comparison.activities.items()}
        for key in sorted(set(called) & release.methods.keys() - present.keys()):
            if key not in self._activities:
                signature = _signature(release.description.activities[key])
                kept = self._activities[key] = ir.ActivityDef(signature, (), None, True)
                self.methods[key] = release.methods[key]
                # Names are claimed in order, and its method has one already.
                package = self._package(signature.package)
                activities = (kept, *package.activities)
                self._packages[package.name] = replace(package, activities=activities)
            present[key] = self._activities[key]
        return present

    def keep_types(self, comparison: Comparison) -> None:
        old = comparison.old
        for name, each in old.types.items():
            if name not in self._types:
                if each.package is not None:
                    self._package(each.package)
                kept = ir.TypeDef(name, each.package, each.fields, each.aliased)
                self._types[name] = kept
                self.late |= {(name, key) for key in each.late}
        for was, now in comparison.types.pairs:
            self._types[now] = self._merged(old, old.types[was], self._types[now])

    def _merged(
        self, old: Description, was: TypeDescription, now: ir.TypeDef
    ) -> ir.TypeDef:
        """The type with all the shape that the design no longer gives it."""

        def is_lost(before: Type, after: Type) -> bool:
            return after.kind in UNTYPED and old.shape(before).kind not in _PLAIN_JSON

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
        self.late |= {(now.name, key) for key in was.late & lost.keys()}
        return replace(now, fields={**now.fields, **lost}, aliased=None)

    def keep_worker(
        self, old: WorkerDescription, release: int, activities: Iterable[ir.Signature]
    ) -> ir.WorkerDef:
        """The worker that now polls where an old one did. One is added if there is none."""
        workers, address = self._workers, (old.namespace, old.task_queue)
        there = [x for x in workers if same_queue((x.namespace, x.task_queue), address)]
        if not there:
            taken = {each.name for each in workers}
            name = numbered_if_taken(f"{old.name}_release{release}", taken)
            there = [ir.WorkerDef(name, *address, old.options, (), (), ())]
            workers += there
        hosted = there[0].activities
        names = {each.name for each in hosted}
        added = (each for each in activities if each.name not in names)
        worker = replace(there[0], activities=(*hosted, *added))
        workers[workers.index(there[0])] = worker
        return worker

    def system(self) -> ir.System:
        designed = self._designed
        system = replace(
            designed,
            packages=tuple(self._packages.values()),
            types=TypeTable(self._types),
            workers=tuple(self._workers),
        )
        records = {
            name
            for name, each in designed.types.items()
            if each.aliased and not self._types[name].aliased
        }
        narrowed = {
            (name, key): kept
            for name, each in designed.types.items()
            for key, type_ in each.fields.items()
            if designed.shape(type_).kind in UNTYPED
            and system.shape(kept := self._types[name].fields[key]).kind not in UNTYPED
        }
        if records or narrowed:
            system = _Retyping(records, narrowed).copy(system)
        return system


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
        if (
            wanted is None
            or given.kind == "null"
            or given.present() == wanted.present()
        ):
            return node
        value = ir.Convert(wanted.or_null(), node.value, "by_shape", key)
        return replace(node, value=value)
