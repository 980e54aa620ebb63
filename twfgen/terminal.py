"""Writes to the user's terminal, whatever it can show."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

from twfgen import report
from twfgen.diagnostics import Diagnostic

_SECONDS_BEFORE_PROGRESS, _SECONDS_BETWEEN_UPDATES = 0.5, 0.05


def show_diagnostics(
    diagnostics: Sequence[Diagnostic], sources: Mapping[str, list[str]]
) -> None:
    if diagnostics:
        text = report.render(diagnostics, sources, has_colour())
        click.echo(printable(text).rstrip("\n"), err=True)


def has_colour() -> bool:
    return sys.stderr.isatty() and not os.environ.get("NO_COLOR")


def printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """One line on a terminal, from when a run has taken a while until it ends."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    steps, done, started = [""], threading.Event(), time.monotonic()

    def show() -> None:
        if done.wait(_SECONDS_BEFORE_PROGRESS):
            return
        while not done.wait(_SECONDS_BETWEEN_UPDATES):
            seconds = time.monotonic() - started
            click.echo(f"\r{steps[-1]} ({seconds:.0f} s)\x1b[K", nl=False, err=True)
        click.echo("\r\x1b[K", nl=False, err=True)

    thread = threading.Thread(target=show)
    thread.start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()
