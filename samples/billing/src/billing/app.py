"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from billing._twf.deploying import Deployment
from billing.activities import Activities
from billing.gateway import Gateway


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    books = Path(os.environ.get("BILLING_BOOKS", "books.sqlite"))
    yield [Activities(Gateway(books))]
