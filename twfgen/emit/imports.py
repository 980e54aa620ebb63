"""Where each name that generated code may use bare comes from."""

import re
import sys
from collections.abc import Iterable
from typing import NamedTuple


class ImportSource(NamedTuple):
    """`from module import name`, or the module itself if there is no name."""

    module: str
    name: str | None = None


def exported_by(modules: dict[str, str]) -> dict[str, ImportSource]:
    """Origins from a map of module to blank-separated names."""
    return {
        name: ImportSource(module, name)
        for module, names in modules.items()
        for name in names.split()
    }


LIBRARIES = {
    "asyncio": ImportSource("asyncio"),
    "nexusrpc": ImportSource("nexusrpc"),
    **exported_by(
        {
            "copy": "deepcopy",
            "datetime": "UTC datetime timedelta",
            "decimal": "Decimal",
            "random": "random",
            "typing": "Any TypeAlias Unpack",
            "uuid": "uuid4",
            "nexusrpc.handler": "StartOperationContext service_handler sync_operation",
            "pydantic": "AwareDatetime",
            "temporalio": "activity nexus workflow",
            "temporalio.common": "Priority RetryPolicy WorkflowIDConflictPolicy "
            "WorkflowIDReusePolicy",
            "temporalio.exceptions": "ApplicationError FailureError",
            "temporalio.worker": "PollerBehaviorSimpleMaximum",
        }
    ),
}

RUNTIME = {
    "_arrivals": "Arrivals",
    "_calling": "ActivityOptions ChildOptions ChildRun NexusOptions SignalTarget "
    "detach_operation parent_workflow run_activity run_child run_operation "
    "signal_workflow start_child workflow_with_id",
    "_continuing": "Backlog",
    "_detaching": "detach_child",
    "_dynamic": "compare contains entries_of equal items_of length_of part_of plus set_part",
    "_ending": "RunEnding",
    "_failures": "CaughtFailure as_failure caught unfilled",
    "_next_run": "continue_as_new leave_set was_left_set",
    "_messages": "BadPayload checked checked_signal",
    "_operations": "ClientOptions OperationRequest operation_failure",
    "_records": "Base64Bytes LateField Nanoseconds Record Truthy late_field wire",
    "_saga": "Compensation Compensations",
    "_set_up": "SetUpPhase",
    "_patches": "deprecated_patch",
    "_values": "any_result as_decimal as_number as_text convert item_at list_in map_in "
    "need nonempty nonzero position_in",
    "_waiting": "Pending block_case call_case condition_case durable_sleep fan_out "
    "first_of in_background timer_case until",
    "_work": "handlers_finished waited_for",
}

_STRINGS_AND_COMMENTS = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"'
    r"|'(?:[^'\\\n]+|\\.)*+'|#[^\n]*",
    re.DOTALL,
)
_PATH_OR_KEYWORD = re.compile(r"[\w.]+=?", re.ASCII)


def bare_names(code: str) -> set[str]:
    """Names other than attributes and keyword arguments. F-strings count as text."""
    found = set(_PATH_OR_KEYWORD.findall(_STRINGS_AND_COMMENTS.sub("", code)))
    return {each.partition(".")[0] for each in found if each[-1] != "="}


def import_groups(
    used: Iterable[tuple[str, ImportSource]], package: str
) -> tuple[list[str], list[str], list[str]]:
    """Import lines as isort orders them: standard library, others, the project."""
    groups: tuple[list[str], list[str], list[str]] = ([], [], [])
    lines: list[tuple[bool, str, str]] = []
    members: dict[str, list[str]] = {}
    for local, (module, name) in used:
        if name is None:
            renamed = "" if local == module else f" as {local}"
            lines.append((False, module, f"import {module}{renamed}"))
        elif name != local:
            lines.append((True, module, f"from {module} import {name} as {local}"))
        else:
            members.setdefault(module, []).append(name)
    for module, names in members.items():
        names.sort(key=lambda n: (not n.isupper(), not n[0].isupper(), n.lower(), n))
        lines.append((True, module, f"from {module} import {', '.join(names)}"))
    for _, module, line in sorted(lines):
        top = module.partition(".")[0]
        group = 2 if top == package else 0 if top in sys.stdlib_module_names else 1
        groups[group].append(line)
    return groups
