"""Asks the Temporal server where a project's workers run how many runs a query finds."""

import asyncio
from collections.abc import Sequence
from concurrent import futures
from datetime import timedelta
from importlib import import_module
from typing import Any, NamedTuple

_PATIENCE = timedelta(seconds=10)


class Search(NamedTuple):
    namespace: str | None
    """None for the one that the environment names."""
    query: str


class NoAnswer(Exception):
    """The message says why the runs were not counted."""


class Server:
    """Connects as a worker does: by the `TEMPORAL_*` variables and the profile."""

    def __init__(self) -> None:
        try:
            # Only generated projects depend on the SDK.
            self._sdk = import_module("temporalio.client")
            configuration = import_module("temporalio.envconfig").ClientConfig
        except ImportError:
            raise NoAnswer("temporalio is not installed beside twfgen") from None
        try:
            self._config: dict[str, Any] = configuration.load_client_connect_config()
        except Exception as error:
            # The rest of the message quotes the file, which may hold an API key.
            raise NoAnswer(str(error).partition("\n")[0]) from None
        self.address: str | None = self._config.get("target_host")
        self.namespace: str | None = self._config.get("namespace")

    def count(self, searches: Sequence[Search]) -> int:
        # A development server on the default port would answer for no one's workers.
        if not self.address:
            raise NoAnswer("neither TEMPORAL_ADDRESS nor a profile names the server")
        # A thread of its own, in case the caller is already in an event loop.
        with futures.ThreadPoolExecutor(1) as pool:
            return int(pool.submit(asyncio.run, self._count(searches)).result())

    async def _count(self, searches: Sequence[Search]) -> int:
        try:
            connecting = self._sdk.Client.connect(**self._config)
            client = await asyncio.wait_for(connecting, _PATIENCE.total_seconds())
        except (RuntimeError, ValueError, TimeoutError):
            raise NoAnswer(f"no server answers at {self.address}") from None
        total = 0
        for namespace, query in searches:
            name = namespace or client.namespace
            there = self._sdk.Client(client.service_client, namespace=name)
            try:
                found = await there.count_workflows(query, rpc_timeout=_PATIENCE)
            except import_module("temporalio.service").RPCError as error:
                raise NoAnswer(f"{self.address} says: {error.message}") from None
            total += found.count
        return total
