"""Random expressions of a given type, from the names that a draft has in scope."""

import re

from randomized.generator.vocabulary import ODD_FIELDS, ODD_NAMES

_FIELDS = {"int": "size", "string": "label", "[]int": "tags"}
_CONSTANTS = {
    "int": ["1", "2", "30", "0"],
    "string": ['"red"', '"blue"', '""'],
    "decimal": ["0.5", "10.25"],
    "[]int": ["[4, 5]", "[6, 7, 8]"],
    "Item": ['Item{size: 3, label: "new", tags: [9]}'],
    "[]Item": ['[Item{size: 4, label: "one", tags: [8]}]'],
    "float": ["0.25", "1.5"],
    "bool": ["true", "false"],
    "duration": ["30s", "5m", "2h", "7d"],
    "map[string]int": ['{"red": 1, "blue": 2}'],
}

# `<type>` is an operand of that type, and `<$type>` a variable. A form is only used
# if its variables exist. In a change, `@` is the variable that changes.
_SLOT = re.compile(r"<(\$?)([\[\]\w]+)>")
_FORMS = {
    "int": [
        *("<int> + <int>", "<int> * 2", "<int> + 1", "max(<int>, <int>)"),
        *("len(<[]int>)", "sum(<[]int>)", "<int> % 7", "min(<int>, <int>)"),
        *("abs(<int> - 30)", "len(<string>)"),
    ],
    "string": [
        *('"n={<$int>}"', '"{<$string>}/{<$int>}"', '"{<$Item>.label}!"'),
        *('"owes {<$decimal>}"', '"{{<$int>}} {<$int>}"', '"#" + <int>'),
        '<string> + "-" + <string>',
    ],
    "decimal": [
        *("<$decimal> + <int> * 0.05", "<$decimal> * 1.1", "<$decimal> - 0.10"),
        *("<$decimal> + <$decimal>", "<$decimal> + <$Item>.price"),
    ],
    "[]int": [
        *("<[]int> + [<int>]", "append(<[]int>, <int>)", "[<int>, <int>]"),
        "<[]int> + <[]int>",
    ],
    "Item": ["Item{size: <int>, label: <string>, tags: <[]int>}", "<$[]Item>[0]"],
    "[]Item": ["[<Item>, <Item>]", "<$[]Item> + [<Item>]", "append(<$[]Item>, <Item>)"],
    "bool": [
        *("<int> % 2 == 0", "<int> > <int>", "<int> < 40", "len(<[]int>) > 1"),
        *("<$decimal> > 10.5", "<$Item>.price > 10", "<int> in <[]int>"),
        *("<int> > 9 and <int> < 70", "not (<int> > 50)", "<int> <= 2 or <int> >= 50"),
        *('<$string> == "red"', "<int> != 2"),
    ],
}
_UNEVALUATED_FORMS = {
    "string": ['"is " + <$bool>', '"sum " + <$decimal>'],
    "float": ["<float> * 2", "<int> / 4", "<float> + <float>"],
    "duration": ["<duration> * 2", "<duration> + 10s", "min(<duration>, 1h)"],
    "map[string]int": ['{"red": <int>, "blue": <int>}'],
    "bool": [
        *("<$bool>", "<$Item>.ok", "<$bool> and <bool>", "<$duration> > 5m"),
        *("<string> in <$map[string]int>", "<$float> < 1.5", "<$Item>.share < 0.25"),
    ],
}
_WORKFLOW_FORMS = {
    "string": ['"for " + workflow.id'],
    "bool": ["random() < 0.3", 'patched("change")'],
}
_CHANGES = {
    "int": ["@ += <int>", "@ = @ + <int>", "@++"],
    "string": ['@ = @ + "." + <int>'],
    "decimal": ["@ += <int> * 0.05", "@ = @ * 1.5"],
    "[]int": [
        *("@.append(<int>)", "@ = @ + [<int>]", "@ = append(@, <int>)"),
        "@ += <int>",
    ],
    "Item": [
        *("@.size = <int>", "@.size += 1", "@.label = <string>", "@.tags = <[]int>"),
        *("@.tags.append(<int>)", "@.tags = @.tags + [<int>]"),
    ],
    "[]Item": ["@.append(<Item>)", "@ = @ + [<Item>]", "@[0].size = <int>"],
    "float": ["@ += <float>"],
    "bool": ["@ = not @"],
    "duration": ["@ += <duration>"],
    "map[string]int": ["@[<string>] = <int>"],
}

# In nonsense, a slot is one of these words, or `<any>` for more nonsense.
_ODD_WORDS = {
    "name": ODD_NAMES,
    "field": ODD_FIELDS,
    "record": ["Order", "Item", "Oops"],
    "operator": [*"++-*/%<", "==", "!=", ">=", "and", "or", "in"],
    "function": [
        *("len", "min", "max", "abs", "sum", "range", "append", "now", "uuid"),
        *("random", "patched", "guess"),
    ],
}
_ODD_CONSTANTS = ["0", "1", "2.5", "5s", "1h", "true", "false", "null", '""', '"a"']
_ODD_CONSTANTS += ["[]", "\"{x} \\\" ''' é水\"", "{}", "-1", "0s"]
_ODD_PLACES = [*["<name>"] * 4, "<name>.<field>", "<name>[<any>]"]
_NONSENSE = [
    *("<name>.<field>", "<name>.<field>.<field>", "<any>[<any>]", "(not <any>)"),
    *("(<any> <operator> <any>)", "(<any> <operator> <any>)", "(-<any>)"),
    *("<function>()", "<function>(<any>)", "<function>(<any>, <any>)"),
    *("<name>.guess(<any>)", "[<any>]", "[<any>, <any>]", "{<field>: <any>}"),
    "<record>{<field>: <any>, <any>}",
]


def simple(out, kind):
    """A variable or a field, or a constant where there is neither."""
    if out.slips():
        return nonsense(out)
    known = out.variables(kind) * 3
    if kind in _FIELDS:
        known += [f"{name}.{_FIELDS[kind]}" for name in out.variables("Item")]
    return out.pick(known or _CONSTANTS[kind])


def constant(out, kind):
    return out.pick(_CONSTANTS[kind])


def value(out, kind):
    forms = _forms(out, kind)
    if forms and (kind == "bool" or out.chance(0.45)):
        return _filled(out, out.pick(forms))
    return simple(out, kind)


def arguments(out, values):
    if out.slips():
        values = [nonsense(out) for _ in range(out.index(3))]
    return f"({', '.join(values)})"


def change_of(out, name):
    """A statement that changes a variable, or a part of it."""
    return _filled(out, out.pick(_CHANGES[out.scope[name]])).replace("@", name)


def place(out, name):
    """The name that is to be set, unless the draft slips."""
    return _filled_oddly(out, out.pick(_ODD_PLACES), 0) if out.slips() else name


def nonsense(out, depth=2):
    if depth and out.chance(0.6):
        return _filled_oddly(out, out.pick(_NONSENSE), depth - 1)
    return out.pick(out.pick([_ODD_CONSTANTS, ODD_NAMES, [*out.scope, "n"]]))


def _forms(out, kind):
    tables = [_FORMS, *[_UNEVALUATED_FORMS] * out.is_whole]
    if out.is_whole and out.routine not in ("query", "activity"):
        tables.append(_WORKFLOW_FORMS)
    return [
        form
        for table in tables
        for form in table.get(kind, ())
        if all(out.variables(each) for must, each in _SLOT.findall(form) if must)
    ]


def _filled(out, form):
    def fill(slot):
        must, kind = slot.groups()
        if must:
            return out.pick(out.variables(kind))
        return f"({value(out, kind)})" if out.chance(0.1) else simple(out, kind)

    return _SLOT.sub(fill, form)


def _filled_oddly(out, form, depth):
    def fill(slot):
        word = slot[2]
        return nonsense(out, depth) if word == "any" else out.pick(_ODD_WORDS[word])

    return _SLOT.sub(fill, form)
