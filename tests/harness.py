"""Runs a generated project in this process, under a stock worker with the sandbox on."""

import asyncio
import importlib
import inspect
import itertools
import shutil
import subprocess
import sys
import textwrap
import uuid
from collections.abc import Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import pytest
from temporalio import activity
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import RawValue
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.exceptions import ApplicationError
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import Replayer, Worker

from twfgen import api

_numbers = itertools.count()


def plain(value):
    """JSON without its nulls, which mean the same as absent fields."""
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {k: plain(v) for k, v in value.items() if v is not None}
    return value


def failing(kind):
    def answer(*_):
        raise ApplicationError(f"no {kind}", type=kind, non_retryable=True)

    return answer


def with_activities(design, *signatures):
    """A design, and activities of those signatures whose bodies do not matter."""
    stubs = (f"\nactivity {signature}:\n    do it\n" for signature in signatures)
    return textwrap.dedent(design) + "".join(stubs)


async def causes(handle):
    """The failure of a run that must fail, and then each of its causes."""
    with pytest.raises(WorkflowFailureError) as raised:
        await handle.result()
    chain = [raised.value.cause]
    while chain[-1].__cause__:
        chain.append(chain[-1].__cause__)
    return chain


class Latch:
    """An activity that answers only once it is released."""

    def __init__(self, answer=None):
        self._answer, self._released = answer, asyncio.Event()
        self.release = self._released.set

    async def __call__(self, *arguments):
        await self._released.wait()
        return self._answer(*arguments) if callable(self._answer) else self._answer


class Project:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "out"
        self.package = f"generated{next(_numbers)}"
        self.source = self.root / "src" / self.package

    def __enter__(self):
        sys.path.append(str(self.source.parent))
        return self

    def __exit__(self, *_):
        sys.path.remove(str(self.source.parent))
        self._forget_modules()

    def _forget_modules(self):
        for name in [n for n in sys.modules if n.partition(".")[0] == self.package]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def scaffold(self, design, **options):
        """`design` is a path, or the text of one file."""
        if not isinstance(design, Path):
            text, design = design, self.folder / "design.twf"
            design.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        result = api.scaffold(design, self.root, package=self.package, **options)
        assert result.ok, result.diagnostics
        self._forget_modules()
        sys.path_importer_cache.pop(str(self.source.parent), None)
        return result

    def module(self, name):
        return importlib.import_module(f"{self.package}.{name}")

    def _classes(self, pattern):
        for path in sorted(self.source.rglob(pattern)):
            parts = path.relative_to(self.source).with_suffix("").parts
            if "releases" not in parts:
                module = self.module(".".join(parts))
                for _, found in inspect.getmembers(module, inspect.isclass):
                    if found.__module__ == module.__name__:
                        yield found

    def workflows(self):
        classes = [
            *self._classes("workflows/[!_]*.py"),
            *self._classes("_twf/detach_relay.py"),
        ]
        return [c for c in classes if "__temporal_workflow_definition" in vars(c)]

    def assert_tidy(self):
        """mypy and ruff have nothing to say."""
        for command in (
            ["mypy", "--strict", "src"],
            ["ruff", "check", "--isolated", "--select", "E4,E7,E9,F,B", "."],
            ["ruff", "format", "--isolated", "--no-cache", "--diff", "."],
        ):
            self._assert_succeeds(command)

    def assert_its_tests_pass(self):
        self._assert_succeeds(["pytest", "-q", "-p", "no:cacheprovider"])

    def _assert_succeeds(self, command):
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=self.root,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    @asynccontextmanager
    async def serving(
        self, answers=None, *, queues=("main",), endpoints=None, address=None, **worker
    ):
        """Answers are by activity: a value, or a function of its arguments.

        It uses the time-skipping server unless given the `address` of a real one.
        Afterwards it replays every run that the test started.
        """
        converter = worker.pop("data_converter", pydantic_data_converter)
        workflows = self.workflows()
        handlers = [c for c in self._classes("services.py") if "Handler" in c.__name__]
        async with AsyncExitStack() as stack:
            if address:
                client = await Client.connect(address, data_converter=converter)
                env = WorkflowEnvironment.from_client(client)
            else:
                env = await WorkflowEnvironment.start_time_skipping(
                    data_converter=converter,
                    test_server_existing_path=shutil.which("temporal-test-server"),
                )
                await stack.enter_async_context(env)
            for endpoint, queue in (endpoints or {}).items():
                await env.create_nexus_endpoint(endpoint, queue)
            live = Live(env, queues[0], answers or {})
            for queue in queues:
                await stack.enter_async_context(
                    Worker(
                        env.client,
                        task_queue=queue,
                        workflows=workflows,
                        activities=[live.answer],
                        nexus_service_handlers=[handler() for handler in handlers],
                        **worker,
                    )
                )
            yield live
            histories = [await live.history(handle) for handle in live.handles]
        replayer = Replayer(workflows=workflows, data_converter=converter)
        for history in histories:
            await replayer.replay_workflow(history)


class Live:
    def __init__(self, env, queue, answers):
        self.env, self.client, self.queue, self.answers = (
            env,
            env.client,
            queue,
            answers,
        )
        self.calls, self.handles = [], []

    @activity.defn(dynamic=True)
    async def answer(self, payloads: Sequence[RawValue]):
        name, converter = activity.info().activity_type, activity.payload_converter()
        arguments = plain(converter.from_payloads([each.payload for each in payloads]))
        self.calls.append((name, *arguments))
        answer = self.answers.get(name)
        answer = answer(*arguments) if callable(answer) else answer
        return await answer if inspect.isawaitable(answer) else answer

    async def start(self, workflow, *arguments, **options):
        options.setdefault("id", f"{workflow}-{uuid.uuid4()}")
        options.setdefault("task_queue", self.queue)
        handle = await self.client.start_workflow(workflow, args=arguments, **options)
        self.handles.append(handle)
        return handle

    async def run(self, workflow, *arguments, **options):
        return plain(await (await self.start(workflow, *arguments, **options)).result())

    async def failure(self, workflow, *arguments, **options):
        """The root cause of a run that must fail."""
        return (await causes(await self.start(workflow, *arguments, **options)))[-1]

    async def history(self, handle):
        run_id = handle.first_execution_run_id
        return await self.client.get_workflow_handle(
            handle.id, run_id=run_id
        ).fetch_history()

    async def events(self, handle, kind):
        """The attributes of the first run's events of a kind, such as timer_started."""
        name = f"{kind}_event_attributes"
        events = (await self.history(handle)).events
        return [getattr(event, name) for event in events if event.HasField(name)]

    async def wait_for_event(self, handle, kind, count=1):
        while len(await self.events(handle, kind)) < count:
            await asyncio.sleep(0.01)

    async def wait_for_call(self, name, count=1):
        while sum(call[0] == name for call in self.calls) < count:
            await asyncio.sleep(0.01)
