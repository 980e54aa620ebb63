"""Keeps what is slow to build from twfgen's own files, for later processes.

It lies beside twfgen's bytecode, which is trusted already, and not in a folder that all
users share. Where that cannot be written, each process builds for itself.
"""

import os
import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from threading import get_ident

from twfgen.hashing import digest

_PREFIX = cache_from_source(__file__).removesuffix(".pyc")


class Prebuilt:
    """`sources` are all that the content depends on, and they name its file."""

    def __init__(self, suffix: str, *sources: object) -> None:
        version = digest("\0".join(map(str, sources)))
        self._path = Path(f"{_PREFIX}.{version}.{suffix}")

    def read(self) -> bytes:
        """Empty if it has not been kept."""
        try:
            return self._path.read_bytes()
        except OSError:
            return b""

    def keep(self, content: bytes) -> None:
        if not sys.dont_write_bytecode:
            # Another process may be starting too, and must not read half a file.
            draft = Path(f"{self._path}.{os.getpid()}-{get_ident()}")
            with suppress(OSError):
                draft.write_bytes(content)
                draft.replace(self._path)
