"""The activities. This file is yours: twfgen only adds what is missing.

Take dependencies in a constructor, and pass them in app.py. An activity may run
more than once; `idempotency.idempotency_key()` is the same for each attempt.
"""

from temporalio import activity

from constructs._twf.failures import unfilled
from constructs.models import Context, Crate, Hint, Reply, Seat, Slip, Sticker, Weight


class Activities:
    @activity.defn(name="Weather")
    async def weather(self, extra: str | None = None) -> str:
        """The Weather activity.

        The design says:

            return look()
        """
        raise unfilled("Weather")

    @activity.defn(name="Sample")
    async def sample(self, name: str, depth: int) -> int:
        """The Sample activity.

        The design says:

            return dig(name, depth)
        """
        raise unfilled("Sample")

    @activity.defn(name="Photo")
    async def photo(self, name: str | None) -> str:
        """The Photo activity.

        The design says:

            return snap(name)
        """
        raise unfilled("Photo")

    @activity.defn(name="Reserve")
    async def reserve(self, seat: Seat) -> None:
        """The Reserve activity.

        The design says:

            reserve(seat)
        """
        raise unfilled("Reserve")

    @activity.defn(name="Release")
    async def release(self, seat: Seat) -> None:
        """The Release activity.

        The design says:

            release(seat)
        """
        raise unfilled("Release")

    @activity.defn(name="Spell")
    async def spell(self, text: str) -> None:
        """The Spell activity.

        The design says:

            check(text)
        """
        raise unfilled("Spell")

    @activity.defn(name="Sweep")
    async def sweep(self) -> None:
        """The Sweep activity.

        The design says:

            sweep()
        """
        raise unfilled("Sweep")

    @activity.defn(name="File")
    async def file(self, number: int) -> None:
        """The File activity.

        The design says:

            file(number)
        """
        raise unfilled("File")

    @activity.defn(name="Opening")
    async def opening(self) -> int:
        """The Opening activity.

        The design says:

            return read_meter()
        """
        raise unfilled("Opening")

    @activity.defn(name="Think")
    async def think(self, context: Context, hint: Hint | None) -> Reply:
        """The Think activity.

        The design says:

            ask the model, and mind the "budget"
        """
        raise unfilled("Think")

    @activity.defn(name="Weigh")
    async def weigh(self) -> Weight:
        """The Weigh activity.

        The design says:

            return scales.read()
        """
        raise unfilled("Weigh")

    @activity.defn(name="Label")
    async def label(self) -> Sticker:
        """The Label activity.

        The design says:

            return printer.next()
        """
        raise unfilled("Label")

    @activity.defn(name="Ship")
    async def ship(self, crate: Crate, note: str | None = None) -> Slip:
        """The Ship activity.

        The design says:

            heartbeat(crate.code)
            return carrier.take(crate)

        Report progress with `activity.heartbeat(details)`.
        """
        raise unfilled("Ship")

    @activity.defn(name="Stamp")
    async def stamp(self, seal: bytes) -> None:
        """The Stamp activity.

        The design says:

            press(seal)
        """
        raise unfilled("Stamp")

    @activity.defn(name="Triangle")
    async def triangle(self, rows: int) -> int:
        """Nothing in this body is vague, so it is translated."""
        dots: int = 0
        for row in range(1, rows + 1):
            dots += row
        return dots
