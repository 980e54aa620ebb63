"""Opens a project's releases, whichever twfgen stored them."""

from typing import NamedTuple

from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.project.releases import format_1, store
from twfgen.project.releases.snapshot import release_numbers
from twfgen.project.releases.store import Release
from twfgen.settings import Settings


class Stored(NamedTuple):
    releases: list[Release]
    """Oldest first."""
    migration: list[Change]
    """What brings the store to the present format."""


def load(folder: Folder, settings: Settings) -> Stored:
    current: list[Release] = []
    migrated: list[Release] = []
    migration = format_1.Migration(folder, settings)
    for number in release_numbers(folder):
        manifest = store.read_manifest(folder, number)
        if manifest["format"] == store.FORMAT:
            current.append(store.from_manifest(folder, number, manifest))
        else:
            migrated.append(migration.release(number, manifest, [*current, *migrated]))
    store.require_code(folder, settings, current)
    releases = sorted([*current, *migrated], key=lambda each: each.number)
    changes = store.changes_to(folder, settings, current, releases, migration.texts)
    return Stored(releases, changes + migration.removals)
