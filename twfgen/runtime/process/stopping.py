"""Stopping the worker process, even if an activity will not stop.

The SDK waits for every activity to return, and Python for every thread. An activity
may also block the event loop, so nothing here depends on that loop.
"""

import asyncio
import faulthandler
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import Any, NoReturn

from temporalio import activity
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    Interceptor,
)

from .deploying import PACKAGE

_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_STANDARD_ERROR = 2
_log = logging.getLogger(PACKAGE)


class Stop(Interceptor):
    """The first signal asks the workers to drain, and sets a time for the process to
    end. A second ends it at once. As an interceptor, it knows what is still running."""

    def __init__(self, allowed: timedelta) -> None:
        self.requested = asyncio.Event()
        self.allowed = allowed
        """From the request to the end of the process."""
        self.last_act: Callable[[], None] = lambda: None
        """Runs if the process is ended by force."""
        self._loop = asyncio.get_running_loop()
        self._has_begun = False
        self._running: dict[bytes, str] = {}

    def intercept_activity(
        self, next: ActivityInboundInterceptor
    ) -> ActivityInboundInterceptor:
        return _Listing(next, self._running)

    def on_signals(self) -> None:
        handled = count()
        for each in _SIGNALS:
            signal.signal(each, lambda number, _: self._signalled(number, handled))
        # A handler waits for the main thread, which may be stuck in a C library.
        reader, self._writer = socket.socketpair()
        self._writer.setblocking(False)
        earlier = signal.set_wakeup_fd(self._writer.fileno())
        threading.Thread(target=self._hear, args=(reader, earlier), daemon=True).start()

    def begin(self) -> None:
        """Safe in any thread, and in a signal handler."""
        if self._has_begun:
            return
        self._has_begun = True
        seconds = self.allowed.total_seconds()
        # This timer needs no interpreter lock, so it fires even if the next cannot.
        faulthandler.dump_traceback_later(seconds + 1, exit=True, file=_STANDARD_ERROR)
        timer = threading.Timer(seconds, self._give_up)
        timer.daemon = True
        timer.start()
        with suppress(RuntimeError):  # The loop has closed already.
            self._loop.call_soon_threadsafe(self.requested.set)

    def _hear(self, reader: socket.socket, earlier: int) -> None:
        heard = count()
        while number := reader.recv(1):
            # The event loop learns of its own signals in the same way.
            with suppress(OSError):
                os.write(earlier, number)
            if number[0] in _SIGNALS:
                self._signalled(number[0], heard)

    def _signalled(self, number: int, so_far: Iterator[int]) -> None:
        if next(so_far):
            self._exit(128 + number)
        self.begin()

    def _give_up(self) -> None:
        running = ", ".join(self._running.copy().values())
        _log.error(
            "Exiting by force, %g s after the stop began. Still running: %s",
            self.allowed.total_seconds(),
            running or "no activity, but a thread or the clean-up in app.py",
        )
        self._exit(1)

    def _exit(self, status: int) -> NoReturn:
        try:
            self.last_act()
        finally:
            os._exit(status)


class _Listing(ActivityInboundInterceptor):
    def __init__(
        self, next: ActivityInboundInterceptor, running: dict[bytes, str]
    ) -> None:
        super().__init__(next)
        self._running = running

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        call = activity.info()
        self._running[call.task_token] = f"{call.activity_type} of {call.workflow_id}"
        try:
            return await super().execute_activity(input)
        finally:
            self._running.pop(call.task_token, None)
