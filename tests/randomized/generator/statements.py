"""Assignments, branches, loops and endings."""

from contextlib import contextmanager

from randomized.generator import forms
from randomized.generator.draft import statement
from randomized.generator.expressions import (
    arguments,
    change_of,
    filled,
    nonsense,
    place,
    simple,
    usable,
    value,
)
from randomized.generator.spellings import spelled
from randomized.generator.vocabulary import VARIABLES, Dialect

_ATTRIBUTES = {
    "string": "StageName",
    "Status": "StageName",
    "uuid": "StageName",
    "int": "HowMany",
    "int?": "HowMany",
    "[]string": "WordList",
    "float": "HowMuch",
    "bool": "IsOpen",
}
_SEQUENCES = {
    "int": [
        *(("", "range(3)"), ("", "<[]int>[1:]"), ("", "`sorted <[]int>`")),
        *(("int", "enumerate(<[]int>)"), ("int", "zip(<[]int>, <[]int>)")),
        *(("int", "<[]int>"), ("string", "<$map[string]int>")),
        *(("string", "`items <$map[string]int>`"), ("", "`values <$map[string]int>`")),
    ],
    "Item": [("int", "enumerate(<$[]Item>)"), ("int", "<$[]Item>")],
}
"""What a loop may go over, and the type of its first variable if it has two."""


@statement(6, 6, 6)
def assign(out):
    """Returns the name that it set, if any."""
    kind = out.pick(out.kinds)
    if not out.settable(kind):
        return change(out)
    name = out.pick(out.settable(kind))
    out.line(f"{place(out, name)} = {value(out, kind)}")
    out.note(name, kind)
    return name


@statement(4, 4, 4)
def change(out):
    name = out.pick(each for each in out.values_in_scope() if each not in out.fixed)
    if name == "best" and (new := simple(out, "int")) != name:
        with out.under(f"if ({new} > best):"):
            out.line(f"best = {new}")
    else:
        out.line(change_of(out, name))


def _holders(out):
    names = [name for name in out.values_in_scope() if name not in out.fixed]
    return [name for name in names if out.scope[name] in forms.TAKINGS]


@statement(1, 1, 1, when=_holders)
def take(out):
    holder = out.pick(_holders(out))
    with out.under(f"if ({out.pick([f'len({holder}) > 0', holder, 'true'])}):"):
        name, taken = out.pick(out.settable("int") or ["spent"]), forms.TAKINGS
        out.line(f"{name} = {change_of(out, holder, taken)}")
        out.note(name, "int")


@statement(2, 1)
def upsert(out):
    if out.chance(0.5):
        kinds = {_ATTRIBUTES[kind]: kind for kind in out.kinds if kind in _ATTRIBUTES}
        function = "upsert_search_attributes"
    else:
        kinds = {name: out.pick(out.kinds) for name in ("last", "seen")}
        function = "upsert_memo"
    names = out.some(kinds, 0.5) or list(kinds)[:1]
    entries = ", ".join(f"{name}: {value(out, kinds[name])}" for name in names)
    out.line(spelled(out, function, f"{{{entries}}}"))


@statement(1, 1, 1)
def log(out):
    out.line(spelled(out, "log", '"at"', value(out, out.pick(out.kinds))))


@statement(2, 1, 2, nests=True)
def branch(out):
    for keyword in ["if", *["elif"] * out.chance(0.2)]:
        with out.under(f"{keyword} ({value(out, 'bool')}):"):
            body(out)
    if out.chance(0.3):
        with out.under("else:"):
            body(out)


@statement(1, 1, 1, nests=True)
def switch(out):
    if out.variables("Status") and out.chance(0.6):
        subject, cases = simple(out, "Status"), ["Status.paid", '"open", "on-hold"']
    elif out.chance(0.3):
        subject, cases = simple(out, "string"), ['"red"', '"ash"']
    else:
        subject, cases = f"{simple(out, 'int')} % 3", ["0", "1"]
    first = nonsense(out, 0) if out.slips() else cases[0]
    with out.under(f"switch ({subject}):"):
        for header in (f"case {first}:", out.pick([f"case {cases[1]}:", "else:"])):
            with out.under(header):
                body(out)


@statement(2, 1, 2, nests=True)
def loop(out):
    with _twice(out) if out.chance(0.3) else for_each(out):
        out.in_loop = True
        body(out)


@statement(4, 4, 4, dialect=Dialect.CARELESS)
def oddity(out):
    one, other = place(out, "n"), nonsense(out)
    lines = ["pass", "think it over", "return", f"return {other}", f"n, m = {other}"]
    lines += [f"return {one}, {other}", f"{one} = 1  # type: {other}"]
    lines += [f"{one}.append({other})", f"{one} += {other}"]
    lines += [other, f"raise {other}", f"{one} ??= {other}", f"cancel({one})"]
    lines += [f"upsert_search_attributes({{StageName: {other}}})", "raise Oops"]
    lines += [f"upsert_memo({other})", f"upsert_memo({{last: {other}}})"]
    if out.chance(0.15):
        words = ["limit", "when", "invariant", "finally", "catch problem"]
        lone = [
            "local",
            "serial",
            "external",
            "catch n Oops",
            f"finally Count({other})",
        ]
        out.directive(out.pick([f"{out.pick(words)} {other}", *lone]))
    if out.routine != "activity":
        ending = out.pick(["complete", "fail", "continue_as_new"])
        lines += [f"close {ending}{arguments(out, [other])}"] * 2
        lines += [f"await timer({other})", f"activity Count({other}) -> (n, m)"]
    out.line(out.pick(lines))


@statement(1, 1, 1, dialect=Dialect.CARELESS, nests=True)
def odd_loop(out):
    headers = ["for:", f"for ({nonsense(out)}):", f"for (n, m in {nonsense(out)}):"]
    with out.under(out.pick(headers)):
        out.in_loop = True
        body(out)


def body(out):
    """A short block, which may end by leaving its loop or its run."""
    out.block(out.pick([1, 1, 2]))
    may_close = out.routine in ("workflow", "signal")
    if out.in_loop and out.chance(0.15):
        out.line(out.pick(["break", "continue"]))
    elif may_close and out.chance(0.02 if out.in_branch else 0.08):
        out.pick([complete, fail])(out)
    elif not may_close and out.chance(0.15):
        out.line(f"raise {reason(out)}")


def complete(out):
    if out.result in VARIABLES:
        out.line(f"close complete({value(out, out.result)})")
    elif out.result:
        shown = out.some(out.values_in_scope() if out.in_body else [], 0.7)
        out.line(f"close complete({out.result}{{{', '.join(shown or ['total'])}}})")
    else:
        out.line("close complete")


def fail(out):
    if out.in_body and out.chance(0.25):
        out.line(f"raise {reason(out)}")
    else:
        kind = "Item" if out.is_whole and out.chance(0.3) else "string"
        out.line(f"close fail({'Locked' if out.chance(0.25) else value(out, kind)})")


def reason(out):
    """What follows `raise`."""
    reasons = ["Locked", "Denied{amount: <int>}", 'Barred("why {<$int>}")', '"no"']
    return filled(out, out.pick(usable(out, reasons)))


def checks(out):
    """The `if`s that open a routine and only raise."""
    for _ in range(out.pick([0, 0, 1, 2])):
        with out.under(f"if ({value(out, 'bool')}):"):
            out.line(f"raise {reason(out)}")


@contextmanager
def for_each(out):
    kind = "Item" if out.variables("[]Item") and out.chance(0.5) else "int"
    first_kind, items = "", simple(out, f"[]{kind}")
    if out.chance(0.3):
        options = [each for each in _SEQUENCES[kind] if usable(out, each[1:])]
        first_kind, form = out.pick(options)
        items = filled(out, form)
    taken = out.pinned | out.fixed | set(out.bindable or ())
    free = [name for name in VARIABLES[kind] if name not in taken]
    item = out.pick(free or [f"each{out.unique()}"])
    first = {f"at{out.unique()}": first_kind} if first_kind else {}
    with out.under(f"for ({', '.join([*first, item])} in {items}):", pins=True):
        out.fixed = out.fixed | {items, *first} | ({item} if kind == "int" else set())
        out.written.append((item, "an item"))
        out.scope |= first | {item: kind}
        outer, out.items = out.items, out.items | {item: kind}
        yield
        out.items = outer


@contextmanager
def _twice(out):
    counter = f"{'turn' if out.in_body else 'step'}{out.depth}"
    out.line(f"{counter} = 0")
    with out.under(f"for ({counter} < 2):", pins=True):
        out.line(f"{counter}++")
        yield
