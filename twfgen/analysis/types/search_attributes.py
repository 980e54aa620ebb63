"""Gives each search attribute the one type that the server keeps it under."""

from collections.abc import Iterator

from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language import types as t
from twfgen.language.types import Type
from twfgen.parser import syntax as s

_KEYWORDS = t.list_of(t.STRING)
_KEPT_AS = {
    **dict.fromkeys(t.TEXTUAL, t.STRING),
    **dict.fromkeys(t.NUMERIC, t.FLOAT),
    **dict.fromkeys(("bool", "flag"), t.BOOL),
    **dict.fromkeys(("time", "date"), t.TIME),
    "int": t.INT,
}
_THE_SERVERS_OWN = (
    *("WorkflowId", "RunId", "WorkflowType", "TaskQueue", "NamespaceId"),
    *("StartTime", "ExecutionTime", "CloseTime", "ExecutionDuration"),
    *("ExecutionStatus", "HistoryLength", "HistorySizeBytes", "StateTransitionCount"),
    *("ParentWorkflowId", "ParentRunId", "RootWorkflowId", "RootRunId"),
    *("BinaryChecksums", "BuildIds", "BatcherNamespace", "BatcherUser"),
    *("Memo", "MemoEncoding", "VisibilityTaskKey"),
)
"""These cannot be created, and nor can a name that begins with `Temporal`."""


def type_search_attributes(program: Program, diagnostics: Diagnostics) -> None:
    """One that is only ever given null, or values of unknown type, is a keyword."""
    types, first_at = program.search_attributes, dict[str, Position]()
    for name, value in sorted(_entries(program), key=lambda entry: entry[1].at):
        types.setdefault(name, t.STRING)
        if name in _THE_SERVERS_OWN or name.startswith("Temporal"):
            message = f"the server keeps the search attribute `{name}` for itself"
            diagnostics.error(value.at, "INVALID_NAME", message, "choose another name")
        given = program.shape(program.types[value])
        if given.kind in ("any", "null"):
            continue
        kept = _kept_as(program, given)
        if kept is None:
            message = f"the search attribute `{name}` cannot hold a `{given}`"
            remedy = "give it a string, number, bool, time or list of strings, or use `upsert_memo`"
            diagnostics.error(value.at, "WRONG_TYPE", message, remedy)
        elif name not in first_at:
            types[name], first_at[name] = kept, value.at
        elif {kept, types[name]} == {t.INT, t.FLOAT}:
            types[name] = t.FLOAT
        elif kept != types[name]:
            message = (
                f"the search attribute `{name}` is `{types[name]}` at {first_at[name]}, "
                f"but this is `{given}`"
            )
            remedy = "the server keeps one type for each name, so use another name"
            diagnostics.error(value.at, "WRONG_TYPE", message, remedy)


def _entries(program: Program) -> Iterator[tuple[str, s.Expression]]:
    for call in program.built_ins.values():
        match call.function.upserts, call.arguments:
            case "search_attributes", [s.MapOf(entries=entries)]:
                for key, value in entries:
                    if isinstance(key, s.Constant) and value in program.types:
                        yield str(key.value), value


def _kept_as(program: Program, shape: Type) -> Type | None:
    if shape.kind != "list":
        return _KEPT_AS.get(shape.kind)
    is_text = program.shape(shape.item).kind in ("any", *t.TEXTUAL)
    return _KEYWORDS if is_text else None
