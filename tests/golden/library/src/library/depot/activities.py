"""The activities. This file is yours: twfgen only adds what is missing.

Take dependencies in a constructor, and pass them in app.py. An activity may run
more than once; `idempotency.idempotency_key()` is the same for each attempt.
"""

from temporalio import activity


class Activities:
    @activity.defn(name="PickTrolley")
    async def pick_trolley(self, shelfmark: str) -> str:
        return "trolley for " + shelfmark
