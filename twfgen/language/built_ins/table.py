"""The built-ins that a design can call, and their spellings.

One that has `evaluate` needs only its row here, and a function in `runtime/` if Python's
own would merely retry the task, or quote a value, where the run must fail.
"""

from collections.abc import Callable
from typing import Any, Literal

from twfgen.language import types as t
from twfgen.language.built_ins import evaluation
from twfgen.language.built_ins.rows import (
    COMPARED,
    MANY,
    NUMERAL,
    NUMERICAL,
    ORDERED,
    SHOWN,
    SIGNED,
    SIZED,
    SORTABLE,
    TESTED,
    TEXT,
    BuiltIn,
    T,
    U,
    V,
    named,
    overload,
)
from twfgen.language.types import ANY, BOOL, INT, NULL, STRING, Type, list_of, map_of
from twfgen.runtime.workflow.data import exact_numbers

_TEXTS, _LIST, _MAP = list_of(STRING), list_of(T), map_of(T)
_SEARCHES = (STRING, STRING), (list_of(COMPARED), COMPARED), (ANY, ANY)


def _str_method(name: str, result: Type, *others: Type) -> BuiltIn:
    holes = ", ".join(f"{{{n + 1}}}" for n in range(len(others)))
    return overload(
        f"{{0}}.{name}({holes})", (STRING, *others), result, getattr(str, name)
    )


def _extremes(choose: Callable[..., Any]) -> list[BuiltIn]:
    """`min` or `max`, of a list or of several values."""
    python = choose.__name__ + "({all})"
    return [
        overload(python, (list_of(ORDERED),), ORDERED, choose, checks={0: "nonempty"}),
        overload(python, (ORDERED,), ORDERED, choose, arity=(2, MANY)),
    ]


def _zip(*items: Type) -> BuiltIn:
    lists, result = tuple(map(list_of, items)), list_of(t.together(items))
    return overload("list(zip({all}, strict=False))", lists, result, evaluation.zipped)


def _reads(python: str, result: Type, outside: str | None = None) -> BuiltIn:
    return overload(python, (), result, effect="reads the run", outside=outside)


def _changes(python: str, parameter: Type, result: Type, **more: Any) -> BuiltIn:
    row = overload(python, (parameter,), result, effect="changes the run", outside=None)
    return row._replace(is_method=parameter.kind == "promise", **more)


def _upsert(kind: Literal["search_attributes", "memo"]) -> BuiltIn:
    return _changes("", _MAP, NULL, upserts=kind)


_TEXT_ROWS = (
    named(
        "lower(s)",
        "toLowerCase strings.ToLower",
        "The text in lower case.",
        _str_method("lower", STRING),
    ),
    named(
        "upper(s)",
        "toUpperCase strings.ToUpper",
        "The text in upper case.",
        _str_method("upper", STRING),
    ),
    named(
        "strip(s, characters?)",
        "trim strings.TrimSpace strings.Trim",
        "The text without blanks, or those characters, at either end.",
        _str_method("strip", STRING),
        _str_method("strip", STRING, STRING),
    ),
    named(
        "split(s, separator?)",
        "strings.Split strings.Fields",
        "The parts between separators, or between blanks. An empty separator fails.",
        _str_method("split", _TEXTS),
        _str_method("split", _TEXTS, STRING)._replace(checks={1: "nonempty"}),
    ),
    named(
        "join(separator, xs)",
        "strings.Join",
        "The items' texts, with the separator between them. The list may come first.",
        overload("{0}.join({1})", (STRING, _TEXTS), STRING, evaluation.join),
        overload("{1}.join({0})", (_TEXTS, STRING), STRING, evaluation.join),
        overload("join_either({all}, {label})", (ANY, ANY), STRING, evaluation.join),
    ),
    named(
        "replace(s, old, new, count?)",
        "replaceAll strings.ReplaceAll strings.Replace",
        "The text with every `old` replaced, or only the first `count` of them.",
        _str_method("replace", STRING, STRING, STRING),
        overload(
            "replace_at_most({all})", (STRING, STRING, STRING, INT), STRING, str.replace
        ),
    ),
    named(
        "startswith(s, prefix)",
        "startsWith starts_with strings.HasPrefix hasPrefix",
        "Whether the text begins so.",
        _str_method("startswith", BOOL, STRING),
    ),
    named(
        "endswith(s, suffix)",
        "endsWith ends_with strings.HasSuffix hasSuffix",
        "Whether the text ends so.",
        _str_method("endswith", BOOL, STRING),
    ),
)

_LIST_ROWS = (
    named(
        "len(xs)",
        "",
        "The length of a list, a map or a text. `xs.length` is the same.",
        overload("len({0})", (SIZED,), INT),
        overload("length_of({0}, {label})", (ANY,), INT, name="dynamic_len"),
    ),
    named(
        "contains(xs, x)",
        "includes has strings.Contains slices.Contains",
        "`x in xs`, for a list, a text or the keys of a map.",
        overload("", (map_of(T), TEXT), BOOL),
        *(overload("", each, BOOL) for each in _SEARCHES),
        is_membership=True,
    ),
    named(
        "index(xs, x)",
        "",
        "Where `x` first stands in a list or a text. It fails if that is nowhere.",
        *(
            overload("index_of({all}, {label})", each, INT, evaluation.index)
            for each in _SEARCHES
        ),
    ),
    named(
        "indexOf(xs, x)",
        "strings.Index slices.Index",
        "The same, but -1 if that is nowhere.",
        _str_method("find", INT, STRING),
        *(
            overload("index_if_any({all}, {label})", each, INT, evaluation.find)
            for each in _SEARCHES[1:]
        ),
    ),
    named(
        "append(xs, x, ...)",
        "push",
        "The list with more items. As a statement, it adds them in place.",
        overload("", (_LIST, T), _LIST, arity=(2, MANY), adds=True),
    ),
    named(
        "extend(xs, ys)",
        "",
        "A statement that adds the items of `ys` in place.",
        overload(
            "{0}.extend({1})",
            (_LIST, _LIST),
            NULL,
            list.extend,
            changes_first=True,
            adds=True,
        ),
    ),
    named(
        "pop(xs, position?)",
        "",
        "Takes out and gives the last item, that item, or a map's entry. It fails if "
        "there is none, unless a map's default follows.",
        overload("{0}.pop()", (_LIST,), T, list.pop, checks={0: "nonempty"}),
        overload("popped_from({all}, {label})", (_LIST, INT), T, evaluation.pop),
        overload("popped_from({all}, {label})", (_MAP, TEXT), T, evaluation.pop),
        overload("popped_from({all}, {label})", (ANY, ANY), ANY, evaluation.pop),
        overload("{0}.pop({1}, {2})", (_MAP, TEXT, T), T, dict.pop),
        changes_first=True,
    ),
    named(
        "remove(xs, x)",
        "",
        "A statement that takes out the first item equal to `x`. It fails if there is none.",
        overload(
            "remove_first_equal({all}, {label})", _SEARCHES[1], NULL, evaluation.remove
        ),
        changes_first=True,
    ),
    named(
        "sorted(xs)",
        "toSorted slices.Sorted",
        "The items, or a map's keys, from least to greatest. Null or mixed items fail.",
        overload("sorted({0})", (_MAP,), _TEXTS, sorted),
        overload(
            "sorted({0})",
            (list_of(SORTABLE),),
            list_of(SORTABLE),
            sorted,
            if_mixed=overload(
                "sorted_if_alike({0}, {label})",
                (list_of(SORTABLE),),
                list_of(SORTABLE),
                evaluation.in_order,
                name="dynamic_sorted",
            ),
        ),
    ),
    named(
        "reversed(xs)",
        "toReversed",
        "The items from last to first.",
        overload("{0}[::-1]", (_LIST,), _LIST, lambda items: items[::-1]),
    ),
    named(
        "any(xs)",
        "",
        "Whether some item is true.",
        overload("any({0})", (list_of(TESTED),), BOOL, any),
    ),
    named(
        "all(xs)",
        "",
        "Whether every item is true.",
        overload("all({0})", (list_of(TESTED),), BOOL, all),
    ),
    named(
        "enumerate(xs, start?)",
        "",
        "A pair of position and item for each item.",
        overload(
            "list(enumerate({all}))",
            (_LIST, INT),
            list_of(t.together([INT, T])),
            evaluation.numbered,
            arity=(1, 2),
        ),
    ),
    named(
        "zip(xs, ys, zs?)",
        "",
        "The items of two or three lists side by side, as far as the shortest goes.",
        _zip(T, U),
        _zip(T, U, V),
    ),
    named(
        "chunks(xs, size)",
        "slices.Chunk",
        "The items in lists of that size, but for the last. A size below 1 fails.",
        overload(
            "chunks_of({all})",
            (_LIST, INT),
            list_of(_LIST),
            evaluation.chunks,
            checks={1: "positive"},
        ),
    ),
    named(
        "range(start?, stop, step?)",
        "",
        "The whole numbers from `start`, or 0, up to but without `stop`.",
        overload(
            "range({all})", (INT,), list_of(INT), arity=(1, 3), checks={2: "nonzero"}
        ),
        is_lazy=True,
        is_method=False,
    ),
)

_MAP_ROWS = (
    named(
        "keys(m)",
        "Object.keys maps.Keys",
        "The keys, in the order in which they were added.",
        overload("list({0})", (_MAP,), _TEXTS, list),
    ),
    named(
        "values(m)",
        "Object.values maps.Values",
        "The values, in that order.",
        overload(
            "list({0}.values())", (_MAP,), _LIST, lambda entries: [*entries.values()]
        ),
    ),
    named(
        "items(m)",
        "Object.entries",
        "A pair of key and value for each entry.",
        overload(
            "list({0}.items())",
            (_MAP,),
            list_of(t.together([STRING, T])),
            evaluation.entries,
        ),
    ),
    named(
        "get(m, key, default?)",
        "",
        "The key's value. If the map lacks the key, the default or null.",
        overload("{0}.get({1})", (_MAP, TEXT), T.or_null(t.Null.IF_ABSENT), dict.get),
        overload("{0}.get({1}, {2})", (_MAP, TEXT, T), T, dict.get),
    ),
    named(
        "delete(m, key)",
        "",
        "A statement that takes the key out, if it is there.",
        overload(
            "{0}.pop({1}, None)",
            (_MAP, TEXT),
            NULL,
            evaluation.delete,
            changes_first=True,
        ),
    ),
)

_NUMBER_ROWS = (
    named(
        "abs(x)",
        "Math.abs math.Abs",
        "A number or a duration without its sign.",
        overload("abs({0})", (SIGNED,), SIGNED, abs),
    ),
    named(
        "sum(xs)",
        "",
        "The total of numbers or durations.",
        overload("sum({all})", (list_of(SIGNED),), SIGNED, sum, adds_up=True),
    ),
    named(
        "min(xs)",
        "Math.min math.Min slices.Min",
        "The least of a list, or of several values. An empty list fails.",
        *_extremes(min),
    ),
    named(
        "max(xs)",
        "Math.max math.Max slices.Max",
        "The greatest of a list, or of several values. An empty list fails.",
        *_extremes(max),
    ),
    named(
        "round(x, places?)",
        "Math.round math.Round",
        "The nearest `int`, or with `places` a number of the same type. Halves go away from zero.",
        overload(
            "round_to_int({0}, {label})", (NUMERICAL,), INT, exact_numbers.nearest_int
        ),
        overload(
            "round_to_places({all}, {label})",
            (NUMERICAL, INT),
            NUMERICAL,
            exact_numbers.rounded,
        ),
    ),
    named(
        "floor(x)",
        "math.floor Math.floor math.Floor",
        "The nearest `int` that is no greater.",
        overload("floor_of({0}, {label})", (NUMERICAL,), INT, exact_numbers.floor),
    ),
    named(
        "ceil(x)",
        "math.ceil Math.ceil math.Ceil",
        "The nearest `int` that is no less.",
        overload("ceil_of({0}, {label})", (NUMERICAL,), INT, exact_numbers.ceil),
    ),
    named(
        "int(x)",
        "parseInt int64 math.trunc Math.trunc",
        "A number without its fraction, or the whole number that a text spells.",
        overload("to_int({0}, {label})", (NUMERAL,), INT, exact_numbers.read_int),
    ),
    named(
        "float(x)",
        "parseFloat float64",
        "A number, or the one that a text spells, as a `float`.",
        overload(
            "to_float({0}, {label})", (NUMERAL,), t.FLOAT, exact_numbers.read_float
        ),
    ),
    named(
        "decimal(x)",
        "Decimal",
        "A number, or the one that a text spells, as an exact `decimal`.",
        overload("{0}", (t.DECIMAL,), t.DECIMAL, evaluation.unchanged),
        overload(
            "to_decimal({0}, {label})",
            (NUMERAL,),
            t.DECIMAL,
            exact_numbers.read_decimal,
        ),
    ),
    named(
        "date(x)",
        "",
        "The day of a time, in that time's own zone, or the day that ISO 8601 text spells.",
        overload("{0}.date()", (t.TIME,), t.DATE, evaluation.day_of),
        *(
            overload("to_date({0}, {label})", (each,), t.DATE, evaluation.day_of)
            for each in (STRING, ANY)
        ),
    ),
    named(
        "str(x)",
        "String string toString strconv.Itoa",
        'The text that `"{x}"` gives: the value as JSON, without a string\'s quotes.',
        overload("{0}", (TEXT,), STRING, evaluation.unchanged),
    ),
)

_RUN_ROWS = (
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

GROUPS = {
    "Text": _TEXT_ROWS,
    "Lists": _LIST_ROWS,
    "Maps": _MAP_ROWS,
    "Numbers and conversions": _NUMBER_ROWS,
    "The run": _RUN_ROWS,
}
"""The rows, under the manual's headings."""

BUILT_INS = {row.name: row for rows in GROUPS.values() for row in rows}

_OTHER_SPELLINGS = {
    name: row
    for row in BUILT_INS.values()
    for spelling in row.spellings
    for name in (spelling, spelling.rpartition(".")[2])
}


def function_spelled(path: str) -> BuiltIn | None:
    """The row that `path(...)` names: `lower`, `strings.ToLower` or `workflow.now`."""
    name = path.removeprefix("workflow.")
    return BUILT_INS.get(name) or _OTHER_SPELLINGS.get(name)


def method_spelled(name: str) -> BuiltIn | None:
    """The row that `value.name(...)` names, with the value as its first argument."""
    row = function_spelled(name)
    return row if row and row.is_method and row.parameters else None
