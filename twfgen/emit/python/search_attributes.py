"""The SDK's keys for search attributes."""

from twfgen.emit.literals import call, string
from twfgen.language.types import Type

_FACTORIES = {
    "string": "for_keyword",
    "list": "for_keyword_list",
    "int": "for_int",
    "float": "for_float",
    "bool": "for_bool",
    "time": "for_datetime",
}


def search_attribute_key(key_class: str, name: str, type_: Type) -> str:
    """`key_class` is what the file calls `SearchAttributeKey`."""
    return call(f"{key_class}.{_FACTORIES[type_.kind]}", string(name))
