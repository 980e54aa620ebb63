"""What becomes of a value that is put where some type is declared."""

from twfgen.language.types import ANY, EMPTY_IF_NULL, NUMERIC, Type
from twfgen.scenarios import operators as ops
from twfgen.scenarios.structures import Structures, computed, kind_of
from twfgen.scenarios.values import Abandoned, Failure, Record, Unknown, Value

_CONVERSIONS = {
    "decimal": ops.to_decimal,
    "float": ops.to_float,
    "duration": ops.to_duration,
}
_TAKE_ANYTHING = ("any", "flag", "null", "promise")
_CONTAINERS = {"list": "array", "tuple": "array", "map": "object", "record": "object"}
_FITTING = {("int", "number"), ("float", "number"), ("flag", "bool")}
_NOT_TEXT = ("int", "number", "float", "bool", "flag")
_LONGEST_LIST_CHECKED = 20


class Conversions(Structures):
    def coerced(self, value: Value, type_: Type) -> Value:
        """The value as a variable, field or parameter of this type holds it."""
        if type(value) is Unknown:
            value.become(type_)
            if value.type is type_:
                return value
        type_ = self.program.shape(type_)
        wanted = type_.kind
        if wanted in _TAKE_ANYTHING:
            return value
        if not type_.null:
            value = self.need(self.or_empty(value, type_))
        kind = kind_of(value)
        if kind == "null" or (kind == wanted and kind not in _CONTAINERS):
            return value
        if kind in _CONTAINERS and wanted in _CONTAINERS:
            if _CONTAINERS[kind] != _CONTAINERS[wanted]:
                raise Failure
            return self._coerced_parts(value, type_)
        if kind in NUMERIC and wanted in _CONVERSIONS:
            return computed(_CONVERSIONS[wanted], value)
        if (kind, wanted) == ("string", "bytes") and not type_.null:
            return computed(str.encode, value)
        if (kind, wanted) not in _FITTING:
            self._convert(value, kind, wanted)
        return value

    def or_empty(self, value: Value, type_: Type) -> Value:
        """Null, where a bool, a list or a map that cannot be null is wanted."""
        if type_.null or self.program.shape(type_).kind not in EMPTY_IF_NULL:
            return value
        if type(value) is Unknown and value.presence is None and value.kind != "null":
            return value
        return value if self.settled(self.is_present(value)) else self.empty(type_)

    def _convert(self, value: Value, kind: str, wanted: str) -> None:
        """Values of unlike types meet. Only what is sure to fit or to fail is tested."""
        if kind in NUMERIC and wanted == "int":
            whole = computed(ops.equal, computed(ops.ARITHMETIC["%"], value, 1), 0)
            if not self.constraints.require(whole):
                raise Failure
        elif not self.settled(self.is_present(value)):
            return
        elif (
            kind in _CONTAINERS
            or wanted in _CONTAINERS
            or (wanted == "string" and kind in _NOT_TEXT)
        ):
            raise Failure
        elif kind in ("string", "any") and wanted == "string":
            return
        else:
            raise Abandoned(f"it passes {_an(kind)} where {_an(wanted)} belongs")

    def _are_unlike(self, given: Type, wanted: Type) -> bool:
        kinds = self.program.shape(given).kind, self.program.shape(wanted).kind
        return (
            kinds[0] != kinds[1]
            and kinds[1] not in _TAKE_ANYTHING
            and kinds not in _FITTING
        )

    def _coerced_parts(self, value: Value, type_: Type) -> Value:
        if type(value) is Unknown:
            are_lists = value.kind == type_.kind == "list"
            if not are_lists or not self._are_unlike(value.type.item, type_.item):
                return value
            if not self.settled(self.is_present(value)):
                return None
            value = self.as_list(value)
        if type_.kind == "record":
            if type(value) is Record and value.type_name == type_.name:
                return value
            named = self.program.named.get(type_.name)
            given = value.fields if type(value) is Record else self.as_map(value)
            types = named.fields if named else {}
            fields = {
                n: self.coerced(v, types.get(n, ANY).or_null())
                for n, v in given.items()
            }
            return Record(type_.name, fields, getattr(value, "base", None))
        if type(value) is dict:
            return {key: self.coerced(item, type_.item) for key, item in value.items()}
        if type(value) is not list:
            return value
        if type_.kind == "tuple":
            if len(value) != len(type_.items):
                raise Failure
            return [*map(self.coerced, value, type_.items)]
        if len(value) > _LONGEST_LIST_CHECKED and type_.item.kind not in _CONVERSIONS:
            return value
        return [self.coerced(item, type_.item) for item in value]


def _an(kind: str) -> str:
    return {"int": "an int", "any": "a string"}.get(kind, f"a {kind}")
