"""Checks an options block against the table of keys, and reads its values."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal

from twfgen.analysis.design import Options, OptionValue
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.language.options import CONTEXTS, KEYS, RENAMED, REUSE_POLICY, Context, Key
from twfgen.parser import syntax as s

Value = OptionValue | Mapping[str, OptionValue]

_EXPECTED = {
    "text": "a quoted string",
    "queue": "a quoted string",
    "duration": "a duration, such as `30s`",
    "count": "a number",
    "number": "a number",
    "bool": "`true` or `false`",
    "texts": 'a list of strings, such as `["a", "b"]`',
    "block": "an indented block of keys",
}
_ID_KEYS = ("workflow_id", "id", "run_id")
_LONGEST = timedelta(days=290 * 365)  # The server counts nanoseconds in 64 bits.
_RESERVED_QUEUES = ("/_sys/", "temporal-sys-per-ns-")
_TIMEOUT_PREFIX = "TemporalTimeout:"
_TIMEOUT_TYPES = {
    "StartToClose": "TIMEOUT_TYPE_START_TO_CLOSE",
    "ScheduleToStart": "TIMEOUT_TYPE_SCHEDULE_TO_START",
    "ScheduleToClose": "TIMEOUT_TYPE_SCHEDULE_TO_CLOSE",
    "Heartbeat": "TIMEOUT_TYPE_HEARTBEAT",
}
LONGEST_NAME = 1000


def read_options(
    block: Sequence[s.Option], context: Context, diagnostics: Diagnostics
) -> dict[str, Value]:
    """The options that are sound and that Python can express."""
    values: dict[str, Value] = {}
    seen: dict[str, s.Option] = {}
    for option in block:
        key = _key(option, context, diagnostics)
        if key is None:
            continue
        value = _value(option, key, context, diagnostics)
        first = seen.setdefault(key.name, option)
        if first is not option:
            repeats = values.get(key.name) == value
            (diagnostics.warning if repeats else diagnostics.error)(
                option.at,
                "DUPLICATE_OPTION_KEY",
                f"`{option.key}` is already set on line {first.at.line}",
                "keep one of them",
            )
        elif context in key.tolerated:
            diagnostics.warning(
                option.at,
                "OPTION_MISPLACED" if key.contexts else "UNSUPPORTED_OPTION",
                f"`{key.name}` has no effect on {CONTEXTS[context]}: {key.note}",
                "remove it",
            )
        elif value is not None:
            values[key.name] = value
    if context == "worker":
        _check_sticky_workers(values, seen, diagnostics)
    return values


def retry_fault(policy: Mapping[str, OptionValue]) -> str:
    """Why the SDK would refuse a retry policy whose keys are each sound, or ""."""
    initial = policy.get("initial_interval") or timedelta(seconds=1)
    maximum = policy.get("maximum_interval")
    if (
        isinstance(maximum, timedelta)
        and isinstance(initial, timedelta)
        and timedelta() < maximum < initial
        and policy.get("maximum_attempts") != 1
    ):
        return (
            f"`maximum_interval` ({maximum.total_seconds():g}s) is less than "
            f"`initial_interval` ({initial.total_seconds():g}s)"
        )
    return ""


def queue_fault(name: str) -> str:
    """Why the server would refuse a task queue of this name, or ""."""
    if not name.strip():
        return "it is empty"
    if name.startswith(_RESERVED_QUEUES):
        return "its prefix is reserved for the server"
    if len(name.encode()) > LONGEST_NAME:
        return f"it is longer than {LONGEST_NAME} bytes"
    return ""


def position_of(key: str, owner: s.Routine | s.Call | s.Instance) -> Position:
    return next((each.at for each in owner.options if each.key == key), owner.at)


def text_of(value: object) -> str | None:
    """A string as it was written, holes and all."""
    if isinstance(value, s.Constant):
        value = value.value
    if isinstance(value, s.Template):
        return value.text
    return value if isinstance(value, str) else None


def _key(option: s.Option, context: Context, diagnostics: Diagnostics) -> Key | None:
    key = KEYS.get(RENAMED.get(option.key, option.key))
    if key and context in key.contexts + key.tolerated:
        if key.name != option.key:
            diagnostics.warning(
                option.at,
                "DEPRECATED_OPTION",
                f"`{option.key}` has been renamed",
                f"write `{key.name}`",
            )
        return key
    if key:
        homes = ", ".join(CONTEXTS[home] for home in key.contexts or key.tolerated)
        diagnostics.error(
            option.at,
            "OPTION_MISPLACED",
            f"`{option.key}` is not an option of {CONTEXTS[context]}",
            f"it belongs to {homes}",
        )
    elif option.key in _ID_KEYS and context in KEYS[REUSE_POLICY].contexts:
        diagnostics.error(
            option.at,
            "ID_AT_START",
            "a start cannot choose the workflow's ID",
            'give the workflow an `id_scheme: "..."`',
        )
    else:
        known = [name for name, each in KEYS.items() if context in each.contexts]
        diagnostics.error(
            option.at,
            "SYNTAX",
            f"unknown option key `{option.key}` for {CONTEXTS[context]}",
            did_you_mean(option.key, known) or f"the keys are {', '.join(known)}",
        )
    return None


def _value(
    option: s.Option, key: Key, context: Context, diagnostics: Diagnostics
) -> Value | None:
    written = option.value
    if key.kind == "block" and isinstance(written, tuple):
        return _block(option, written, diagnostics)
    if key.kind == "enum":
        return _choice(option, key, diagnostics)
    value = None if isinstance(written, tuple) else _plain(written, key)
    if value is None:
        diagnostics.error(
            option.at,
            "SYNTAX",
            f"`{option.key}` has a value of the wrong kind",
            f"write {_EXPECTED[key.kind]}",
        )
        return None
    if context in key.tolerated:
        return None
    if key.kind == "queue" and context in ("worker", "endpoint"):
        return text_of(value)  # Its holes follow the rules of families instead.
    if fault := _value_fault(value, key):
        diagnostics.error(
            option.at,
            "INVALID_OPTION_VALUE",
            f"Temporal cannot work with this `{option.key}`: {fault}",
            "choose another value, or leave the key out",
        )
        return None
    return int(value) if key.kind == "count" and isinstance(value, float) else value


def _block(
    option: s.Option, block: tuple[s.Option, ...], diagnostics: Diagnostics
) -> Mapping[str, OptionValue]:
    context: Context = "priority" if option.key == "priority" else "retry_policy"
    entries = {
        name: value
        for name, value in read_options(block, context, diagnostics).items()
        if not isinstance(value, Mapping)
    }
    if fault := retry_fault(entries):
        diagnostics.error(
            next(each.at for each in block if each.key == "maximum_interval"),
            "INVALID_OPTION_VALUE",
            f"Temporal would refuse this retry policy: {fault}",
            "raise `maximum_interval`, or set a lower `initial_interval`",
        )
    return entries


def _choice(option: s.Option, key: Key, diagnostics: Diagnostics) -> str | None:
    written = option.value
    name = written.name if isinstance(written, s.Name) else text_of(written)
    if name not in key.choices or not isinstance(written, s.Name):
        diagnostics.error(
            option.at,
            "SYNTAX",
            f"`{option.key}` must be one of {', '.join(key.choices)}",
            (
                "write it without quotes"
                if name in key.choices
                else did_you_mean(name or "", key.choices) or "write one of those"
            ),
        )
        return None
    if name == "TERMINATE_IF_RUNNING":
        diagnostics.warning(
            option.at,
            "DEPRECATED_OPTION",
            "Temporal has deprecated `TERMINATE_IF_RUNNING`",
            "write `ALLOW_DUPLICATE`, with `workflow_id_conflict_policy: "
            "TERMINATE_EXISTING` in the workflow's `default_options`",
        )
    return name


def _plain(written: s.Expression, key: Key) -> OptionValue | None:
    if key.kind == "queue" and isinstance(written, s.Template):
        return written
    if key.kind in ("text", "queue"):
        return written.name if isinstance(written, s.Name) else text_of(written)
    if key.kind == "texts" and isinstance(written, s.ListOf):
        texts = [text for item in written.items if (text := text_of(item)) is not None]
        return tuple(texts) if len(texts) == len(written.items) else None
    value = written.value if isinstance(written, s.Constant) else None
    if isinstance(value, bool):
        return value if key.kind == "bool" else None
    if isinstance(value, timedelta):
        return value if key.kind == "duration" else None
    if isinstance(value, (int, Decimal)) and key.kind in ("count", "number"):
        return value if isinstance(value, int) else float(value)
    return None


def _value_fault(value: OptionValue, key: Key) -> str:
    if key.kind == "queue":
        return queue_fault(text_of(value) or "")
    if isinstance(value, str) and len(value.encode()) > key.most:
        return f"it is longer than {key.most} bytes"
    if value == "" and key.least:
        return "it is empty"
    if isinstance(value, tuple) and key.name == "non_retryable_error_types":
        return _timeout_type_fault(value)
    if isinstance(value, timedelta) and not timedelta() <= value <= _LONGEST:
        return "it must be between 0s and 290 years"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        if value < key.least:
            return f"it must be at least {key.least:f}".rstrip("0").rstrip(".")
        if value > key.most:
            return f"it must be at most {key.most}"
        if key.kind == "count" and value != int(value):
            return "it must be a whole number"
    return ""


def _timeout_type_fault(error_types: tuple[str, ...]) -> str:
    for name in error_types:
        kind = name.removeprefix(_TIMEOUT_PREFIX)
        # The server also takes TIMEOUT_TYPE_START_TO_CLOSE for StartToClose.
        if kind != name and not any(kind in each for each in _TIMEOUT_TYPES.items()):
            return f"`{_TIMEOUT_PREFIX}` takes one of {', '.join(_TIMEOUT_TYPES)}"
    return ""


def _check_sticky_workers(
    options: Options, written: Mapping[str, s.Option], diagnostics: Diagnostics
) -> None:
    if options.get("max_cached_workflows") == 0:
        return
    for name in (
        "max_concurrent_workflow_task_executions",
        "max_concurrent_workflow_task_pollers",
    ):
        if options.get(name) == 1:
            diagnostics.error(
                written[name].at,
                "INVALID_OPTION_VALUE",
                f"a worker that caches workflows needs a `{name}` of at least 2",
                "raise it, or set `max_cached_workflows: 0`",
            )
