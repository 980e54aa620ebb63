"""Reads a definition from its line in column 1, the lines under it, and `@sdk` above."""

import re
from collections.abc import Iterator
from typing import Any

from twfgen.diagnostics import did_you_mean
from twfgen.parser import directives, options
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax, ParseError
from twfgen.parser.keywords import is_handler
from twfgen.parser.line_parser import attempt, read
from twfgen.parser.lines import LogicalLine
from twfgen.parser.statements import Nesting, read_body

_SDKS = [
    *["go", "typescript", "python", "java", "dotnet", "ruby", "php", "rust", "swift"],
    *["haskell", "clojure", "perl", "erlang", "elixir"],
]
_NOT_RELATIVE = r"$|/|[A-Za-z][A-Za-z0-9+.-]*:|.*\\"


def read_definition(start: str, line: LogicalLine) -> Any:
    """The node of a line that is no statement, with all that stands under it."""
    node = read(start, line)
    match node:
        case s.Workflow():
            _fill_workflow(line, node)
        case s.Activity():
            _fill_activity(line, node)
        case s.Handler():
            if node.kind == "signal" and node.results:
                remedy = "make it an `update`, or drop the `->`"
                raise BadSyntax(line.at, "a signal has no result", remedy)
            node.options = options.take_options(line)
            nesting = Nesting(
                "query" if node.kind == "query" else "workflow", node.kind
            )
            node.body = read_body(line, nesting)
        case s.Operation(workflow=None):
            node.body = read_body(line, Nesting("operation"))
        case s.Service():
            node.operations = _members("operation", line)
        case s.Worker():
            node.entries = _members("worker_entry", line)
        case s.Namespace():
            node.instances = _members("namespace_entry", line)
        case s.RecordDeclaration():
            line.children = [each for each in line.children if each.text != "pass"]
            node.fields = _members("record_field", line)
        case s.EnumDeclaration():
            _fill_enum(line, node)
        case s.Instance():
            node.options = options.take_options(line)
            line.expect_no_block()
        case _:
            line.expect_no_block()
    if isinstance(node, s.Definition):
        directives.attach(line, node)
        node.notes = line.notes
    return node


def _members(start: str, owner: LogicalLine) -> Any:
    return tuple(read_definition(start, line) for line in owner.children)


def _fill_enum(header: LogicalLine, enum: s.EnumDeclaration) -> None:
    written = [(header, value) for value in enum.values]
    for line in header.children:
        line.expect_no_block()
        written += [(line, value) for value in read("labels", line)]
        # Away from its line, a comment has to say which value it is about.
        if remarks := line.comments + line.below:
            header.above.append(f"{line.text.rstrip(',')}: {' '.join(remarks)}")
    if not written:
        remedy = f"write `enum {enum.name}: first, second`, or list them under it"
        raise BadSyntax(header.at, "this enum has no values", remedy)
    values: dict[str, None] = {}
    for line, value in written:
        if value in values:
            message = f"`{enum.name}` already has the value `{value}`"
            line.error("DUPLICATE_VALUE", message, "remove one of them")
        values[value] = None
    enum.values = tuple(values)


def _fill_workflow(line: LogicalLine, workflow: s.Workflow) -> None:
    seen: list[str] = []
    handlers = []
    for child in line.children:
        if is_handler(child):
            handlers.append(read_definition("handler", child))
        elif child.is_header("id_scheme"):
            if seen:
                message = "a workflow has one ID scheme, on its first line"
                child.error("ID_SCHEME_MISPLACED", message, "move it up, or drop it")
            scheme = options.read_id_scheme(child, workflow)
            workflow.id_scheme = workflow.id_scheme or scheme
            line.absorb(child)
        elif child.is_header("default_options") and "default_options" not in seen:
            workflow.options = options.read_options(child)
            line.absorb(child)
        elif child.is_header("state") and len(child.tokens) == 2:
            child.hand_down()
            line.above += child.inside
            child.inside = []
            workflow.state += read_body(child, Nesting("state"))
        else:
            break
        seen.append(child.word(0))
    del line.children[: len(seen)]
    workflow.handlers = tuple(handlers)
    workflow.body = read_body(line, Nesting("workflow"))


def _fill_activity(line: LogicalLine, activity: s.Activity) -> None:
    trailing = []
    if len(line.children) == 1 and line.children[0].is_header("default_options"):
        # Comments after the options are the body, however short.
        trailing, line.children[0].below = line.children[0].below, []
    activity.options = options.take_options(line, "default_options")
    line.inside += trailing
    activity.pseudocode = tuple(_pseudocode(line, ""))
    activity.body = read_body(line, Nesting("activity"))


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


def read_sdks(annotations: list[LogicalLine], is_worker: bool) -> tuple[s.Sdk, ...]:
    """The SDKs that stacked annotations name for the line that follows them."""
    sdks: dict[str, s.Sdk] = {}
    for line in annotations:
        if line.word(1) != "sdk":
            message = f"there is no annotation `@{line.word(1)}`"
            line.error("UNKNOWN_ANNOTATION", message, "the only one is `@sdk(name)`")
        elif not is_worker or _has_blank_under(line):
            line.diagnostics.error(*misplaced_annotation(line).args)
        elif (sdk := _sdk(line)) and sdks.setdefault(sdk.name, sdk) is not sdk:
            message = f"this worker already has `@sdk({sdk.name})`"
            line.error("DUPLICATE_SDK", message, "keep one of them")
    return tuple(sdks.values())


def _has_blank_under(line: LogicalLine) -> bool:
    """Whether a blank line comes before the next line of code."""
    source = line.diagnostics.sources[line.at.file]
    texts = (source[index].strip() for index in range(line.last, len(source)))
    return not next(text for text in texts if not text.startswith("#"))


def misplaced_annotation(line: LogicalLine) -> ParseError:
    message = "this annotation is not directly above a worker's definition"
    remedy = "put it there, in column 1 and with no blank line between"
    return ParseError(line.at, "ANNOTATION_MISPLACED", message, remedy)


def _sdk(line: LogicalLine) -> s.Sdk | None:
    annotation = attempt("annotation", line)
    if annotation is None or line.children:
        remedy = 'write `@sdk(python)` or `@sdk(go, "cmd/worker/main.go")`'
        line.error("SYNTAX", "this annotation cannot be read", remedy)
        return None
    _, first, entry = annotation
    name = first.name if isinstance(first, s.Name) else getattr(first, "value", "")
    if name not in _SDKS:
        message = f"there is no SDK `{name}`" if name else "`@sdk` names no SDK"
        remedy = did_you_mean(str(name), _SDKS) or f"use one of {', '.join(_SDKS)}"
        line.error("UNKNOWN_SDK", message, remedy)
        return None
    path = getattr(entry, "value", None)
    if entry is not None and (
        not isinstance(path, str) or re.match(_NOT_RELATIVE, path)
    ):
        message = "the entry file is not a relative path"
        remedy = 'quote a path with `/` between its parts: "cmd/worker/main.go"'
        line.diagnostics.error(entry.at, "INVALID_IMPL_PATH", message, remedy)
        path = None
    return s.Sdk(line.at, name, path)
