"""A loop with nothing of twfgen's in it, which shows what the SDK and server cost."""

from datetime import timedelta

from temporalio import activity, workflow

_MINUTE = timedelta(minutes=1)


@activity.defn
async def step(n: int) -> None:
    """Does nothing."""


@workflow.defn
class BareLoop:
    @workflow.run
    async def run(self, passes: int, calls: bool, sleeps: bool) -> int:
        for n in range(passes):
            if calls:
                await workflow.execute_activity(step, n, start_to_close_timeout=_MINUTE)
            if sleeps:
                await workflow.sleep(_MINUTE)
        return passes
