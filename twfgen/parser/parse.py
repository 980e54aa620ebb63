"""Reads a design file. After an error, reading resumes at the next definition."""

import re
from pathlib import Path

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import directives, limits, options, strings
from twfgen.parser import syntax as s
from twfgen.parser.definitions import DefinitionReader, misplaced_annotation, read_sdks
from twfgen.parser.errors import ParseError
from twfgen.parser.grammar import first_words
from twfgen.parser.line_parser import read_signature
from twfgen.parser.lines import Layout, LogicalLine, begins_definition

_DEFINED_NAME = re.compile(r"\s*(?:nexus\s+service|\w+)\s+([\w{}-]+)")
_SAVE_AS_UTF8 = "save the design as UTF-8 text"


def parse_file(path: Path, shown: str, diagnostics: Diagnostics) -> s.File:
    """`shown` is the file's name in diagnostics."""
    try:
        text = _load(path, Position(shown, 1, 1))
    except ParseError as error:
        diagnostics.error(*error.args)
        return s.File(shown)
    return parse_text(text, shown, diagnostics)


def parse_text(text: str, shown: str, diagnostics: Diagnostics) -> s.File:
    try:
        source = diagnostics.sources[shown] = _split(text, Position(shown, 1, 1))
    except ParseError as error:
        diagnostics.error(*error.args)
        return s.File(shown)
    return _FileReader(source, shown, diagnostics).read()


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
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    limits.FILE_LINES.check(len(lines) - 1, start)
    return lines


class _FileReader:
    def __init__(self, source: list[str], shown: str, diagnostics: Diagnostics) -> None:
        self._source = source
        self._layout = Layout(source, shown)
        self._diagnostics = diagnostics
        self._file = s.File(shown)
        self._bodies = DefinitionReader(diagnostics)
        self._definitions: list[s.Definition] = []

    def read(self) -> s.File:
        stacked: list[LogicalLine] = []
        recovering = False
        for line in self._layout.roots():
            text = self._source[line.at.line - 1]
            if recovering and not begins_definition(text):
                if line.children:
                    self._note_broken(text)
                continue
            recovering = False
            if line.word(0) == "@" and line.error is None:
                stacked.append(line)
                continue
            try:
                self._read_root(line, stacked)
            except ParseError as error:
                self._diagnostics.error(*error.args)
                self._note_broken(text)
                recovering = True
            stacked = []
        if stacked:
            read_sdks(self._diagnostics, stacked, None)
        for stray in self._layout.stray_directives:
            directives.report_stray(self._diagnostics, stray.at)
        self._file.definitions = tuple(self._definitions)
        return self._file

    def _note_broken(self, heading: str) -> None:
        if name := _DEFINED_NAME.match(heading):
            self._file.broken.add(name[1])

    def _read_root(self, line: LogicalLine, stacked: list[LogicalLine]) -> None:
        sdks = read_sdks(self._diagnostics, stacked, line) if stacked else ()
        if line.error is not None:
            raise line.error
        keywords = first_words("definition")
        if line.word(0) not in keywords:
            raise ParseError(
                line.at,
                "SYNTAX",
                f"expected a definition, found `{line.word(0)[:40]}`",
                did_you_mean(line.word(0), keywords)
                or "indent a statement under its workflow; begin a comment with `#`",
            )
        for annotation in reversed(stacked):
            annotation.last = line.last
            directives.apply_allows(self._diagnostics, annotation)
            line.above[:0] = annotation.comments
            line.directives[:0] = annotation.directives
        directed = self._check_lines(line)
        node = read_signature("definition", line, self._diagnostics)
        if isinstance(node, s.Definition):
            self._bodies.complete(line, node)
            if isinstance(node, s.Worker):
                node.sdks = sdks
            self._definitions.append(node)
        else:
            options.expect_no_block(line)
            self._add_clause(line, node)
        for other in directed:
            directives.report_left_over(self._diagnostics, other)

    def _check_lines(self, root: LogicalLine) -> list[LogicalLine]:
        """Deals with what any line may have, and returns those with directives."""
        directed = []
        pseudocode = root.word(0) == "activity"
        for line in list(root.walk()):
            if line.directives:
                directives.apply_allows(self._diagnostics, line)
                directed.append(line)
            if "\\" in line.text and not pseudocode:
                self._report_escapes(line)
            if line.text.startswith("@") and not pseudocode:
                raise misplaced_annotation(line)
        return directed

    def _report_escapes(self, line: LogicalLine) -> None:
        for kind, text, at in line.tokens:
            if kind == "STRING" and (escape := strings.unknown_escape(text)):
                self._diagnostics.warning(
                    at._replace(column=at.column + escape.start()),
                    "LEX",
                    f"`{escape[0]}` is no escape in TWF, so it stays two characters",
                    'the only escapes are `\\"`, `\\\\` and `\\{name}`',
                )

    def _add_clause(self, line: LogicalLine, clause: s.Name | s.Import) -> None:
        file, error = self._file, self._diagnostics.error
        late = bool(self._definitions or file.broken)
        if isinstance(clause, s.Import):
            file.imports.append(clause)
            if late:
                message = "an import cannot follow a definition"
                error(line.at, "SYNTAX", message, "move it up")
        elif late or file.imports or file.package:
            message = "a file has one `package` clause, before all else"
            error(line.at, "SYNTAX", message, "move it up, or drop it")
        else:
            file.package = clause
