"""Python that sets search attributes and the memo."""

from twfgen import ir
from twfgen.emit.literals import call, dict_of, list_of
from twfgen.emit.python.bodies.function import FunctionWriter

_ALWAYS_TAKEN = ("enum", "bool", "time")
"""The server refuses a long text or a large number, but no value of these kinds."""


def upsert(writer: FunctionWriter, statement: ir.Upsert) -> str:
    spell = writer.spell
    if statement.kind == "memo":
        entries = {spell(each.key): spell(each.value) for each in statement.entries}
        return call(writer.names.use("upsert_memo"), dict_of(entries))
    updates = (_update(writer, each) for each in statement.entries)
    return call("workflow.upsert_search_attributes", list_of(updates))


def _update(writer: FunctionWriter, entry: ir.Entry) -> str:
    names, name = writer.names, ir.field_name(entry)
    key, value = writer.members.attribute_key(name), writer.spell(entry.value)
    if ir.is_null(entry.value):
        return f"{key}.value_unset()"
    shape = names.system.shape(entry.value.type)
    is_text = isinstance(entry.value, ir.Const) and shape.kind == "string"
    if is_text or (shape.kind in _ALWAYS_TAKEN and not shape.null):
        return f"{key}.value_set({value})"
    return call(names.use("attribute_update"), key, value)
