"""`activities.py` and `helpers.py`: the stubs that users fill in."""

from collections.abc import Mapping, Sequence

from twfgen.analysis.program import Hole
from twfgen.analysis.sharing import Sharing
from twfgen.analysis.types import Null
from twfgen.emit import source
from twfgen.emit.calls import Calls
from twfgen.emit.code import has_bytes_inside
from twfgen.emit.function import documentation, function, indented
from twfgen.emit.literals import string
from twfgen.emit.names import Names
from twfgen.emit.release_facts import NO_RELEASES
from twfgen.emit.statements import StatementWriter
from twfgen.parser import syntax as s

_ACTIVITIES = (
    "The activities. This file is yours: twfgen only adds what is missing.",
    "",
    "Take dependencies in a constructor, and pass them in app.py. An activity may run",
    "more than once; `idempotency.idempotency_key()` is the same for each attempt.",
)
_HELPERS = (
    "What the design leaves vague. This file is yours: twfgen only adds what is missing.",
    "",
    "Workflows call these again at every replay, so they must be deterministic: no I/O,",
    "and `workflow.now()` or `workflow.random()` in place of the standard library's.",
)
_SDK_WAYS = {
    "heartbeat(": "Report progress with `activity.heartbeat(details)`.",
    "get_heartbeat_details(": "A retry finds it in `activity.info().heartbeat_details`.",
    "do_not_complete(": "Hand on `activity.info().task_token`, then call\n"
    "`activity.raise_complete_async()`. Whoever holds the token finishes it with\n"
    "`client.get_async_activity_handle(task_token=token).complete(result)`.",
}


def _result_type(names: Names, activity: s.Activity) -> str:
    """A stub returns what the design declares, though a caller tests it."""
    type_ = names.program.results[activity]
    if activity not in names.program.computable and type_.null is Null.IF_ABSENT:
        type_ = type_.present()
    return names.annotation(type_)


def activities_module(
    names: Names,
    calls: Calls,
    activities: Sequence[s.Activity],
    kept: Mapping[s.Activity, Sequence[str]] = NO_RELEASES.kept_methods,
) -> str:
    """`kept` has the lines of those that only released versions call."""
    methods = (
        "\n".join(indented(kept.get(each) or activity_method(names, calls, each)))
        for each in activities
    )
    body = "class Activities:\n" + "\n\n".join(methods)
    return source.module(names, _ACTIVITIES, body, generated=False)


def activity_method(names: Names, calls: Calls, activity: s.Activity) -> list[str]:
    program, docs = names.program, documentation(activity.notes)
    if activity in program.computable:
        sharing = Sharing(program, [activity.body])
        lines = StatementWriter(names, calls, activity, sharing, {}).body(activity.body)
    else:
        lines = [f"raise unfilled({string(activity.name)})"]
        if activity.pseudocode:
            docs = [*(docs or [f"The {activity.name} activity."]), ""]
            docs += ["The design says:", ""]
            docs += indented(activity.pseudocode)
            text = "\n".join(activity.pseudocode)
            ways = [way for word, way in _SDK_WAYS.items() if word in text]
            docs += ["", *"\n".join(ways).split("\n")] if ways else []
    parameters = ", ".join(["self", *names.signature(activity)])
    result = _result_type(names, activity)
    header = f"async def {names.of(activity)}({parameters}) -> {result}:"
    return [
        f"@activity.defn(name={string(activity.name)})",
        # A stock worker would not encode them.
        *["@checked"] * has_bytes_inside(program, program.results[activity]),
        *function(header, lines, docs),
    ]


def helpers_module(names: Names, holes: Sequence[Hole]) -> str:
    functions = ("\n".join(_helper(names, hole)) for hole in holes)
    return source.module(names, _HELPERS, "\n\n\n".join(functions), generated=False)


def _helper(names: Names, hole: Hole) -> list[str]:
    result = names.annotation(names.program.types[hole])
    header = f"def {names.of(hole)}({', '.join(names.signature(hole))}) -> {result}:"
    docs = {
        "function": f"The design's `{hole.name}(...)`.",
        "name": f"The value of `{hole.name}`.",
        "prose": f"The design says: {hole.name}",
    }
    summary = docs[hole.kind]
    if hole.kind == "function" and " " in hole.name:
        summary = "Converts a value that the design puts where it could never fit."
    return function(header, [f"raise unfilled({string(names.of(hole))})"], [summary])
