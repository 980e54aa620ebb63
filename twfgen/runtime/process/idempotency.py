"""A key that lets another system recognise a repeated request."""

import json
import uuid

from temporalio import activity


def idempotency_key(purpose: str = "") -> str:
    """A UUID that is the same on every attempt of this activity call, and on no other.

    An activity that makes several requests gives each its own `purpose`. A workflow
    that is reset or retried as a whole is a new run, whose calls have new keys.
    """
    info = activity.info()
    call = [info.workflow_id, info.workflow_run_id, info.activity_id, purpose]
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(call)))
