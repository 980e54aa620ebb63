"""Log lines that say which workflow, run and activity wrote them."""

import json
import logging
from collections.abc import Iterable
from typing import Any

from temporalio import activity, workflow


def _context(record: logging.LogRecord) -> dict[str, Any]:
    """Works for any logger, since a handler runs in the code that logs."""
    if activity.in_activity():
        call = activity.info()
        return {
            "workflow_id": call.workflow_id,
            "run_id": call.workflow_run_id,
            "activity": call.activity_type,
            "activity_id": call.activity_id,
            "attempt": call.attempt,
        }
    details = getattr(record, "temporal_workflow", {})
    if not details and workflow.in_workflow():
        run = workflow.info()
        details = {"workflow_id": run.workflow_id, "run_id": run.run_id}
    wanted = ("workflow_id", "run_id", "workflow_type", "update_id")
    return {key: details[key] for key in wanted if key in details}


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: Iterable[str]) -> None:
        super().__init__()
        self._as_json, self._secrets = as_json, list(secrets)

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z"),
            "level": record.levelname,
            "logger": record.name,
            "message": self._hide(record.getMessage()),
        }
        context, trace = _context(record), {}
        if record.exc_info:
            trace["exception"] = self._hide(self.formatException(record.exc_info))
        if self._as_json:
            return json.dumps({**line, **context, **trace})
        pairs = (f"{key}={value}" for key, value in context.items())
        return "\n".join([" ".join([*line.values(), *pairs]), *trace.values()])


def set_up_logging(level: str, as_json: bool, secrets: Iterable[str] = ()) -> None:
    """Does nothing if app.py has set logging up."""
    if logging.getLogger().handlers:
        return
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json, secrets))
    logging.basicConfig(level=level.upper(), handlers=[handler])
    activity.logger.activity_info_on_message = False
    workflow.logger.workflow_info_on_message = False
