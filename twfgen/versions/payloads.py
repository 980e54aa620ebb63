"""Whether what one design wrote can be read by another."""

from collections.abc import Iterator

from twfgen.analysis.program import Program
from twfgen.analysis.types import Type
from twfgen.diagnostics import Position
from twfgen.parser import syntax as s
from twfgen.versions.findings import Effect, Finding, Quote

UNTYPED = ("any", "flag", "null")
_ALIKE = {
    "int": ("number", "float"),
    "number": ("float",),
    "float": ("number",),
}
_NARROWER = {"number": ("int",), "float": ("int",)}


class TypeMatch:
    """Pairs the types of two designs, following records into their fields."""

    def __init__(self, old: Program, new: Program) -> None:
        self.old, self.new = old, new
        self.pairs: dict[tuple[str, str], None] = {}
        """The names of old and new types that stand in the same place."""
        self.faults: dict[str, list[Finding]] = {}
        """By the name of the new type."""
        self._pending = [(name, name) for name in old.named if name in new.named]

    def fault(self, old: Type, new: Type) -> Effect | None:
        """How a value written as one type fares when it is read as the other."""
        if old.name and new.name and "promise" not in (old.kind, new.kind):
            if old.name in self.old.named and new.name in self.new.named:
                self._pending.append((old.name, new.name))
            return None
        return self._shapes(self.old.shape(old), self.new.shape(new))

    def _shapes(self, old: Type, new: Type) -> Effect | None:
        if new.kind in UNTYPED or old.kind == "null":
            return None
        if old.kind in UNTYPED or new.kind in _NARROWER.get(old.kind, ()):
            return Effect.BREAKS_REPLAY
        if new.kind in _ALIKE.get(old.kind, ()):
            return None
        if old.kind != new.kind or len(old.items) != len(new.items):
            return Effect.BREAKS_PAYLOADS
        if old.kind == "record":
            return self.fault(old, new)
        faults = map(self.fault, old.items, new.items)
        return max(filter(None, faults), default=None)

    def finish(self) -> None:
        while self._pending:
            pair = self._pending.pop()
            if pair not in self.pairs:
                self.pairs[pair] = None
                if found := list(self._named(*pair)):
                    self.faults.setdefault(pair[1], []).extend(found)

    def _named(self, old_name: str, new_name: str) -> Iterator[Finding]:
        old, new = self.old.named[old_name], self.new.named[new_name]
        if old.aliased or new.aliased:
            was = self.old.shape(old.aliased or Type("record", name=old_name))
            now = self.new.shape(new.aliased or Type("record", name=new_name))
            if effect := self._shapes(was, now):
                yield retyped(effect, f"`{new_name}`", was.kind, now.kind)
            return
        for name, type_ in new.fields.items():
            if name in old.fields and (effect := self.fault(old.fields[name], type_)):
                yield retyped(effect, f"`{new_name}.{name}`", old.fields[name], type_)

    def signatures(
        self, old: s.Routine, new: s.Routine, kind: str
    ) -> Iterator[Finding]:
        was, now = self.old.design.parameters[old], self.new.design.parameters[new]
        quotes = (
            (_quote(old.at, kind, old.name, was, old.results),),
            (_quote(new.at, kind, new.name, now, new.results),),
        )
        if why := _declared_change(was, now, old, new):
            message = f"{kind} `{new.name}` changes {why}"
            yield Finding(Effect.BREAKS_PAYLOADS, message, *quotes)
            return
        places = [
            (
                f"`{after.name}` of `{new.name}`",
                self.old.types[before],
                self.new.types[after],
            )
            for before, after in zip(was, now, strict=True)
        ]
        results = self.old.results[old], self.new.results[new]
        for place, before, after in [
            *places,
            (f"the result of `{new.name}`", *results),
        ]:
            if effect := self.fault(before, after):
                finding = retyped(effect, place, before, after)
                yield finding._replace(old=quotes[0], new=quotes[1])


def retyped(effect: Effect, place: str, old: object, new: object) -> Finding:
    message = f"{place} was {old} and is now {new}"
    if effect is Effect.BREAKS_PAYLOADS:
        remedy = "no version can help: keep the type, or use a new name for the new one"
        return Finding(effect, message, remedy=remedy)
    return Finding(
        effect,
        f"{message}, so an old value of another type would not load",
        remedy=f"see that every such value in an open run is {new} or absent",
    )


def _declared_change(
    was: tuple[s.Parameter, ...],
    now: tuple[s.Parameter, ...],
    old: s.Routine,
    new: s.Routine,
) -> str:
    old_names, new_names = ([each.name for each in side] for side in (was, now))
    if len(was) != len(now):
        return "its number of parameters"
    if any(
        name in old_names and old_names[position] != name
        for position, name in enumerate(new_names)
    ):
        return "the order of its parameters"
    if isinstance(new, s.Operation) and len(now) > 1 and old_names != new_names:
        return "the names of its parameters, which travel as fields"
    if any(
        a.type and b.type and a.type != b.type for a, b in zip(was, now, strict=True)
    ):
        return "the type of a parameter"
    if old.results and new.results and old.results != new.results:
        return "its results"
    return "its results" if bool(old.results) > bool(new.results) else ""


def _spelled(type_: s.TypeName) -> str:
    inner = ", ".join(map(_spelled, type_.arguments))
    return f"{type_.name}[{inner}]" if inner else type_.name


def _quote(
    at: Position,
    kind: str,
    name: str,
    parameters: tuple[s.Parameter, ...],
    results: tuple[s.TypeName, ...],
) -> Quote:
    listed = (f"{p.name}: {_spelled(p.type)}" if p.type else p.name for p in parameters)
    returns = f" -> ({', '.join(map(_spelled, results))})" if results else ""
    return Quote(at, f"{kind} {name}({', '.join(listed)}){returns}")
