"""Makes the fingerprints of generated files, which means parsing all their Python."""

import json
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryFile

from twfgen.hashing import digest
from twfgen.prebuilt import Prebuilt
from twfgen.project.disk import fingerprint

_ABOVE_TWFGEN = Path(__file__).parents[2]


class Fingerprinting:
    """It starts at once, and goes on in another process. It must be closed.

    A pool of `concurrent.futures` would fork, or else import, the caller's own program.
    """

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts, self._held = texts, ExitStack()
        self._process: Popen[bytes] | None = None
        command = [sys.executable, "-S", "-m", fingerprint.__name__]
        # Writing to a pipe would wait for the process to start reading.
        with suppress(OSError), TemporaryFile() as given:
            given.write(json.dumps(texts).encode())
            given.seek(0)
            process = Popen(
                [*command, str(sys.getrecursionlimit())],
                cwd=_ABOVE_TWFGEN,
                stdin=given,
                stdout=PIPE,
                stderr=DEVNULL,
            )
            self._process = self._held.enter_context(process)
            self._held.callback(process.terminate)

    def result(self) -> dict[str, str]:
        """By path. They are made here if the other process has failed."""
        answer = self._process.communicate()[0] if self._process else b""
        try:
            return dict(json.loads(answer))
        except ValueError:
            return fingerprint.of_files(self._texts)

    def close(self) -> None:
        self._held.close()


def of_copied(text: str) -> str:
    """For a module of twfgen's own, which is the same in every project."""
    kept = Prebuilt("fingerprint", text, _algorithm())
    if not (found := kept.read()).isalnum():
        kept.keep(found := fingerprint.of_python(text).encode())
    return found.decode()


@cache
def _algorithm() -> str:
    return digest(Path(fingerprint.__file__).read_bytes())
