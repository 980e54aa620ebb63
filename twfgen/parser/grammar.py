"""Has lark split a line into tokens and parse them, by grammar.lark, to a node."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple
from unicodedata import is_normalized

import lark

from twfgen.diagnostics import Position
from twfgen.parser import builders, declarations, expressions, limits, strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.machines import WITH_VARIABLES, machines
from twfgen.parser.tokens import Token, with_deployment_name

_END = "$END"
_DESCRIBED = {
    _END: "the end of the line",
    "<": "`<-`",
    "NAME": "a name",
    "DEPLOYMENT_NAME": "a name of letters, digits, `-` and `{holes}`",
    "STRING": "a quoted string",
}


class _Step(NamedTuple):
    """Builds one node of a parse tree, at the position of the token `first`."""

    build: Callable[..., Any]
    first: int
    parts: list[int]
    """Indices into the tokens' texts, then a None, then what earlier steps built."""


class _Refusal(NamedTuple):
    """Which token the grammar cannot take, and the terminals that it could."""

    token: int
    expected: set[str]


@cache
def first_words(start: str) -> frozenset[str]:
    """The keywords that a start symbol can begin with."""
    _, parser, terminals = machines()
    state: Any = parser.parse_interactive(start=start)
    choices = state.choices()
    return frozenset(text for text, name in terminals.items() if name in choices)


@cache
def builder(alias: str) -> Callable[..., Any]:
    """The function of that name, or else the class: `await_all` is AwaitAll."""
    modules = builders, declarations, expressions
    function = next((getattr(m, alias) for m in modules if hasattr(m, alias)), None)
    found: Callable[..., Any] = function or getattr(s, alias.title().replace("_", ""))
    return found


def tokenize(text: str, file: str, line: int) -> list[Token]:
    # `Lark.lex` takes three times as long, to make tokens that would be thrown away.
    lexer: Any = machines().lexer
    match, whole = lexer.scanner.match, lark.TextSlice(text, 0, len(text))
    tokens, start, end = [], len(text) - len(text.lstrip()), len(text)
    while start < end:
        if text[start].isspace():
            start += 1
            continue
        word, kind = match(whole, start)
        if kind == "SYMBOL":
            kind = word
        elif kind == "WORD" and word.isidentifier() and is_normalized("NFKC", word):
            kind = "NAME"
        tokens.append(Token(kind, word, Position(file, line, start + 1)))
        start += len(word)
    return tokens


def parse(start: str, tokens: list[Token]) -> Any:
    """The node that the tokens make. Raises BadSyntax."""
    known = machines().terminals
    shape = [t.text if t.kind == "NAME" and t.text in known else t.kind for t in tokens]
    plan = _plan(start, *shape)
    if not isinstance(plan, _Refusal):
        return _build(plan, tokens)
    index, expected = plan
    if "DEPLOYMENT_NAME" in expected and index < len(tokens):
        tokens = with_deployment_name(tokens, index)
        if tokens[index].kind == "DEPLOYMENT_NAME":
            return parse(start, tokens)
    found = [*tokens, Token(_END, "", tokens[-1].end)][index]
    raise BadSyntax(found.at, _complaint(found, expected))


def _build(steps: list[_Step], tokens: list[Token]) -> Any:
    values: list[Any] = [token.text for token in tokens]
    values.append(None)
    value_at = values.__getitem__
    may_be_deep = len(tokens) > limits.EXPRESSION_DEPTH.most
    depths: dict[s.Expression, int] = {}
    for build, first, parts in steps:
        values.append(node := build(tokens[first].at, *map(value_at, parts)))
        if may_be_deep and isinstance(node, s.Expression):
            _check_depth(node, depths)
    return node


@lru_cache(maxsize=4096)
def _plan(start: str, *shape: str) -> list[_Step] | _Refusal:
    """How to build any line of this shape, children first.

    A shape is a line's keywords, symbols and kinds of token, so many lines share one.
    """
    try:
        root = _tree(start, shape)
    except lark.UnexpectedToken as error:
        return _Refusal(error.token.start_pos or 0, error.expected)
    steps: list[_Step] = []
    indices = {id(None): len(shape)}
    for tree in root.iter_subtrees():
        is_template = tree.data == "string" and start in WITH_VARIABLES
        build = strings.interpolated if is_template else builder(tree.data)
        parts: list[Any] = [
            each.start_pos if isinstance(each, lark.Token) else indices[id(each)]
            for each in tree.children
        ]
        steps.append(_Step(build, tree.meta.start_pos, parts))
        indices[id(tree)] = len(shape) + len(steps)
    return steps


def _tree(start: str, shape: tuple[str, ...]) -> lark.Tree[Any]:
    """lark's parse tree, in which a token's `start_pos` is its index."""
    _, parser, terminals = machines()
    state = parser.parse_interactive(start=start)
    for index, word in enumerate([*shape, _END]):
        try:
            tree = state.feed_token(lark.Token(terminals.get(word, word), word, index))
        except lark.UnexpectedToken:
            if not (word in terminals and word.isidentifier()):
                raise
            # Where a keyword cannot stand, it is a name.
            state.feed_token(lark.Token("NAME", word, index))
    root: lark.Tree[Any] = tree
    return root


def _complaint(token: Token, terminals: set[str]) -> str:
    spellings = {name: text for text, name in machines().terminals.items()}
    expected = sorted(spellings.get(name, name) for name in terminals)
    at_end = token.kind == _END
    found = _DESCRIBED[_END] if at_end else f"`{token.text[:40]}`"
    if at_end and ":" in expected:
        return "expected `:` at the end of the line"
    if 0 < len(expected) <= 4 and "or" not in expected:
        choices = (_DESCRIBED.get(each, f"`{each}`") for each in expected)
        return f"expected {' or '.join(choices)}, found {found}"
    return "the line ends too soon" if at_end else f"unexpected {found}"


def _check_depth(node: s.Expression, depths: dict[s.Expression, int]) -> None:
    """Refuses an expression as soon as it is too deep for the passes that recurse."""
    most = limits.CHAINED_OPERATORS.most
    level = most // limits.EXPRESSION_DEPTH.most
    clauses = node.clauses if isinstance(node, s.Comprehension) else ()
    below = [depths.get(o, 0) for each in (node, *clauses) for o in walk.operands(each)]
    if isinstance(node, s.Binary):
        limit = limits.CHAINED_OPERATORS
        depths[node] = max(below[0] + 1, below[1] and below[1] + level)
    else:
        limit = limits.EXPRESSION_DEPTH
        depths[node] = max(below) + level if below else 0
    if depths[node] > most:
        raise limit.error(node.at)
