"""Whether a text is one that twfgen generated, but for its layout."""

from collections.abc import Container

from twfgen.hashing import digest
from twfgen.project.disk import fingerprint, lock


def is_recorded(path: str, text: str, recorded: lock.Lock) -> bool:
    known = {each for words in recorded.hashes(path, lock.GENERATED) for each in words}
    return bool(known) and (
        digest(text) in known
        or fingerprint.of_file(path, text) in known
        or (path.endswith(".py") and is_known_from_format_1(text, known))
    )


def is_known_from_format_1(python: str, hashes: Container[str]) -> bool:
    """A lock may have kept some hashes from that format."""
    # Its patterns are slow to compile, and a project that nobody edited needs none.
    from twfgen.project.disk import fingerprint_format_1

    return fingerprint_format_1.of_python(python) in hashes
