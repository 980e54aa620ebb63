"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from payment._twf.deploying import Deployment
from payment.activities import Activities
from payment.gateway import Gateway


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    books = Path(os.environ.get("PAYMENT_BOOKS", "books.sqlite"))
    yield [Activities(Gateway(books))]
