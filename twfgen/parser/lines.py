"""Turns text into a tree of logical lines, each with its tokens and its comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.language.comments import Comments
from twfgen.parser import limits
from twfgen.parser.errors import BadSyntax, ParseError
from twfgen.parser.grammar import tokenize
from twfgen.parser.tokens import CLOSERS, OPENERS, Token, spell

_DEFINITION = (
    r"(?:workflow|activity|worker|namespace|nexus\s+service|package)\s+[\w{]|import\s|@\w"
    r"|(?:record|enum|type|const|config)\s+\w+\s*(?:[:=]|$)"
)
_DIRECTIVE = re.compile(r"\s*twfgen\s*:\s*", re.IGNORECASE)
_RULER = r"[-=#*─═━]{3}"
_PAIRS = {"(": ")", "[": "]", "{": "}"}


class Comment(NamedTuple):
    at: Position
    text: str
    gap: bool


class LogicalLine:
    """A line of code, with any further lines that its brackets span."""

    def __init__(
        self, diagnostics: Diagnostics, at: Position, indent: str = ""
    ) -> None:
        self.diagnostics = diagnostics
        self.at = at
        self.indent = indent
        self.last = at.line
        self.text = ""
        self.tokens: list[Token] = []
        self.children: list[LogicalLine] = []
        self.above: list[str] = []
        self.beside: str | None = None
        self.below: list[str] = []
        self.inside: list[str] = []
        """The comments of a block that holds nothing else."""
        self.gap = False
        self.directives: list[LogicalLine] = []
        """Each holds the tokens that follow a `# twfgen:` above this line."""
        self.may_raise = False
        """Whether it begins like a `raise` statement, and not like prose."""
        self.fault: ParseError | None = None
        """On a line in column 1: why the lines under it could not be laid out."""

    @property
    def notes(self) -> Comments:
        return Comments(tuple(self.above), self.beside, tuple(self.below), self.gap)

    @property
    def comments(self) -> list[str]:
        beside = [] if self.beside is None else [self.beside]
        return [*self.above, *beside, *self.inside]

    def word(self, index: int) -> str:
        return self.tokens[index].text if index < len(self.tokens) else ""

    def is_header(self, word: str) -> bool:
        return self.tokens[0].text == word and self.word(1) == ":"

    def error(self, code: str, message: str, remedy: str) -> None:
        self.diagnostics.error(self.at, code, message, remedy)

    def warning(self, code: str, message: str, remedy: str) -> None:
        self.diagnostics.warning(self.at, code, message, remedy)

    def expect_no_block(self) -> None:
        if self.children:
            raise BadSyntax(
                self.children[0].at,
                "this line is indented, but the line above it opens no block",
                did_you_mean(self.children[0].word(0), ["options"])
                or "line it up with the line above, or put brackets around a long expression",
            )

    def walk(self) -> list["LogicalLine"]:
        lines = [self]
        for child in self.children:
            lines += child.walk() if child.children else (child,)
        return lines

    def absorb(self, other: "LogicalLine") -> None:
        """Take the comments of lines that become no statement of their own."""
        for line in other.walk():
            self.above += line.comments + line.below

    def hand_down(self) -> None:
        """Give the comments of a header such as `else:` to the lines under it."""
        if self.children:
            self.children[0].above[:0] = self.comments
            self.children[-1].below += self.below
        else:
            self.inside = self.comments + self.below


def begins_definition(text: str) -> bool:
    return re.match(_DEFINITION, text) is not None


class Layout:
    """Reads the lines of a file. After an error it skips to the next definition."""

    def __init__(self, diagnostics: Diagnostics, file: str) -> None:
        self._diagnostics = diagnostics
        self._source = diagnostics.sources[file]
        self._file = file
        self._next = 0
        self._open: list[LogicalLine] = []
        self._comments: list[Comment] = []

    def roots(self) -> Iterator[LogicalLine]:
        """Each line in column 1, once all that is under it has been read."""
        gap = False
        while self._next < len(self._source):
            text = self._take()
            code = text.lstrip()
            if not code:
                gap = True
                continue
            width = len(text) - len(code)
            at = Position(self._file, self._next, width + 1)
            if code[0] == "#":
                self._comments.append(Comment(at, _comment_text(code), gap))
                gap = False
                continue
            line = LogicalLine(self._diagnostics, at, text[:width])
            line.gap, gap = gap, False
            if self._comments:
                self._place_comments(line)
            if not width or not self._open:
                yield from self._open[:1]
                self._open = [line]
            try:
                self._read(line, text)
                if width:
                    self._nest(line)
            except ParseError as error:
                self._open[0].fault = error
                while not self._ends_definition():
                    self._take()
        self._place_comments(LogicalLine(self._diagnostics, Position(self._file, 0, 0)))
        yield from self._open[:1]

    def _take(self) -> str:
        self._next += 1
        return self._source[self._next - 1].rstrip()

    def _ends_definition(self) -> bool:
        source = self._source
        return self._next == len(source) or begins_definition(source[self._next])

    def _read(self, line: LogicalLine, text: str) -> None:
        """Tokenize a line, and those after it for as long as a bracket is open."""
        brackets: list[Token] = []
        length = 0
        while True:
            length += len(text)
            limits.LINE_CHARACTERS.check(length, line.at)
            tokens = tokenize(text, self._file, self._next)
            if tokens and tokens[-1].kind == "COMMENT":
                comment = tokens.pop()
                text = text[: comment.at.column - 1]
                self._beside(line, comment)
            line.tokens += tokens
            _balance(tokens, brackets)
            if not brackets:
                break
            if self._ends_definition():
                bracket, at = brackets[0].text, brackets[0].at
                message = f"this `{bracket}` is never closed"
                raise ParseError(at, "LEX", message, f"add the `{_PAIRS[bracket]}`")
            text = self._take()
        line.last = self._next
        line.text = text.strip() if line.last == line.at.line else spell(line.tokens)

    def _beside(self, line: LogicalLine, comment: Token) -> None:
        at, text = comment.at, _comment_text(comment.text)
        if _DIRECTIVE.match(text):
            self._report_stray_directive(at)
        elif at.line == line.at.line:
            line.beside = text
        else:
            line.above.append(text)

    def _nest(self, line: LogicalLine) -> None:
        """Put an indented line under its parent."""
        opened, indent = self._open, line.indent
        if opened[0] is line:
            message = "this line is indented, but no definition is open"
            raise BadSyntax(line.at, message, "begin definitions in column 1")
        if odd := indent.strip(" \t"):
            message = f"the indentation holds the character U+{ord(odd[0]):04X}"
            remedy = "indent with plain spaces or with tabs"
            raise ParseError(line.at, "LEX", message, remedy)
        while len(opened[-1].indent) >= len(indent):
            opened.pop()
        parent = opened[-1]
        wanted = parent.children[-1].indent if parent.children else indent
        if indent != wanted or not indent.startswith(parent.indent):
            if len(set(indent + wanted + parent.indent)) > 1:
                message = "the indentation mixes tabs and spaces"
                remedy = "indent with one or the other"
            else:
                message = "the indentation matches no enclosing block"
                remedy = "line it up with the block that it belongs to"
            raise ParseError(line.at, "LEX", message, remedy)
        limits.BLOCKS.check(len(opened), line.at)
        parent.children.append(line)
        opened.append(line)

    def _place_comments(self, line: LogicalLine) -> None:
        """Give the waiting comments to this line, or to the blocks that end before it."""
        leading = False
        comments = self._comments if line.indent else self._without_banners(line)
        for comment in comments:
            ended = None if leading else self._ended_by(comment, line)
            if ended is None and not leading:
                leading, line.gap = True, comment.gap
            if marker := _DIRECTIVE.match(comment.text):
                if ended is None and line.at.line:
                    line.directives.append(self._directive(comment, marker.end()))
                else:
                    self._report_stray_directive(comment.at)
            elif ended is not None:
                ended.append(comment.text)
            else:
                if comment.gap and line.above:
                    line.above.append("")
                line.above.append(comment.text)
        self._comments = []

    def _directive(self, comment: Comment, start: int) -> LogicalLine:
        directive = LogicalLine(self._diagnostics, comment.at)
        # Blanks stand for the marker, so that the tokens keep their columns.
        width = len(self._source[comment.at.line - 1].rstrip())
        tokens = tokenize(
            comment.text[start:].rjust(width), self._file, comment.at.line
        )
        directive.tokens = [token for token in tokens if token.kind != "COMMENT"]
        return directive

    def _report_stray_directive(self, at: Position) -> None:
        message = "this directive stands above no statement"
        remedy = "put it on a line of its own, above the statement and indented like it"
        self._diagnostics.error(at, "DIRECTIVE_MISPLACED", message, remedy)

    def _without_banners(self, line: LogicalLine) -> list[Comment]:
        """The waiting comments, less those about the file or a whole section of it."""
        paragraphs: list[list[Comment]] = []
        for comment in self._comments:
            if comment.gap or not paragraphs:
                paragraphs.append([])
            paragraphs[-1].append(comment)
        kept = []
        for index, paragraph in enumerate(paragraphs):
            attached = index == len(paragraphs) - 1 and not line.gap
            banner = (index == 0 and not self._open) or any(
                re.match(_RULER, comment.text) for comment in paragraph
            )
            if banner and not attached:
                paragraph = [
                    c for c in paragraph if c.at.column > 1 or _DIRECTIVE.match(c.text)
                ]
            kept += paragraph
        return kept

    def _ended_by(self, comment: Comment, following: LogicalLine) -> list[str] | None:
        """Where a comment goes that is indented more deeply than the next line."""
        width, next_width = comment.at.column - 1, len(following.indent)
        if width <= next_width or not self._open:
            return None
        last = self._open[-1]
        if width > len(last.indent) >= next_width:
            return last.inside if last.text.endswith(":") else last.below
        for line in reversed(self._open):
            if next_width < len(line.indent) <= width:
                return line.below
        return None


def _balance(tokens: list[Token], brackets: list[Token]) -> None:
    """Keeps the stack of open brackets."""
    for token in tokens:
        if token.kind in OPENERS:
            brackets.append(token)
            limits.BRACKETS.check(len(brackets), token.at)
        elif token.kind in CLOSERS:
            del brackets[-1:]
        elif token.kind == "OPEN_QUOTE":
            remedy = 'end it with `"` on the same line'
            raise ParseError(token.at, "LEX", "this string is never closed", remedy)


def _comment_text(comment: str) -> str:
    return comment[1:].removeprefix(" ")
