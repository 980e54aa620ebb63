"""Brings a namespace's Schedules up to date with the design's."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)

from ..deploying import PACKAGE
from ..implementations import CannotStart

_OWNER_KEY = "twfgen-package"
"""In a Schedule's memo: the project whose design made it."""


@dataclass(frozen=True)
class Scheduled:
    """A `schedule` directive. `workflow` is the name that the `start` command takes."""

    id: str
    cron: str
    workflow: str
    arguments: Sequence[Any] = ()
    zone: str | None = None
    overlap: ScheduleOverlapPolicy = ScheduleOverlapPolicy.SKIP


async def apply_schedule(
    client: Client, designed: Scheduled, action: ScheduleActionStartWorkflow
) -> str:
    """Says what it did. A pause, and any policy that a design cannot state, stays."""
    spec = ScheduleSpec(cron_expressions=[designed.cron], time_zone_name=designed.zone)
    new = Schedule(action, spec, SchedulePolicy(overlap=designed.overlap))
    try:
        await client.create_schedule(designed.id, new, memo={_OWNER_KEY: PACKAGE})
        return "created"
    except ScheduleAlreadyRunningError:
        handle = client.get_schedule_handle(designed.id)

    found = await handle.describe()
    owner = await found.memo_value(_OWNER_KEY, None)
    starts = getattr(found.schedule.action, "workflow", None)
    # One that was made by hand for the same workflow is taken over.
    if owner != PACKAGE and (owner or starts != action.workflow):
        raise CannotStart(
            f"Schedule {designed.id} in {client.namespace} is not this project's, and "
            f"starts {starts}. Give the design's another name, or delete that one."
        )

    def updated(given: ScheduleUpdateInput) -> ScheduleUpdate:
        old = given.description.schedule
        policy = replace(old.policy, overlap=designed.overlap)
        return ScheduleUpdate(Schedule(action, spec, policy, old.state))

    await handle.update(updated)
    return "updated, and still paused" if found.schedule.state.paused else "updated"


async def dropped_schedules(
    client: Client, designed: Collection[str]
) -> AsyncIterator[str]:
    """Those that an earlier design of this project made."""
    async for each in await client.list_schedules():
        is_own = await each.memo_value(_OWNER_KEY, None) == PACKAGE
        if is_own and each.id not in designed:
            yield each.id
