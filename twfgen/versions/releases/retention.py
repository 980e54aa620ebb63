"""Puts back into a program what frozen versions still need of the user's files.

Their activities, and the models and fields that activities and helpers get from them,
are then emitted like any others, and stay until the release is retired.
"""

from collections.abc import Collection, Iterable, Sequence

from twfgen.analysis.design import Deployment, Package
from twfgen.analysis.program import Hole, NamedType, Program
from twfgen.analysis.resolve.packages import unused_name
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.project.releases.store import Release
from twfgen.versions.diff.comparison import Comparison, same_place
from twfgen.versions.diff.description import (
    Description,
    Signature,
    TypeDescription,
    Worker,
    key_of,
)
from twfgen.versions.diff.payloads import UNTYPED

_PLAIN_JSON = (*UNTYPED, "string", "bool", "int", "float", "number")


def hole_key(program: Program, hole: Hole) -> str:
    """Holes with one key are served by one function."""
    if hole.kind == "function":
        package = program.design.package_of[hole.owner].name
        return f"{package}:{hole.name}/{len(hole.parameters)}"
    owner = next(
        (each for each in program.design.workflows if hole.owner in each.handlers),
        hole.owner,
    )
    listed = ", ".join(parameter.name for parameter in hole.parameters)
    return f"{key_of(program, owner)}:{hole.name}({listed})"


class Keeper:
    def __init__(self, program: Program) -> None:
        self.program, self._design = program, program.design
        self._activities = {key_of(program, a): a for a in self._design.activities}
        self.methods: dict[s.Activity, Sequence[str]] = {}
        """The lines of each activity that was put back."""

    def package(self, name: str) -> Package:
        for package in self._design.packages:
            if package.name == name:
                return package
        self._design.packages.append(Package(name))
        return self._design.packages[-1]

    def keep_activities(
        self, release: Release, comparison: Comparison, called: Iterable[str]
    ) -> dict[str, s.Activity]:
        """Returns the present form of every old activity that has one, by its old key."""
        present = {k: self._activities[n] for k, n in comparison.activities.items()}
        for key in sorted(set(called) & release.methods.keys() - present.keys()):
            if key not in self._activities:
                activity = self._activity(release.description.activities[key])
                self._activities[key] = activity
                self.methods[activity] = release.methods[key]
            present[key] = self._activities[key]
        return present

    def _activity(self, signature: Signature) -> s.Activity:
        program, design, at = self.program, self._design, signature.at
        parameters = tuple(s.Parameter(at, p.name, None) for p in signature.parameters)
        activity = s.Activity(at, signature.name, parameters)
        optional = parameters[signature.required :]
        for parameter, (_, _, type_, _) in zip(
            parameters, signature.parameters, strict=True
        ):
            program.types[parameter] = (
                type_.or_null() if parameter in optional else type_
            )
        design.extra_parameters.update(optional)
        design.package_of[activity] = package = self.package(signature.package)
        # Names are claimed in order, and its method has one already.
        package.activities.insert(0, activity)
        design.parameters[activity], design.options[activity] = parameters, {}
        program.results[activity] = signature.result
        return activity

    def keep_types(self, comparison: Comparison) -> None:
        old, named = comparison.old, self.program.named
        for name, each in old.types.items():
            if name not in named:
                package = None if each.package is None else self.package(each.package)
                fields, late = dict(each.fields), set(each.late)
                named[name] = NamedType(name, package, fields, each.aliased, late)
        records = set()
        for was, now in comparison.types.pairs:
            if self._merge(old, old.types[was], named[now]):
                records.add(now)
        if records:
            self._make_records(records)

    def _merge(self, old: Description, was: TypeDescription, now: NamedType) -> bool:
        """Returns whether a type that the design no longer looks into is a record again."""

        def is_lost(before: Type, after: Type) -> bool:
            is_untyped = after.kind in UNTYPED
            return is_untyped and old.shape(before).kind not in _PLAIN_JSON

        if now.aliased:
            if was.aliased is None and now.aliased.kind in UNTYPED:
                now.aliased, now.fields, now.late = (
                    None,
                    dict(was.fields),
                    set(was.late),
                )
                return True
            if was.aliased and is_lost(was.aliased, now.aliased):
                now.aliased = was.aliased
            return False
        for name, type_ in was.fields.items():
            if name not in now.fields or is_lost(type_, now.fields[name]):
                now.fields[name] = type_
                now.late |= was.late & {name}
        return False

    def _make_records(self, names: Collection[str]) -> None:
        def mended(type_: Type) -> Type:
            if type_.kind == "alias" and type_.name in names:
                return type_._replace(kind="record")
            return type_._replace(items=tuple(map(mended, type_.items)))

        program = self.program
        program.types = {key: mended(each) for key, each in program.types.items()}
        program.results = {key: mended(each) for key, each in program.results.items()}
        program.inputs = {key: mended(each) for key, each in program.inputs.items()}
        for named in program.named.values():
            named.fields = {key: mended(each) for key, each in named.fields.items()}
            named.aliased = named.aliased and mended(named.aliased)

    def keep_worker(self, old: Worker, release: int) -> Deployment:
        """The worker that now polls where an old one did. One is added if there is none."""
        deployments = self._design.deployments
        for each in deployments:
            here, there = (each.namespace, each.task_queue), (
                old.namespace,
                old.task_queue,
            )
            if same_place(here, there):
                return each
        name = unused_name(
            f"{old.name}_release{release}", {d.name for d in deployments}
        )
        kept = Deployment(name, old.namespace, old.task_queue, old.options, (), (), ())
        deployments.append(kept)
        return kept
