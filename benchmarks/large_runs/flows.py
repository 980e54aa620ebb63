import asyncio
from collections import deque
from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from .models import Ledger

TIMEOUT = timedelta(minutes=5)


@workflow.defn
class Spread:
    @workflow.run
    async def run(self, items: list[int]) -> int:
        # The server refuses more than 2,000 pending activities.
        slots = asyncio.Semaphore(500)

        async def double(n: int) -> int:
            async with slots:
                doubled: int = await workflow.execute_activity(
                    "Double", n, result_type=int, start_to_close_timeout=TIMEOUT
                )
            return doubled

        return sum(await asyncio.gather(*map(double, items)))


@workflow.defn
class Gather:
    def __init__(self) -> None:
        self.arrived: deque[int] = deque()

    @workflow.signal(name="Add")
    def add(self, n: int) -> None:
        self.arrived.append(n)

    @workflow.run
    async def run(self, count: int) -> int:
        total = 0
        for _ in range(count):
            if not self.arrived:
                await workflow.wait_condition(lambda: bool(self.arrived))
            total += self.arrived.popleft()
        return total


@workflow.defn
class Relay:
    @workflow.run
    async def run(self, ledger: Ledger) -> int:
        for _ in range(10):
            ledger = await workflow.execute_activity(
                "Stamp", ledger, result_type=Ledger, start_to_close_timeout=TIMEOUT
            )
        return ledger.stamps
