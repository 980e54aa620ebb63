"""Assignments, branches, loops and endings."""

from contextlib import contextmanager

from randomized.generator.draft import statement
from randomized.generator.expressions import (
    arguments,
    change_of,
    nonsense,
    place,
    simple,
    value,
)
from randomized.generator.vocabulary import VARIABLES, Dialect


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
    if out.chance(0.3):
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


def complete(out):
    if out.result in VARIABLES:
        out.line(f"close complete({value(out, out.result)})")
    elif out.result:
        shown = out.some(out.values_in_scope() if out.in_body else [], 0.7)
        out.line(f"close complete({out.result}{{{', '.join(shown or ['total'])}}})")
    else:
        out.line("close complete")


def fail(out):
    kind = "Item" if out.is_whole and out.chance(0.3) else "string"
    out.line(f"close fail({value(out, kind)})")


@contextmanager
def for_each(out):
    kind = "Item" if out.variables("[]Item") and out.chance(0.5) else "int"
    is_range = kind == "int" and out.chance(0.1)
    items = "range(3)" if is_range else simple(out, f"[]{kind}")
    taken = out.pinned | out.fixed | set(out.bindable or ())
    free = [name for name in VARIABLES[kind] if name not in taken]
    item = out.pick(free or [f"each{out.unique()}"])
    with out.under(f"for ({item} in {items}):", pins=True):
        out.fixed = out.fixed | {items} | ({item} if kind == "int" else set())
        out.written.append((item, "an item"))
        out.scope[item] = kind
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
