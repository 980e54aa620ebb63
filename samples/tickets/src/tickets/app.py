"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from tickets._twf.deploying import Deployment
from tickets.activities import Activities


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    table = os.environ.get("TICKET_TABLE") or Path(__file__).with_name("table.toml")
    yield [Activities(Path(table), audit=Path("audit.log"))]
