"""`python -m monitoring.schedules SITE` has a report made every morning."""

import asyncio
import sys

from temporalio.client import Client, ScheduleHandle, ScheduleSpec

from monitoring.client import connect, daily_report


async def schedule_report(client: Client, site: str) -> ScheduleHandle:
    mornings = ScheduleSpec(cron_expressions=["0 7 * * *"], time_zone_name="UTC")
    return await daily_report(site).schedule(client, f"report-{site}", mornings)


async def main(site: str) -> None:
    print((await schedule_report(await connect(), site)).id)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
