"""Calls, waits and promises.

The first argument of each call and the length of each timer are unique, so a trace shows
which line acted.
"""

from typing import NamedTuple

from randomized.generator.draft import statement
from randomized.generator.expressions import arguments, constant, place, simple, value
from randomized.generator.spellings import spelled
from randomized.generator.statements import assign, body
from randomized.generator.vocabulary import (
    CALLEES,
    COMPENSATED,
    ERRORS,
    OPERATIONS,
    VARIABLES,
    Dialect,
)


class Awaitable(NamedTuple):
    """Something to wait for. As the type of a name in scope, a promise of it."""

    text: str
    gives: tuple[str, ...] = ()


_ANY_CALL, _ANY_TIMER = Awaitable("call", ("int",)), Awaitable("timer")


@statement(8, 4)
def call(out, awaited=None, odds_of_catch=0.22):
    awaited = awaited or target(out)
    caught = None
    if out.chance(odds_of_catch):
        caught = "problem" if out.in_body else out.pick(["problem", "trouble"])
        kinds = out.some([*ERRORS, "TimeoutError"], 0.6) if out.chance(0.4) else []
        out.directive(f"catch {caught} {', '.join(kinds)}".rstrip())
    text, bound = binding(out, awaited)
    if caught and any(name in out.pinned or name in out.state for name in bound):
        text, bound = awaited.text, {}
    records = out.variables("Item")
    if caught:
        out.line(text)
        _after_a_catch(out, caught, bound)
    elif awaited.gives == ("int",) and records and out.chance(0.15):
        out.line(f"{awaited.text} -> {out.pick(records)}.size")
    else:
        out.line(text)
        note_all(out, bound)


def _after_a_catch(out, caught, bound):
    out.written += [(caught, "failure"), *((name, "null") for name in bound)]
    out.scope = {name: kind for name, kind in out.scope.items() if name not in bound}
    if out.bindable is not None and out.chance(0.6):
        return
    if out.chance(0.15):
        show(out, f"{caught}?.{out.pick(['type', 'details?.code'])} ?? \"fine\"")
    with out.under(f"if ({out.pick([caught, f'{caught} != null'])}):"):
        if out.in_body and out.chance(0.3):
            out.line(f"close fail({caught})")
        else:
            parts = ["type", "type", "message", "details ?? 0"]
            show(out, f"{caught}.{out.pick(parts)}")
    for name in bound:
        with out.under("else:"):
            show(out, name)


@statement(2, 2)
def wait(out):
    text, bound = binding(out, out.pick(awaitables(out)))
    out.line(f"await {text}")
    note_all(out, bound)


@statement(4, when=lambda out: _promises(out))
def await_promise(out):
    name, promised = out.pick(_promises(out).items())
    if promised == _ANY_CALL:
        call(out, Awaitable(f"await {name}", promised.gives))
    else:
        wait(out)


@statement(2)
def promise(out):
    name = out.pick(["p", "p", "w"])
    if out.bindable is not None and name in out.pinned:
        return wait(out)
    sorts = [_ANY_CALL, _ANY_TIMER, *map(arrival, out.messages)]
    sort = out.scope.get(name) or out.pick(sorts)
    if sort == _ANY_CALL:
        text = target(out, ["Count", *_special_callees(out)]).text
    else:
        text = (_timer(out) if sort == _ANY_TIMER else sort).text
    out.line(f"promise {name} <- {text}")
    out.note(name, sort)


def _cancellable(out):
    return [n for n, sort in _promises(out).items() if sort in (_ANY_CALL, _ANY_TIMER)]


@statement(2)
def cancel(out):
    if not _cancellable(out):
        promise(out)
        out.pick([call, wait, assign])(out)
    for name in _cancellable(out)[:1]:
        out.line(spelled(out, "cancel", name))
        if out.scope[name] == _ANY_CALL and out.chance(0.7):
            call(out, Awaitable(f"await {name}", _ANY_CALL.gives), odds_of_catch=0.8)


@statement(2)
def kept_across_a_wait(out):
    name = assign(out)
    out.pick([call, wait])(out)
    if name in out.scope:
        show(out, name)


@statement(1, 1, dialect=Dialect.WHOLE)
def retried(out):
    out.directive(f"retry {out.pick(['limited', 'standard'])}")
    call(out, target(out, ["Count"]))


@statement(1, 1, dialect=Dialect.WHOLE)
def detach(out):
    out.line(f"detach {target(out, ['Child', *OPERATIONS * out.has_service]).text}")


@statement(2, 2, dialect=Dialect.WHOLE, when=lambda out: _signals_of(out.other))
def send(out):
    signal = out.pick(_signals_of(out.other))
    sent = signal.name + arguments(out, [value(out, each) for each in signal.types])
    if out.in_branch or out.chance(0.5):
        addresses = ["parent", *(f"{name}.label" for name in out.variables("Item"))]
        with out.under(f"signal {out.other.name}.{sent}"):
            out.line(f"id: {out.pick(addresses)}")
    else:
        child = f"child{out.unique()}"
        out.line(f"promise {child} <- {_other_workflow(out).text}")
        out.line(f"signal {child}.{sent}")
        out.line(f"await {child}")


@statement(1, 1, dialect=Dialect.WHOLE, nests=True)
def hole(out):
    with out.under(
        f"if ({out.pick(['looksOdd', 'looksLate'])}({simple(out, 'int')})):"
    ):
        call(out)


@statement(1, 1, dialect=Dialect.WHOLE, nests=True)
def null_test(out):
    found = f"found{out.unique()}"
    out.line(f"{target(out, ['Fetch']).text} -> {found}")
    with out.under(f"if ({found} == null or {found}.label == null):"):
        body(out)
    with out.under("else:"):
        out.scope[found] = "Item"
        out.block(1)


@statement(1, dialect=Dialect.WHOLE, nests=True)
def deadline(out):
    number = out.unique()
    out.line(f"began{number} = now()")
    out.line(f"promise due{number} <- timer({simple(out, 'duration')})")
    out.block(1)
    out.line(f"await due{number}")
    with out.under(f"if (now() - began{number} > {constant(out, 'duration')}):"):
        call(out)


@statement(2, when=lambda out: out.is_saga and out.depth == 1)
def commit(out):
    out.directive("commit")
    call(out)


def show(out, shown):
    out.line(f"activity Show({_tag(out)}, {shown})")


def target(out, names=None):
    """A call. This writes its directives, so its own line must come next."""
    if not names and out.other and out.chance(0.2):
        return _other_workflow(out)
    name, tag = out.pick(names or _callees(out)), _tag(out)
    keyword, takes, gives = CALLEES[name]
    if name in COMPENSATED:
        undone = arguments(out, [tag, value(out, out.pick(out.kinds))])
        is_final = out.has_finally and out.chance(0.5)
        out.directive(f"{'finally' if is_final else 'compensate'} Undo{undone}")
    if keyword == "activity" and out.chance(0.08):
        out.directive("local")
    text = f"{keyword} {name}{arguments(out, [tag, value(out, takes)])}"
    return Awaitable(text, (gives,) if gives else ())


def _callees(out):
    plain = [
        name
        for name, each in CALLEES.items()
        if each.keyword == "activity" and each.takes in out.kinds
        if name not in COMPENSATED
    ]
    trips = ["Book", *["Trip"] * out.has_children] * out.is_saga
    return ["Count", *plain, *_special_callees(out), *trips]


def _special_callees(out):
    children, operations = ["Child"] * out.has_children, OPERATIONS * out.has_service
    return ["Book"] * out.is_saga + children + operations


def _other_workflow(out):
    other = out.other
    passed = arguments(out, [value(out, kind) for kind in other.parameters.values()])
    gives = (other.result,) if other.result in VARIABLES else ()
    return Awaitable(f"workflow {other.name}{passed}", gives)


def _signals_of(workflow):
    return workflow and [m for m in workflow.messages if m.keyword == "signal"]


def _tag(out):
    """Calls that look alike would leave the evaluator guessing which one ended."""
    holes = [
        f"{{{name}}}" if kind == "int" else f"{{{name}.size}}"
        for name, kind in out.items.items()
        if out.scope.get(name) == kind
    ]
    return f'"{"/".join([f"t{out.unique()}", *holes])}"'


def _timer(out):
    if out.is_whole and out.chance(0.4):
        return Awaitable(f"timer({value(out, 'duration')})")
    return Awaitable(f"timer({out.unique()}s)")


def _promises(out):
    return {n: kind for n, kind in out.scope.items() if isinstance(kind, Awaitable)}


def arrival(message):
    return Awaitable(f"{message.keyword} {message.name}", message.types)


def awaitables(out):
    """What there is to wait for, other than a new call."""
    found = [_timer(out)]
    # A handler that could be parked when its run continues as new is an error.
    if not out.in_body and out.ending != "complete":
        return found
    found += map(Awaitable, out.conditions + out.watched)
    if out.in_body or out.chance(0.3):
        found += map(arrival, out.messages)
    promises = [Awaitable(name, each.gives) for name, each in _promises(out).items()]
    return found + promises * 2


def binding(out, awaited):
    """Its text, most often with `->`, and the type of each name that is bound."""
    options = [
        [n for n in out.settable(kind) if out.bindable is None or n in out.bindable]
        for kind in awaited.gives
    ]
    if not options or not all(options) or not out.chance(0.85):
        return awaited.text, {}
    bound = dict(zip(map(out.pick, options), awaited.gives, strict=True))
    places = ", ".join(place(out, name) for name in bound)
    is_bare = len(bound) == 1 and not out.chance(0.3)
    return f"{awaited.text} -> {places if is_bare else f'({places})'}", bound


def note_all(out, bound):
    for name, kind in bound.items():
        out.note(name, kind)
