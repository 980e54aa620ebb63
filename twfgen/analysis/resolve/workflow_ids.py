"""Checks ID schemes, the addresses of sends, and the policies of starts."""

from twfgen.analysis.design import Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.option_values import position_of
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.name_patterns import Shape, overlaps, template_shape
from twfgen.language.options import CONFLICT_POLICY, REUSE_POLICY
from twfgen.node import find
from twfgen.parser import syntax as s


def check_workflow_ids(resolution: Resolution) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    starters: dict[s.Workflow, dict[s.Workflow, None]] = {}
    for workflow in design.workflows:
        defaults = design.options[workflow]
        _check_policy_has_scheme(workflow, defaults, workflow, diagnostics)
        _check_policies(defaults, position_of(CONFLICT_POLICY, workflow), diagnostics)
    for call, site in design.calls.items():
        callee, origin = site.callee, resolution.origins[call]
        if not isinstance(callee, s.Workflow):
            continue
        if callee not in resolution.stand_ins:
            _check_policy_has_scheme(callee, site.options, call, diagnostics)
        if isinstance(origin, s.Workflow):
            starters.setdefault(callee, {})[origin] = None
            policy = design.options[callee].get(CONFLICT_POLICY, "FAIL")
            if callee.id_scheme and policy != "FAIL":
                diagnostics.hint(
                    call.at,
                    "CHILD_START_CONFLICT_MISMATCH",
                    f"a child start ignores `{policy}`, and fails if this "
                    f"`{callee.name}` is already running",
                    "start it through a Nexus operation, which follows the policy",
                )
        elif REUSE_POLICY in site.options or CONFLICT_POLICY in site.options:
            _check_policies(resolution.effective_options(call), call.at, diagnostics)
    for operation, workflow in design.backing.items():
        is_checked = operation.workflow and workflow not in resolution.stand_ins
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
        if sent.by_handle or sent.workflow in resolution.stand_ins:
            continue
        if isinstance(send.address, s.Template):
            _check_mirror(resolution, send, send.address)
        elif send.address == "parent" and isinstance(origin, s.Workflow):
            _check_parent(resolution, send, list(starters.get(origin, ())))
    _check_overlaps(resolution)


def _check_policy_has_scheme(
    workflow: s.Workflow,
    options: Options,
    written: s.Workflow | s.Call,
    diagnostics: Diagnostics,
) -> None:
    for key in (REUSE_POLICY, CONFLICT_POLICY):
        if key in options and workflow.id_scheme is None:
            diagnostics.hint(
                position_of(key, written),
                "ID_POLICY_WITHOUT_ID_SCHEME",
                f"`{key}` never applies, as every run of `{workflow.name}` has a new ID",
                f"give `{workflow.name}` an `id_scheme`",
            )


def _check_policies(options: Options, at: Position, diagnostics: Diagnostics) -> None:
    policies = options.get(REUSE_POLICY), options.get(CONFLICT_POLICY)
    if policies == ("REJECT_DUPLICATE", "TERMINATE_EXISTING"):
        diagnostics.error(
            at,
            "ID_POLICY_INCOMPATIBLE",
            "`TERMINATE_EXISTING` replaces a run, which `REJECT_DUPLICATE` forbids",
            "change one of the two policies",
        )


def _check_mirror(resolution: Resolution, send: s.Send, address: s.Template) -> None:
    diagnostics, origin = resolution.diagnostics, resolution.origins[send]
    target = resolution.design.sends[send].workflow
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
    elif scheme.text == address.text:
        senders = origin.routines if isinstance(origin, s.Workflow) else (origin,)
        own = {each.name for sender in senders for each in sender.parameters}
        holes = {each.name for each in find(s.Name, address)}
        if holes and holes.isdisjoint(own):
            diagnostics.hint(
                send.at,
                "MIRROR_COPIED_FROM_SCHEME",
                f"these holes name the parameters of `{target.name}`, but are filled "
                f"from the variables of `{origin.name}`",
                "check that they name the sender's own values",
            )


def _check_parent(
    resolution: Resolution, send: s.Send, parents: list[s.Workflow]
) -> None:
    sender, named = resolution.origins[send], resolution.design.sends[send].workflow
    is_known = resolution.is_whole and named not in resolution.design.marked_external
    if named not in parents and is_known:
        guess = f"did you mean `{parents[0].name}`?" if parents else ""
        resolution.diagnostics.warning(
            send.at,
            "NOT_A_PARENT",
            f"`{named.name}` never starts `{sender.name}` as a child",
            guess or "address the signal by ID instead",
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
