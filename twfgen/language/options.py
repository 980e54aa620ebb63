"""The one table of option keys. It drives checking, emitting and the reference."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Context = Literal[
    "activity",
    "child",
    "detached",
    "client",
    "defaults",
    "nexus",
    "handler",
    "query",
    "worker",
    "endpoint",
    "retry_policy",
    "priority",
]
Kind = Literal[
    "text", "queue", "duration", "count", "number", "bool", "texts", "enum", "block"
]

CONTEXTS: Mapping[Context, str] = {
    "activity": "an activity",
    "child": "a child workflow",
    "detached": "a detached child workflow",
    "client": "a workflow started by a sync Nexus operation",
    "defaults": "a workflow's `default_options`",
    "nexus": "a Nexus call",
    "handler": "a signal or update handler",
    "query": "a query handler",
    "worker": "a worker",
    "endpoint": "a Nexus endpoint",
    "retry_policy": "`retry_policy`",
    "priority": "`priority`",
}
INT32 = 2**31 - 1
REUSE_POLICY = "workflow_id_reuse_policy"
CONFLICT_POLICY = "workflow_id_conflict_policy"


class Key(NamedTuple):
    """`keyword` is the SDK's, or "" if the key is no keyword argument there.

    `least` and `most` bound a number, or the bytes of a text.
    `wrapper` is the SDK's class for the value: an enum, or one to construct.
    `tolerated` are contexts where older TWF allows the key and Python has no use for it.
    """

    name: str
    kind: Kind
    contexts: tuple[Context, ...]
    keyword: str
    wrapper: str = ""
    choices: tuple[str, ...] = ()
    least: float = 0
    most: float = INT32
    tolerated: tuple[Context, ...] = ()
    note: str = ""


def _same(
    name: str, kind: Kind, *contexts: Context, least: float = 0, most: float = INT32
) -> Key:
    return Key(name, kind, contexts, name, least=least, most=most)


def _worker(name: str, kind: Kind, keyword: str, least: float = 0) -> Key:
    return Key(name, kind, ("worker",), keyword, least=least)


def _rate(name: str, keyword: str) -> Key:
    """At a rate of 0 no activity would ever start."""
    return _worker(name, "number", keyword, least=1e-6)


def _pollers(task: str) -> Key:
    return Key(
        f"max_concurrent_{task}_task_pollers",
        "count",
        ("worker",),
        f"{task}_task_poller_behavior",
        "PollerBehaviorSimpleMaximum",
        least=1,
    )


def _absent(name: str, kind: Kind, context: Context, note: str) -> Key:
    return Key(name, kind, (), "", tolerated=(context,), note=note)


_STARTS: tuple[Context, ...] = ("child", "detached", "client", "defaults")

_KEYS = (
    _same("task_queue", "queue", "activity", *_STARTS, "worker", "endpoint"),
    _same("schedule_to_close_timeout", "duration", "activity", "nexus"),
    _same("schedule_to_start_timeout", "duration", "activity", "nexus"),
    _same("start_to_close_timeout", "duration", "activity", "nexus"),
    _same("heartbeat_timeout", "duration", "activity"),
    _absent(
        "request_eager_execution",
        "bool",
        "activity",
        "Python decides eager execution per worker, and it is on",
    ),
    Key("workflow_execution_timeout", "duration", _STARTS, "execution_timeout"),
    Key("workflow_run_timeout", "duration", _STARTS, "run_timeout"),
    Key("workflow_task_timeout", "duration", _STARTS, "task_timeout"),
    Key(
        "parent_close_policy",
        "enum",
        ("child",),
        "parent_close_policy",
        "workflow.ParentClosePolicy",
        ("TERMINATE", "REQUEST_CANCEL", "ABANDON"),
        tolerated=("detached", "client"),
        note="a workflow started that way always outlives its starter",
    ),
    Key(
        REUSE_POLICY,
        "enum",
        _STARTS,
        "id_reuse_policy",
        "WorkflowIDReusePolicy",
        (
            "ALLOW_DUPLICATE",
            "ALLOW_DUPLICATE_FAILED_ONLY",
            "REJECT_DUPLICATE",
            "TERMINATE_IF_RUNNING",
        ),
    ),
    Key(
        CONFLICT_POLICY,
        "enum",
        ("client", "defaults"),
        "id_conflict_policy",
        "WorkflowIDConflictPolicy",
        ("FAIL", "USE_EXISTING", "TERMINATE_EXISTING"),
    ),
    Key(
        "retry_policy",
        "block",
        ("activity", *_STARTS),
        "retry_policy",
        "RetryPolicy",
        tolerated=("nexus",),
        note="the server retries Nexus calls by its own policy",
    ),
    _same("initial_interval", "duration", "retry_policy"),
    _same("backoff_coefficient", "number", "retry_policy", least=1),
    _same("maximum_interval", "duration", "retry_policy"),
    _same("maximum_attempts", "count", "retry_policy"),
    _same("non_retryable_error_types", "texts", "retry_policy"),
    Key(
        "priority",
        "block",
        ("activity", *_STARTS),
        "priority",
        "Priority",
        tolerated=("nexus",),
        note="Nexus calls have no priority",
    ),
    _same("priority_key", "count", "priority", least=1),
    _same("fairness_key", "text", "priority", most=64),
    _same("fairness_weight", "number", "priority", least=0.001, most=1000),
    Key(
        "unfinished_policy",
        "enum",
        ("handler",),
        "unfinished_policy",
        "workflow.HandlerUnfinishedPolicy",
        ("abandon", "warn_and_abandon"),
    ),
    _same("description", "text", "handler", "query"),
    _rate("worker_activity_rate_limit", "max_activities_per_second"),
    _rate("task_queue_activity_rate_limit", "max_task_queue_activities_per_second"),
    _worker("max_concurrent_activity_executions", "count", "max_concurrent_activities"),
    _worker(
        "max_concurrent_workflow_task_executions",
        "count",
        "max_concurrent_workflow_tasks",
    ),
    _worker(
        "max_concurrent_local_activity_executions",
        "count",
        "max_concurrent_local_activities",
    ),
    _worker(
        "max_concurrent_nexus_task_executions", "count", "max_concurrent_nexus_tasks"
    ),
    _pollers("workflow"),
    _pollers("activity"),
    _pollers("nexus"),
    _same("max_cached_workflows", "count", "worker"),
    _worker(
        "sticky_schedule_to_start_timeout",
        "duration",
        "sticky_queue_schedule_to_start_timeout",
    ),
    _same("max_heartbeat_throttle_interval", "duration", "worker"),
    Key("worker_identity", "text", ("worker",), "identity", least=1, most=1000),
    _worker("worker_shutdown_timeout", "duration", "graceful_shutdown_timeout"),
    _worker("local_activity_only_mode", "bool", "no_remote_activities"),
    Key(
        "versioning",
        "enum",
        ("worker",),
        "",
        choices=("none", "build_id", "deployment"),
        note="`build_id` and `deployment` both make a Worker Deployment",
    ),
    _absent(
        "worker_local_activity_rate_limit",
        "number",
        "worker",
        "Python has no rate limit for local activities",
    ),
    _absent("enable_sessions", "bool", "worker", "Python has no sessions"),
    _absent(
        "max_concurrent_session_executions", "count", "worker", "Python has no sessions"
    ),
    Key(
        "allowed_caller_namespaces",
        "texts",
        ("endpoint",),
        "",
        note="checked against the design's callers; only Temporal Cloud enforces it",
    ),
)

KEYS: Mapping[str, Key] = {key.name: key for key in _KEYS}
RENAMED: Mapping[str, str] = {
    "heartbeat_throttle_interval": "max_heartbeat_throttle_interval"
}
