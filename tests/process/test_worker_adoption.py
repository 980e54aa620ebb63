"""One generated workflow in a repo that has Temporal code of its own."""

import pytest
from deployed import Deployed

from twfgen import api

DESIGN = """
workflow Refund(amount: int) -> (int):
    activity Charge(amount) -> charged
    activity Halve(charged) -> half
    close complete(half)

activity Charge(amount: int) -> (int):
    charge(amount)

activity Halve(amount: int) -> (int):
    return amount - 5
"""
THEIRS = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "src/shop/__init__.py": "",
    "src/shop/client.py": "OWN = 1\n",
    "src/shop/workers.py": "OWN = 2\n",
    "src/shop/models.py": "OWN = 3\n",
    "tests/conftest.py": "def pytest_addoption(parser): ...\n",
    "src/shop/activities.py": """
from temporalio import activity

@activity.defn(name="Charge")
async def charge(amount: int) -> int:
    return amount * 2
""",
    "src/shop/old.py": """
from datetime import timedelta
from temporalio import workflow

@workflow.defn
class Old:
    @workflow.run
    async def run(self) -> int:
        limit = timedelta(minutes=1)
        return await workflow.execute_activity("Charge", 1, start_to_close_timeout=limit)
""",
}
HOSTING = """
import asyncio, sys
from temporalio.client import Client
from temporalio.worker import Worker, WorkerConfig
from shop.activities import charge
from shop.generated.activities import Activities
from shop.generated.client import refund
from shop.generated.workers import DATA_CONVERTER, main_worker
from shop.old import Old

async def main():
    client = await Client.connect(sys.argv[1], data_converter=DATA_CONVERTER)
    queue = main_worker.task_queue
    own = WorkerConfig(client=client, task_queue=queue, workflows=[Old], activities=[charge])
    async with Worker(**main_worker.added_to(own, [Activities()])):
        old = await client.execute_workflow(Old.run, id="old", task_queue=queue)
        print(old, await refund(5).execute(client))

asyncio.run(main())
"""


@pytest.fixture
def repo(tmp_path):
    for path, text in THEIRS.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    return tmp_path


def test_their_worker_hosts_old_and_new_and_no_file_of_theirs_changes(repo, address):
    (repo / "design.twf").write_text(DESIGN)
    refused = api.scaffold(repo / "design.twf", repo, package="shop")
    assert any("--package shop.generated" in e.remedy for e in refused.diagnostics)
    project = Deployed(repo, "shop.generated", DESIGN)
    assert "as twf_pytest_addoption" in "".join(project.scaffolded.advice)
    assert api.release(repo).ok
    project.write("design.twf", DESIGN.replace("Halve(charged)", "Halve(charged + 1)"))
    project.scaffold()
    frozen = (repo / "src/shop/generated/releases").glob("refund_*.py")
    assert "shop.generated" not in next(frozen).read_text()
    assert project.python("-c", HOSTING, address) == "2 6\n"
    assert {path: (repo / path).read_text() for path in THEIRS} == THEIRS
