"""Whether what one design wrote can be read by another.

Two declarations are compared as a schema tool would. Where either type is inferred, the
design promised nothing, so a field that old payloads may not fit becomes a late field.
"""

from collections.abc import Iterable, Iterator

from twfgen.emit.declarations import spelled
from twfgen.language.types import REQUIRED, Type, TypeDef, TypeTable, names_in
from twfgen.versions.diff.description import Description, type_of
from twfgen.versions.diff.expressions import unaliased
from twfgen.versions.diff.findings import DiffFinding, Effect, Quote

UNTYPED = ("any", "flag", "null")

_WIDER = {
    "int": ("number", "float"),
    "number": ("float",),
    "float": ("number",),
    "enum": ("string",),
    "uuid": ("string",),
    "date": ("string",),
}
_NARROWER = {
    "int": ("decimal",),
    "number": ("int", "decimal"),
    "float": ("int", "decimal"),
    "string": ("enum", "uuid", "date"),
    "tuple": ("list",),
}
_NO_VERSION_HELPS = "no version can help: "


class TypeMatch:
    """Pairs the types of two designs, following records into their fields.

    `declarations` are the new design's types, with their positions.
    """

    def __init__(
        self, old: Description, new: Description, declarations: TypeTable
    ) -> None:
        self._old, self._new, self._declarations = old.types, new.types, declarations
        self._was_late, self._is_late = old.late_fields, new.late_fields
        self.pairs: dict[tuple[str, str], None] = {}
        """The names of old and new types that stand in the same place."""
        self.findings: dict[str, list[DiffFinding]] = {}
        """By the name of the new type."""
        self.late: set[tuple[str, str]] = set()
        """By new type and name, the fields in which an old payload may hold anything."""
        self.new_defaults: set[tuple[str, str]] = set()
        """By new type and name, the fields that are something else if they are absent."""
        self.changed: set[str] = set()
        """The old types whose payloads may now be refused, or read as other values."""
        self.widened: dict[str, list[str]] = {}
        """By old type, what it now admits that code of the old design would refuse."""
        self._pending = [(name, name) for name in old.types if name in new.types]

    def is_respelled(self, old: Type, new: Type) -> bool:
        """Whether only a declared alias sets them apart."""
        return old != new and unaliased(self._old, old) == unaliased(self._new, new)

    def fault(self, old: Type, new: Type) -> Effect | None:
        """How a value written as one type fares when it is read as the other.

        BREAKS_REPLAY means that only some values load.
        """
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
        if new.kind in _WIDER.get(old.kind, ()):
            return None
        if old.kind != new.kind or len(old.items) != len(new.items):
            return Effect.BREAKS_PAYLOADS
        if old.kind in ("record", "enum"):
            return self.fault(old, new)
        faults = map(self.fault, old.items, new.items)
        return max(filter(None, faults), default=None)

    def _all_late(self, new: Type) -> None:
        """The records in a value that used to have no type."""
        new = self._new.shape(new) if new.kind == "alias" and not new.items else new
        if new.kind == "record" and new.name in self._new:
            for key in self._new[new.name].fields:
                self._mark_late(self._new[new.name], key)
        for item in new.items:
            if item.kind != "alias":  # It may hold itself.
                self._all_late(item)

    def _mark_late(self, record: TypeDef, key: str) -> None:
        is_typed = self._new.shape(record.fields[key]).kind not in UNTYPED
        if is_typed or self._new.if_absent(record, key) is REQUIRED:
            self.late.add((record.name, key))

    def finish(self) -> None:
        while self._pending:
            pair = self._pending.pop()
            if pair not in self.pairs:
                self.pairs[pair] = None
                old, new = self._old[pair[0]], self._new[pair[1]]
                if found := list(self._named(old, new)):
                    self.findings.setdefault(new.name, []).extend(found)
        narrowed = {name for name in self.changed if self._old[name].aliased}
        for was, now in self.pairs if narrowed else ():
            for key, type_ in self._old[was].fields.items():
                if key in self._new[now].fields and narrowed & set(names_in(type_)):
                    self._mark_late(self._new[now], key)

    def _named(self, old: TypeDef, new: TypeDef) -> Iterator[DiffFinding]:
        kinds = type_of(old).kind, type_of(new).kind
        if kinds == ("record", "record"):
            yield from self._record(old, new)
        elif kinds == ("enum", "enum"):
            yield from self._quoting(new, "", self._enum(old, new))
        else:
            yield from self._quoting(new, "", self._alias(old, new))

    def _quoting(
        self, named: TypeDef, key: str, findings: Iterable[DiffFinding]
    ) -> Iterator[DiffFinding]:
        at = self._declarations[named.name].positions.get(key)
        for finding in findings:
            text = f"{key}: {spelled(named.fields[key])}" if key else named.name
            yield finding._replace(new=(Quote(at, text),)) if at else finding

    def _widening(self, old: TypeDef, message: str, admitted: str) -> DiffFinding:
        self.widened.setdefault(old.name, []).append(admitted)
        return DiffFinding(Effect.HARMLESS, message)

    def _alias(self, old: TypeDef, new: TypeDef) -> Iterator[DiffFinding]:
        """Or two types of different kinds."""
        was, now = self._old.shape(type_of(old)), self._new.shape(type_of(new))
        effect, place = self._shapes(was, now), f"`{new.name}`"
        if old.is_declared and new.is_declared:
            yield from self._declared_type(old, place, effect, was, now)
        elif effect:
            self.changed.add(old.name)
            yield retyped(effect, place, was.kind, now.kind)

    def _enum(self, old: TypeDef, new: TypeDef) -> Iterator[DiffFinding]:
        for value in (each for each in old.values if each not in new.values):
            message = (
                f'`{new.name}` loses the value "{value}", which old payloads may hold'
            )
            yield DiffFinding(
                Effect.BREAKS_PAYLOADS, message, remedy=_NO_VERSION_HELPS + "keep it"
            )
        for value in (each for each in new.values if each not in old.values):
            message = f'`{new.name}` gains the value "{value}"'
            yield self._widening(old, message, f'"{value}" as a `{new.name}`')

    def _record(self, old: TypeDef, new: TypeDef) -> Iterator[DiffFinding]:
        is_schema = old.is_declared and new.is_declared
        if old.is_declared != new.is_declared:
            self.changed.add(old.name)
            now = "now" if new.is_declared else "no longer"
            message = f"`{new.name}` is {now} declared, which changes what is checked"
            yield from self._quoting(
                new, "", [DiffFinding(Effect.CHANGES_DATA, message)]
            )
        for key in new.fields:
            # An old payload may have held it without the design's knowing.
            if key not in old.fields or (old.name, key) in self._was_late:
                self._mark_late(new, key)
            compare = self._declared_field if is_schema else self._inferred_field
            yield from self._quoting(new, key, compare(old, new, key))
        for key in old.fields if is_schema else ():
            if key not in new.fields:
                message = (
                    f"`{new.name}` loses the field `{key}`, which is still passed on"
                )
                if self._old.if_absent(old, key) is REQUIRED:
                    yield self._widening(
                        old, message, f"a `{new.name}` without `{key}`"
                    )
                else:
                    yield DiffFinding(Effect.HARMLESS, message)

    def _inferred_field(
        self, old: TypeDef, new: TypeDef, key: str
    ) -> Iterator[DiffFinding]:
        """At least one of the records is inferred."""
        place, now, effect = f"`{new.name}.{key}`", new.fields[key], None
        is_late = (new.name, key) in self._is_late
        if key in old.fields:
            effect = self.fault(old.fields[key], now)
            if effect or self._refuses_null(old.held_in(key), new.held_in(key)):
                self._mark_late(new, key)
        if effect and (effect is Effect.BREAKS_PAYLOADS or not is_late):
            yield retyped(effect, place, old.fields[key], now)
        elif self._new.if_absent(new, key) is REQUIRED:
            self._mark_late(new, key)
            if not is_late:
                yield DiffFinding(
                    Effect.BREAKS_REPLAY,
                    f"{place} is now required, and old payloads may lack it",
                    remedy="release the old design first, and `twfgen scaffold` lets "
                    "such payloads load",
                )

    def _declared_field(
        self, old: TypeDef, new: TypeDef, key: str
    ) -> Iterator[DiffFinding]:
        place, default = f"`{new.name}.{key}`", self._new.if_absent(new, key)
        was = self._old.if_absent(old, key) if key in old.fields else None
        if default is REQUIRED and was is not REQUIRED:
            yield DiffFinding(
                Effect.BREAKS_PAYLOADS,
                f"{place} is now required, and old payloads may lack it",
                remedy=_NO_VERSION_HELPS + "make it optional, or give it a default",
            )
            return
        if key not in old.fields:
            yield DiffFinding(Effect.HARMLESS, f"{place} is new, and may be absent")
            return
        if was is REQUIRED and default is not REQUIRED:
            message = f"{place} is no longer required"
            yield self._widening(old, message, f"a `{new.name}` without `{key}`")
        elif was != default:
            self.changed.add(old.name)
            self.new_defaults.add((new.name, key))
            yield DiffFinding(Effect.CHANGES_DATA, f"the default of {place} changes")
        types = old.fields[key], new.fields[key]
        yield from self._declared_type(old, place, self.fault(*types), *types)

    def _declared_type(
        self, owner: TypeDef, place: str, fault: Effect | None, old: Type, new: Type
    ) -> Iterator[DiffFinding]:
        was, now = unaliased(self._old, old), unaliased(self._new, new)
        spellings = spelled(was), spelled(now)
        if fault or self._refuses_null(old, new):
            yield retyped(Effect.BREAKS_PAYLOADS, place, *spellings)
        elif _unnamed(was) != _unnamed(now):
            message = "{} was {} and is now {}".format(place, *spellings)
            yield self._widening(owner, message, f"any {spellings[1]} as {place}")

    def _refuses_null(self, old: Type, new: Type) -> bool:
        """Where the old type took it. A list or a map takes null for its empty value."""

        def refuses(was: Type, now: Type) -> bool:
            if was.null and not now.null and now.kind not in ("list", "map", *UNTYPED):
                return True
            return any(map(refuses, was.items, now.items))

        return refuses(unaliased(self._old, old), unaliased(self._new, new))


def _unnamed(type_: Type) -> Type:
    return type_._replace(name="", items=tuple(map(_unnamed, type_.items)))


def retyped(effect: Effect, place: str, old: object, new: object) -> DiffFinding:
    message = f"{place} was {old} and is now {new}"
    if effect is Effect.BREAKS_PAYLOADS:
        remedy = _NO_VERSION_HELPS + "keep the type, or use a new name for the new one"
        return DiffFinding(effect, message, remedy=remedy)
    return DiffFinding(
        effect,
        f"{message}, so an old value of another type would not load",
        remedy=f"see that every such value in an open run is {new} or absent",
    )
