"""Enters the declared types, consts and configs, and checks their names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from twfgen.analysis.design import Design, Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.symbols import first_of_each_name
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.language.types import SCALARS
from twfgen.node import find, walk
from twfgen.parser import limits
from twfgen.parser import syntax as s
from twfgen.parser.expressions import BUILT_IN_TYPES
from twfgen.parser.walk import subexpressions

D = TypeVar("D", bound=s.Declaration)

_BUILT_IN = {*SCALARS, *BUILT_IN_TYPES}
_LITERALS = {"true", "True", "false", "False", "null", "nil", "None"}


def enter_declarations(resolution: Resolution) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    everywhere: dict[str, s.Declaration] = {}
    constants: dict[str, s.Declaration] = {}
    for package in design.packages:
        for each in _written_in(package):
            if not isinstance(each, s.Declaration) or _is_reserved(each, diagnostics):
                continue
            is_const = isinstance(each, s.FieldDeclaration) and each.kind == "const"
            # Only consts of different packages may share a name.
            rivals = package.constants if is_const else constants
            if first := everywhere.get(each.name) or rivals.get(each.name):
                diagnostics.error(
                    each.at,
                    "DUPLICATE_DECLARATION",
                    f"`{each.name}` is already declared at {first.at}",
                    "rename or remove one of them"
                    + ": all packages share the names of types and configs"
                    * (design.package_of[first] is not package),
                )
            else:
                (constants if is_const else everywhere)[each.name] = each
                _enter(resolution, package, each)
    if design.types or design.configs or constants:
        _break_cycles(design, diagnostics)
        _check_type_names(resolution)
        _note_imports_used(resolution)


def _written_in(package: Package) -> list[s.Definition]:
    return [each for file in package.files for each in file.definitions]


def _is_reserved(declaration: s.Declaration, diagnostics: Diagnostics) -> bool:
    name = declaration.name
    if name in _LITERALS:
        message = f"`{name}` is a value of the language"
    elif name in _BUILT_IN and isinstance(declaration, s.TypeDeclaration):
        message = f"`{name}` is a built-in type"
    else:
        return False
    diagnostics.error(declaration.at, "INVALID_NAME", message, "choose another name")
    return True


def _enter(resolution: Resolution, package: Package, each: s.Declaration) -> None:
    design = resolution.design
    design.package_of[each] = package
    if isinstance(each, s.FieldDeclaration):
        table = package.constants if each.kind == "const" else design.configs
        table[each.name] = each
    else:
        design.types[each.name] = each
    if isinstance(each, s.RecordDeclaration):
        fields = first_of_each_name(each.fields, "field", resolution.diagnostics)
        each.fields = tuple(fields.values())
        design.package_of |= dict.fromkeys(each.fields, package)


def _break_cycles(design: Design, diagnostics: Diagnostics) -> None:
    """What is circular becomes `any`, so that the rest can still be checked."""

    def in_order(
        every: Iterable[D], needs: Callable[[D], Iterable[D]], remedy: str
    ) -> list[D]:
        ordered, cycles = _ordered(every, needs)
        for cycle in cycles:
            chain = " -> ".join(each.name for each in (*cycle, cycle[0]))
            message = f"`{cycle[0].name}` needs itself: {chain}"
            diagnostics.error(cycle[0].at, "CIRCULAR_DECLARATION", message, remedy)
            for each in cycle:
                if isinstance(each, s.AliasDeclaration | s.FieldDeclaration):
                    each.type = s.ANY_TYPE
                if isinstance(each, s.FieldDeclaration):
                    each.value = s.Constant(each.at, None)
        return ordered

    def aliases_in(alias: s.AliasDeclaration) -> Iterator[s.AliasDeclaration]:
        named = map(design.types.get, _names_in(alias.type))
        return (each for each in named if isinstance(each, s.AliasDeclaration))

    def required_by(record: s.RecordDeclaration) -> Iterator[s.RecordDeclaration]:
        for field in record.fields:
            held = spelled_out(design, field.type)
            inner = None if held.optional else design.types.get(held.name)
            if isinstance(inner, s.RecordDeclaration):
                yield inner

    def read_by(const: s.FieldDeclaration) -> Iterator[s.FieldDeclaration]:
        own = {name for clause in find(s.ForClause, const) for name in clause.names}
        hidden = {each.name for each in own}
        for each in subexpressions(const):
            read = design.value_named(design.package_of[const], each)
            is_hidden = isinstance(each, s.Name) and each.name in hidden
            if read and read.kind == "const" and not is_hidden:
                yield read

    types = design.types.values()
    aliases = [each for each in types if isinstance(each, s.AliasDeclaration)]
    records = [each for each in types if isinstance(each, s.RecordDeclaration)]
    constants = [c for package in design.packages for c in package.constants.values()]
    in_order(
        aliases, aliases_in, "only a record can hold itself; make one of these a record"
    )
    in_order(records, required_by, "make one of the fields optional, with `?`")
    design.constants = in_order(
        constants, read_by, "give one of them a value of its own"
    )
    parts: dict[s.FieldDeclaration, int] = {}
    for const in design.constants:
        named = [parts[each] for each in read_by(const)]
        parts[const] = len([*walk(const)]) + sum(named)
        # One large table may still be read.
        if sum(named) - max(named, default=0) > limits.WRITTEN_OUT.most:
            diagnostics.error(*limits.WRITTEN_OUT.error(const.at).args)
            const.type, const.value, parts[const] = (
                s.ANY_TYPE,
                s.Constant(const.at, None),
                0,
            )


def _ordered(
    every: Iterable[D], needs: Callable[[D], Iterable[D]]
) -> tuple[list[D], list[list[D]]]:
    """Each after what it needs, and else as written; and the cycles that prevent that.

    `graphlib` would neither keep the written order nor go on past the first cycle.
    """
    done: dict[D, None] = {}
    cycles = []
    for start in every:
        path = {} if start in done else {start: iter(needs(start))}
        while path:
            last = next(reversed(path))
            needed = next(path[last], None)
            if needed is None:
                del path[last]
                done[last] = None
            elif needed in path:
                cycles.append(list(path)[list(path).index(needed) :])
            elif needed not in done:
                path[needed] = iter(needs(needed))
    return list(done), cycles


def spelled_out(design: Design, written: s.TypeName | None) -> s.TypeName:
    """What a type stands for, if it is a declared alias."""
    written = written or s.ANY_TYPE
    while isinstance(alias := design.types.get(written.name), s.AliasDeclaration):
        written = alias.type._replace(optional=written.optional or alias.type.optional)
    return written


def _names_in(written: s.TypeName) -> Iterator[str]:
    yield written.name
    for argument in written.arguments:
        yield from _names_in(argument)


def _types_named(*definitions: s.Definition) -> Iterator[tuple[str, Position]]:
    for each in walk(*definitions):
        written: Iterable[s.TypeName] = ()
        match each:
            case s.Parameter() | s.FieldDeclaration() | s.AliasDeclaration():
                written = [each.type] if each.type else ()
            case s.Workflow() | s.Activity() | s.Handler() | s.Operation():
                written = each.results
            case s.Construct():
                written = [s.TypeName(each.type_name)]
        for type_ in written:
            assert isinstance(each, s.Syntax)
            yield from ((name, each.at) for name in _names_in(type_))


def _check_type_names(resolution: Resolution) -> None:
    """A type that is not declared is inferred, so only a likely slip is reported."""
    design, diagnostics = resolution.design, resolution.diagnostics
    written = [each for package in design.packages for each in _written_in(package)]
    named = [(each, *use) for each in written for use in _types_named(each)]
    uses = Counter(name for _, name, _ in named)
    in_routines = {name for by, name, _ in named if not isinstance(by, s.Declaration)}
    unknown = [e for e in named if e[1] not in design.types and e[1] not in _BUILT_IN]
    if not unknown:
        return
    of_declared, of_any = _Slips(design.types), _Slips({*design.types, *SCALARS})
    for owner, name, at in unknown:
        if resolution.is_lost(name):
            continue
        message = f"there is no type `{name}`"
        if isinstance(owner, s.Declaration) and name not in in_routines:
            guess = of_any.guess(name, but=owner.name)
            if guess or name[0].islower():
                remedy = guess or did_you_mean(name, SCALARS) or f"declare `{name}`"
                diagnostics.error(at, "UNKNOWN_TYPE", message, remedy)
            else:
                message = f"`{name}` is not declared, so it is inferred from its uses"
                remedy = did_you_mean(name, design.types.keys() - {owner.name})
                diagnostics.hint(at, "UNKNOWN_TYPE", message, remedy or "declare it")
        elif uses[name] == 1 and (guess := of_declared.guess(name)):
            message += ", so it is inferred from its uses"
            diagnostics.warning(at, "UNKNOWN_TYPE", message, guess)


class _Slips:
    """Suggests a name that is one keystroke away. `OrderId` is no slip for `Order`."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_letters: dict[str, list[str]] = {}
        for name in known:
            for letters in self._letters_of(name):
                self._by_letters.setdefault(letters, []).append(name)

    def guess(self, name: str, but: str = "") -> str:
        alike = (self._by_letters.get(each, ()) for each in self._letters_of(name))
        return did_you_mean(name, set(chain(*alike)) - {but})

    @staticmethod
    def _letters_of(name: str) -> set[str]:
        """Sorted, and with one left out or none. Names that are near share one of these."""
        every = "".join(sorted(name.lower()))
        return {every, *(every.replace(letter, "", 1) for letter in set(every))}


def _note_imports_used(resolution: Resolution) -> None:
    design, unused = resolution.design, resolution.unused_imports
    for package in dict.fromkeys(package for package, _ in unused):
        written = _written_in(package)
        names = [name for name, _ in _types_named(*written)]
        used: list[s.Declaration | None] = list(map(design.types.get, names))
        for each in subexpressions(*written):
            used += design.value_named(package, each), design.enum_named(package, each)
        homes = {design.package_of[each] for each in used if each}
        for qualifier, home in package.imports.items():
            if home in homes:
                unused.pop((package, qualifier), None)
