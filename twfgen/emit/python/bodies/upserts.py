"""Python that sets search attributes and the memo."""

from twfgen import ir
from twfgen.emit.literals import call, dict_of, list_of
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.emit.python.search_attributes import search_attribute_key


def upsert(writer: FunctionWriter, statement: ir.Upsert) -> str:
    spell = writer.spell
    if statement.kind == "memo":
        entries = {spell(each.key): spell(each.value) for each in statement.entries}
        return call(writer.names.use("upsert_memo"), dict_of(entries))
    updates = (_update(writer, each) for each in statement.entries)
    return call("workflow.upsert_search_attributes", list_of(updates))


def _update(writer: FunctionWriter, entry: ir.Entry) -> str:
    names, name = writer.names, ir.field_name(entry)
    type_, value = names.system.search_attributes[name], writer.spell(entry.value)
    key = search_attribute_key(names.use("SearchAttributeKey"), name, type_)
    if ir.is_null(entry.value):
        return f"{key}.value_unset()"
    if isinstance(entry.value, ir.Const) and type_.kind in ("string", "bool"):
        return f"{key}.value_set({value})"
    return call(names.use("attribute_update"), key, value)
