"""Reads a design file. After an error, reading resumes at the next definition."""

import re
from pathlib import Path
from typing import Any

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import directives, keywords, limits, strings
from twfgen.parser import syntax as s
from twfgen.parser.definitions import misplaced_annotation, read_definition, read_sdks
from twfgen.parser.errors import BadSyntax, ParseError
from twfgen.parser.grammar import first_words
from twfgen.parser.lines import Layout, LogicalLine, begins_definition

TYPES_SUFFIX = ".types"

_DEFINED_NAME = r"\s*(?:nexus\s+service|\w+)\s+([\w{}-]+)"
_SAVE_AS_UTF8 = "save the design as UTF-8 text"


def parse_file(path: Path, shown: str, diagnostics: Diagnostics) -> s.File:
    """`shown` is the file's name in diagnostics."""
    try:
        return parse_text(_load(path, Position(shown, 1, 1)), shown, diagnostics)
    except ParseError as error:
        diagnostics.error(*error.args)
        return s.File(shown)


def parse_text(text: str, shown: str, diagnostics: Diagnostics) -> s.File:
    try:
        diagnostics.sources[shown] = _split(text, Position(shown, 1, 1))
    except ParseError as error:
        diagnostics.error(*error.args)
        return s.File(shown)
    return _read_file(shown, diagnostics)


def _load(path: Path, start: Position) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES.most + 1)
        limits.FILE_BYTES.check(len(data), start)
        return data.decode("utf-8")
    except OSError as error:
        message = f"this file cannot be read: {error.strerror}"
        raise ParseError(start, "FILE_UNREADABLE", message, "check its path") from None
    except UnicodeDecodeError as error:
        before = data[: error.start].decode("utf-8").split("\n")
        at = Position(start.file, len(before), len(before[-1]) + 1)
        message = (
            f"this file is not UTF-8: the byte 0x{data[error.start]:02X} suggests UTF-16, "
            "another encoding or a binary file"
        )
        raise ParseError(at, "FILE_UNREADABLE", message, _SAVE_AS_UTF8) from None


def _split(text: str, start: Position) -> list[str]:
    limits.FILE_BYTES.check(len(text), start)
    if "\0" in text:
        message = (
            "this file is not UTF-8: its NUL bytes suggest UTF-16 or a binary file"
        )
        raise ParseError(start, "FILE_UNREADABLE", message, _SAVE_AS_UTF8)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    limits.FILE_LINES.check(len(lines) - 1, start)
    return lines


def _read_file(shown: str, diagnostics: Diagnostics) -> s.File:
    # A release's copy of a file has a further suffix.
    is_types = TYPES_SUFFIX in Path(shown).suffixes[-2:] and not shown.endswith(".twf")
    file = s.File(shown, is_types=is_types)
    definitions: list[s.Definition] = []
    annotations: list[LogicalLine] = []
    recovering = False
    for line in Layout(diagnostics, shown).roots():
        text = diagnostics.sources[shown][line.at.line - 1]
        recovering = recovering and not begins_definition(text)
        if recovering:
            if line.children:
                _note_broken(file, text)
        elif line.word(0) == "@" and line.fault is None:
            annotations.append(line)
        else:
            try:
                node = _read_root(line, annotations)
                if is_types and not isinstance(node, s.Declaration | s.Name | s.Import):
                    message = f"a `{TYPES_SUFFIX}` file holds only declarations"
                    raise BadSyntax(line.at, message, "move this to a `.twf` file")
                if isinstance(node, s.Definition):
                    definitions.append(node)
                else:
                    _add_clause(file, line, node, bool(definitions or file.broken))
            except ParseError as error:
                diagnostics.error(*error.args)
                _note_broken(file, text)
                recovering = True
            annotations = []
    read_sdks(annotations, is_worker=False)
    file.definitions = tuple(definitions)
    return file


def _note_broken(file: s.File, heading: str) -> None:
    if name := re.match(_DEFINED_NAME, heading):
        file.broken.add(name[1])


def _read_root(root: LogicalLine, annotations: list[LogicalLine]) -> Any:
    word = root.word(0)
    sdks = read_sdks(annotations, is_worker=word == "worker")
    if root.fault is not None:
        raise root.fault
    start = "declaration" if word in first_words("declaration") else "definition"
    if word not in first_words(start):
        raise BadSyntax(
            root.at,
            f"expected a definition, found `{word[:40]}`",
            did_you_mean(word, first_words("definition") | first_words("declaration"))
            or "indent a statement under its workflow; begin a comment with `#`",
        )
    for annotation in reversed(annotations):
        annotation.last = root.last
        directives.apply_allows(annotation)
        root.above[:0] = annotation.comments
        root.directives[:0] = annotation.directives
    lines = root.walk()
    for line in lines:
        if line.directives:
            directives.apply_allows(line)
        if word != "activity":
            _check_text(line)
    keywords.mark_raises(lines)
    node = read_definition(start, root)
    if isinstance(node, s.Worker):
        node.sdks = sdks
    for line in lines:
        for directive in line.directives:
            directives.report_left_over(directive)
    return node


def _check_text(line: LogicalLine) -> None:
    """Looks for what only an activity's pseudocode may hold."""
    for token in line.tokens if "\\" in line.text else ():
        if token.kind == "STRING" and (escape := strings.unknown_escape(token.text)):
            line.diagnostics.warning(
                token.at._replace(column=token.at.column + escape.start()),
                "LEX",
                f"`{escape[0]}` is no escape in TWF, so it stays two characters",
                'the only escapes are `\\"`, `\\\\` and `\\{name}`',
            )
    if line.text.startswith("@"):
        raise misplaced_annotation(line)


def _add_clause(
    file: s.File, line: LogicalLine, clause: s.Name | s.Import, is_late: bool
) -> None:
    if isinstance(clause, s.Import):
        file.imports.append(clause)
        if is_late:
            line.error("SYNTAX", "an import cannot follow a definition", "move it up")
    elif is_late or file.imports or file.package:
        message = "a file has one `package` clause, before all else"
        line.error("SYNTAX", message, "move it up, or drop it")
    else:
        file.package = clause
