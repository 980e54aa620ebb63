"""Gives each hole the function that it had before, so that no helper changes hands."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program
from twfgen.analysis.scopes.helper_places import NOBODY, Place, owners, places
from twfgen.emit.names import Names, Namespace, helper_name
from twfgen.project import lock
from twfgen.project.folder import Folder
from twfgen.project.imports import bound_names
from twfgen.project.python_file import Function, PythonFile
from twfgen.project.stubs import stubs_in
from twfgen.project.user_code import UserCode
from twfgen.settings import Settings

Frozen = Mapping[tuple[str, str], int]
"""The number of arguments of each helper that released code calls, by the name of its
TWF package and its own."""
_Offer = tuple[tuple[bool, ...], str, Hole]
"""How strong the grounds are for giving a name to a hole."""


class _Evidence(NamedTuple):
    """What a function says about belonging to a hole. Greater is more convincing."""

    quotes_it: bool
    same_parameter_names: bool
    same_parameters: bool


def name_helpers(
    program: Program, folder: Folder, settings: Settings, frozen: Frozen
) -> None:
    """Sets each hole's `python_name`."""
    by_package: dict[Package, dict[Hole, Place]] = {}
    for hole, place in places(program, program.holes).items():
        by_package.setdefault(program.design.package_of[hole.owner], {})[hole] = place
    if not by_package:
        return
    names, recorded = Names(program, settings), folder.read_lock()
    recorded.follow_package(settings.package_dir, folder.exists)
    code, owned = UserCode(folder, settings, recorded, ()), owners(program.design)
    for package, holes in by_package.items():
        path = names.path(names.module(package, "helpers"))
        home = code.settle(path)
        naming = _Naming(
            holes,
            {hole: names.signature(hole) for hole in holes},
            {
                name: [
                    Place(*value.split(" "))
                    for value in values
                    if value.count(" ") == 2
                ]
                for name, values in recorded.places(path).items()
            },
            code.parsed(home),
            {stub.name for stub in stubs_in(home, code.content(home))},
            {name: n for (where, name), n in frozen.items() if where == package.name},
        )
        present = {
            name
            for name, owner in owned.values()
            if program.design.package_of[owner] is package
        }
        naming.keep_in_place()
        naming.follow_renamed_owners(present)
        naming.adopt_unplaced({hole: owned[hole.owner][0] for hole in holes})
        for hole, name in naming.with_new_names().items():
            hole.python_name = name


class _Naming:
    """The holes of one helpers.py. Each step names some, on weaker grounds."""

    def __init__(
        self,
        holes: Mapping[Hole, Place],
        signatures: Mapping[Hole, list[str]],
        recorded: Mapping[str, list[Place]],
        file: PythonFile,
        unfilled: Collection[str],
        frozen: Mapping[str, int],
    ) -> None:
        self._waiting, self._recorded = dict(holes), recorded
        self._signatures, self._file, self._frozen = signatures, file, frozen
        self._present = bound_names(file)
        self._written = self._present - set(unfilled)
        self._given: dict[str, Hole] = {}

    def keep_in_place(self) -> None:
        holes = {place[:2]: hole for hole, place in self._waiting.items()}
        self._settle(
            {
                name: [holes[each[:2]] for each in known if each[:2] in holes]
                for name, known in self._recorded.items()
            }
        )

    def follow_renamed_owners(self, present: Collection[str]) -> None:
        """A workflow counts as renamed if it has gone, and a new one is just like it."""
        earlier = {each.owner for known in self._recorded.values() for each in known}
        twins: dict[tuple[str, ...], list[Hole]] = {}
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

    def adopt_unplaced(self, owner_of: Mapping[Hole, str]) -> None:
        """Functions that the lock has no exact place for go by name and by likeness."""
        by_stem: dict[str, list[tuple[Hole, Place]]] = {}
        for hole, place in self._waiting.items():
            by_stem.setdefault(helper_name(hole), []).append((hole, place))
        offers = []
        for name in sorted(self._present, key=_number):
            known = self._recorded.get(name, [])
            if any(each.spelling != lock.UNKNOWN for each in known):
                continue
            callers = {each.owner for each in known}
            # A name that Python reserves gets a `_`, and one that is taken a number.
            stems = dict.fromkeys([name, re.sub(r"_\d*$", "", name)])
            for hole, place in (e for stem in stems for e in by_stem.get(stem, ())):
                is_operation = "." in owner_of[hole]
                is_caller = owner_of[hole] in callers or (
                    is_operation and lock.UNKNOWN in callers
                )
                evidence = self._evidence(name, hole)
                if known:
                    may_have_it = is_caller or place.owner == NOBODY
                else:
                    is_usual = name == Namespace().claim(helper_name(hole))
                    may_have_it = is_usual or any(evidence)
                if may_have_it:
                    offers.append(((is_caller, *evidence), name, hole))
        self._give_best_first(offers)

    def with_new_names(self) -> dict[Hole, str]:
        names = {hole: name for name, hole in self._given.items()}
        free = Namespace([*self._given, *self._written, *self._frozen])
        return names | {hole: free.claim(helper_name(hole)) for hole in self._waiting}

    def _settle(self, claims: Mapping[str, list[Hole]]) -> None:
        """After a merge, two holes may claim one function. One that the user has
        written goes to neither, unless it is clear whose it is."""
        offers = []
        for name in sorted(claims, key=_number, reverse=True):
            holes = [*dict.fromkeys(claims[name])]
            if len(holes) > 1 and name in self._written:
                holes = [h for h in holes if self._evidence(name, h).same_parameters]
                holes = holes if len(holes) == 1 else []
            offers += [(self._evidence(name, hole), name, hole) for hole in holes]
        self._give_best_first(offers)

    def _give_best_first(self, offers: Iterable[_Offer]) -> None:
        for _, name, hole in sorted(offers, key=lambda each: each[0], reverse=True):
            count = len(hole.parameters)
            is_free = name not in self._given and self._frozen.get(name, count) == count
            if is_free and hole in self._waiting:
                self._given[name] = hole
                del self._waiting[hole]

    def _evidence(self, name: str, hole: Hole) -> _Evidence:
        found = self._file.definitions.get(name)
        if found is None or not isinstance(found.statement, Function):
            return _Evidence(False, False, False)
        docstring = "".join((ast.get_docstring(found.statement) or "").split())
        written, designed = found.statement.args.args, self._signatures[hole]
        return _Evidence(
            hole.kind == "prose" and docstring.endswith("".join(hole.name.split())),
            [each.arg for each in written] == [e.partition(":")[0] for e in designed],
            [*map(ast.unparse, written)] == designed,
        )


def _number(name: str) -> tuple[int, str]:
    """Sorts `limit` before `limit_2`, and that before `limit_10`."""
    return len(name), name
