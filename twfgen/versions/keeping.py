"""Puts back into a program what frozen versions still need of the user's files.

Their activities, helpers, models and fields are then emitted like any others, so they
stay in place and registered until the release is retired.
"""

from collections.abc import Collection, Iterable

from twfgen.analysis.design import Deployment, Package
from twfgen.analysis.packages import unused_name
from twfgen.analysis.program import Hole, NamedType, Program
from twfgen.analysis.shapes import family_shape
from twfgen.analysis.types import Type
from twfgen.emit.hosting import in_python
from twfgen.parser import syntax as s
from twfgen.versions.comparison import Comparison, key_of, same_place
from twfgen.versions.payloads import UNTYPED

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
        self._holes = {hole_key(program, hole): hole for hole in program.holes}
        self._activities: dict[str, s.Activity] = {}

    def package(self, old: Package) -> Package:
        for package in self._design.packages:
            if package.name == old.name:
                return package
        self._design.packages.append(Package(old.name))
        return self._design.packages[-1]

    def name_holes(self, functions: dict[str, str]) -> None:
        """A hole keeps the function that the user has written for it."""
        taken = {(self._home(h), h.python_name) for h in self._holes.values()}
        for key, hole in self._holes.items():
            name = functions.get(key, "")
            if not hole.python_name and (self._home(hole), name) not in taken:
                hole.python_name = name

    def _home(self, hole: Hole) -> Package:
        return self._design.package_of[hole.owner]

    def keep_holes(
        self, old: Program, holes: Iterable[Hole], functions: dict[str, str]
    ) -> None:
        for hole in holes:
            key = hole_key(old, hole)
            if key not in self._holes:
                self._holes[key], hole.python_name = hole, functions.get(key, "")
                self.program.holes.append(hole)
                package = self.package(old.design.package_of[hole.owner])
                self._design.package_of[hole.owner] = package
                self.program.types[hole] = old.types[hole]
                for each in hole.parameters:
                    self.program.types[each] = old.types[each]

    def keep_activities(
        self, comparison: Comparison, callees: Iterable[s.Routine]
    ) -> dict[s.Activity, s.Activity]:
        """Returns the present form of every old activity that has one."""
        old, present = comparison.old, dict(comparison.activities)
        implemented = in_python(old.design)
        dropped = [
            each
            for each in callees
            if isinstance(each, s.Activity)
            and each in implemented
            and each not in present
        ]
        if dropped:
            self._copy_facts(old)
        for activity in dropped:
            key = key_of(old, activity)
            present[activity] = self._activities.setdefault(key, activity)
            if (
                present[activity] is activity
                and activity not in self._design.package_of
            ):
                package = self.package(old.design.package_of[activity])
                package.activities.append(activity)
                self._design.package_of[activity] = package
                self._design.parameters[activity] = old.design.parameters[activity]
                self._design.options[activity] = old.design.options[activity]
                self.program.results[activity] = old.results[activity]
                if activity in old.computable:
                    self.program.computable.add(activity)
        return present

    def _copy_facts(self, old: Program) -> None:
        """These tables are keyed by node, so the old entries disturb nothing."""
        program = self.program
        program.types.update(old.types)
        program.variables.update(old.variables)
        program.built_ins.update(old.built_ins)
        program.unreachable.update(old.unreachable)
        program.falls_through.update(old.falls_through)
        self._design.extra_parameters.update(old.design.extra_parameters)

    def keep_types(self, comparison: Comparison) -> dict[str, str]:
        """Returns the new name of each old record that has become another."""
        old, named = comparison.old, self.program.named
        renamed = {
            was: now
            for was, now in comparison.types.pairs
            if was not in named and not old.named[was].aliased
        }
        for name, each in old.named.items():
            if name not in named:
                package = self.package(each.package) if each.package else None
                named[name] = NamedType(name, package, dict(each.fields), each.aliased)
        records = set()
        for was, now in comparison.types.pairs:
            if self._merge(old, old.named[was], named[now]):
                records.add(now)
        if records:
            self._make_records(records)
        return renamed

    def _merge(self, old: Program, was: NamedType, now: NamedType) -> bool:
        """Returns whether a type that the design no longer looks into is a record again."""

        def is_lost(before: Type, after: Type) -> bool:
            is_untyped = after.kind in UNTYPED
            return is_untyped and old.shape(before).kind not in _PLAIN_JSON

        if now.aliased:
            if was.aliased is None and now.aliased.kind in UNTYPED:
                now.aliased, now.fields = None, dict(was.fields)
                return True
            if was.aliased and is_lost(was.aliased, now.aliased):
                now.aliased = was.aliased
            return False
        for name, type_ in was.fields.items():
            if name not in now.fields or is_lost(type_, now.fields[name]):
                now.fields[name] = type_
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

    def keep_worker(self, old: Deployment, release: int) -> Deployment:
        """The worker that now polls where an old one did. One is added if there is none."""
        place = old.namespace, family_shape(old.task_queue)
        deployments = self._design.deployments
        there = [
            each
            for each in deployments
            if same_place(place, (each.namespace, family_shape(each.task_queue)))
        ]
        if there:
            return there[0]
        name = unused_name(
            f"{old.name}_release{release}", {d.name for d in deployments}
        )
        kept = Deployment(name, old.namespace, old.task_queue, old.options, (), (), ())
        deployments.append(kept)
        return kept
