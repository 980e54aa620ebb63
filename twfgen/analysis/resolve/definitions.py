"""Enters each definition in the design, and checks what it says about itself."""

from dataclasses import replace

from twfgen.analysis.design import Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import LONGEST_NAME, read_options
from twfgen.analysis.resolve.packages import unused_name
from twfgen.analysis.resolve.policies import check_local_options, retry_option
from twfgen.analysis.resolve.symbols import KINDS, declared, first_of_each_name, look_up
from twfgen.analysis.scopes.free_names import names_bound
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.options import CONFLICT_POLICY, Context
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, statements, subexpressions

_BUILT_IN_QUERIES = ("__stack_trace", "__enhanced_stack_trace")
_NOT_FOR_EXTERNALS = {
    "invariant": (
        "nothing can check its invariant",
        "remove one of the two directives",
    ),
    "schedule": (
        "the project has no starter for a schedule to use",
        "schedule a workflow of your own that calls it",
    ),
}
_BRANCHES = s.If | s.Switch | s.SwitchCase | s.Loop | s.ForEach
_STEPS = s.Return | s.Break | s.Continue | s.Pass | s.Send | s.Assign | s.Evaluate


def enter_definitions(resolution: Resolution) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    for package in design.packages:
        written = [each for file in package.files for each in file.definitions]
        for kind, word in KINDS.items():
            of_kind = (each for each in written if isinstance(each, kind))
            package.declared[kind] = first_of_each_name(of_kind, word, diagnostics)
            design.package_of |= dict.fromkeys(package.declared[kind].values(), package)
        package.workflows = declared(s.Workflow, package)
        package.activities = declared(s.Activity, package)
        package.services = declared(s.Service, package)
        for workflow in package.workflows:
            _enter_workflow(resolution, package, workflow)
        for activity in package.activities:
            _enter_activity(resolution, package, activity)
        _set_externals_apart(resolution, package)
    workflow_names = {each.name for each in declared(s.Workflow, *design.packages)}
    for service in design.services:
        _enter_service(resolution, service, workflow_names)


def _set_externals_apart(resolution: Resolution, package: Package) -> None:
    """Their statements only describe code that is elsewhere, and are not analysed."""
    design = resolution.design
    every: list[s.Workflow | s.Activity] = [*package.workflows, *package.activities]
    for each in every:
        if not s.directive(each, "external"):
            continue
        design.marked_external.add(each)
        package.externals.append(each)
        each.body = ()
        if isinstance(each, s.Workflow):
            each.state = ()
            for handler in each.handlers:
                handler.body = ()
        for directive in each.directives:
            if directive.kind in _NOT_FOR_EXTERNALS:
                reason, remedy = _NOT_FOR_EXTERNALS[directive.kind]
                resolution.diagnostics.error(
                    directive.at,
                    "DIRECTIVE_MISPLACED",
                    f"`{each.name}` is external, so {reason}",
                    remedy,
                )
    package.workflows = [
        w for w in package.workflows if w not in design.marked_external
    ]
    package.activities = [
        a for a in package.activities if a not in design.marked_external
    ]


def check_not_reserved(name: str, at: Position, diagnostics: Diagnostics) -> None:
    if name == "parent":
        diagnostics.warning(
            at,
            "RESERVED_NAME",
            "`parent` is reserved since TWF 0.15: `id: parent` never means this",
            "choose another name",
        )


def _enter(
    resolution: Resolution, package: Package, routine: s.Routine, context: Context
) -> None:
    diagnostics, name = resolution.diagnostics, routine.name
    resolution.enter(routine, package)
    fault = ""
    if name.startswith("__temporal") or (
        context == "query" and name in _BUILT_IN_QUERIES
    ):
        fault = f"Temporal reserves the name `{name}`"
    elif len(name.encode()) > LONGEST_NAME:
        fault = f"Temporal refuses names longer than {LONGEST_NAME} bytes"
    if fault:
        diagnostics.error(routine.at, "INVALID_NAME", fault, "choose another name")
    parameters: dict[str, s.Parameter] = {}
    for parameter in routine.parameters:
        check_not_reserved(parameter.name, parameter.at, diagnostics)
        if parameters.setdefault(parameter.name, parameter) is not parameter:
            diagnostics.error(
                parameter.at,
                "DUPLICATE_PARAMETER",
                f"`{name}` has two parameters named `{parameter.name}`",
                "rename one of them",
            )
    options = read_options(routine.options, context, diagnostics)
    if isinstance(routine, s.Activity):
        options |= retry_option(resolution, options, routine.directives)
    if isinstance(queue := options.get("task_queue"), s.Template) and any(
        each.name not in parameters for each in find(s.Name, queue)
    ):
        resolution.callers_queues[routine] = queue
        del options["task_queue"]
    resolution.design.options[routine] = options


def _enter_workflow(
    resolution: Resolution, package: Package, workflow: s.Workflow
) -> None:
    _enter(resolution, package, workflow, "defaults")
    for handler in workflow.handlers:
        context: Context = "query" if handler.kind == "query" else "handler"
        _enter(resolution, package, handler, context)
    for kind in ("signal", "query", "update"):
        handlers = (each for each in workflow.handlers if each.kind == kind)
        first_of_each_name(handlers, kind, resolution.diagnostics)
    is_external = s.directive(workflow, "external")
    if not (workflow.body or workflow.handlers or workflow.state or is_external):
        message = f"workflow `{workflow.name}` does nothing"
        resolution.diagnostics.warning(
            workflow.at, "EMPTY_WORKFLOW", message, "add a statement"
        )


def _enter_activity(
    resolution: Resolution, package: Package, activity: s.Activity
) -> None:
    _enter(resolution, package, activity, "activity")
    lines = (line.strip() for line in activity.pseudocode)
    if s.directive(activity, "local"):
        check_local_options(resolution, activity, activity.options)
    is_empty = not activity.body and all(line[:1] in ("", "#") for line in lines)
    if is_empty and not s.directive(activity, "external"):
        resolution.diagnostics.warning(
            activity.at,
            "EMPTY_ACTIVITY",
            f"activity `{activity.name}` does nothing",
            "add a line that says what it does",
        )


def _enter_service(
    resolution: Resolution, service: s.Service, workflow_names: set[str]
) -> None:
    design, package = resolution.design, resolution.design.package_of[service]
    first_of_each_name(service.operations, "nexus operation", resolution.diagnostics)
    for operation in service.operations:
        _enter(resolution, package, operation, "nexus")
        design.service_of[operation] = service
        if named := operation.workflow:
            code = "NEXUS_ASYNC_UNDEFINED_WORKFLOW"
            use = replace(named, at=operation.at)
            if workflow := look_up(resolution, operation, s.Workflow, use, code):
                design.backing[operation] = workflow
        elif _runs_in_a_workflow(resolution, operation):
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
            package.workflows.append(workflow)
            resolution.enter(workflow, package)


def _runs_in_a_workflow(resolution: Resolution, operation: s.Operation) -> bool:
    """A request to a handler lasts 10 seconds at most, so a body that waits is a
    workflow's. But only a client can attach to a running ID, or replace it."""
    if _reads_a_config(resolution, operation):
        return True
    starts = []
    # A handler has only a client. What is not listed here takes a workflow.
    for each in statements(operation.body):
        match each:
            case s.Await(target=s.Call(kind="workflow") as call):
                if s.directive(each, "compensate") or s.directive(each, "finally"):
                    return True
                starts.append(call)
            case s.Close(kind="complete" | "fail"):
                pass
            case _ if not isinstance(each, _BRANCHES | _STEPS):
                return True
    awaited = [call for call in starts if not call.detached]
    if not any(_has_conflict_policy(resolution, operation, call) for call in starts):
        return bool(awaited)
    for call in awaited:
        resolution.diagnostics.warning(
            call.at,
            "SYNC_OPERATION_WAITS",
            f"a `{CONFLICT_POLICY}` keeps this wait in the handler; if `{call.name}` "
            "takes a minute, the retried requests make the server pause the whole "
            "endpoint",
            f"write `async {operation.name} workflow {call.name}`",
        )
    return False


def _reads_a_config(resolution: Resolution, operation: s.Operation) -> bool:
    design = resolution.design
    hidden = {each.name for each in operation.parameters} | names_bound(
        operation.body
    ).keys()
    return any(
        value.kind == "config" and getattr(root(each), "name", "") not in hidden
        for each in subexpressions(*operation.body)
        if (value := design.value_named(design.package_of[operation], each))
    )


def _has_conflict_policy(resolution: Resolution, user: s.Routine, call: s.Call) -> bool:
    if any(option.key == CONFLICT_POLICY for option in call.options):
        return True
    # A fault in the name is reported here as it is later, and so only once.
    callee = look_up(resolution, user, s.Workflow, call, "UNDEFINED_WORKFLOW")
    if callee is None or callee.id_scheme is None:
        return False
    return resolution.design.options[callee].get(CONFLICT_POLICY, "FAIL") != "FAIL"
