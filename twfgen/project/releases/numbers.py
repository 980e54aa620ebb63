"""Which releases a project has, and where the record of each lies."""

import re
from pathlib import Path

from twfgen.analysis.resolve.modules import STORE
from twfgen.project.disk.folder import Folder

RELEASES, MANIFEST = f"{STORE}/releases", "release.json"


def manifest_path(number: int) -> str:
    return f"{RELEASES}/{number}/{MANIFEST}"


def release_numbers(folder: Folder) -> list[int]:
    """Oldest first: those that are stored, and those that the lock says should be."""
    found = Path(folder.root, RELEASES).glob(f"*/{MANIFEST}")
    names = (each.parent.name for each in found)
    held = {int(each) for each in names if re.fullmatch("[1-9][0-9]{0,4}", each)}
    return sorted(held.union(folder.read_lock().releases()))
