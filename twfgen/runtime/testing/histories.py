"""Histories: put back as production would have written them, kept, and replayed."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from temporalio.api.enums.v1 import EventType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import WorkflowHistory
from temporalio.converter import PayloadCodec
from temporalio.worker import Replayer

from .conventions import BUILD_ID, INSTANT, START, spelled
from .options import UNRELEASED
from .project import Project
from .sdk_internals import wire_name
from .stubs import Answer, Stubs
from .values import decoded
from .watching import FIRE, ORIGINAL, POSTPONEMENT
from .wrapping import Stubbed

FORMAT = 1
MOST_EVENTS_KEPT = 1000
"""A longer history repeats one loop, which shorter ones already show."""

_REMEDIES = {
    True: "It was recorded since the last release. If none of its runs is deployed, "
    "record it again with `pytest --record`. If some are, go back to the design that "
    "they run, `twfgen release` it, and then make the change.",
    False: "Runs like it would be stuck if this code were deployed. Undo the change, "
    'guard it with patched("id") in the design, or `twfgen release` the old design '
    "before scaffolding the new one. Delete the file only once no such run is left.",
}


class Recording(NamedTuple):
    history: WorkflowHistory
    answers: Sequence[Answer] = ()
    is_exported: bool = False
    """From a server of the user's. Tests record without a codec."""

    @property
    def workflow_type(self) -> str:
        started = self.history.events[0].workflow_execution_started_event_attributes
        return started.workflow_type.name


def restored(history: WorkflowHistory) -> WorkflowHistory:
    """Undoes `watching`: timers get their length and their firing back, events the
    time and the advice that the workflow saw, and Nexus calls their names."""
    now = START
    timers: dict[str, tuple[int, datetime]] = {}
    for event in history.events:
        signal = event.workflow_execution_signaled_event_attributes
        if event.HasField("timer_started_event_attributes"):
            timer = event.timer_started_event_attributes
            duration = timer.start_to_fire_timeout.ToTimedelta()
            if duration > INSTANT:
                timer.start_to_fire_timeout.FromTimedelta(duration - POSTPONEMENT)
                timers[timer.timer_id] = event.event_id, now + duration - POSTPONEMENT
        elif signal.signal_name == FIRE:
            timer_id = str(decoded(signal.input.payloads[0]))
            started_event_id, due = timers[timer_id]
            now = max(now, due)
            event.event_type = EventType.EVENT_TYPE_TIMER_FIRED
            event.timer_fired_event_attributes.timer_id = timer_id
            event.timer_fired_event_attributes.started_event_id = started_event_id
        elif event.HasField("workflow_task_started_event_attributes"):
            event.workflow_task_started_event_attributes.suggest_continue_as_new = False
        elif event.HasField("nexus_operation_scheduled_event_attributes"):
            _restore_operation(event)
        event.event_time.FromDatetime(now)
    return history


def _restore_operation(event: HistoryEvent) -> None:
    call = event.nexus_operation_scheduled_event_attributes
    for part in ("endpoint", "service", "operation"):
        setattr(call, part, bytes.fromhex(call.nexus_header[ORIGINAL + part]).decode())
        del call.nexus_header[ORIGINAL + part]


async def replay(
    recording: Recording,
    workflow: type,
    project: Project,
    codec: PayloadCodec | None = None,
) -> None:
    """Raises if today's code would not do what the history says."""
    with closing(Stubs(recording.answers)) as stubs:
        await Replayer(
            workflows=[workflow],
            namespace=spelled(project.homes[workflow].namespace),
            data_converter=replace(project.converter, payload_codec=codec),
            workflow_runner=Stubbed(stubs, is_from_a_test=not recording.is_exported),
            build_id=BUILD_ID,
            # On a busy machine the deadlock detector would fail a sound replay.
            debug_mode=True,
        ).replay_workflow(recording.history)


def _kept(answer: Answer) -> dict[str, Any]:
    value = answer.value
    kept = {"hex": value.hex()} if isinstance(value, bytes) else {"json": value}
    return {**kept, "since": answer.since}


def _answer(function: str, kept: dict[str, Any]) -> Answer:
    value = kept["json"] if "json" in kept else bytes.fromhex(kept["hex"])
    return Answer(function, value, kept.get("since", 0))


def save(recording: Recording, path: Path) -> None:
    if len(recording.history.events) > MOST_EVENTS_KEPT:
        return
    about = {
        "format": FORMAT,
        "workflowId": recording.history.workflow_id,
        "helpers": [[each.function, _kept(each)] for each in recording.answers],
    }
    events = recording.history.to_json_dict()["events"]
    lines = ",\n".join(json.dumps(event, sort_keys=True) for event in events)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = f'{{"twfgen": {json.dumps(about)},\n"events": [\n{lines}\n]}}\n'
    path.write_text(text, encoding="utf-8")


def load(path: Path) -> Recording:
    """Reads what `save` or `temporal workflow show --output json` wrote."""
    whole = json.loads(path.read_bytes())
    if not isinstance(whole, dict) or not whole.get("events"):
        raise ValueError("it has no events")
    about = whole.pop("twfgen", {})
    if about.get("format", FORMAT) > FORMAT:
        raise ValueError("a newer twfgen recorded it; scaffold with that one")
    events = WorkflowHistory.from_json("", whole).events
    started = events[0].workflow_execution_started_event_attributes
    return Recording(
        WorkflowHistory(
            about.get("workflowId") or started.workflow_id or path.stem, events
        ),
        [_answer(function, kept) for function, kept in about.get("helpers", ())],
        is_exported=not about,
    )


async def mismatch(
    project: Project,
    path: Path,
    payload_codec: Callable[[], PayloadCodec | None] = lambda: None,
) -> str | None:
    """Why a kept history does not replay, and the way out."""
    try:
        recording = load(path)
    except Exception as error:
        return f"{path} is not a workflow history: {error}"
    name = recording.workflow_type
    cause, unread = "the project no longer has that workflow", ""
    codecs: list[PayloadCodec | None] = [None]
    try:
        if recording.is_exported and (own := payload_codec()):
            # An export may have been decoded already, so that is tried as well.
            codecs.append(own)
    except Exception as error:
        unread = f"\nIt was read without a codec, as app.py gave none: {error!r}"
    # Packages may each have a workflow of this name.
    workflows = [each for each in project.homes if wire_name(each) == name]
    for codec, workflow in product(reversed(codecs), workflows):
        try:
            await replay(recording, workflow, project, codec)
        except Exception as error:
            if codec is codecs[-1]:
                cause = f"{error}{unread}"
        else:
            return None
    remedy = _REMEDIES[UNRELEASED in path.parts]
    return f"{name} no longer replays {path}: {cause}\n\n{remedy}"
