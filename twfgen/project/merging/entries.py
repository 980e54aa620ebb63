"""What the lock records of each definition that twfgen writes into a user's file."""

from twfgen.project.disk.lock import Entries
from twfgen.project.disk.recognition import is_known_from_format_1
from twfgen.project.merging import signatures
from twfgen.project.merging.python_file import PyDefinition, PythonFile

ADDED = ["added"]
"""The entry of an import."""


def definition_entries(file: PythonFile) -> Entries:
    """For each definition, its fingerprint and then its types."""
    return {
        each.key: [" ".join([file.fingerprint(each), *signatures.terms(each)])]
        for each in file.all_definitions()
    }


def import_entries(file: PythonFile) -> Entries:
    return {each.key: ADDED for each in file.imports}


def untouched_start(
    file: PythonFile, mine: PyDefinition, entries: list[str]
) -> int | None:
    """Where twfgen's own text starts; comments above that are the user's."""
    hashes = {each.split()[0] for each in entries}
    for start in range(mine.comments_start, mine.start + 1) if hashes else ():
        if file.fingerprint(mine, start) in hashes:
            return start
        if is_known_from_format_1(file.between(start, mine.own_end), hashes):
            return start
    return None
