"""Starts a detached child for a run that has as many open as the server allows."""

from temporalio import workflow

from .calling import ChildOptions
from .data.packed_calls import PackedCall, unpacked


@workflow.defn(name="twfgen-detach", sandboxed=False)
class DetachRelay:
    @workflow.run
    async def run(self, start: PackedCall) -> None:
        name, arguments, options = unpacked(start, ChildOptions)
        await workflow.start_child_workflow(name, args=arguments, **options)
