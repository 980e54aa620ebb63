"""What the workers depend on."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from importer._twf.deploying import Deployment
from importer.activities import Activities
from importer.catalogue import Catalogue


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    inbox = Path(os.environ.get("IMPORT_INBOX", "inbox"))
    catalogue = Catalogue(Path(os.environ.get("CATALOGUE", "catalogue.sqlite")))
    yield [Activities(inbox, catalogue)]
