"""Reads the `@sdk(...)` lines above a worker."""

import re

from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.lines import Line
from twfgen.parser.reader import Reader
from twfgen.parser.refusal import Refusal

SDKS = [
    "go",
    "typescript",
    "python",
    "java",
    "dotnet",
    "ruby",
    "php",
    "rust",
    "swift",
    "haskell",
    "clojure",
    "perl",
    "erlang",
    "elixir",
]
_NOT_RELATIVE = re.compile(r"$|/|[A-Za-z][A-Za-z0-9+.-]*:|.*\\")


def read_sdks(
    reader: Reader, annotations: list[Line], following: Line | None
) -> tuple[s.Sdk, ...]:
    """The SDKs that stacked annotations name for the line that follows them."""
    error = reader.diagnostics.error
    sdks: list[s.Sdk] = []
    for line, below in zip(annotations, [*annotations[1:], following], strict=True):
        if line.word(1) != "sdk":
            message = f"there is no annotation `@{line.word(1)}`"
            error(
                line.at, "UNKNOWN_ANNOTATION", message, "the only one is `@sdk(name)`"
            )
        elif not (
            following and following.word(0) == "worker" and below and below.adjoins
        ):
            error(*misplaced(line).args)
        elif (sdk := _read_sdk(reader, line)) is None:
            continue
        elif any(other.name == sdk.name for other in sdks):
            message = f"this worker already has `@sdk({sdk.name})`"
            error(line.at, "DUPLICATE_SDK", message, "keep one of them")
        else:
            sdks.append(sdk)
    return tuple(sdks)


def misplaced(line: Line) -> Refusal:
    return Refusal(
        line.at,
        "ANNOTATION_MISPLACED",
        "this annotation is not directly above a worker's definition",
        "put it there, in column 1 and with no blank line between",
    )


def _read_sdk(reader: Reader, line: Line) -> s.Sdk | None:
    error = reader.diagnostics.error
    annotation = reader.attempt("annotation", line)
    if annotation is None or len(annotation[1]) > 2 or line.children:
        remedy = 'write `@sdk(python)` or `@sdk(go, "cmd/worker/main.go")`'
        error(line.at, "SYNTAX", "this annotation cannot be read", remedy)
        return None
    first, entry = (*annotation[1], None, None)[:2]
    name = first.name if isinstance(first, s.Name) else getattr(first, "value", "")
    if name not in SDKS:
        error(
            line.at,
            "UNKNOWN_SDK",
            f"there is no SDK `{name}`" if name else "`@sdk` names no SDK",
            did_you_mean(str(name), SDKS) or f"use one of {', '.join(SDKS)}",
        )
        return None
    path = getattr(entry, "value", None)
    if entry is not None and (not isinstance(path, str) or _NOT_RELATIVE.match(path)):
        error(
            entry.at,
            "INVALID_IMPL_PATH",
            "the entry file is not a relative path",
            'quote a path with `/` between its parts: "cmd/worker/main.go"',
        )
        path = None
    return s.Sdk(line.at, name, path)
