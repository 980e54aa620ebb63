"""Random expressions of a given type, from the names that a draft has in scope."""

import re

from randomized.generator import forms
from randomized.generator.declarations import CONFIGS, CONSTS
from randomized.generator.spellings import SPELLINGS, respelled
from randomized.generator.vocabulary import ODD_FIELDS, ODD_NAMES

_SLOT = re.compile(r"<(\$?)([\[\]\w?]+)>")

# In nonsense, a slot is one of these words, or `<any>` for more nonsense.
_ODD_WORDS = {
    "name": ODD_NAMES,
    "field": ODD_FIELDS,
    "record": ["Order", "Item", "Oops"],
    "operator": [*"++-*/%<", "==", "!=", ">=", "and", "or", "in", "??", "**", "//"],
    "function": [
        *("len", "sum", "range", "now", "uuid", "patched", "guess", "any", "all"),
        *("zip", "enumerate", "date", *SPELLINGS),
    ],
}
_ODD_CONSTANTS = ["0", "1", "2.5", "5s", "1h", "true", "false", "null", '""', '"a"']
_ODD_CONSTANTS += ["[]", "\"{x} \\\" ''' é水\"", "{}", "-1", "0s"]
_ODD_CONSTANTS += ["Status.paid", "Status.lost", "Status", "STEP", "PRIMES", "width"]
_ODD_CONSTANTS += ["EPOCH", '"2030-01-31"', '"paid"', "Locked", "ready"]
_ODD_PLACES = [*["<name>"] * 4, "<name>.<field>", "<name>[<any>]"]
_NONSENSE = [
    *("<name>.<field>", "<name>.<field>.<field>", "<any>[<any>]", "(not <any>)"),
    *("(<any> <operator> <any>)", "(<any> <operator> <any>)", "(-<any>)"),
    *("<function>()", "<function>(<any>)", "<function>(<any>, <any>)"),
    *("<name>.guess(<any>)", "[<any>]", "[<any>, <any>]", "{<field>: <any>}"),
    *("<record>{<field>: <any>, <any>}", "<name>?.<field>", "<any>[<any>:<any>]"),
    *("<name>.<function>()", "<name>.<function>(<any>)", "<name>?.<function>(<any>)"),
    *("(<any> ? <any> : <any>)", "[<any> for <name> in <any> if <any>]"),
    *("{<any>: <any> for <name>, <name> in <any>}", "<name>[::<any>]"),
    *("<function>(<any> for <name> in <any>)", "<function>(<any>, <any>, <any>)"),
]


def simple(out, kind):
    """A variable, a field, a const or a config; or a constant where there is none."""
    if out.slips():
        return nonsense(out)
    if out.has_config and kind in CONFIGS and out.chance(0.15):
        return CONFIGS[kind]
    if out.declares and kind in CONSTS and out.chance(0.1):
        return out.pick(CONSTS[kind])
    known = out.variables(kind) * 3
    for record, fields in forms.FIELDS.items():
        if kind in fields:
            known += [f"{name}.{fields[kind]}" for name in out.variables(record)]
    return out.pick(known or forms.CONSTANTS[kind])


def constant(out, kind):
    return out.pick(forms.CONSTANTS[kind])


def value(out, kind):
    options = _forms(out, kind)
    if options and (kind == "bool" or out.chance(0.5)):
        return filled(out, out.pick(options))
    return simple(out, kind)


def arguments(out, values):
    if out.slips():
        values = [nonsense(out) for _ in range(out.index(3))]
    return f"({', '.join(values)})"


def change_of(out, name, table=forms.CHANGES):
    """What changes a variable, or a part of it."""
    return filled(out, out.pick(table[out.scope[name]])).replace("@", name)


def place(out, name):
    """The name that is to be set, unless the draft slips."""
    return _filled_oddly(out, out.pick(_ODD_PLACES), 0) if out.slips() else name


def nonsense(out, depth=2):
    if depth and out.chance(0.6):
        return _filled_oddly(out, out.pick(_NONSENSE), depth - 1)
    return out.pick(out.pick([_ODD_CONSTANTS, ODD_NAMES, [*out.scope, "n"]]))


def _forms(out, kind):
    tables = [forms.FORMS, *[forms.UNEVALUATED_FORMS] * out.is_whole]
    if out.routine not in ("query", "activity"):
        tables += [forms.RUN_FORMS, *[forms.UNEVALUATED_RUN_FORMS] * out.is_whole]
    found = usable(out, [form for table in tables for form in table.get(kind, ())])
    # Few designs have the variables of the other types, so their forms count for more.
    found += [form for form in found if re.search(r"<\$(?!int>)", form)] * 2
    return found + out.watched * 3 * (kind == "bool")


def usable(out, options):
    return [
        form
        for form in options
        if all(out.variables(each) for must, each in _SLOT.findall(form) if must)
    ]


def filled(out, form):
    def fill(slot):
        must, kind = slot.groups()
        if must:
            return out.pick(out.variables(kind))
        return f"({value(out, kind)})" if out.chance(0.1) else simple(out, kind)

    return _SLOT.sub(fill, respelled(out, form))


def _filled_oddly(out, form, depth):
    def fill(slot):
        word = slot[2]
        return nonsense(out, depth) if word == "any" else out.pick(_ODD_WORDS[word])

    return _SLOT.sub(fill, form)
