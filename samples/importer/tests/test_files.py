"""Whole imports, with the real activities."""

import json
from decimal import Decimal

import pytest
from temporalio.client import WorkflowFailureError

from importer.activities import Activities
from importer.catalogue import Catalogue
from importer.client import import_file
from importer.constants import BATCHES_PER_RUN, ROWS_PER_BATCH
from importer.models import Tally


class Forgetful(Catalogue):
    """Loses the reply to its first write, so that batch is imported twice."""

    has_failed = False

    def save(self, file, products, rejects):
        super().save(file, products, rejects)
        if not self.has_failed:
            self.has_failed = True
            raise ConnectionError("the reply was lost")


@pytest.fixture(autouse=True)
def catalogue(live, tmp_path):
    made = Forgetful(tmp_path / "catalogue.sqlite")
    live.configure(activities=[Activities(tmp_path, made)])
    return made


def test_each_row_counts_once_across_runs_and_retries(live, catalogue, tmp_path):
    count = BATCHES_PER_RUN * ROWS_PER_BATCH + 150
    prices = {f"sku-{n}": Decimal(n) / 100 for n in range(count)}
    rows = [
        json.dumps({"sku": sku, "name": "Mug", "price": str(price)})
        for sku, price in prices.items()
    ]
    rows.insert(1, '{"sku": "free", "name": "Mug", "price": "-1"}')
    (tmp_path / "mugs.jsonl").write_bytes("\n".join([*rows, "not JSON"]).encode())

    run = live.start(import_file("mugs.jsonl"))

    assert live.result(run) == Tally(imported=count, rejected=2)
    assert catalogue.prices() == prices
    assert min(catalogue.rejects("mugs.jsonl")) == len(rows[0]) + 1
    last = live.wait(run.handle.describe())
    assert last.run_id != run.handle.first_execution_run_id


def test_an_empty_file_imports_nothing(live, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    assert live.execute(import_file("empty.jsonl")) == Tally()


def test_a_missing_file_fails_the_import(live):
    with pytest.raises(WorkflowFailureError) as failed:
        live.execute(import_file("missing.jsonl"))
    assert failed.value.cause.cause.type == "NoSuchFile"
