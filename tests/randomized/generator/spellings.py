"""The ways to write a call of each built-in."""

import re

# `.name` is a method of the first argument. Any other is a function.
SPELLINGS = {
    "lower": "lower .lower .toLowerCase strings.ToLower ToLower",
    "upper": "upper .upper .toUpperCase strings.ToUpper",
    "strip": "strip .strip .trim strings.TrimSpace strings.Trim",
    "split": "split .split strings.Split strings.Fields",
    "join": "join .join strings.Join",
    "replace": "replace .replace .replaceAll strings.ReplaceAll strings.Replace",
    "startswith": "startswith .startswith .startsWith .starts_with .hasPrefix strings.HasPrefix",
    "endswith": "endswith .endswith .endsWith .ends_with .hasSuffix strings.HasSuffix",
    "contains": "contains .contains .includes .has strings.Contains slices.Contains",
    "index": "index .index",
    "indexOf": "indexOf .indexOf strings.Index slices.Index",
    "append": "append .append .push",
    "extend": "extend .extend",
    "pop": "pop .pop",
    "remove": "remove .remove",
    "sorted": "sorted .toSorted slices.Sorted",
    "reversed": "reversed .toReversed",
    "chunks": "chunks .chunks slices.Chunk",
    "keys": "keys .keys Object.keys maps.Keys",
    "values": "values .values Object.values maps.Values",
    "items": ".items Object.entries",
    "get": "get .get",
    "delete": "delete .delete",
    "abs": "abs Math.abs math.Abs",
    "min": "min Math.min math.Min slices.Min",
    "max": "max Math.max math.Max slices.Max",
    "round": "round Math.round math.Round",
    "floor": "floor math.floor Math.floor math.Floor",
    "ceil": "ceil math.ceil Math.ceil math.Ceil",
    "int": "int parseInt int64 math.trunc Math.trunc",
    "float": "float parseFloat float64",
    "decimal": "decimal Decimal",
    "str": "str String string toString strconv.Itoa",
    "random": "random Math.random",
    "log": "log console.log log.Println",
    "history_length": "history_length workflow.history_length historyLength",
    "history_size": "history_size workflow.history_size historySize",
    "continue_as_new_suggested": "continue_as_new_suggested continueAsNewSuggested "
    "workflow.is_continue_as_new_suggested",
    "cancel": "cancel .cancel",
    "upsert_search_attributes": "upsert_search_attributes upsertSearchAttributes "
    "workflow.UpsertSearchAttributes",
    "upsert_memo": "upsert_memo workflow.UpsertMemo upsertMemo",
}
WORDS = {word for each in SPELLINGS.values() for word in re.findall(r"\w+", each)}


def spelled(out, name, *given):
    """A call. A spelling that begins with a variable's name is left out."""
    options = SPELLINGS[name].split()
    way = out.pick(e for e in options if e.partition(".")[0] not in out.state)
    if way.startswith("."):
        return f"{given[0]}{way}({', '.join(given[1:])})"
    return f"{way}({', '.join(given)})"


def respelled(out, form):
    """With a call in the place of each `name first; second` between backticks."""

    def call(found):
        return spelled(out, found[1], *filter(None, found[2].split("; ")))

    return re.sub(r"`(\w+) ?([^`]*)`", call, form)
