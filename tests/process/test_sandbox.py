"""A run leaves the sandbox only if none of the user's code can run in it."""

import logging
import shutil
from dataclasses import replace

import pytest
from temporalio import workflow
from temporalio.client import Client
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import DefaultFailureConverter
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Interceptor, WorkflowInboundInterceptor
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from twfgen import api

DESIGN = """
    record Cup:
        size: int

    workflow Pour(cup: Cup):
        update Stir(times: int):
            pass
        log("pouring")

    workflow Guess(cup: Cup):
        log("guessing")
        close complete(guess(cup))
    """
SIZE, TABLE = "    size: int\n", "[tool.twfgen]\n"


async def sandboxed(project, caplog, name="Pour", converting=None, **options):
    """Whether a run logs its line from inside the sandbox."""
    workers, seen = project.module("workers"), []

    def note(record):
        seen.append(workflow.unsafe.in_sandbox())
        return True

    caplog.set_level(logging.INFO, "temporalio.workflow")
    workflow.logger.base_logger.addFilter(note)
    try:
        async with await WorkflowEnvironment.start_time_skipping(
            data_converter=replace(workers.DATA_CONVERTER, **converting or {}),
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server:
            config = server.client.config()
            # The test server's own client comes with interceptors.
            config["interceptors"] = options.pop("of_the_client", [])
            client, [deployment] = Client(**config), workers.DEPLOYMENTS.values()
            async with deployment.worker(client, task_queue="q", **options):
                await client.execute_workflow(name, {"size": 1}, id="a", task_queue="q")
    finally:
        workflow.logger.base_logger.removeFilter(note)
    return seen[0]


def edit(project, name, old, new):
    text = (project.source / name).read_text()
    assert old in text
    (project.source / name).write_text(text.replace(old, new))


async def test_only_the_workflow_with_a_helper_is_in_the_sandbox(project, caplog):
    project.scaffold(DESIGN)
    edit(project, "helpers.py", 'raise unfilled("guess")', "return 1")
    assert not await sandboxed(project, caplog)
    assert await sandboxed(project, caplog, "Guess")


@pytest.mark.parametrize(
    ("added", "is_code"),
    [
        ("    spare: str = 'none'\n", False),
        ("    def model_post_init(self, _):\n        pass\n", True),
        (
            "from pydantic import AfterValidator\nODD = AfterValidator(lambda n: n)\n",
            True,
        ),
        ("from .mine import Plain\n", False),
        ("from . import mine_too\n", True),
        ("from .through import check\n", True),
        ("import click\n", True),
    ],
)
async def test_models_with_code_keep_the_sandbox(project, caplog, added, is_code):
    project.scaffold(DESIGN)
    (project.source / "mine.py").write_text("class Plain:\n    size = 1\n")
    (project.source / "mine_too.py").write_text("def check():\n    pass\n")
    (project.source / "through.py").write_text("from .mine_too import check\n")
    edit(project, "models.py", SIZE, SIZE + added)
    assert await sandboxed(project, caplog) is is_code


class Watching(Interceptor):
    def workflow_interceptor_class(self, input):
        return WorkflowInboundInterceptor

    def intercept_client(self, next):
        return next


class MyPayloads(PydanticPayloadConverter):
    pass


class MyFailures(DefaultFailureConverter):
    pass


@pytest.mark.parametrize(
    "options",
    [
        {"interceptors": [Watching()]},
        {"of_the_client": [Watching()]},
        {"converting": {"payload_converter_class": MyPayloads}},
        {"converting": {"failure_converter_class": MyFailures}},
        {"workflow_runner": SandboxedWorkflowRunner()},
    ],
    ids=["worker", "client", "payloads", "failures", "asked"],
)
async def test_the_users_hooks_keep_the_sandbox(project, caplog, options):
    project.scaffold(DESIGN)
    assert await sandboxed(project, caplog, **options)


async def test_a_validator_keeps_the_sandbox(project, caplog):
    project.scaffold(DESIGN)
    module, pour = project.module("_validators"), project.module("workflows.pour").Pour
    validating = module.Validating([module.validator(pour.stir, lambda *_: None)])
    assert await sandboxed(project, caplog, interceptors=[validating])


async def test_a_file_that_is_taken_over_keeps_the_sandbox(project, caplog):
    project.scaffold(DESIGN)
    setting = f'take_over = ["src/{project.package}/_twf/messages.py"]\n'
    edit(project, "../../pyproject.toml", TABLE, TABLE + setting)
    project.scaffold(DESIGN)
    assert await sandboxed(project, caplog)


async def test_frozen_code_keeps_the_sandbox(project, caplog):
    project.scaffold(DESIGN)
    assert api.release(project.root).ok
    project.scaffold(DESIGN)
    assert not await sandboxed(project, caplog)
    project.scaffold(
        DESIGN.replace('log("pouring")', 'log("x")\n        await timer(1s)')
    )
    assert await sandboxed(project, caplog)
