"""Whether what one design wrote can be read by another."""

from collections.abc import Iterator

from twfgen.language.types import Type
from twfgen.versions.diff.description import Contract, Description
from twfgen.versions.diff.findings import Effect, Finding, Quote

UNTYPED = ("any", "flag", "null")
_ALIKE = {"int": ("number", "float"), "number": ("float",), "float": ("number",)}
_NARROWER = {"number": ("int",), "float": ("int",)}


class TypeMatch:
    """Pairs the types of two designs, following records into their fields."""

    def __init__(self, old: Description, new: Description) -> None:
        self._old, self._new = old.types, new.types
        self._was_late, self._is_late = old.late_fields, new.late_fields
        self.pairs: dict[tuple[str, str], None] = {}
        """The names of old and new types that stand in the same place."""
        self.faults: dict[str, list[Finding]] = {}
        """By the name of the new type."""
        self.late: set[tuple[str, str]] = set()
        """By new type and name, the fields in which an old payload may hold anything."""
        self.narrowed: set[str] = set()
        """The old types that were of no particular shape, and now are."""
        self._pending = [(name, name) for name in old.types if name in new.types]

    def fault(self, old: Type, new: Type) -> Effect | None:
        """How a value written as one type fares when it is read as the other."""
        if old.name and new.name and "promise" not in (old.kind, new.kind):
            if old.name in self._old and new.name in self._new:
                self._pending.append((old.name, new.name))
            return None
        return self._shapes(self._old.shape(old), self._new.shape(new))

    def _shapes(self, old: Type, new: Type) -> Effect | None:
        if new.kind in UNTYPED or old.kind == "null":
            return None
        if old.kind in UNTYPED or new.kind in _NARROWER.get(old.kind, ()):
            self._all_late(new)
            return Effect.BREAKS_REPLAY
        if new.kind in _ALIKE.get(old.kind, ()):
            return None
        if old.kind != new.kind or len(old.items) != len(new.items):
            return Effect.BREAKS_PAYLOADS
        if old.kind == "record":
            return self.fault(old, new)
        faults = map(self.fault, old.items, new.items)
        return max(filter(None, faults), default=None)

    def _all_late(self, new: Type) -> None:
        """The records in a value that used to have no type."""
        new = self._new.shape(new) if new.kind == "alias" and not new.items else new
        if new.kind == "record" and new.name in self._new:
            for name, type_ in self._new[new.name].fields.items():
                self._mark_late(new.name, name, type_)
        for item in new.items:
            if item.kind != "alias":  # It may hold itself.
                self._all_late(item)

    def _mark_late(self, record: str, name: str, type_: Type) -> None:
        if self._new.shape(type_).kind not in UNTYPED:
            self.late.add((record, name))

    def finish(self) -> None:
        while self._pending:
            pair = self._pending.pop()
            if pair not in self.pairs:
                self.pairs[pair] = None
                if found := list(self._named(*pair)):
                    self.faults.setdefault(pair[1], []).extend(found)

    def _named(self, old_name: str, new_name: str) -> Iterator[Finding]:
        old, new = self._old[old_name], self._new[new_name]
        if old.aliased or new.aliased:
            was = self._old.shape(old.aliased or Type("record", name=old_name))
            now = self._new.shape(new.aliased or Type("record", name=new_name))
            if effect := self._shapes(was, now):
                self.narrowed.add(old_name)
                yield retyped(effect, f"`{new_name}`", was.kind, now.kind)
            return
        for name, type_ in new.fields.items():
            effect = self.fault(old.fields[name], type_) if name in old.fields else None
            if name not in old.fields or (old_name, name) in self._was_late or effect:
                self._mark_late(new_name, name, type_)
            is_late = (new_name, name) in self._is_late
            if effect and (effect is Effect.BREAKS_PAYLOADS or not is_late):
                yield retyped(effect, f"`{new_name}.{name}`", old.fields[name], type_)

    def signatures(self, old: Contract, new: Contract) -> Iterator[Finding]:
        """A workflow's findings include those of the handlers that it keeps."""
        yield from self._signature(old, new)
        for section, handler in old.handlers.items():
            if section in new.handlers:
                yield from self._signature(handler, new.handlers[section])

    def _signature(self, old: Contract, new: Contract) -> Iterator[Finding]:
        quotes = (_quote(old),), (_quote(new),)
        if why := _declared_change(old, new):
            message = f"{new.kind} `{new.name}` {why}"
            yield Finding(Effect.BREAKS_PAYLOADS, message, *quotes)
            return
        for gained in new.parameters[len(old.parameters) :]:
            message = f"{new.kind} `{new.name}` gains the optional `{gained.name}`"
            # An older worker would refuse the argument, so it must not get the run.
            is_called = new.kind in ("activity", "operation")
            effect = Effect.HARMLESS if is_called else Effect.CHANGES_DATA
            yield Finding(effect, message, *quotes)
        pairs = list(zip(old.parameters, new.parameters, strict=False))
        for was, now in pairs[old.required :]:
            if was.default != now.default:
                message = f"the default of `{now.name}` of `{new.name}` changes"
                yield Finding(Effect.CHANGES_DATA, message, *quotes)
        places = [(f"`{b.name}` of `{new.name}`", a.type, b.type) for a, b in pairs]
        places.append((f"the result of `{new.name}`", old.result, new.result))
        for place, before, after in places:
            if fault := self.fault(before, after):
                finding = retyped(fault, place, before, after)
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


def _declared_change(old: Contract, new: Contract) -> str:
    was, now = old.parameters, new.parameters
    old_names, new_names = ([each.name for each in side] for side in (was, now))
    if len(now) < len(was):
        return "loses a parameter"
    if new.required > old.required:
        return "needs an argument that old callers do not send"
    if any(
        name in old_names and old_names.index(name) != position
        for position, name in enumerate(new_names)
    ):
        return "changes the order of its parameters"
    if new.kind == "operation" and len(now) > 1:
        if len(was) < 2:
            return "now takes its parameters as the fields of one record"
        if old_names != new_names[: len(was)]:
            return "changes the names of its parameters, which travel as fields"
    if any(
        a.declared and b.declared not in ("", a.declared, f"{a.declared}?")
        for a, b in zip(was, now, strict=False)
    ):
        return "changes the type of a parameter"
    if old.declared_results and old.declared_results != new.declared_results:
        return "changes its results"
    return ""


def _quote(each: Contract) -> Quote:
    listed = (
        p.name
        + f": {p.declared}" * bool(p.declared)
        + f" = {p.default}" * bool(p.default)
        for p in each.parameters
    )
    results = ", ".join(each.declared_results)
    returns = f" -> ({results})" if results else ""
    return Quote(each.at, f"{each.kind} {each.name}({', '.join(listed)}){returns}")
