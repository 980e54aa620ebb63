"""Reads a definition from its line in column 1, the lines under it, and `@sdk` above."""

import re
from collections.abc import Iterator
from typing import Any, assert_never

from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import directives, options
from twfgen.parser import syntax as s
from twfgen.parser.errors import ParseError
from twfgen.parser.keywords import is_handler
from twfgen.parser.line_parser import attempt, read, read_signature
from twfgen.parser.lines import LogicalLine
from twfgen.parser.statements import Nesting, StatementReader

_SDKS = [
    *["go", "typescript", "python", "java", "dotnet", "ruby", "php", "rust", "swift"],
    *["haskell", "clojure", "perl", "erlang", "elixir"],
]
_NOT_RELATIVE = re.compile(r"$|/|[A-Za-z][A-Za-z0-9+.-]*:|.*\\")


class DefinitionReader:
    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._statements = StatementReader(diagnostics)

    def complete(self, line: LogicalLine, definition: s.Definition) -> None:
        """Fills in a definition of which only the first line has been read."""
        match definition:
            case s.Workflow():
                self._workflow(line, definition)
            case s.Activity():
                self._activity(line, definition)
            case s.Handler():
                self._handler(line, definition)
            case s.Operation(workflow=None):
                definition.body = self._statements.body(line, Nesting("operation"))
            case s.Operation():
                options.expect_no_block(line)
            case s.Service():
                operations = (self._member("operation", each) for each in line.children)
                definition.operations = tuple(operations)
            case s.Worker():
                definition.entries = tuple(map(_reference, line.children))
            case s.Namespace():
                definition.instances = tuple(map(_instance, line.children))
            case _:
                assert_never(definition)
        definition.notes = line.notes

    def _member(self, start: str, line: LogicalLine) -> Any:
        member = read_signature(start, line, self._diagnostics)
        self.complete(line, member)
        return member

    def _workflow(self, line: LogicalLine, workflow: s.Workflow) -> None:
        handlers = []
        seen: list[str] = []
        for child in line.children:
            word = child.word(0)
            if is_handler(child):
                handlers.append(self._member("handler", child))
            elif child.is_header("id_scheme"):
                self._id_scheme(child, workflow, first=not seen)
                line.absorb(child)
            elif child.is_header("default_options") and word not in seen:
                workflow.options = options.read_options(child)
                line.absorb(child)
            elif child.is_header("state") and len(child.tokens) == 2:
                child.hand_down()
                line.above += child.inside
                child.inside = []
                workflow.state += self._statements.body(child, Nesting("state"))
            else:
                break
            seen.append(word)
        del line.children[: len(seen)]
        workflow.handlers = tuple(handlers)
        workflow.body = self._statements.body(line, Nesting("workflow"))

    def _id_scheme(self, line: LogicalLine, workflow: s.Workflow, first: bool) -> None:
        if not first:
            self._diagnostics.error(
                line.at,
                "ID_SCHEME_MISPLACED",
                "a workflow has one ID scheme, on its first line",
                "move it up, or drop it",
            )
        scheme = options.read_id_scheme(self._diagnostics, line, workflow)
        workflow.id_scheme = workflow.id_scheme or scheme

    def _handler(self, line: LogicalLine, handler: s.Handler) -> None:
        if handler.kind == "signal" and handler.results:
            raise ParseError(
                line.at,
                "SYNTAX",
                "a signal has no result",
                "make it an `update`, or drop the `->`",
            )
        handler.options = options.take_options(line)
        nesting = Nesting("query" if handler.kind == "query" else "workflow")
        handler.body = self._statements.body(line, nesting)

    def _activity(self, line: LogicalLine, activity: s.Activity) -> None:
        directives.attach(self._diagnostics, line, activity, "activity")
        trailing = []
        if len(line.children) == 1 and line.children[0].is_header("default_options"):
            # Comments after the options are the body, however short.
            trailing, line.children[0].below = line.children[0].below, []
        activity.options = options.take_options(line, "default_options")
        line.inside += trailing
        activity.pseudocode = tuple(_pseudocode(line, ""))
        activity.body = self._statements.body(line, Nesting("activity"))


def _reference(line: LogicalLine) -> s.Reference:
    reference: s.Reference = read("worker_entry", line)
    options.expect_no_block(line)
    return reference


def _instance(line: LogicalLine) -> s.Instance:
    instance: s.Instance = read("namespace_entry", line)
    instance.options = options.take_options(line)
    options.expect_no_block(line)
    return instance


def _pseudocode(owner: LogicalLine, indent: str) -> Iterator[str]:
    def comments(texts: list[str]) -> Iterator[str]:
        return (f"{indent}# {text}".rstrip() for text in texts)

    yield from comments(owner.inside)
    for line in owner.children:
        yield from comments(line.above)
        beside = "" if line.beside is None else f"  # {line.beside}".rstrip()
        yield indent + line.text + beside
        yield from _pseudocode(line, indent + "    ")
        yield from comments(line.below)


def read_sdks(
    diagnostics: Diagnostics,
    annotations: list[LogicalLine],
    following: LogicalLine | None,
) -> tuple[s.Sdk, ...]:
    """The SDKs that stacked annotations name for the line that follows them."""
    error = diagnostics.error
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
            error(*misplaced_annotation(line).args)
        elif (sdk := _read_sdk(diagnostics, line)) is None:
            continue
        elif any(other.name == sdk.name for other in sdks):
            message = f"this worker already has `@sdk({sdk.name})`"
            error(line.at, "DUPLICATE_SDK", message, "keep one of them")
        else:
            sdks.append(sdk)
    return tuple(sdks)


def misplaced_annotation(line: LogicalLine) -> ParseError:
    return ParseError(
        line.at,
        "ANNOTATION_MISPLACED",
        "this annotation is not directly above a worker's definition",
        "put it there, in column 1 and with no blank line between",
    )


def _read_sdk(diagnostics: Diagnostics, line: LogicalLine) -> s.Sdk | None:
    error = diagnostics.error
    annotation = attempt("annotation", line)
    if annotation is None or len(annotation[1]) > 2 or line.children:
        remedy = 'write `@sdk(python)` or `@sdk(go, "cmd/worker/main.go")`'
        error(line.at, "SYNTAX", "this annotation cannot be read", remedy)
        return None
    first, entry = (*annotation[1], None, None)[:2]
    name = first.name if isinstance(first, s.Name) else getattr(first, "value", "")
    if name not in _SDKS:
        error(
            line.at,
            "UNKNOWN_SDK",
            f"there is no SDK `{name}`" if name else "`@sdk` names no SDK",
            did_you_mean(str(name), _SDKS) or f"use one of {', '.join(_SDKS)}",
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
