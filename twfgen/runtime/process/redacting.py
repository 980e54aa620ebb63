"""Keeps payloads out of failures and out of the SDK's log lines.

A codec encrypts neither, and pydantic's errors quote the value that did not fit.
"""

import logging
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import ValidationError
from temporalio import worker
from temporalio.api.failure.v1 import Failure
from temporalio.converter import (
    DataConverter,
    DefaultFailureConverter,
    PayloadConverter,
)
from temporalio.exceptions import ApplicationError

from ..workflow.data.records import Record
from ..workflow.data.values import misfit

_SDK_WORKER = tuple(worker.__path__)


def _redacted(error: BaseException) -> BaseException:
    """The error, with a stand-in for each ValidationError in its chain of causes."""
    if isinstance(error, ValidationError):
        models = (
            each for each in Record.__subclasses__() if each.__name__ == error.title
        )
        why = misfit(error.title, error, next(models, None))
        stand_in = ApplicationError(why, type="ValidationError")
        return stand_in.with_traceback(error.__traceback__)
    link: BaseException | None = error
    seen = set()
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        if isinstance(link.__cause__, ValidationError):
            link.__cause__ = _redacted(link.__cause__)
        elif isinstance(link.__context__, ValidationError):
            link.__context__ = _redacted(link.__context__)
        link = link.__cause__ or link.__context__
    return error


class RedactingFailureConverter(DefaultFailureConverter):
    def to_failure(
        self,
        exception: BaseException,
        payload_converter: PayloadConverter,
        failure: Failure,
    ) -> None:
        super().to_failure(_redacted(exception), payload_converter, failure)


def with_redacted_failures(converter: DataConverter) -> DataConverter:
    return replace(converter, failure_converter_class=RedactingFailureConverter)


@cache
def redact_logs() -> None:
    """It changes records as they are made, so it holds for any handler."""
    make = logging.getLogRecordFactory()

    def redacting(*given: Any, **named: Any) -> logging.LogRecord:
        record = make(*given, **named)
        if record.exc_info and record.exc_info[1]:
            error = _redacted(record.exc_info[1])
            record.exc_info = type(error), error, record.exc_info[2]
        # These lines show whole tasks, results and heartbeat details.
        if record.pathname.startswith(_SDK_WORKER) and isinstance(record.args, tuple):
            record.args = tuple(
                each if isinstance(each, (str, int, float)) else "[hidden]"
                for each in record.args
            )
        return record

    logging.setLogRecordFactory(redacting)
    # It quotes the value. Whoever reads the payload reports the field instead.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
