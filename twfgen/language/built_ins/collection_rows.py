"""The built-ins on text, lists and maps."""

from twfgen.language import types as t
from twfgen.language.built_ins import evaluation
from twfgen.language.built_ins.rows import (
    COMPARED,
    KEY,
    MANY,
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
from twfgen.runtime.workflow.data.plain_values import chunks_of

_TEXTS, _LIST, _MAP = list_of(STRING), list_of(T), map_of(T)
_SEARCHES = (STRING, STRING), (list_of(COMPARED), COMPARED), (ANY, ANY)


def _str_method(name: str, result: Type, *others: Type) -> BuiltIn:
    holes = ", ".join(f"{{{n + 1}}}" for n in range(len(others)))
    return overload(
        f"{{0}}.{name}({holes})", (STRING, *others), result, getattr(str, name)
    )


def _zip(*items: Type) -> BuiltIn:
    lists, result = tuple(map(list_of, items)), list_of(t.together(items))
    return overload("zip({all}, strict=False)", lists, result, evaluation.zipped)


TEXT_ROWS = (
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
        overload(
            "{0}.join({1})", (STRING, _TEXTS), STRING, evaluation.join, takes_lazy=True
        ),
        overload(
            "{1}.join({0})", (_TEXTS, STRING), STRING, evaluation.join, takes_lazy=True
        ),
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

LIST_ROWS = (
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
            if_untyped=overload(
                "sorted_by_value({0}, {label})",
                (list_of(SORTABLE),),
                list_of(SORTABLE),
                evaluation.in_order,
                name="dynamic_sorted_by_value",
            ),
        ),
        takes_lazy=True,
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
        takes_lazy=True,
    ),
    named(
        "all(xs)",
        "",
        "Whether every item is true.",
        overload("all({0})", (list_of(TESTED),), BOOL, all),
        takes_lazy=True,
    ),
    named(
        "enumerate(xs, start?)",
        "",
        "A pair of position and item for each item.",
        overload(
            "enumerate({all})",
            (_LIST, INT),
            list_of(t.together([INT, T])),
            evaluation.numbered,
            arity=(1, 2),
        ),
        is_lazy=True,
        takes_lazy=True,
    ),
    named(
        "zip(xs, ys, zs?)",
        "",
        "The items of two or three lists side by side, as far as the shortest goes.",
        _zip(T, U),
        _zip(T, U, V),
        is_lazy=True,
        takes_lazy=True,
    ),
    named(
        "chunks(xs, size)",
        "slices.Chunk",
        "The items in lists of that size, but for the last. A size below 1 fails.",
        overload(
            "chunks_of({all})",
            (_LIST, INT),
            list_of(_LIST),
            chunks_of,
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

MAP_ROWS = (
    named(
        "keys(m)",
        "Object.keys maps.Keys",
        "The keys, in the order in which they were added.",
        overload("{0}.keys()", (_MAP,), list_of(KEY), list),
        is_lazy=True,
    ),
    named(
        "values(m)",
        "Object.values maps.Values",
        "The values, in that order.",
        overload("{0}.values()", (_MAP,), _LIST, lambda entries: [*entries.values()]),
        is_lazy=True,
    ),
    named(
        "items(m)",
        "Object.entries",
        "A pair of key and value for each entry.",
        overload(
            "{0}.items()",
            (_MAP,),
            list_of(t.together([KEY, T])),
            evaluation.entries,
        ),
        is_lazy=True,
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
