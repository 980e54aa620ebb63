"""Gives each hole the function that it had before, so that no helper changes hands."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from twfgen import ir
from twfgen.emit.python.names import Names, NameSupply, helper_name
from twfgen.project.disk import lock
from twfgen.project.disk.folder import Folder
from twfgen.project.merging.helpers_file import Frozen, HelpersFile
from twfgen.project.merging.user_code import UserCode
from twfgen.settings import Settings

_Offer = tuple[tuple[bool, ...], str, ir.HelperDef]
"""How strong the grounds are for giving a name to a hole."""


class _RecordedPlace(NamedTuple):
    """The words of `ir.HelperDef.place`."""

    owner: str
    spelling: str
    owner_shape: str


class _Evidence(NamedTuple):
    """What a function says about belonging to a hole. Greater is more convincing."""

    quotes_it: bool
    same_parameter_names: bool
    same_parameters: bool


def names_in_use(
    system: ir.System,
    folder: Folder,
    settings: Settings,
    frozen: Frozen,
    functions: Mapping[ir.Signature, str] | None = None,
) -> Names:
    """Each helper keeps its function, and needs the values that its function takes.

    `functions` are the helpers' names, if those are already settled.
    """
    chosen = dict(functions or {})
    if not system.helpers:
        return Names(system, settings, chosen)
    code = UserCode(folder, settings, folder.read_lock(settings.package_dir))
    plain, packages = Names(system, settings), []
    for package in system.packages:
        if package.helpers:
            file = HelpersFile(package, plain, code, frozen)
            if functions is None:
                chosen |= _Naming(file).names()
            helpers = (
                replace(e, needed=file.positions(chosen.get(e.signature, ""), e))
                for e in package.helpers
            )
            package = replace(package, helpers=tuple(helpers))
        packages.append(package)
    return Names(replace(system, packages=tuple(packages)), settings, chosen)


class _Naming:
    """The holes of one helpers.py. Each step names some, on weaker grounds."""

    def __init__(self, file: HelpersFile) -> None:
        self._file, self._package = file, file.package
        self._waiting = {
            each: _RecordedPlace(*each.place)
            for each in file.package.helpers
            if each.place
        }
        self._recorded = {
            name: [_RecordedPlace(*v.split(" ")) for v in values if v.count(" ") == 2]
            for name, values in file.places.items()
        }
        self._given: dict[str, ir.HelperDef] = {}

    def names(self) -> dict[ir.Signature, str]:
        self._keep_in_place()
        self._follow_renamed_owners()
        self._adopt_unplaced()
        names = {hole.signature: name for name, hole in self._given.items()}
        free = NameSupply([*self._given, *self._file.written, *self._file.frozen])
        return names | {e.signature: free.claim(helper_name(e)) for e in self._waiting}

    def _keep_in_place(self) -> None:
        holes = {place[:2]: hole for hole, place in self._waiting.items()}
        self._settle(
            {
                name: [holes[each[:2]] for each in known if each[:2] in holes]
                for name, known in self._recorded.items()
            }
        )

    def _follow_renamed_owners(self) -> None:
        """A workflow counts as renamed if it has gone, and a new one is just like it."""
        present = {each.signature.name for each in self._package.workflows} | {
            f"{service.name}.{each.signature.name}"
            for service in self._package.services
            for each in service.operations
        }
        earlier = {each.owner for known in self._recorded.values() for each in known}
        twins: dict[tuple[str, ...], list[ir.HelperDef]] = {}
        for hole, place in self._waiting.items():
            if place.owner not in earlier:
                twins.setdefault(place[1:], []).append(hole)
        claims = {
            name: [
                hole
                for each in known
                if each.owner not in present
                for hole in twins.get(each[1:], ())
            ]
            for name, known in self._recorded.items()
        }
        claimants = [hole for holes in claims.values() for hole in holes]
        self._settle(
            {
                name: holes
                for name, holes in claims.items()
                if all(claimants.count(hole) == 1 for hole in holes)
            }
        )

    def _adopt_unplaced(self) -> None:
        """Functions that the lock has no exact place for go by name and by likeness."""
        by_stem: dict[str, list[ir.HelperDef]] = {}
        for hole in self._waiting:
            by_stem.setdefault(helper_name(hole), []).append(hole)
        offers = []
        for name in sorted(self._file.present, key=_number):
            known = self._recorded.get(name, [])
            if any(each.spelling != lock.UNKNOWN for each in known):
                continue
            callers = {each.owner for each in known}
            # A name that Python reserves gets a `_`, and one that is taken a number.
            stems = dict.fromkeys([name, re.sub(r"_\d*$", "", name)])
            for hole in (e for stem in stems for e in by_stem.get(stem, ())):
                is_caller = not callers.isdisjoint(self._callers(hole))
                evidence = self._evidence(name, hole)
                if known:
                    may_have_it = is_caller or hole.kind in ("function", "conversion")
                else:
                    is_usual = name == NameSupply().claim(helper_name(hole))
                    may_have_it = is_usual or any(evidence)
                if may_have_it:
                    offers.append(((is_caller, *evidence), name, hole))
        self._give_best_first(offers)

    def _callers(self, hole: ir.HelperDef) -> set[str]:
        """As a lock of format 1 knows them: workflows by name, and operations not."""
        workflows = {
            each.signature.name
            for each in self._package.workflows
            for call in ir.find(ir.CallHelper, *ir.scopes_of(each))
            if call.helper is hole.signature and not each.is_internal
        }
        return workflows or {lock.UNKNOWN}

    def _settle(self, claims: Mapping[str, list[ir.HelperDef]]) -> None:
        """After a merge, two holes may claim one function. One that the user has
        written goes to neither, unless it is clear whose it is."""
        offers = []
        for name in sorted(claims, key=_number, reverse=True):
            holes = [*dict.fromkeys(claims[name])]
            if len(holes) > 1 and name in self._file.written:
                holes = [h for h in holes if self._evidence(name, h).same_parameters]
                holes = holes if len(holes) == 1 else []
            offers += [(self._evidence(name, hole), name, hole) for hole in holes]
        self._give_best_first(offers)

    def _give_best_first(self, offers: Iterable[_Offer]) -> None:
        for _, name, hole in sorted(offers, key=lambda each: each[0], reverse=True):
            count = len(self._file.positions(name, hole))
            is_free = (
                name not in self._given and self._file.frozen.get(name, count) == count
            )
            if is_free and hole in self._waiting:
                self._given[name] = hole
                del self._waiting[hole]

    def _evidence(self, name: str, hole: ir.HelperDef) -> _Evidence:
        function, names = self._file.function(name), self._file.names
        if function is None:
            return _Evidence(False, False, False)
        docstring = "".join((ast.get_docstring(function) or "").split())
        prose, written = "".join(hole.signature.name.split()), function.args.args
        types = (names.annotation(each.type) for each in hole.signature.parameters)
        offered = [*zip(names.parameters(hole.signature), types, strict=True)]
        # It began as a stub that took all the values on offer, or the needed ones.
        stubs = [offered, [offered[position] for position in hole.needed]]
        return _Evidence(
            hole.kind == "prose" and docstring.endswith(prose),
            [each.arg for each in written] in ([n for n, _ in s] for s in stubs),
            [*map(ast.unparse, written)] in ([*map(": ".join, s)] for s in stubs),
        )


def _number(name: str) -> tuple[int, str]:
    """Sorts `limit` before `limit_2`, and that before `limit_10`."""
    return len(name), name
