"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from jobs._twf.deploying import Deployment
from jobs.activities import Activities
from jobs.store import Store


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    with Store(Path(os.environ.get("JOB_STORE", "jobs.sqlite"))) as store:
        yield [Activities(store)]
