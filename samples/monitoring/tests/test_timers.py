"""A deadline, backoff, a periodic job and a Schedule, with the real activities."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from temporalio.testing import WorkflowEnvironment

from monitoring.activities import Activities
from monitoring.client import DailyReportRun, alert, await_recovery, watch
from monitoring.schedules import schedule_report
from monitoring.workers import DATA_CONVERTER, watcher_worker


@asynccontextmanager
async def serving(activities):
    async with (
        asyncio.timeout(60),
        await WorkflowEnvironment.start_time_skipping(
            data_converter=DATA_CONVERTER,
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server,
        watcher_worker.worker(server.client, [activities]),
    ):
        yield server


async def outcome(activities, start):
    """The run's result, and the seconds of each timer that it started."""
    async with serving(activities) as server:
        run = await start.start(server.client)
        result = await run.result()
        return result, [
            event.timer_started_event_attributes.start_to_fire_timeout.seconds
            for event in (await run.handle.fetch_history()).events
            if event.HasField("timer_started_event_attributes")
        ]


def test_an_alert_that_nobody_takes_goes_to_the_manager():
    activities = Activities()

    assert asyncio.run(outcome(activities, alert("shop"))) == ("escalated", [900])
    assert activities.pages == [("on-call", "shop"), ("manager", "shop")]


def test_polling_backs_off_to_five_minutes_and_gives_up_after_an_hour():
    down = Activities(check=lambda site: False)

    recovered, timers = asyncio.run(outcome(down, await_recovery("shop")))

    assert not recovered
    assert timers == [3600, 10, 20, 40, 80, 160, *[300] * 11]


def test_the_watch_goes_on_across_runs_until_it_is_stopped():
    up = Activities(check=lambda site: True)

    async def watch_for_over_an_hour():
        async with serving(up) as server:
            run = await watch("shop").start(server.client)
            while len(up.probes.get("shop", [])) < 14:
                await server.sleep(timedelta(minutes=5))
            await run.stop()
            await run.result()
            return run.handle.first_execution_run_id, await run.handle.describe()

    first_run_id, last = asyncio.run(watch_for_over_an_hour())

    assert last.run_id != first_run_id
    assert up.pages == []


@pytest.mark.skipif(not shutil.which("temporal"), reason="Schedules need `temporal`")
def test_the_schedule_starts_a_report():
    activities = Activities()
    activities.probes["shop"] = [True, True, True, False]

    async def trigger():
        async with (
            asyncio.timeout(60),
            await WorkflowEnvironment.start_local(
                data_converter=DATA_CONVERTER,
                dev_server_existing_path=shutil.which("temporal"),
            ) as server,
            watcher_worker.worker(server.client, [activities]),
        ):
            schedule = await schedule_report(server.client, "shop")
            await schedule.trigger()
            while not (info := (await schedule.describe()).info).recent_actions:
                await asyncio.sleep(0.1)
            assert info.next_action_times[0].hour == 7
            started = info.recent_actions[0].action.workflow_id
            return await DailyReportRun(server.client, started).result()

    assert asyncio.run(trigger()) == 0.75
