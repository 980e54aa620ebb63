"""All that the harness takes from outside the SDK's public names.

A scenario reads and answers a workflow's commands, for which there is no public type.
The code under `src` uses none of this.
"""

from typing import Any

from temporalio import __version__

_CHANGED = (
    f"temporalio {__version__} has changed internals that the generated tests use. "
    "Upgrade twfgen and scaffold again, or test with an older temporalio."
)

try:
    from temporalio.bridge.proto import workflow_commands as commands
    from temporalio.bridge.proto.child_workflow import ParentClosePolicy
    from temporalio.bridge.proto.nexus import NexusOperationCancellationType
    from temporalio.bridge.proto.workflow_activation import (
        WorkflowActivation,
        WorkflowActivationJob,
    )
    from temporalio.bridge.proto.workflow_commands import WorkflowCommand
    from temporalio.bridge.proto.workflow_completion import WorkflowActivationCompletion
except ImportError as error:
    raise ImportError(_CHANGED) from error

__all__ = [
    "NexusOperationCancellationType",
    "ParentClosePolicy",
    "WorkflowActivation",
    "WorkflowActivationCompletion",
    "WorkflowActivationJob",
    "WorkflowCommand",
    "abandoned_updates",
    "activity_wire_name",
    "commands",
    "signal_handlers",
    "upserted_attributes",
    "wire_name",
]


def upserted_attributes(command: Any) -> Any:
    """The payloads by name. Older SDKs hold them without a message around them."""
    attributes = command.search_attributes
    return getattr(attributes, "indexed_fields", attributes)


def activity_wire_name(activity: Any) -> str:
    try:
        return str(activity.__temporal_activity_definition.name)
    except AttributeError:
        raise TypeError(f"{activity!r} is no activity, or {_CHANGED}") from None


def wire_name(workflow: type) -> str:
    return str(_defined(workflow, "name"))


def signal_handlers(workflow: type) -> dict[str, Any]:
    return {
        name: each.fn for name, each in _defined(workflow, "signals").items() if name
    }


def abandoned_updates(workflow: type) -> list[str]:
    """Those that declare that the run may end without them."""
    updates = _defined(workflow, "updates").items()
    return [name for name, each in updates if each.unfinished_policy.name == "ABANDON"]


def _defined(workflow: type, part: str) -> Any:
    try:
        return getattr(vars(workflow)["__temporal_workflow_definition"], part)
    except (KeyError, AttributeError):
        raise TypeError(f"{workflow.__name__} is no workflow, or {_CHANGED}") from None
