"""The hash of a text, as the lock file and releases record it."""

from hashlib import sha256


def digest(text: str | bytes) -> str:
    """It is exact, so layout changes it."""
    content = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return sha256(content).hexdigest()[:16]
