"""Checks ID schemes, the addresses of sends, and the policies of starts."""

from twfgen.analysis.design import Options
from twfgen.analysis.resolve.context import Origin, Resolution
from twfgen.analysis.resolve.option_values import position_of
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.name_patterns import Shape, overlaps, template_shape
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, root

_REUSE, _CONFLICT = "workflow_id_reuse_policy", "workflow_id_conflict_policy"


def check_workflow_ids(resolution: Resolution) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    starters: dict[s.Workflow, dict[s.Workflow, None]] = {}
    for workflow in design.workflows:
        defaults = design.options[workflow]
        _check_policy_has_scheme(workflow, defaults, workflow, diagnostics)
        at = position_of(_CONFLICT, workflow.options, workflow.at)
        _check_client_policies(defaults, at, diagnostics)
    for call, site in design.calls.items():
        callee, origin = site.callee, resolution.origins[call]
        if not isinstance(callee, s.Workflow):
            continue
        if not resolution.is_external(callee):
            _check_policy_has_scheme(callee, site.options, call, diagnostics)
        if isinstance(origin, s.Workflow):
            starters.setdefault(callee, {})[origin] = None
            _check_child_start(call, callee, design.options[callee], diagnostics)
        elif _REUSE in site.options or _CONFLICT in site.options:
            options = resolution.effective_options(call)
            _check_client_policies(options, call.at, diagnostics)
    for operation, workflow in design.backing.items():
        is_checked = operation.workflow and not resolution.is_external(workflow)
        if is_checked and workflow.id_scheme is None:
            diagnostics.warning(
                operation.at,
                "NEXUS_RUN_WITHOUT_ID_SCHEME",
                f"`{workflow.name}` has no `id_scheme`, so calling `{operation.name}` "
                "twice with the same input runs it twice",
                f"give `{workflow.name}` an `id_scheme`",
            )
    for send, sent in design.sends.items():
        origin = resolution.origins[send]
        if sent.by_handle or resolution.is_external(sent.workflow):
            continue
        if isinstance(send.address, s.Template):
            _check_mirror(send, send.address, sent.workflow, origin, diagnostics)
        elif send.address == "parent" and isinstance(origin, s.Workflow):
            parents = list(starters.get(origin, ()))
            _check_parent(resolution, send, origin, parents)
    _check_overlaps(resolution)


def _check_policy_has_scheme(
    workflow: s.Workflow,
    options: Options,
    written: s.Workflow | s.Call,
    diagnostics: Diagnostics,
) -> None:
    for key in (_REUSE, _CONFLICT):
        if key in options and workflow.id_scheme is None:
            diagnostics.hint(
                position_of(key, written.options, written.at),
                "ID_POLICY_WITHOUT_ID_SCHEME",
                f"`{key}` never applies, as every run of `{workflow.name}` has a new ID",
                f"give `{workflow.name}` an `id_scheme`",
            )


def _check_client_policies(
    options: Options, at: Position, diagnostics: Diagnostics
) -> None:
    policies = options.get(_REUSE), options.get(_CONFLICT)
    if policies == ("REJECT_DUPLICATE", "TERMINATE_EXISTING"):
        diagnostics.error(
            at,
            "ID_POLICY_INCOMPATIBLE",
            "`TERMINATE_EXISTING` replaces a run, which `REJECT_DUPLICATE` forbids",
            "change one of the two policies",
        )


def _check_child_start(
    call: s.Call, callee: s.Workflow, defaults: Options, diagnostics: Diagnostics
) -> None:
    policy = defaults.get(_CONFLICT, "FAIL")
    if callee.id_scheme and policy != "FAIL":
        diagnostics.hint(
            call.at,
            "CHILD_START_CONFLICT_MISMATCH",
            f"a child start ignores `{policy}`, and fails if this `{callee.name}` is "
            "already running",
            "start it through a Nexus operation, which follows the policy",
        )


def _check_mirror(
    send: s.Send,
    address: s.Template,
    target: s.Workflow,
    origin: Origin,
    diagnostics: Diagnostics,
) -> None:
    scheme = target.id_scheme
    if scheme is None:
        diagnostics.error(
            send.at,
            "NO_ID_SCHEME",
            f"`{target.name}` has no `id_scheme`, so its ID cannot be spelled out",
            "give it one, or write `id:` with a variable that holds the whole ID",
        )
    elif template_shape(scheme.parts) != template_shape(address.parts):
        diagnostics.error(
            send.at,
            "ID_MIRROR_MISMATCH",
            f'"{address.text}" is not shaped like an ID of `{target.name}`',
            f'keep the fixed text and the number of holes of "{scheme.text}"',
        )
    elif scheme.text == address.text and operands(address):
        handlers = origin.handlers if isinstance(origin, s.Workflow) else ()
        own = {
            each.name for sender in (origin, *handlers) for each in sender.parameters
        }
        roots = (root(hole) for hole in operands(address))
        if not any(isinstance(name, s.Name) and name.name in own for name in roots):
            diagnostics.hint(
                send.at,
                "MIRROR_COPIED_FROM_SCHEME",
                f"these holes name the parameters of `{target.name}`, but are filled "
                f"from the variables of `{origin.name}`",
                "check that they name the sender's own values",
            )


def _check_parent(
    resolution: Resolution, send: s.Send, sender: s.Workflow, parents: list[s.Workflow]
) -> None:
    named = resolution.design.sends[send].workflow
    if named not in parents and resolution.is_whole:
        resolution.diagnostics.warning(
            send.at,
            "NOT_A_PARENT",
            f"`{named.name}` never starts `{sender.name}` as a child",
            (
                f"did you mean `{parents[0].name}`?"
                if parents
                else "address the signal by ID instead"
            ),
        )
    # A workflow made for a sync operation stands for a client, which takes no signals.
    made = resolution.design.generated_workflows
    for parent in parents:
        signals = [each.name for each in parent.handlers if each.kind == "signal"]
        if send.name not in signals and parent not in made:
            resolution.diagnostics.warning(
                send.at,
                "STARTER_LACKS_SIGNAL",
                f"`{parent.name}` also starts `{sender.name}`, and would drop this signal",
                f"declare `signal {send.name}` in `{parent.name}`",
            )


def _check_overlaps(resolution: Resolution) -> None:
    schemes: dict[str | None, dict[s.Workflow, Shape]] = {}
    for deployment in resolution.design.deployments:
        in_namespace = schemes.setdefault(deployment.namespace, {})
        for workflow in deployment.workflows:
            if workflow.id_scheme:
                in_namespace[workflow] = template_shape(workflow.id_scheme.parts)
    for in_namespace in schemes.values():
        shapes = [(shape, workflow) for workflow, shape in in_namespace.items()]
        for workflow, other in overlaps(shapes):
            assert workflow.id_scheme and other.id_scheme
            resolution.diagnostics.hint(
                workflow.id_scheme.at,
                "ID_SCHEME_OVERLAP",
                f'this can give the same ID as "{other.id_scheme.text}" of '
                f"`{other.name}`",
                "start each scheme with text of its own",
            )
