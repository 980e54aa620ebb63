"""The built-ins that read or change the run."""

from typing import Any, Literal

from twfgen.language import types as t
from twfgen.language.built_ins.rows import (
    MANY,
    SHOWN,
    BuiltIn,
    T,
    named,
    overload,
)
from twfgen.language.types import BOOL, INT, NULL, STRING, Type, map_of


def _reads(python: str, result: Type, outside: str | None = None) -> BuiltIn:
    return overload(python, (), result, effect="reads the run", outside=outside)


def _changes(python: str, parameter: Type, result: Type, **more: Any) -> BuiltIn:
    row = overload(python, (parameter,), result, effect="changes the run", outside=None)
    return row._replace(is_method=parameter.kind == "promise", **more)


def _upsert(kind: Literal["search_attributes", "memo"]) -> BuiltIn:
    return _changes("", map_of(T), NULL, upserts=kind)


RUN_ROWS = (
    named(
        "now()",
        "",
        "The workflow's time.",
        _reads("workflow.now()", t.TIME, outside="datetime.now(UTC)"),
    ),
    named(
        "uuid()",
        "",
        "A new UUID.",
        overload("str(workflow.uuid4())", (), STRING, outside="str(uuid4())"),
        effect="changes the run",
    ),
    named(
        "random()",
        "Math.random",
        "A `float` from 0 up to but without 1.",
        overload("workflow.random().random()", (), t.FLOAT, outside="random()"),
        effect="changes the run",
    ),
    named(
        "workflow.id",
        "",
        "The workflow's ID.",
        _reads("workflow.info().workflow_id", STRING),
    ),
    named(
        "log(x, ...)",
        "console.log log.Println",
        "A statement that logs the values with blanks between them, but not during a replay.",
        overload(
            "workflow.logger.info({0})",
            (SHOWN,),
            NULL,
            lambda *_: None,
            arity=(1, MANY),
        ),
        outside="activity.logger.info({0})",
        is_method=False,
    ),
    named(
        "history_length()",
        "historyLength",
        "How many events the run's history has.",
        _reads("workflow.info().get_current_history_length()", INT),
    ),
    named(
        "history_size()",
        "historySize",
        "How many bytes the run's history has.",
        _reads("workflow.info().get_current_history_size()", INT),
    ),
    named(
        "continue_as_new_suggested()",
        "continueAsNewSuggested is_continue_as_new_suggested",
        "Whether the server suggests continuing as new.",
        _reads("workflow.info().is_continue_as_new_suggested()", BOOL),
    ),
    named(
        "patched(id)",
        "",
        "Whether the run takes the code that this patch added.",
        _changes("workflow.patched({0})", STRING, BOOL),
    ),
    named(
        "deprecated_patch(id)",
        "",
        "Marks a patch that every open run has taken.",
        _changes("deprecated_patch({0})", STRING, BOOL),
    ),
    named(
        "cancel(promise)",
        "",
        "A statement that asks the call behind a promise to cancel.",
        _changes("{0}.cancel()", Type("promise", (T,)), NULL),
    ),
    named(
        "upsert_search_attributes({Name: value})",
        "upsertSearchAttributes UpsertSearchAttributes",
        "A statement that sets search attributes. Null removes one.",
        _upsert("search_attributes"),
    ),
    named(
        "upsert_memo({name: value})",
        "upsertMemo UpsertMemo",
        "A statement that sets entries of the memo. Null removes one.",
        _upsert("memo"),
    ),
)
