"""Reads a design file. After an error, reading resumes at the next definition."""

import re
from pathlib import Path

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import annotations, directives, keyed, limits, strings
from twfgen.parser import syntax as s
from twfgen.parser.definitions import DefinitionReader
from twfgen.parser.lines import Layout, Line, begins_definition
from twfgen.parser.reader import Reader
from twfgen.parser.refusal import Refusal, too_large

_KEYWORDS = (
    "workflow",
    "activity",
    "worker",
    "namespace",
    "nexus",
    "package",
    "import",
)
_DEFINED_NAME = re.compile(r"\s*(?:nexus\s+service|\w+)\s+([\w{}-]+)")
_SAVE_AS_UTF8 = "save the design as UTF-8 text"


def parse_file(path: Path, shown: str, diagnostics: Diagnostics) -> s.File:
    """`shown` is the file's name in diagnostics."""
    start = Position(shown, 1, 1)
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            diagnostics.error(*_oversized(start, "bytes", limits.FILE_BYTES).args)
        else:
            return parse_text(data.decode("utf-8"), shown, diagnostics)
    except OSError as error:
        message = f"this file cannot be read: {error.strerror}"
        diagnostics.error(start, "FILE_UNREADABLE", message, "check its path")
    except UnicodeDecodeError as error:
        before = data[: error.start]
        column = len(before.rpartition(b"\n")[2].decode("utf-8")) + 1
        diagnostics.error(
            Position(shown, before.count(b"\n") + 1, column),
            "FILE_UNREADABLE",
            f"this file is not UTF-8: the byte 0x{data[error.start]:02X} suggests UTF-16, "
            "another encoding or a binary file",
            _SAVE_AS_UTF8,
        )
    return s.File(shown, None, (), ())


def parse_text(text: str, shown: str, diagnostics: Diagnostics) -> s.File:
    start = Position(shown, 1, 1)
    if len(text) > limits.FILE_BYTES:
        diagnostics.error(*_oversized(start, "bytes", limits.FILE_BYTES).args)
    elif "\0" in text:
        message = (
            "this file is not UTF-8: its NUL bytes suggest UTF-16 or a binary file"
        )
        diagnostics.error(start, "FILE_UNREADABLE", message, _SAVE_AS_UTF8)
    else:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") <= limits.FILE_LINES:
            source = diagnostics.sources[shown] = text.split("\n")
            return _FileReader(source, shown, diagnostics).read()
        diagnostics.error(*_oversized(start, "lines", limits.FILE_LINES).args)
    return s.File(shown, None, (), ())


def _oversized(at: Position, unit: str, limit: int) -> Refusal:
    what = f"this file has too many {unit}"
    return too_large(at, what, limit, "split the design into several files")


class _FileReader:
    def __init__(self, source: list[str], shown: str, diagnostics: Diagnostics) -> None:
        self._source = source
        self._layout = Layout(source, shown)
        self._diagnostics = diagnostics
        self._reader = Reader(shown, diagnostics)
        self._bodies = DefinitionReader(self._reader)
        self._package: s.Name | None = None
        self._imports: list[s.Import] = []
        self._definitions: list[s.Definition] = []
        self._broken: set[str] = set()

    def read(self) -> s.File:
        stacked: list[Line] = []
        recovering = False
        for line in self._layout.roots():
            text = self._source[line.at.line - 1]
            if recovering and not begins_definition(text):
                if line.children:
                    self._lose(text)
                continue
            recovering = False
            if line.word(0) == "@" and line.refusal is None:
                stacked.append(line)
                continue
            try:
                self._read_root(line, stacked)
            except Refusal as refusal:
                self._diagnostics.error(*refusal.args)
                self._lose(text)
                recovering = True
            stacked = []
        if stacked:
            annotations.read_sdks(self._reader, stacked, None)
        for stray in self._layout.stray_directives:
            directives.report_stray(self._reader, stray.at)
        return s.File(
            self._reader.file,
            self._package,
            tuple(self._imports),
            tuple(self._definitions),
            frozenset(self._broken),
        )

    def _lose(self, heading: str) -> None:
        if name := _DEFINED_NAME.match(heading):
            self._broken.add(name[1])

    def _read_root(self, line: Line, stacked: list[Line]) -> None:
        sdks = annotations.read_sdks(self._reader, stacked, line) if stacked else ()
        if line.refusal is not None:
            raise line.refusal
        if line.word(0) not in _KEYWORDS:
            raise Refusal(
                line.at,
                "SYNTAX",
                f"expected a definition, found `{line.word(0)[:40]}`",
                did_you_mean(line.word(0), _KEYWORDS)
                or "indent a statement under its workflow; begin a comment with `#`",
            )
        for annotation in reversed(stacked):
            annotation.last = line.last
            directives.apply_allows(self._reader, annotation)
            line.above[:0] = annotation.comments
            line.directives[:0] = annotation.directives
        directed = self._survey(line)
        node = self._reader.read("definition", line)
        if isinstance(node, s.Definition):
            self._bodies.complete(line, node)
            if isinstance(node, s.Worker):
                node.sdks = sdks
            self._definitions.append(node)
        else:
            keyed.expect_no_block(line)
            self._add_clause(line, node)
        for other in directed:
            directives.report_left_over(self._reader, other)

    def _survey(self, root: Line) -> list[Line]:
        """Deals with what any line may have, and returns those with directives."""
        directed = []
        pseudocode = root.word(0) == "activity"
        for line in list(root.walk()):
            if line.directives:
                directives.apply_allows(self._reader, line)
                directed.append(line)
            if "\\" in line.text and not pseudocode:
                self._report_escapes(line)
            if line.text.startswith("@") and not pseudocode:
                raise annotations.misplaced(line)
        return directed

    def _report_escapes(self, line: Line) -> None:
        for kind, text, number, column in line.tokens:
            if kind == "STRING" and (escape := strings.unknown_escape(text)):
                self._diagnostics.warning(
                    Position(line.at.file, number, column + escape.start()),
                    "LEX",
                    f"`{escape[0]}` is no escape in TWF, so it stays two characters",
                    'the only escapes are `\\"`, `\\\\` and `\\{name}`',
                )

    def _add_clause(self, line: Line, clause: s.Name | s.Import) -> None:
        late = bool(self._definitions or self._broken)
        if isinstance(clause, s.Import):
            self._imports.append(clause)
            if late:
                message = "an import cannot follow a definition"
                self._diagnostics.error(line.at, "SYNTAX", message, "move it up")
        elif late or self._imports or self._package:
            message = "a file has one `package` clause, before all else"
            self._diagnostics.error(
                line.at, "SYNTAX", message, "move it up, or drop it"
            )
        else:
            self._package = clause
