"""Children that outlive their caller."""

from collections.abc import Sequence

from temporalio import workflow

from .calling import (
    PARENT_KEY,
    ChildOptions,
    ask_for_its_version,
    run_child,
    started_child,
)
from .data.packed_calls import packed
from .limits import MOST_PENDING, room

_MOST_OPEN = MOST_PENDING["children"] - 100
"""Open children, past which `detach` goes through the workflow `twfgen-detach`. The rest
of the server's limit is left for those, and for children that are awaited."""


async def detach_child(
    name: str, arguments: Sequence[object], options: ChildOptions
) -> None:
    options["parent_close_policy"] = workflow.ParentClosePolicy.ABANDON
    options["cancellation_type"] = workflow.ChildWorkflowCancellationType.ABANDON
    if room().pending["children"] < _MOST_OPEN:
        await started_child(name, arguments, options)
        return
    # A detached child counts against its parent until it ends; a grandchild does not.
    options["memo"] = {
        **options.get("memo", {}),
        PARENT_KEY: workflow.info().workflow_id,
    }
    ask_for_its_version(name, options)
    start = packed(name, arguments, options, ChildOptions)
    abandoned: ChildOptions = {
        "parent_close_policy": options["parent_close_policy"],
        "cancellation_type": options["cancellation_type"],
    }
    await run_child("twfgen-detach", [start], None, abandoned)
