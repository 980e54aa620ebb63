"""A call as JSON, for another run to make."""

import base64
from collections.abc import Sequence
from typing import Any

from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from typing_extensions import TypedDict

from .values import adapter_for
from .wire_format import for_payload


class PackedCall(TypedDict):
    name: str
    arguments: list[str]
    options: dict[str, Any]


def packed(
    name: str, arguments: Sequence[object], options: object, options_type: type
) -> PackedCall:
    payloads = workflow.payload_converter().to_payloads([*map(for_payload, arguments)])
    return {
        "name": name,
        "arguments": [
            base64.b64encode(p.SerializeToString()).decode() for p in payloads
        ],
        "options": adapter_for(options_type).dump_python(options, mode="json"),
    }


def unpacked(call: PackedCall, options_type: type) -> tuple[str, list[RawValue], Any]:
    payloads = (Payload.FromString(base64.b64decode(a)) for a in call["arguments"])
    options = adapter_for(options_type).validate_python(call["options"])
    return call["name"], [*map(RawValue, payloads)], options
