"""The hash of a text, as the lock file and releases record it."""

from hashlib import sha256


def digest(text: str) -> str:
    """It is exact, so layout changes it."""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
