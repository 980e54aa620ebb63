"""Does one job on a second core, in a process that twfgen has to itself."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

allowed = False
"""Only the command line sets this: forking is not safe under a caller's threads."""


@contextmanager
def meanwhile(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Yields a function that gives the job's result. The job must change nothing.

    If the child fails, that function does the job again, and raises what it raises.
    """
    if not (allowed and hasattr(os, "fork") and (os.cpu_count() or 1) > 1):
        yield job
        return
    import pickle

    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as to_parent:
                pickle.dump(job(), to_parent)
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> T:
        try:
            done: T = pickle.load(from_child)
        except (EOFError, pickle.UnpicklingError):
            return job()
        return done

    try:
        with open(reading, "rb") as from_child:
            yield result
    finally:
        if child:
            os.waitpid(child, 0)
