"""Random designs. `design(seed)` always gives the same text, whose workflow is Main."""

from random import Random

from reference.blocks import CALLEES, TEMPORARIES, TYPE_OF, Blocks

OPENING = {"total": "0", "best": "1", "log": "[]", "note": '"none"'}
STATE = {"total": "int", "best": "int", "log": "[]int", "note": "string"}
KEPT = {"owed": "decimal", "held": "Item"}
"""State that starts as a parameter."""


def design(seed):
    out = Blocks(Random(seed))
    _workflow(out)
    _callees(out)
    return "\n".join(out.lines) + "\n"


def _workflow(out):
    # A literal alone would be a float, so every decimal stems from a parameter.
    kept = {name: kind for name, kind in KEPT.items() if kind in out.kinds}
    given = dict.fromkeys(["n", "xs", *out.some(["m", "d", "r", "items"], 0.4)])
    given = {name: TYPE_OF[name] for name in given}
    parameters = {"lap": "int", **given, **kept}
    opening = ["total", *out.some(list(STATE)[1:], 0.5)]
    out.state = {name: STATE[name] for name in opening} | kept
    out.conditions = out.some(["opened"], 0.4)
    out.messages = [
        (out.pick(["signal", "signal", "update"]), name, out.pick(out.kinds))
        for name in ["Ping", "Pong", "Pang"][: out.pick([0, 1, 2, 2, 2, 3])]
    ] or [("signal", "Ping", "int")] * (out.ending != "complete")
    loads = out.chance(0.15)
    listed = ", ".join(f"{name}: {kind}" for name, kind in parameters.items())
    with out.under(f"workflow Main({listed}) -> (Summary):"):
        if out.conditions:
            with out.under("state:"):
                out.line("condition opened")
        _handlers(out, {"loaded": "int"} if loads else {})
        for name in opening:
            out.line(f"{name} = {OPENING[name]}")
        out.scope, out.fixed = parameters | out.state, {"lap"}
        if loads:
            out.line(f"activity Count({out.tag()}, n) -> loaded")
        if out.ending == "entity":
            _entity_loop(out, parameters)
        else:
            out.block(out.pick([2, 3, 4]))
            _last_lines(out, parameters)


def _handlers(out, loaded):
    for handler, name, kind in out.messages:
        out.handler = handler
        parameter = out.pick(TEMPORARIES[kind])
        result = " -> (int)" * (out.handler == "update")
        with out.under(f"{out.handler} {name}({parameter}: {kind}){result}:"):
            out.scope = out.state | loaded | {parameter: kind}
            out.fixed, out.pinned = set(loaded), {parameter}
            out.block(out.pick([1, 1, 2, 3]))
            if out.conditions and out.chance(0.6):
                out.line("set opened")
            if result:
                out.line(f"return {out.value('int')}")
    out.handler = None
    out.set_by_handlers = {name for name, _ in out.written}
    if out.chance(0.7):
        with out.under("query Peek() -> (Glance):"):
            shown = out.some(out.state, 0.7) or ["total"]
            out.line(f"return Glance{{{', '.join(shown)}}}")


def _callees(out):
    text = "\n".join(out.lines)
    for name, (kind, takes, gives) in CALLEES.items():
        if f" {name}(" in text:
            result = f" -> ({gives})" if gives else ""
            out.line("")
            with out.under(f"{kind} {name}(tag: string, value: {takes}){result}:"):
                out.line("work()" if kind == "activity" else "close complete(1)")


def _last_lines(out, parameters):
    if out.ending == "again":
        with out.under("if (lap < 2):"):
            passed = list(parameters.values())[1:]
            _continue_as_new(out, ["lap + 1", *map(out.value, passed)])
    if out.is_saga and out.chance(0.5):
        out.close("fail")
    else:
        out.close("complete")


def _entity_loop(out, parameters):
    out.pinned = set(parameters)
    out.line("rounds = 0")
    out.block(out.pick([0, 1]))
    with out.under("for:", pins=True):
        out.race(out.messages[: out.pick([1, 2, 3])])
        out.block(out.pick([0, 1, 1]))
        out.line("rounds += 1")
        with out.under(f"if (rounds >= {out.pick('123')}):"):
            _continue_as_new(out, parameters)


def _continue_as_new(out, passed):
    if out.is_saga:
        out.line(f"# twfgen: {out.pick(['carry', 'carry', 'commit'])}")
    if out.chance(0.1):
        out.line("# twfgen: allow ARRIVALS_LOST")
    out.line(f"close continue_as_new({', '.join(passed)})")
