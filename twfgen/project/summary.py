"""The few lines that end a run."""

from collections.abc import Iterator, Sequence

from twfgen.project.disk import lock
from twfgen.project.result import Result

_MOST_NAMED = 6


def summary(result: Result) -> Iterator[str]:
    if not result.written:
        if result.changes:
            count = counted(len(result.changes), "file")
            yield f"{count} would change. Run `twfgen scaffold` without --check."
        elif result.ok:
            yield "The project is up to date."
        return
    if not result.changes:
        yield "The project is up to date."
    for verb, paths in (
        ("Created", result.created),
        ("Updated", result.updated),
        ("Removed", result.removed),
        ("Kept your code in", result.kept),
    ):
        if named := [path for path in paths if path != lock.NAME]:
            listing = f": {_some(named)}" if len(named) <= 2 * _MOST_NAMED else "."
            yield f"{verb} {counted(len(named), 'file')}{listing}"
    if [change.path for change in result.changes] == [lock.NAME]:
        yield f"Updated {lock.NAME}."
    for path in result.backups:
        yield f"Your edits are saved in {path}"
    stubs: dict[str, list[str]] = {}
    for stub in result.stubs:
        stubs.setdefault(stub.path, []).append(stub.name)
    for path, names in stubs.items():
        yield f"{counted(len(names), 'stub')} to fill in {path}: {_some(names)}"
    yield from result.notes + result.advice
    if result.changes and result.ok:
        yield f"Next: {result.next_command}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
