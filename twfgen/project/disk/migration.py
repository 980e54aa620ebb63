"""Reads a lock file of format 1, which twfgen 0.1.0 wrote.

That format says neither which releases exist nor whose each helper is, so both are
worked out from the files that 0.1.0 left.
"""

import re
from collections.abc import Callable

from twfgen.project.disk import lock

_FROZEN = re.compile(r"/releases/release_(\d{1,5})/")
_VERSION_ROW = re.compile(
    r"^\| +\d+ +\| +(\d{1,5}(?:, \d{1,5})*) +\| +`+ ?WorkflowType", re.MULTILINE
)
_CALLER = re.compile(r"(.*)/(?:workflows/\w+|services)\.py")
_WORKFLOW = re.compile(r"""@workflow\.defn\(\s*name=["'](\w+)""")
_HELPER_CALL = re.compile(r"\bhelpers\.(\w+)\(")
_NOT_HELPERS = ("import ", "__doc__")
_NO_CALLER = "-"


def migrate(old: lock.Lock, read: Callable[[str], str]) -> None:
    _list_releases(old, read)
    _place_helpers(old, read)


def helper_callers(recorded: lock.Lock, path: str) -> dict[str, set[str]]:
    """If 0.1.0 was the last to scaffold, the workflows that called each helper of a file.

    An operation is among them as `lock.UNKNOWN`.
    """
    places = recorded.places(path).items() if recorded.was_migrated else ()
    callers = {name: {each.split()[0] for each in known} for name, known in places}
    return {name: each for name, each in callers.items() if each != {_NO_CALLER}}


def _list_releases(old: lock.Lock, read: Callable[[str], str]) -> None:
    """Each workflow's page has a table of its versions, with their releases."""
    numbers = []
    for path in old.paths():
        numbers += _FROZEN.findall(path)
        if path.endswith(".md") and old.hashes(path, lock.GENERATED):
            for listed in _VERSION_ROW.findall(read(path)):
                numbers += listed.split(",")
    old.add_releases(map(int, numbers))


def _place_helpers(old: lock.Lock, read: Callable[[str], str]) -> None:
    """A helper belongs to the workflows whose modules call it."""
    callers: dict[tuple[str, str], list[str]] = {}
    for path in old.paths():
        if path.endswith("/helpers.py"):
            for part in old.definitions(path):
                if not part.startswith(_NOT_HELPERS):
                    callers[path, part] = []
    for path in old.paths():
        if (found := _CALLER.fullmatch(path)) and not _FROZEN.search(path):
            text = read(path)
            owner = next(iter(_WORKFLOW.findall(text)), lock.UNKNOWN)
            for name in _HELPER_CALL.findall(text):
                callers.get((f"{found[1]}/helpers.py", name), []).append(owner)
    for (path, name), owners in callers.items():
        for owner in owners or [_NO_CALLER]:
            old.add(path, f"{owner} {lock.UNKNOWN} {lock.UNKNOWN}", lock.PLACE + name)
