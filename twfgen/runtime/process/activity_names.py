"""The name that `@activity.defn` gave a function.

The SDK has no accessor for it, but tells it to a client's interceptors. So a client
with no connection is asked to start the activity, and an interceptor keeps the name.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from temporalio.client import (
    Client,
    Interceptor,
    OutboundInterceptor,
    StartActivityInput,
)

DYNAMIC = ""
"""Stands for the name of an activity that takes any name."""


class _Named(Exception):
    pass


class _Stopping(OutboundInterceptor):
    async def start_activity(self, input: StartActivityInput) -> NoReturn:
        raise _Named(input.activity_type)


class _Listening(Interceptor):
    def intercept_client(self, next: OutboundInterceptor) -> OutboundInterceptor:
        return _Stopping(next)


_NO_CONNECTION: Any = None
_client = Client(_NO_CONNECTION, interceptors=[_Listening()])


def activity_name(function: Callable[..., Any]) -> str | None:
    """None if the function is no activity."""
    try:
        # Nothing on the way to the interceptor waits, so this needs no event loop.
        _client.start_activity(function, id="", task_queue="").send(None)
    except _Named as named:
        return str(named)
    except ValueError:
        return DYNAMIC
    except TypeError:
        return None
    raise RuntimeError("This version of temporalio does not tell an activity's name.")
