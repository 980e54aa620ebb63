"""Asks a Temporal server how many runs a query finds."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

_LOCAL_ADDRESS = "127.0.0.1:7233"
_PATIENCE = timedelta(seconds=10)


class Search(NamedTuple):
    """With no namespace, it is the one that the environment names."""

    namespace: str | None
    query: str


class Unreachable(Exception):
    """The message says why no server was asked."""


class Refused(Exception):
    """A server was reached, and gave no answer."""


def count_runs(searches: Sequence[Search]) -> list[int]:
    """Connects as a worker does: by the `TEMPORAL_*` variables and the profile."""
    from concurrent.futures import ThreadPoolExecutor

    # A thread of its own, in case the caller is already in an event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, _count(searches)).result()


async def _count(searches: Sequence[Search]) -> list[int]:
    try:
        from temporalio.client import Client
        from temporalio.envconfig import ClientConfig
        from temporalio.service import RPCError, RPCStatusCode
    except ImportError:
        raise Unreachable("temporalio is not installed beside twfgen") from None
    try:
        config = ClientConfig.load_client_connect_config()
    except Exception as error:
        # The rest of the message quotes the file, which may hold an API key.
        raise Refused(str(error).partition("\n")[0]) from None
    address = config.setdefault("target_host", _LOCAL_ADDRESS)
    try:
        connecting = Client.connect(**config)
        client = await asyncio.wait_for(connecting, _PATIENCE.total_seconds())
    except (RuntimeError, ValueError, TimeoutError):
        raise Unreachable(f"no server answers at {address}") from None
    counts = []
    for namespace, query in searches:
        there = Client(client.service_client, namespace=namespace or client.namespace)
        try:
            counts.append(
                (await there.count_workflows(query, rpc_timeout=_PATIENCE)).count
            )
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise Refused(f"{address} says: {error.message}") from None
            counts.append(0)
    return counts
