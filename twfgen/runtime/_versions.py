"""Runs each run of a workflow by the version that it began on."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from ._values import convert

Class = TypeVar("Class", bound=type)
Method = Callable[..., Any]

RETIRED = 0
"""The version of a run that began on none of those that are left."""

_EVENTS_OF_A_START = 3
_KINDS = {
    "signal": "__temporal_signal_definition",
    "query": "__temporal_query_definition",
    "update": "_defn",
}


class _Retired:
    """Stalls a run until a worker that has its version comes back."""

    async def run(self, *_: object) -> None:
        # A signal that nothing handles would not wake the condition below.
        workflow.set_dynamic_signal_handler(_ignore)
        # Replay stops at the history's first command. Without one, it gets past here.
        await workflow.wait_condition(lambda: not workflow.unsafe.is_replaying())
        raise workflow.NondeterminismError("This run's version is retired.")


def _ignore(name: str, arguments: Sequence[RawValue]) -> None:
    pass


class _Handler(NamedTuple):
    attribute: str
    options: dict[str, Any]
    methods: dict[type, Method]


def versioned(
    pin: Callable[[], int], current: int, frozen: Mapping[int, type]
) -> Callable[[Class], Class]:
    """Goes under `@workflow.defn`. The run's object becomes one of its version's class."""

    def decorate(cls: Class) -> Class:
        versions: dict[int, type] = {current: cls, **frozen}
        classes = [versions[number] for number in sorted(versions, reverse=True)]
        handlers = _handlers(classes)
        runs = {each: vars(each)["run"] for each in classes}
        starts = {each: vars(each).get("__init__") for each in classes}

        def initialise(self: Any, *given: Any) -> None:
            number = 1 if 1 in versions and _began_without_a_trace() else pin()
            self.__class__ = pinned = versions.get(number, _Retired)
            for (kind, name), handler in handlers.items():
                # A signal may already be on its way to its dispatcher, which drops it.
                if pinned not in handler.methods and kind != "signal":
                    getattr(workflow, f"set_{kind}_handler")(name, None)
            if start := starts.get(pinned):
                takes_them = len(inspect.signature(start).parameters) > 1
                arguments = _typed(given, runs[pinned], loose) if takes_them else ()
                start(self, *arguments)

        loose = _disputed(runs)
        run = _dispatcher("run", runs, {_Retired: _Retired.run})
        wraps(run, updated=())(initialise).__name__ = "__init__"
        members: dict[str, Method] = {
            "__init__": workflow.init(initialise),
            "run": workflow.run(run),
        }
        for (kind, name), (attribute, options, methods) in handlers.items():
            register = getattr(workflow, kind)(name=name, **options)
            member = attribute if cls in methods else f"_frozen_{kind}_{name}"
            members[member] = register(_dispatcher(kind, methods, {}))
        for member, method in members.items():
            setattr(cls, member, method)
        return cls

    return decorate


def _began_without_a_trace() -> bool:
    """Whether an update has woken a run whose first task issued no command.

    The SDK folds such a task into the next one, so the run looks new to `patched`. Only
    version 1 can have begun like that, as every later one records its marker.
    """
    length = workflow.info().get_current_history_length()
    if workflow.unsafe.is_replaying() or length <= _EVENTS_OF_A_START:
        return False
    kinds = [task.get_name().partition(":")[0] for task in asyncio.all_tasks()]
    return (
        "update" in kinds and length - kinds.count("signal") >= 2 * _EVENTS_OF_A_START
    )


def _handlers(classes: list[type]) -> dict[tuple[str, str], _Handler]:
    """Those of every version, by kind and name. The newest gives the options."""
    handlers: dict[tuple[str, str], _Handler] = {}
    for cls in classes:
        for attribute, method in vars(cls).items():
            for kind, mark in _KINDS.items():
                if definition := getattr(method, mark, None):
                    options = {"description": definition.description}
                    if kind != "query":
                        options["unfinished_policy"] = definition.unfinished_policy
                    found = _Handler(attribute, options, {})
                    found = handlers.setdefault((kind, definition.name), found)
                    found.methods[cls] = method
    return handlers


def _hints(method: Method) -> list[tuple[str, Any]]:
    return [each for each in method.__annotations__.items() if each[0] != "return"]


def _disputed(methods: Mapping[type, Method]) -> dict[int, str]:
    """The positions and names of the parameters that versions type differently."""
    newest, *others = map(_hints, methods.values())
    return {
        position: name
        for position, (name, hint) in enumerate(newest)
        if any(each[position][1] != hint for each in others)
    }


def _typed(
    given: tuple[Any, ...], method: Method, loose: Mapping[int, str]
) -> tuple[Any, ...]:
    if not loose:
        return given
    hints = _hints(method)
    return tuple(
        (
            convert(value, hints[position][1], hints[position][0])
            if position in loose and position < len(hints) and value is not None
            else value
        )
        for position, value in enumerate(given)
    )


def _dispatcher(
    kind: str, methods: Mapping[type, Method], others: Mapping[type, Method]
) -> Method:
    """It has the newest version's signature, with `Any` where the versions differ."""
    loose, every = _disputed(methods), {**methods, **others}

    def plain(self: object, *given: Any) -> Any:
        if (method := every.get(type(self))) is None:
            return None
        try:
            arguments = _typed(given, method, loose)
        except ApplicationError as error:
            if kind != "signal":
                raise
            workflow.logger.error("Dropping a signal to %s: %s", method.__name__, error)
            return None
        return method(self, *arguments)

    async def awaited(self: object, *given: Any) -> Any:
        result = plain(self, *given)
        return await result if inspect.iscoroutine(result) else result

    newest = next(iter(methods.values()))
    is_async = any(map(inspect.iscoroutinefunction, methods.values()))
    dispatch = wraps(newest, updated=())(awaited if is_async else plain)
    dispatch.__annotations__ = newest.__annotations__ | dict.fromkeys(
        loose.values(), Any
    )
    return dispatch
