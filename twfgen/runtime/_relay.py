"""Starts a detached child for a run that has as many open as the server allows."""

from temporalio import workflow

from ._calling import ChildOptions
from ._packing import PackedCall, unpacked


@workflow.defn(name="twfgen-detach", sandboxed=False)
class DetachRelay:
    @workflow.run
    async def run(self, start: PackedCall) -> None:
        name, arguments, options = unpacked(start, ChildOptions)
        await workflow.start_child_workflow(name, args=arguments, **options)
