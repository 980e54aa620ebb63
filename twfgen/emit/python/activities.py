"""`activities.py` and `helpers.py`: the stubs that users fill in."""

from collections.abc import Mapping, Sequence
from textwrap import dedent

from twfgen import ir
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.python.bodies import statements
from twfgen.emit.python.bodies.endings import has_bytes_inside
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.lines import (
    docstring_in,
    documentation,
    header_of,
    indented,
    method_body,
)
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names
from twfgen.emit.source import render
from twfgen.language.types import Null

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
_HELPER_DOCS = {
    "function": "The design's `{}(...)`.",
    "name": "The value of `{}`.",
    "prose": "The design says: {}",
    "conversion": "Converts a value that the design puts where it could never fit.",
}


def activities_module(
    calls: Calls,
    activities: Sequence[ir.ActivityDef],
    kept: Mapping[str, Sequence[str]],
) -> OutputFile:
    """`kept` has, by key, the lines of those that only released versions call."""
    methods = (
        kept.get(e.signature.key) or activity_method(calls, e) for e in activities
    )
    body = "class Activities:\n" + "\n\n".join("\n".join(indented(e)) for e in methods)
    return PythonModule(calls.names).file(_ACTIVITIES, body, Ownership.MERGED)


def activity_method(calls: Calls, activity: ir.ActivityDef) -> list[str]:
    names, signature = calls.names, activity.signature
    docs, result, body = documentation(signature.comments), signature.result, ""
    if activity.scope:
        writer = FunctionWriter(calls, signature, activity.scope, statements.write)
        body = method_body(writer.written())
    elif activity.pseudocode:
        docs = docs or [f"The {signature.name} activity."]
        docs += ["", "The design says:", "", *indented(activity.pseudocode)]
        text = "\n".join(activity.pseudocode)
        ways = [way for word, way in _SDK_WAYS.items() if word in text]
        docs += ["", *"\n".join(ways).split("\n")] if ways else []
    if not activity.scope and result.null is Null.IF_ABSENT:
        # A stub returns what the design declares, though a caller tests it.
        result = result.present()
    values = header_of(names, signature) | {
        "result": names.annotation(result),
        # A stock worker would not encode them.
        "encodes_its_result": has_bytes_inside(names.system, result),
        "docstring": docstring_in(docs, 2),
        "body": body,
    }
    return dedent(render(names.settings, "activity.py.j2", **values)).splitlines()


def helpers_module(names: Names, helpers: Sequence[ir.HelperDef]) -> OutputFile:
    module, functions = PythonModule(names), []
    for each in helpers:
        header = header_of(names, each.signature, is_method=False)
        docs = docstring_in([_HELPER_DOCS[each.kind].format(each.signature.name)], 1)
        functions.append(module.render("helper.py.j2", **header, docstring=docs))
    file = module.file(_HELPERS, "\n\n".join(functions), Ownership.MERGED)
    places = {names.of(e.signature): " ".join(e.place) for e in helpers if e.place}
    return file._replace(places=places)
