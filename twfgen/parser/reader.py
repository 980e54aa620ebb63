"""Reads one logical line with the grammar, and says what is wrong if that fails."""

from collections.abc import Callable
from typing import Any

from twfgen.diagnostics import Diagnostics, Position
from twfgen.parser import limits, prose
from twfgen.parser.expressions import DepthGauge
from twfgen.parser.lalr import Mismatch, Parser
from twfgen.parser.lines import Line
from twfgen.parser.nodes import NodeBuilder
from twfgen.parser.refusal import Refusal
from twfgen.parser.tokens import Token, with_deployment_name

_SIGNATURES = ("definition", "handler", "operation")
_MARKERS: dict[str, Callable[[list[Token], prose.Fits], list[Token]]] = {
    **dict.fromkeys(_SIGNATURES, prose.mark_signature),
    **dict.fromkeys(
        ("statement", "alternative", "race_case", "switch_case"), prose.mark_statement
    ),
    "plain_line": prose.mark_assignment,
}

# How to write a line: by its start symbol and first word, or by one of the two.
_FORMS = {
    "definition workflow": "`workflow Name(input: Type) -> (Result):`",
    "definition activity": "`activity Name(input: Type) -> (Result):`",
    "definition worker": "`worker name:`",
    "definition namespace": "`namespace name:`",
    "definition nexus": "`nexus service Name:`",
    "definition package": "`package name`",
    "definition import": '`import "module/path"` or `import alias "module/path"`',
    "annotation": '`@sdk(python)` or `@sdk(go, "cmd/worker/main.go")`',
    "handler": "`signal Name(input: Type):` or `update Name(input: Type) -> (Result):`",
    "operation": "`async Name workflow Backing` or `sync Name(input: Type) -> (Result):`",
    "worker_entry": "`workflow Name`, `activity Name` or `nexus service Name`",
    "namespace_entry": "`worker name` or `nexus endpoint Name`",
    "setting": "`key: value`",
    "race_case": "a case such as `signal Name:`, `timer(5m):` or `activity Name() -> result:`",
    "switch_case": "`case value:` or `else:`",
    "alternative": "`else:` or `else if (condition):`, with its block on the next lines",
    "activity": "`activity Name(arguments) -> result`",
    "workflow": "`workflow Name(arguments) -> result`",
    "nexus": "`nexus Endpoint Service.Operation(arguments) -> result`",
    "detach": "`detach workflow Name(arguments)` or `detach nexus ...`, with no `->`",
    "await": "`await timer(5m)`, `await signal Name`, `await name`, `await all:` or `await one:`",
    "promise": "`promise name <- activity Name(arguments)`, then `await name -> result`",
    "signal": "`signal handle.Name(arguments)` to send, or `await signal Name` to wait",
    "condition": "`condition name`",
    "set": "`set name` for a condition, or `name = value` for a variable",
    "unset": "`unset name`",
    "close": "`close complete(result)`, `close fail(error)` or `close continue_as_new(arguments)`",
    "if": "`if (condition):`, with its block on the next lines",
    "switch": "`switch (value):`",
    "for": "`for:`, `for (condition):` or `for (item in items):`",
    "while": "`for (condition):`",
}


class Reader:
    def __init__(self, file: str, diagnostics: Diagnostics) -> None:
        self.file = file
        self.diagnostics = diagnostics
        self._builder = NodeBuilder()
        self._parser = Parser(self._builder, file)

    def read(self, start: str, line: Line, tokens: list[Token] | None = None) -> Any:
        """The line's node, with whatever is no expression in it as Prose."""
        self._builder.text, self._builder.notes = line.text, line.notes
        self._builder.interpolates = start in _MARKERS and start not in _SIGNATURES
        tokens = _prepared(start, line.text, tokens or line.tokens)
        try:
            return self._parse(start, tokens)
        except Mismatch:
            if start in _MARKERS:
                tokens = _MARKERS[start](tokens, self._fits)
        try:
            node = self._parse(start, tokens)
        except Mismatch as mismatch:
            word = tokens[0][1]
            form = (
                _FORMS.get(f"{start} {word}") or _FORMS.get(start) or _FORMS.get(word)
            )
            remedy = f"write {form}" if form else ""
            raise Refusal(mismatch.at, "SYNTAX", mismatch.message, remedy) from None
        if start in _SIGNATURES:
            self._report_unread_types(tokens)
        return node

    def attempt(self, start: str, line: Line, tokens: list[Token] | None = None) -> Any:
        """As `read`, but None for a line that is something else."""
        try:
            return self.read(start, line, tokens)
        except Refusal as refusal:
            if refusal.code != "SYNTAX":
                raise
            return None

    def at(self, token: Token) -> Position:
        return Position(self.file, token[2], token[3])

    def _parse(self, start: str, tokens: list[Token]) -> Any:
        gauge = DepthGauge() if len(tokens) > limits.EXPRESSION_DEPTH else None
        return self._parser.parse(start, tokens, gauge)

    def _fits(self, start: str, tokens: list[Token]) -> bool:
        try:
            self._parse(start, tokens)
        except Mismatch:
            return False
        return True

    def _report_unread_types(self, tokens: list[Token]) -> None:
        for token in tokens:
            if token[0] == "PROSE":
                self.diagnostics.warning(
                    self.at(token),
                    "UNREADABLE_TYPE",
                    f"`{token[1]}` is not a type, so any value is accepted here",
                    "write a name, `list[T]` or `map[string, T]`; a default is a literal",
                )


def _prepared(start: str, text: str, tokens: list[Token]) -> list[Token]:
    """Marks the tokens that only their place in the line tells apart."""
    word = tokens[0][1]
    if start == "statement" and word == "for":
        return _with_each_in(tokens)
    if start == "definition":
        return with_deployment_name(tokens, 1) if word == "namespace" else tokens
    if start == "namespace_entry":
        return with_deployment_name(tokens, 2) if word == "nexus" else tokens
    if "nexus" in text and start in ("statement", "race_case"):
        for index, token in enumerate(tokens[:6]):
            before = tokens[index - 1][1] if index else "await"
            leads = word in ("await", "detach", "promise", "nexus")
            if token[1] == "nexus" and leads and before in ("await", "detach", "-"):
                return with_deployment_name(tokens, index + 1)
    return tokens


def _with_each_in(tokens: list[Token]) -> list[Token]:
    """Marks the `in` of `for (item in items)`, and drops the `each` of `for each`."""
    words = [token[1] for token in tokens[:8]]
    if "in" not in words:
        return tokens
    index = words.index("in")
    head = tokens[1:index]
    names = [token for token in head if token[0] == "NAME"]
    if len(names) > 1 and names[0][1] == "each" and names[0] != head[-1]:
        following = head[head.index(names[0]) + 1]
        if following[0] != ",":
            head.remove(names[0])
    shape = "".join("n" if token[0] == "NAME" else token[0] for token in head)
    if shape not in ("n", "(n", "n,n", "(n,n", "(n,n)") or head[-1][1] == "not":
        return tokens
    return [tokens[0], *head, ("_EACH_IN", *tokens[index][1:]), *tokens[index + 1 :]]
