"""Enters each definition in the design, and checks what it says about itself."""

from typing import assert_never

from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.directives import with_retry_directive
from twfgen.analysis.resolve.option_values import LONGEST_NAME, read_options
from twfgen.analysis.resolve.packages import Unit, unused_name
from twfgen.analysis.resolve.symbols import first_of_each_name
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.options import Context
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements

_BUILT_IN_QUERIES = ("__stack_trace", "__enhanced_stack_trace")
_CONFLICT = "workflow_id_conflict_policy"


def enter_definitions(resolution: Resolution) -> None:
    symbols, design = resolution.symbols, resolution.design
    for unit in symbols.units:
        package = unit.package
        design.packages.append(package)
        package.workflows = symbols.declared(unit, s.Workflow)
        package.activities = symbols.declared(unit, s.Activity)
        package.services = symbols.declared(unit, s.Service)
        for workflow in package.workflows:
            _enter_workflow(resolution, unit, workflow)
        for activity in package.activities:
            _enter_activity(resolution, unit, activity)
    workflow_names = {workflow.name for workflow in design.workflows}
    for unit in symbols.units:
        for service in unit.package.services:
            _enter_service(resolution, unit, service, workflow_names)


def check_not_reserved(name: str, at: Position, diagnostics: Diagnostics) -> None:
    if name == "parent":
        diagnostics.warning(
            at,
            "RESERVED_NAME",
            "`parent` is reserved since TWF 0.15: `id: parent` never means this",
            "choose another name",
        )


def _enter(
    resolution: Resolution, unit: Unit, routine: s.Routine, context: Context
) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    design.package_of[routine] = unit.package
    design.options[routine] = read_options(routine.options, context, diagnostics)
    _check_name(routine, context, diagnostics)
    seen = set()
    for parameter in routine.parameters:
        check_not_reserved(parameter.name, parameter.at, diagnostics)
        if parameter.name in seen:
            diagnostics.error(
                parameter.at,
                "DUPLICATE_PARAMETER",
                f"`{routine.name}` has two parameters named `{parameter.name}`",
                "rename one of them",
            )
        seen.add(parameter.name)


def _check_name(routine: s.Routine, context: Context, diagnostics: Diagnostics) -> None:
    name = routine.name
    if name.startswith("__temporal") or (
        context == "query" and name in _BUILT_IN_QUERIES
    ):
        fault = f"Temporal reserves the name `{name}`"
    elif len(name.encode()) > LONGEST_NAME:
        fault = f"Temporal refuses names longer than {LONGEST_NAME} bytes"
    else:
        return
    diagnostics.error(routine.at, "INVALID_NAME", fault, "choose another name")


def _enter_workflow(resolution: Resolution, unit: Unit, workflow: s.Workflow) -> None:
    _enter(resolution, unit, workflow, "defaults")
    for handler in workflow.handlers:
        context: Context = "query" if handler.kind == "query" else "handler"
        _enter(resolution, unit, handler, context)
    for kind in ("signal", "query", "update"):
        handlers = (each for each in workflow.handlers if each.kind == kind)
        first_of_each_name(handlers, kind, resolution.diagnostics)
    if not (workflow.body or workflow.handlers or workflow.state):
        resolution.diagnostics.warning(
            workflow.at,
            "EMPTY_WORKFLOW",
            f"workflow `{workflow.name}` does nothing",
            "add a statement",
        )


def _enter_activity(resolution: Resolution, unit: Unit, activity: s.Activity) -> None:
    _enter(resolution, unit, activity, "activity")
    options = resolution.design.options
    options[activity] = with_retry_directive(
        resolution, options[activity], activity.directives
    )
    lines = (line.strip() for line in activity.pseudocode)
    if not activity.body and all(line[:1] in ("", "#") for line in lines):
        resolution.diagnostics.warning(
            activity.at,
            "EMPTY_ACTIVITY",
            f"activity `{activity.name}` does nothing",
            "add a line that says what it does",
        )


def _enter_service(
    resolution: Resolution, unit: Unit, service: s.Service, workflow_names: set[str]
) -> None:
    design = resolution.design
    design.package_of[service] = unit.package
    first_of_each_name(service.operations, "nexus operation", resolution.diagnostics)
    for operation in service.operations:
        _enter(resolution, unit, operation, "nexus")
        design.service_of[operation] = service
        if named := operation.workflow:
            workflow = resolution.symbols.find(
                unit,
                s.Workflow,
                named.qualifier,
                named.name,
                operation.at,
                "NEXUS_ASYNC_UNDEFINED_WORKFLOW",
            )
            if workflow:
                design.backing[operation] = workflow
        elif _runs_in_a_workflow(resolution, unit, operation):
            name = unused_name(service.name + operation.name, workflow_names)
            workflow_names.add(name)
            design.backing[operation] = workflow = s.Workflow(
                operation.at,
                name,
                operation.parameters,
                operation.results,
                body=operation.body,
                notes=operation.notes,
            )
            unit.package.workflows.append(workflow)
            design.package_of[workflow] = unit.package
            design.options[workflow] = {}


def _runs_in_a_workflow(
    resolution: Resolution, unit: Unit, operation: s.Operation
) -> bool:
    """A request to a handler lasts 10 seconds at most, so a body that waits is a
    workflow's. But only a client can attach to a running ID, or replace it."""
    body = list(statements(operation.body))
    if any(map(_needs_a_workflow, body)):
        return True
    starts = [
        each.target
        for each in body
        if isinstance(each, s.Await) and isinstance(each.target, s.Call)
    ]
    awaited = [call for call in starts if not call.detached]
    if not any(_has_conflict_policy(resolution, unit, call) for call in starts):
        return bool(awaited)
    for call in awaited:
        resolution.diagnostics.warning(
            call.at,
            "SYNC_OPERATION_WAITS",
            f"a `{_CONFLICT}` keeps this wait in the handler; if `{call.name}` takes "
            "a minute, the retried requests make the server pause the whole endpoint",
            f"write `async {operation.name} workflow {call.name}`",
        )
    return False


def _has_conflict_policy(resolution: Resolution, unit: Unit, call: s.Call) -> bool:
    if any(option.key == _CONFLICT for option in call.options):
        return True
    # A fault in the name is reported here as it is later, and so only once.
    callee = resolution.symbols.find(
        unit,
        s.Workflow,
        call.qualifier,
        call.name,
        call.at,
        "UNDEFINED_WORKFLOW",
        stand_in=False,
    )
    if callee is None or callee.id_scheme is None:
        return False
    return resolution.design.options[callee].get(_CONFLICT, "FAIL") != "FAIL"


def _needs_a_workflow(statement: s.Statement) -> bool:
    """Whether a Nexus handler, which has only a client, cannot do this itself."""
    match statement:
        case s.Await(target=s.Call(kind="workflow")):
            return any(each.kind == "compensate" for each in statement.directives)
        case s.Await() | s.Promise() | s.AwaitAll() | s.AwaitOne() | s.Case():
            return True
        case s.DeclareCondition() | s.SetCondition():
            return True
        case s.Close():
            return statement.kind == "continue_as_new"
        case s.If() | s.Switch() | s.SwitchCase() | s.Loop() | s.ForEach():
            return False
        case s.Return() | s.Break() | s.Continue() | s.Pass():
            return False
        case s.Send() | s.Assign() | s.Evaluate():
            return False
        case _:
            assert_never(statement)
