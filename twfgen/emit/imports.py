"""Where each name that generated code may use bare comes from."""

import re
import sys
from string import punctuation
from typing import NamedTuple


class ImportSource(NamedTuple):
    """`from module import name`, or the module itself if there is no name.

    A module of the runtime starts with a dot, since each project has its own copy.
    """

    module: str
    name: str | None = None


def exported_by(modules: dict[str, str]) -> dict[str, ImportSource]:
    """Origins from a map of module to blank-separated names."""
    return {
        name: ImportSource(module, name)
        for module, names in modules.items()
        for name in names.split()
    }


_LIBRARIES = {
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
_RUNTIME = {
    ".arrivals": "Arrivals",
    ".calling": "ActivityOptions ChildOptions ChildRun NexusOptions SignalTarget "
    "detach_operation parent_workflow run_activity run_child run_operation "
    "signal_workflow start_child workflow_with_id",
    ".continuing": "Backlog",
    ".detaching": "detach_child",
    ".dynamic": "compare contains entries_of equal items_of length_of part_of plus set_part",
    ".ending": "RunEnding",
    ".failures": "CaughtFailure as_failure caught unfilled",
    ".next_run": "continue_as_new leave_set was_left_set",
    ".messages": "BadPayload checked checked_signal",
    ".operations": "ClientOptions OperationRequest operation_failure",
    ".records": "Base64Bytes LateField Nanoseconds Record Truthy late_field wire",
    ".saga": "Compensation Compensations",
    ".set_up": "SetUpPhase",
    ".patches": "deprecated_patch",
    ".plain_values": "any_result as_decimal",
    ".values": "as_number as_text convert item_at list_in map_in "
    "need nonempty nonzero position_in",
    ".waiting": "Pending block_case call_case condition_case durable_sleep fan_out "
    "first_of in_background timer_case until",
    ".work": "handlers_finished waited_for",
}
RESERVED = exported_by(_LIBRARIES | _RUNTIME)
"""Nothing in a design gets one of these names, so adding one may rename a user's."""
RESERVED |= {module: ImportSource(module) for module in ("asyncio", "nexusrpc")}

UNRESERVED = exported_by(
    {
        "builtins": "all any next sorted zip",
        "datetime": "date",
        "enum": "StrEnum",
        "typing": "Annotated Final Protocol",
        "uuid": "UUID",
        "pydantic": "Field",
        "temporalio.client": "Client ScheduleOverlapPolicy",
        "temporalio.common": "SearchAttributeKey",
        "temporalio.contrib.pydantic": "pydantic_data_converter",
        ".commands": "main",
        ".configuration": "Config",
        ".configuring": "configured",
        ".connecting": "connect_client",
        ".deploying": "Deployment Endpoint",
        ".detach_relay": "DetachRelay",
        ".list_functions": "index_if_any index_of join_either must_be_list "
        "must_be_map must_be_sliceable popped_from remove_first_equal replace_at_most "
        "sorted_by_value sorted_if_alike",
        ".messages": "checked_validator",
        ".nanoseconds": "nanosecond_data_converter",
        ".number_functions": "above_zero ceil_of date_minus date_plus floor_of "
        "minus power_of quotient_of "
        "round_to_int round_to_places scaled_duration_of to_date to_decimal to_float "
        "to_int whole_power_of",
        ".plain_values": "chunks_of",
        ".redacting": "with_redacted_failures",
        ".schedules": "Scheduled",
        ".serving": "Project Starter",
        ".starting": "Run Start",
        ".taking_turns": "ConcurrencyLimit SerialTurns",
        ".upserts": "attribute_update upsert_memo",
        ".versions": "UNKNOWN Version VersionedRun open_to_this_run pinned_first "
        "undecoded undecoded_validator",
        ".wire_format": "for_payload",
    }
)
"""These give way to the design's names, so a file asks what it may call them."""

_STRINGS_AND_COMMENTS = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"'
    r"|'(?:[^'\\\n]+|\\.)*+'|#[^\n]*",
    re.DOTALL,
)
_AS_BLANKS = {ord(sign): " " for sign in punctuation if sign not in "_.="}


def bare_names(code: str) -> set[str]:
    """Names other than attributes and keyword arguments. F-strings count as text."""
    words = _STRINGS_AND_COMMENTS.sub("", code).translate(_AS_BLANKS)
    found = set(words.replace("=", "= ").split())
    return {each.partition(".")[0] for each in found if each[-1] != "="}


def import_groups(used: dict[str, ImportSource], package: str) -> list[list[str]]:
    """Import lines as isort orders them: standard library, others, the project."""
    groups: list[list[str]] = [[], [], []]
    lines: list[tuple[bool, str, str]] = []
    members: dict[str, list[str]] = {}
    for local, (module, name) in used.items():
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
    own = package.partition(".")[0]
    for _, module, line in sorted(lines):
        top = module.partition(".")[0]
        group = 2 if top == own else 0 if top in sys.stdlib_module_names else 1
        groups[group].append(line)
    return groups
