"""What every command runs in."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from twfgen.diagnostics import Diagnostics, Position
from twfgen.project.disk.errors import ProjectError
from twfgen.project.result import Result

AnyPath = str | os.PathLike[str]
Designs = AnyPath | Sequence[AnyPath]
# Each `elif` nests in the one before it, and a design may have 500 of them.
_RECURSION_LIMIT = 10_000


@contextmanager
def command(strict: bool = False) -> Iterator[tuple[Result, Diagnostics]]:
    """Sets the interpreter up for compiling; at the end, puts the faults in the result."""
    result, diagnostics = Result(), Diagnostics()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield result, diagnostics
    except ProjectError as error:
        at, _, code, message, remedy = error.diagnostic
        diagnostics.error(at, code, message, remedy)
    except OSError as error:
        at = Position(str(error.filename or "."), 1, 1)
        diagnostics.error(at, "CANNOT_READ", f"cannot use this path: {error.strerror}")
    except RecursionError:
        at = Position(next(iter(diagnostics.sources), "."), 1, 1)
        message = "this design is nested too deeply to compile"
        diagnostics.error(
            at, "LIMIT_EXCEEDED", message, "move a part into a child workflow"
        )
    finally:
        sys.setrecursionlimit(limit)
    result.sources = diagnostics.sources
    for each in diagnostics.in_order():
        is_raised = strict and each.severity == "warning"
        result.diagnostics.append(
            each._replace(severity="error") if is_raised else each
        )


def as_paths(designs: Designs) -> list[str]:
    listed = [designs] if isinstance(designs, str | os.PathLike) else designs
    return [os.fspath(each) for each in listed]
