"""Reads files from an inbox folder. A file must not change while it is imported."""

from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from pydantic import ValidationError
from temporalio import activity
from temporalio.exceptions import ApplicationError

from importer.catalogue import Catalogue, Product
from importer.models import Batch, Stretch, Tally


class Activities:
    def __init__(self, inbox: Path, catalogue: Catalogue) -> None:
        self._inbox, self._catalogue = inbox, catalogue

    def _open(self, file: str, offset: int) -> BinaryIO:
        # Quoted, so that a name cannot lead out of the inbox.
        path = self._inbox / quote(file, safe="")
        if not path.is_file():
            message = "the inbox has no such file"
            raise ApplicationError(message, type="NoSuchFile", non_retryable=True)
        lines = path.open("rb")
        lines.seek(offset)
        return lines

    @activity.defn(name="FindBatches")
    def find_batches(self, file: str, offset: int, count: int, rows: int) -> Stretch:
        batches: list[Batch] = []
        with self._open(file, offset) as lines:
            while len(batches) < count and (size := sum(map(len, islice(lines, rows)))):
                batches.append(Batch(start=offset, end=offset + size))
                offset += size
            return Stretch(batches=batches, resume_at=offset if lines.read(1) else None)

    @activity.defn(name="ImportBatch")
    def import_batch(self, file: str, batch: Batch) -> Tally:
        products, rejects = [], {}
        with self._open(file, batch.start) as lines:
            while (offset := lines.tell()) < batch.end:
                if not (line := lines.readline()):
                    message = "the file was cut short during its import"
                    raise ApplicationError(message, type="Changed", non_retryable=True)
                try:
                    products.append(Product.model_validate_json(line))
                except ValidationError as error:
                    rejects[offset] = error.errors()[0]["msg"]
        self._catalogue.save(file, products, rejects)
        return Tally(imported=len(products), rejected=len(rejects))
