"""Parses one logical line to its node, and says what is wrong if that fails."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from twfgen.diagnostics import Diagnostics, Position
from twfgen.parser import builders, expressions, grammar, limits, prose, strings
from twfgen.parser import syntax as s
from twfgen.parser.errors import Mismatch, ParseError
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import Token, with_deployment_name, with_each_in

_STATEMENTS = ("statement", "alternative", "race_case", "switch_case")
_RUNS = (*_STATEMENTS, "plain_line")
"""The start symbols of lines that have variables, which their strings can name."""
_PROSE_MARKERS: dict[str, Callable[[list[Token], prose.Fits], list[Token]]] = {
    **dict.fromkeys(("definition", "handler", "operation"), prose.mark_signature),
    **dict.fromkeys(_STATEMENTS, prose.mark_statement),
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


def read(start: str, line: LogicalLine, tokens: list[Token] | None = None) -> Any:
    """The line's node, with whatever is no expression in it as Prose."""
    return _read(start, line, tokens or line.tokens)[0]


def attempt(start: str, line: LogicalLine, tokens: list[Token] | None = None) -> Any:
    """As `read`, but None for a line that is something else."""
    try:
        return read(start, line, tokens)
    except ParseError as error:
        if error.code != "SYNTAX":
            raise
        return None


def read_signature(start: str, line: LogicalLine, diagnostics: Diagnostics) -> Any:
    """As `read`, with a warning for each type that is prose."""
    node, tokens = _read(start, line, line.tokens)
    for token in tokens:
        if token.kind == "PROSE":
            diagnostics.warning(
                token.at,
                "UNREADABLE_TYPE",
                f"`{token.text}` is not a type, so any value is accepted here",
                "write a name, `list[T]` or `map[string, T]`; a default is a literal",
            )
    return node


@cache
def builder(alias: str) -> Callable[..., Any]:
    """The function of that name, or else the class: `await_all` is AwaitAll."""
    function = getattr(builders, alias, None) or getattr(expressions, alias, None)
    found: Callable[..., Any] = function or getattr(s, alias.title().replace("_", ""))
    return found


def _read(
    start: str, line: LogicalLine, tokens: list[Token]
) -> tuple[Any, list[Token]]:
    """The node, and the tokens that it was made of in the end."""
    tokens, runs = _prepared(start, tokens), start in _RUNS
    try:
        try:
            node = _parse(runs, start, tokens)
        except Mismatch:
            if start not in _PROSE_MARKERS:
                raise
            tokens = _PROSE_MARKERS[start](tokens, partial(_fits, runs))
            node = _parse(runs, start, tokens)
    except Mismatch as mismatch:
        word = tokens[0].text
        form = _FORMS.get(f"{start} {word}") or _FORMS.get(start) or _FORMS.get(word)
        remedy = f"write {form}" if form else ""
        raise ParseError(mismatch.at, "SYNTAX", mismatch.message, remedy) from None
    if isinstance(node, s.Statement):
        node.text = line.text
    if isinstance(node, s.Statement | s.Definition):
        node.notes = line.notes
    return node, tokens


def _parse(runs: bool, start: str, tokens: list[Token]) -> Any:
    depth = expressions.DepthCheck()
    may_be_deep = len(tokens) > limits.EXPRESSION_DEPTH.most

    def build(alias: str, at: Position, parts: list[Any]) -> Any:
        make = strings.interpolated if runs and alias == "string" else builder(alias)
        node = make(at, *parts)
        if may_be_deep:
            depth.add(node)
        return node

    return grammar.parse(start, tokens, build)


def _fits(runs: bool, start: str, tokens: list[Token]) -> bool:
    try:
        _parse(runs, start, tokens)
    except Mismatch:
        return False
    return True


def _prepared(start: str, tokens: list[Token]) -> list[Token]:
    """Marks the tokens that only their place in the line tells apart."""
    word = tokens[0].text
    if start == "statement" and word == "for":
        return with_each_in(tokens)
    if start == "definition":
        return with_deployment_name(tokens, 1) if word == "namespace" else tokens
    if start == "namespace_entry":
        return with_deployment_name(tokens, 2) if word == "nexus" else tokens
    may_call = word in ("await", "detach", "promise", "nexus")
    if may_call and start in ("statement", "race_case"):
        for index, token in enumerate(tokens[:6]):
            before = tokens[index - 1].text if index else "await"
            if token.text == "nexus" and before in ("await", "detach", "-"):
                return with_deployment_name(tokens, index + 1)
    return tokens
