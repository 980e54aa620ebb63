"""Reads the transition table, and keeps an audit trail."""

import tomllib
from pathlib import Path
from typing import Any

from temporalio import activity

from tickets.models import EventName, StatusName


class Activities:
    def __init__(self, table: Path, audit: Path) -> None:
        self._table, self._audit = table, audit

    def _read(self) -> dict[str, Any]:
        return tomllib.loads(self._table.read_text(encoding="utf-8"))

    def _record(self, line: str) -> None:
        with self._audit.open("a", encoding="utf-8") as audit:
            print(line, file=audit)

    @activity.defn(name="LoadTransitions")
    def load_transitions(self) -> dict[str, StatusName]:
        return {
            f"{status}/{event}": after
            for status, events in self._read()["moves"].items()
            for event, after in events.items()
        }

    @activity.defn(name="LoadFinalStatuses")
    def load_final_statuses(self) -> list[StatusName]:
        return list(self._read()["final"])

    @activity.defn(name="RecordMove")
    def record_move(
        self, ticket_id: str, before: StatusName, after: StatusName
    ) -> None:
        self._record(f"{ticket_id}: {before} to {after}")

    @activity.defn(name="RecordRefusal")
    def record_refusal(
        self, ticket_id: str, status: StatusName, event: EventName
    ) -> None:
        self._record(f"{ticket_id}: no {event} when {status}")
