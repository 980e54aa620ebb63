"""A data converter that writes durations outside records as Go does."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import DataConverter

from ..workflow.data.records import to_nanoseconds


def _encoded(value: Any) -> Any:
    if isinstance(value, timedelta):
        return to_nanoseconds(value)
    if isinstance(value, list | tuple):
        return [_encoded(item) for item in value]
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    return value


class NanosecondPayloadConverter(PydanticPayloadConverter):
    def to_payloads(self, values: Sequence[Any]) -> list[Payload]:
        return super().to_payloads([_encoded(value) for value in values])


nanosecond_data_converter = DataConverter(
    payload_converter_class=NanosecondPayloadConverter
)
