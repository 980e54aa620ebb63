"""`await one` and `await all`, which nest in each other."""

import re

from randomized.generator.calls import (
    arrival,
    awaitables,
    binding,
    call,
    kept_across_a_wait,
    note_all,
    show,
    target,
    wait,
)
from randomized.generator.draft import statement
from randomized.generator.expressions import simple, value
from randomized.generator.statements import body, change, for_each
from randomized.generator.vocabulary import TYPE_OF, VARIABLES

_SHAPES = ["bb", "bb", "bbb", "f", "f", "fb", "bf", "ff"]
"""The branches of an `await all`: `f` is a fan-out, and `b` any other."""


@statement(5, nests=True)
def race(out, messages=()):
    """It has a case for each of `messages`, and perhaps others."""
    cases = list(map(arrival, messages))
    others = [each for each in dict.fromkeys(awaitables(out)) if each not in cases]
    cases += out.some(others, 0.3 if messages else 0.5)
    cases += out.some(["call", "all"], 0.15 if messages else 0.45)
    cases += ["call", "all"][len(cases) :]
    with out.under("await one:", pins="all" in cases):
        at_start = dict(out.scope)
        for case in out.distinct(cases, len(cases)):
            out.scope = dict(at_start)
            if case == "all":
                _branches(out)
            else:
                _case(out, target(out) if case == "call" else case)


def _case(out, awaited):
    text, bound = binding(out, awaited)
    with out.under(f"{text}:", may_be_empty=True):
        note_all(out, bound)
        if text in out.conditions:
            out.line(f"unset {text}")
        if out.chance(0.8):
            body(out)


@statement(5, 1, nests=True)
def together(out):
    results = sorted(_branches(out).items())
    for name, kind in results:
        if kind == "failures" and out.chance(0.8):
            with out.under(f"if ({out.pick([name, f'{name} != null'])}):"):
                ends = out.in_body and out.chance(0.4)
                out.line(f"close fail({name})" if ends else "total += 100")
    lists = [n for n, kind in results if n in TYPE_OF and kind in ("results", "[]int")]
    for name in out.some(lists, 0.3):
        with out.under(f"if ({name}):"):
            out.line("total += 1000")
    if lists:
        show(out, out.pick(lists))
    for name, kind in results:
        is_kept = kind == TYPE_OF.get(name) or name not in out.set_by_handlers
        if kind in VARIABLES and is_kept:
            out.scope[name] = kind


def _branches(out):
    """Returns the type of each name that it sets, or None where that is not sure."""
    shapes, results = out.pick(_SHAPES), {}
    free = [n for n in TYPE_OF if n not in out.pinned | out.fixed]
    free = [n for n in free if out.bindable is None or n in out.bindable]
    listed = out.some(free, 0.5) if "f" in shapes else []
    hidden = listed if len(shapes) > 1 else ()
    if out.chance(0.25):
        most = ["1", "2", f"1 + {simple(out, 'int')} % 2", *["width"] * out.has_config]
        out.directive(f"limit {out.pick(most)}")
    with out.under("await all:"):
        at_start, pinned = dict(out.scope), out.pinned
        out.in_branch, out.in_loop = True, False
        for shape in shapes:
            out.scope = {n: kind for n, kind in at_start.items() if n not in hidden}
            out.pinned = pinned | set(out.scope if len(shapes) > 1 else ())
            begun = len(out.written)
            surely = _fan_out(out, listed) if shape == "f" else _one_branch(out)
            for name in {name for name, _ in out.written[begun:]}:
                results[name] = None if name in results else surely.get(name)
    return results


def _one_branch(out):
    """Returns the types of the names that it surely sets."""
    if not out.chance(0.6):
        text, bound = binding(out, target(out))
        out.line(text)
        note_all(out, bound)
    elif out.in_body and out.chance(0.4):
        out.pick([wait, race] if out.depth < 6 else [wait])(out)
    else:
        with out.under(
            f"if ({value(out, 'bool') if out.chance(0.5) else 'total >= 0'}):"
        ):
            _sequence(out)
    return out.scope


def _sequence(out):
    steps = (
        [call, _one_statement, kept_across_a_wait] if out.in_body else [call, change]
    )
    for step in [out.pick(steps), *out.some(steps, 0.4)]:
        step(out)


def _one_statement(out):
    out.block(1)


def _fan_out(out, listed):
    """Returns the types that the names which it binds have afterwards."""
    mark = len(out.lines)
    with for_each(out):
        out.bindable = set(listed)
        if may_skip := out.chance(0.1):
            with out.under(f"if ({value(out, 'bool')}):"):
                out.line("continue")
        _sequence(out)
        inside = out.scope
    text = "\n".join(out.lines[mark:])
    bound = {"problem": "failures"} if "catch problem" in text else {}
    for name in listed:
        if re.search(rf"-> .*\b{name}\b(?!\.)", text):
            is_sure = inside.get(name) == "int" and name not in out.scope
            is_list = is_sure and not may_skip and out.chance(0.5)
            bound[name] = "[]int" if is_list else "results"
    out.written += bound.items()
    return bound
