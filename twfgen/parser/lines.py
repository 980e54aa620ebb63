"""Turns text into a tree of logical lines, each with its tokens and its comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twfgen.diagnostics import Position
from twfgen.parser import limits
from twfgen.parser.errors import ParseError
from twfgen.parser.grammar import tokenize
from twfgen.parser.syntax import Notes
from twfgen.parser.tokens import CLOSERS, OPENERS, Token, spell

_DEFINITION = re.compile(
    r"(?:workflow|activity|worker|namespace|nexus\s+service|package)\s+[\w{]|import\s|@\w"
)
_DIRECTIVE = re.compile(r"\s*twfgen\s*:\s*", re.IGNORECASE)
_RULER = re.compile(r"[-=#*─═━]{3}")
_PAIRS = {"(": ")", "[": "]", "{": "}"}


class Comment(NamedTuple):
    at: Position
    text: str
    gap: bool = False


class LogicalLine:
    """A line of code, with any further lines that its brackets span."""

    def __init__(self, at: Position, indent: str) -> None:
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
        self.adjoins = True
        """Whether no blank line parts it, or its comments, from the line before."""
        self.directives: list[Comment] = []
        self.error: ParseError | None = None
        """On a line in column 1: why the lines under it could not be laid out."""

    @property
    def notes(self) -> Notes:
        return Notes(tuple(self.above), self.beside, tuple(self.below), self.gap)

    @property
    def comments(self) -> list[str]:
        beside = [] if self.beside is None else [self.beside]
        return [*self.above, *beside, *self.inside]

    def word(self, index: int) -> str:
        return self.tokens[index].text if index < len(self.tokens) else ""

    def is_header(self, word: str) -> bool:
        return self.tokens[0].text == word and self.word(1) == ":"

    def walk(self) -> Iterator["LogicalLine"]:
        yield self
        for child in self.children:
            yield from child.walk()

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
    return _DEFINITION.match(text) is not None


class Layout:
    """Reads the lines of a file. After an error it skips to the next definition."""

    def __init__(self, source: list[str], file: str) -> None:
        self.stray_directives: list[Comment] = []
        """Directives that stand above no line."""
        self._source = source
        self._file = file
        self._next = 0
        self._open: list[LogicalLine] = []
        self._comments: list[Comment] = []

    def roots(self) -> Iterator[LogicalLine]:
        """Each line in column 1, once all that is under it has been read."""
        source = self._source
        gap = False
        while self._next < len(source):
            text = source[self._next].rstrip()
            self._next += 1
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
            line = LogicalLine(at, text[:width])
            line.gap, line.adjoins, gap = gap, not gap, False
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
                self._open[0].error = error
                self._skip_to_definition()
        self._place_comments(LogicalLine(Position(self._file, 0, 0), ""))
        yield from self._open[:1]

    def _skip_to_definition(self) -> None:
        source = self._source
        while self._next < len(source) and not begins_definition(source[self._next]):
            self._next += 1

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
            if self._next == len(self._source) or begins_definition(
                self._source[self._next]
            ):
                bracket, _, at = brackets[0]
                message = f"this `{bracket}` is never closed"
                raise ParseError(at, "LEX", message, f"add the `{_PAIRS[bracket]}`")
            text = self._source[self._next].rstrip()
            self._next += 1
        line.last = self._next
        line.text = text.strip() if line.last == line.at.line else spell(line.tokens)

    def _beside(self, line: LogicalLine, comment: Token) -> None:
        at, text = comment.at, _comment_text(comment.text)
        if _DIRECTIVE.match(text):
            self.stray_directives.append(Comment(at, text))
        elif at.line == line.at.line:
            line.beside = text
        else:
            line.above.append(text)

    def _nest(self, line: LogicalLine) -> None:
        """Put an indented line under its parent."""
        opened, indent = self._open, line.indent
        if opened[0] is line:
            raise ParseError(
                line.at,
                "SYNTAX",
                "this line is indented, but no definition is open",
                "begin definitions in column 1",
            )
        if odd := indent.strip(" \t"):
            raise ParseError(
                line.at,
                "LEX",
                f"the indentation holds the character U+{ord(odd[0]):04X}",
                "indent with plain spaces or with tabs",
            )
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
        line.adjoins &= not any(comment.gap for comment in self._comments)
        comments = self._comments if line.indent else self._without_banners(line)
        for comment in comments:
            ended = None if leading else self._ended_by(comment, line)
            if ended is None and not leading:
                leading, line.gap = True, comment.gap
            if directive := _DIRECTIVE.match(comment.text):
                if ended is None and line.at.line:
                    text = comment.text[directive.end() :]
                    line.directives.append(Comment(comment.at, text))
                else:
                    self.stray_directives.append(comment)
            elif ended is not None:
                ended.append(comment.text)
            else:
                if comment.gap and line.above:
                    line.above.append("")
                line.above.append(comment.text)
        self._comments = []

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
                _RULER.match(comment.text) for comment in paragraph
            )
            kept += [
                comment
                for comment in paragraph
                if attached
                or not banner
                or comment.at.column > 1
                or _DIRECTIVE.match(comment.text)
            ]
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
