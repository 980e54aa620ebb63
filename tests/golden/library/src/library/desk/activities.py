"""The activities. This file is yours: twfgen only adds what is missing.

Take dependencies in a constructor, and pass them in app.py. An activity may run
more than once; `idempotency.idempotency_key()` is the same for each attempt.
"""

from temporalio import activity


class Activities:
    @activity.defn(name="WriteSlip")
    async def write_slip(self, reader: str, trolley: str) -> str:
        return reader + ": see " + trolley
