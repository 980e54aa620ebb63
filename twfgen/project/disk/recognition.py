"""Whether a text is one that twfgen generated, but for its layout."""

from twfgen.hashing import digest
from twfgen.project.disk import fingerprint, fingerprint_format_1, lock


def is_recorded(path: str, text: str, recorded: lock.Lock) -> bool:
    known = {each for words in recorded.hashes(path, lock.GENERATED) for each in words}
    return bool(known) and (
        digest(text) in known
        or fingerprint.of_file(path, text) in known
        or (path.endswith(".py") and fingerprint_format_1.of_python(text) in known)
    )
