"""Formats generated Python with ruff or black, many files at a time.

ruff comes first even for black, which takes half as long over code that needs no change.
Neither reads any configuration, so a design gives the same text on every machine.
"""

import ast
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from threading import Thread

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from twfgen.project.disk.errors import ProjectError
from twfgen.settings import Formatter

_ARGUMENTS: Mapping[Formatter, list[str]] = {
    "ruff": ["format", "--isolated", "--no-respect-gitignore"],
    "black": ["--config", os.devnull, "--fast"],
}
_SHARED = ["--quiet", "--no-cache", "--target-version", "py311", "."]
_WORTH_A_POOL = 120_000
"""From this many characters on, black's command gains more from using every core than
it spends on starting."""


def formatted(texts: Mapping[str, str], formatter: Formatter) -> dict[str, str]:
    """`texts` are modules by path, and so is the result."""
    if not texts:
        return {}
    with closing(Formatting(texts, formatter)) as formatting:
        return formatting.result()


class Formatting:
    """It starts at once, in another process. Close it to give up on the result."""

    def __init__(self, texts: Mapping[str, str], formatter: Formatter) -> None:
        self._texts, self._formatter = texts, formatter
        # Removing what was just rewritten can wait for the disk, 2 ms for each file.
        self._tidying = Thread(target=self._tidy)
        with self._temporary_files(), ExitStack() as self._held:
            self._folder = self._held.enter_context(
                TemporaryDirectory(prefix="twfgen-")
            )
            for path, copy in self._copies():
                with open(copy, "wb") as file:
                    file.write(texts[path].encode())
            self._start("ruff")
            if formatter == "black" and sum(map(len, texts.values())) > _WORTH_A_POOL:
                self._wait()
                self._start("black")
            self._held = self._held.pop_all()

    def result(self) -> dict[str, str]:
        if self._running == self._formatter:
            return self._read()
        try:
            # This is slow to import, and most projects never need it.
            import black.mode

            mode = black.Mode(target_versions={black.mode.TargetVersion.PY311})
            texts = self._read().items()
            return {path: black.format_str(text, mode=mode) for path, text in texts}
        except (ImportError, ValueError, AssertionError) as error:
            raise self._failure("black", str(error)) from error

    def close(self) -> None:
        if self._tidying.is_alive():
            self._tidying.join()
        self._tidy()

    def _tidy(self) -> None:
        with suppress(OSError):
            self._held.close()

    def _copies(self) -> Iterator[tuple[str, str]]:
        for number, path in enumerate(self._texts):
            yield path, f"{self._folder}{os.sep}m{number}.py"

    def _read(self) -> dict[str, str]:
        self._wait()
        texts = {}
        with self._temporary_files():
            for path, copy in self._copies():
                with open(copy, "rb", buffering=0) as file:
                    texts[path] = file.read().decode()
        self._tidying.start()
        return texts

    def _start(self, tool: Formatter) -> None:
        self._running = tool
        try:
            start = (
                [find_ruff_bin()] if tool == "ruff" else [sys.executable, "-m", tool]
            )
            command = [*start, *_ARGUMENTS[tool], *_SHARED]
            process = Popen(command, cwd=self._folder, stdout=DEVNULL, stderr=PIPE)
        except OSError as error:
            raise self._failure(tool, error.strerror or "it was not found") from error
        self._process = self._held.enter_context(process)
        self._held.callback(process.terminate)

    def _wait(self) -> None:
        _, errors = self._process.communicate()
        if status := self._process.returncode:
            said = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise self._failure(self._running, said or f"status {status}")

    def _failure(self, tool: Formatter, cause: str) -> ProjectError:
        """It raises a better error if the text itself is at fault."""
        for path, text in self._texts.items():
            _require_python(path, text)
        return ProjectError(
            tool,
            "CANNOT_FORMAT",
            f"the formatter failed: {cause}",
            f"nothing was changed; install {tool} again, beside twfgen",
        )

    @contextmanager
    def _temporary_files(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ProjectError(
                error.filename or self._formatter,
                "CANNOT_WRITE",
                f"cannot write the temporary files for {self._formatter}: "
                f"{error.strerror}",
                "nothing was changed; put that right and run the command again",
            ) from error


def _require_python(path: str, text: str) -> None:
    try:
        ast.parse(text)
    except SyntaxError as error:
        raise ProjectError(
            path,
            "BAD_TEMPLATE",
            f"what was generated for this file is not valid Python: {error.msg}",
            "if you override its template, correct that; otherwise report this",
            error.lineno or 1,
        ) from error
