"""Every option key reaches the server or the worker."""

import asyncio
import textwrap
from datetime import timedelta

import pytest
from temporalio import workflow
from temporalio.api.enums.v1 import ParentClosePolicy, WorkflowIdReusePolicy
from temporalio.client import WorkflowExecutionStatus as Status
from temporalio.worker import PollerBehaviorSimpleMaximum

from twfgen import api
from twfgen.language.options import KEYS


def seconds(name):
    return lambda event: getattr(event, name).seconds


# For each key: its value in the design, how to read it back, and what is read.
RETRY = {
    "initial_interval": ("2s", seconds("initial_interval"), 2),
    "backoff_coefficient": ("1.5", lambda p: p.backoff_coefficient, 1.5),
    "maximum_interval": ("1m", seconds("maximum_interval"), 60),
    "maximum_attempts": ("7", lambda p: p.maximum_attempts, 7),
    "non_retryable_error_types": (
        '["Bad"]',
        lambda p: list(p.non_retryable_error_types),
        ["Bad"],
    ),
}
PRIORITY = {
    "priority_key": ("2", lambda p: p.priority_key, 2),
    "fairness_key": ('"gold"', lambda p: p.fairness_key, "gold"),
    "fairness_weight": ("2.5", lambda p: p.fairness_weight, 2.5),
}
COMMON = {
    "task_queue": ('"options-far"', lambda e: e.task_queue.name, "options-far"),
    "retry_policy": RETRY,
    "priority": PRIORITY,
}
TIMEOUTS = {
    "schedule_to_close_timeout": ("90s", seconds("schedule_to_close_timeout"), 90),
    "schedule_to_start_timeout": ("40s", seconds("schedule_to_start_timeout"), 40),
    "start_to_close_timeout": ("50s", seconds("start_to_close_timeout"), 50),
}
ACTIVITY = {
    **COMMON,
    **TIMEOUTS,
    "heartbeat_timeout": ("20s", seconds("heartbeat_timeout"), 20),
}
START = {
    **COMMON,
    "workflow_execution_timeout": ("2h", seconds("workflow_execution_timeout"), 7200),
    "workflow_run_timeout": ("1h", seconds("workflow_run_timeout"), 3600),
    "workflow_task_timeout": ("15s", seconds("workflow_task_timeout"), 15),
}
CHILD = {
    **START,
    "parent_close_policy": (
        "REQUEST_CANCEL",
        lambda e: e.parent_close_policy,
        ParentClosePolicy.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
    ),
    "workflow_id_reuse_policy": (
        "REJECT_DUPLICATE",
        lambda e: e.workflow_id_reuse_policy,
        WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
    ),
}
WORKER = {
    key: (written, lambda config, keyword=keyword: config[keyword], expected)
    for key, written, keyword, expected in [
        ("task_queue", '"options"', "task_queue", "options"),
        ("worker_activity_rate_limit", "50.5", "max_activities_per_second", 50.5),
        (
            "task_queue_activity_rate_limit",
            "60",
            "max_task_queue_activities_per_second",
            60,
        ),
        ("max_concurrent_activity_executions", "11", "max_concurrent_activities", 11),
        (
            "max_concurrent_workflow_task_executions",
            "12",
            "max_concurrent_workflow_tasks",
            12,
        ),
        (
            "max_concurrent_local_activity_executions",
            "13",
            "max_concurrent_local_activities",
            13,
        ),
        (
            "max_concurrent_nexus_task_executions",
            "14.0",
            "max_concurrent_nexus_tasks",
            14,
        ),
        *(
            (
                f"max_concurrent_{task}_task_pollers",
                str(count),
                f"{task}_task_poller_behavior",
                PollerBehaviorSimpleMaximum(count),
            )
            for count, task in enumerate(["workflow", "activity", "nexus"], 2)
        ),
        ("max_cached_workflows", "15", "max_cached_workflows", 15),
        (
            "sticky_schedule_to_start_timeout",
            "3s",
            "sticky_queue_schedule_to_start_timeout",
            timedelta(seconds=3),
        ),
        (
            "max_heartbeat_throttle_interval",
            "4s",
            "max_heartbeat_throttle_interval",
            timedelta(seconds=4),
        ),
        ("worker_identity", '"night {shift}"', "identity", "night {shift}"),
        (
            "worker_shutdown_timeout",
            "50ms",
            "graceful_shutdown_timeout",
            timedelta(milliseconds=50),
        ),
        ("local_activity_only_mode", "true", "no_remote_activities", True),
    ]
}
CHECKED_ONE_BY_ONE = {
    *["workflow_id_conflict_policy", "unfinished_policy", "description", "versioning"],
    "allowed_caller_namespaces",
}


def block(heading, keys, depth):
    lines = [f"{heading}:"]
    for key, entry in keys.items():
        is_nested = isinstance(entry, dict)
        lines.append(block(key, entry, 1) if is_nested else f"    {key}: {entry[0]}")
    return textwrap.indent("\n".join(lines), "    " * depth)


def assert_found(keys, holder):
    for key, entry in keys.items():
        if isinstance(entry, dict):
            assert_found(entry, getattr(holder, key))
        else:
            assert entry[1](holder) == entry[2], key


DESIGN = f"""\
workflow Everything():
    signal Poke():
        options:
            unfinished_policy: abandon
            description: "Wakes it"
        await timer(1h)
    query Peek() -> (int):
        options:
            description: "Looks in"
        return 1
    activity Lift()
{block("options", ACTIVITY, 2)}
    workflow Small()
{block("options", CHILD, 2)}
    nexus options-door Door.Knock()
{block("options", TIMEOUTS, 2)}
    nexus options-door Door.Knock()

workflow Small():
    pass

workflow Porter():
    id_scheme: "options-porter"
{block("default_options", START, 1)}
        workflow_id_conflict_policy: USE_EXISTING
    await timer(10m)

activity Lift() -> (int):
    return 1

nexus service Door:
    sync Knock() -> (int):
        detach workflow Porter()
        close complete(1)

worker near:
    workflow Everything
    nexus service Door

worker far:
    workflow Small
    workflow Porter
    activity Lift

namespace default:
    worker near
{block("options", WORKER, 2)}
            versioning: deployment
    worker far
        options:
            task_queue: "options-far"
    nexus endpoint options-door
        options:
            task_queue: "options"
            allowed_caller_namespaces: ["default"]
"""


def test_no_key_goes_untested():
    tested = {*RETRY, *PRIORITY, *ACTIVITY, *CHILD, *WORKER, *CHECKED_ONE_BY_ONE}
    assert tested == {name for name, key in KEYS.items() if key.contexts}


async def test_every_key_reaches_the_history_or_the_worker(project, address):
    project.scaffold(DESIGN)
    workers = project.module("workers")
    near, far = workers.DEPLOYMENTS.values()
    (endpoint,) = workers.ENDPOINTS
    activities = [project.module("activities").Activities()]
    routes = {endpoint.name: endpoint.task_queue}
    async with project.serving(
        address=address, queues=["options-idle"], endpoints=routes
    ) as live:
        worker = near.worker(live.client)
        async with worker, far.worker(live.client, activities):
            handle = await live.start("Everything", task_queue="options")
            # The second knock fails unless it attaches to the running porter.
            await handle.result()
            metadata = await handle.query("__temporal_workflow_metadata")
        porter = live.client.get_workflow_handle("options-porter")
        for keys, run, kind in (
            (ACTIVITY, handle, "activity_task_scheduled"),
            (CHILD, handle, "start_child_workflow_execution_initiated"),
            (TIMEOUTS, handle, "nexus_operation_scheduled"),
            (START, porter, "workflow_execution_started"),
        ):
            assert_found(keys, (await live.events(run, kind))[0])
    assert_found(WORKER, worker.config())
    described = metadata.definition
    assert [each.description for each in described.signal_definitions] == ["Wakes it"]
    assert "Looks in" in [each.description for each in described.query_definitions]
    poke = vars(project.module("workflows.everything").Everything.poke)
    policy = poke["__temporal_signal_definition"].unfinished_policy
    assert policy == workflow.HandlerUnfinishedPolicy.ABANDON
    assert near.versioning("b1")["deployment_config"].version.build_id == "b1"
    assert endpoint.allowed_callers == ["default"]


async def test_parent_close_policies_on_the_real_server(project, address):
    endings = {
        "TERMINATE": Status.TERMINATED,
        "REQUEST_CANCEL": Status.CANCELED,
        "ABANDON": Status.COMPLETED,
    }
    starts = "".join(
        f'    promise child{n} <- workflow Stay("{policy}")\n'
        f"        options:\n            parent_close_policy: {policy}\n"
        for n, policy in enumerate(endings)
    )
    project.scaffold(
        f'workflow Leave():\n{starts}    detach workflow Stay("detached")\n\n'
        'workflow Stay(name: string):\n    id_scheme: "stay-{name}"\n'
        "    signal Go():\n        pass\n    await signal Go\n"
    )
    async with project.serving(address=address, queues=[project.package]) as live:
        await live.run("Leave")
        for name, ending in {**endings, "detached": Status.COMPLETED}.items():
            child = live.client.get_workflow_handle(f"stay-{name}")
            if ending is Status.COMPLETED:
                await child.signal("Go")
            while (status := (await child.describe()).status) is Status.RUNNING:
                await asyncio.sleep(0.02)
            assert status is ending, name


@pytest.mark.parametrize(
    "name", [name for name, key in KEYS.items() if not key.contexts]
)
def test_a_key_that_python_lacks_gets_a_warning(tmp_path, name):
    entry = f"{name}: {'true' if KEYS[name].kind == 'bool' else 3}"
    anchor = (
        "heartbeat_timeout: 20s"
        if "activity" in KEYS[name].tolerated
        else "versioning: deployment"
    )
    (tmp_path / "a.twf").write_text(DESIGN.replace(anchor, entry))
    result = api.check(tmp_path / "a.twf")
    assert result.ok
    assert [each.code for each in result.diagnostics if name in each.message] == [
        "UNSUPPORTED_OPTION"
    ]


STAFFED = """
workflow Job():
    activity Work()
        options:
            retry_policy:
                non_retryable_error_types: ["{error_type}"]

activity Work():
    work()

worker jobs:
    workflow Job
    activity Work

namespace main:
    worker jobs
        options:
            task_queue: "jobs"
            {option}
{more}
"""


def staffed(tmp_path, option="", error_type="Bad", more=""):
    text = STAFFED.format(option=option, error_type=error_type, more=more)
    (tmp_path / "d.twf").write_text(text)
    found = api.check(tmp_path / "d.twf").diagnostics
    return [each.code for each in found if each.severity == "error"]


@pytest.mark.parametrize(
    "option",
    [
        "local_activity_only_mode: true",
        "task_queue_activity_rate_limit: 0",
        "worker_activity_rate_limit: 0",
        'worker_identity: ""',
        pytest.param(f'worker_identity: "{"x" * 1001}"', id="a long identity"),
    ],
)
def test_a_worker_that_would_do_no_work_is_refused(tmp_path, option):
    assert staffed(tmp_path, option) == ["INVALID_OPTION_VALUE"]


def test_another_worker_of_the_queue_may_take_the_activities(tmp_path):
    other = '    worker jobs\n        options:\n            task_queue: "jobs"'
    assert not staffed(tmp_path, "local_activity_only_mode: true", more=other)


@pytest.mark.parametrize(
    ("kind", "errors"), [("Heartbeat", 0), ("TIMEOUT_TYPE_HEARTBEAT", 0), ("Beat", 1)]
)
def test_only_a_known_timeout_can_be_named_in_a_retry_policy(tmp_path, kind, errors):
    assert len(staffed(tmp_path, error_type=f"TemporalTimeout:{kind}")) == errors
