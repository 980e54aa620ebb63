"""Sets search attributes and the memo, within what the server would end a run over."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from temporalio import workflow
from temporalio.common import SearchAttributeKey, SearchAttributeUpdate

from .data.failures import reject
from .data.wire_format import for_payload
from .limits import size_of
from .next_run import MEMO_BYTES, upserted_keys

_ATTRIBUTE_BYTES = 1950
"""Bytes in a search attribute, to which the server's 2 kB adds the payload's metadata.
More is `PayloadTooLarge`."""


def attribute_update(
    key: SearchAttributeKey[Any], value: object
) -> SearchAttributeUpdate[Any]:
    """Null removes the attribute."""
    if value is None:
        return key.value_unset()
    kind, what = key.origin_value_type, f"the search attribute {key.name}"
    if isinstance(value, int | float) and kind in (int, float):
        most = 2**63 if kind is int else sys.float_info.max
        if not -most <= value < most:
            reject(f"{what} is out of range")
        # The SDK takes no int for a float.
        value = kind(value)
    # The SDK writes it as JSON in ASCII.
    elif (size := len(json.dumps(value, default=str))) > _ATTRIBUTE_BYTES:
        message = f"{what} has {size:,} bytes, and {_ATTRIBUTE_BYTES:,} fit"
        reject(message, "PayloadTooLarge")
    return key.value_set(bool(value) if kind is bool else value)


def upsert_memo(entries: Mapping[str, object]) -> None:
    """Null removes an entry. The next run, after continue-as-new, has them too."""
    others = (e for key, e in workflow.info().raw_memo.items() if key not in entries)
    sent = {key: for_payload(value) for key, value in entries.items()}
    if (size := size_of(sent) + sum(each.ByteSize() for each in others)) > MEMO_BYTES:
        message = f"the memo would have {size:,} bytes, and {MEMO_BYTES:,} fit"
        reject(message, "PayloadTooLarge")
    workflow.upsert_memo(sent)
    upserted_keys().update(entries)
