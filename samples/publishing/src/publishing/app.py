"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from publishing._twf.deploying import Deployment
from publishing.activities import Activities


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    yield [Activities(Path(os.environ.get("MUSIC_FOLDER", "music")))]
