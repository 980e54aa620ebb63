"""Has lark split a line into tokens and parse them, by grammar.lark, to a node."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any
from unicodedata import is_normalized

import lark

from twfgen.diagnostics import Position
from twfgen.parser import builders, declarations, expressions, limits, strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.tokens import Token, with_deployment_name
from twfgen.prebuilt import Prebuilt

KEYWORD_LED = ["statement", "alternative", "race_case", "switch_case", "raise_line"]
WITH_VARIABLES = [
    *["control", "plain_line", "compensation", "lone_name", "lone_expression"],
    *["declaration", "record_field", "schedule", *KEYWORD_LED],
]
"""The start symbols of lines whose strings can name variables or constants."""
_STARTS = [
    *["definition", "annotation", "handler", "operation", "setting", "worker_entry"],
    *["namespace_entry", "lone_type", "lone_parameter", "prose_token"],
    *["labels", "caught"],
    *WITH_VARIABLES,
]
_OPTIONS = {"parser": "lalr", "lexer": "basic", "propagate_positions": True}
_END = "$END"
_DESCRIBED = {
    _END: "the end of the line",
    "<": "`<-`",
    "NAME": "a name",
    "DEPLOYMENT_NAME": "a name of letters, digits, `-` and `{holes}`",
    "STRING": "a quoted string",
}


@cache
def parser() -> lark.Lark:
    """Building takes ten times as long as loading, so the built parser is kept.

    It is a pickle, and lark's `cache=True` would read one that any user can write.
    """
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    kept = Prebuilt("pickle", grammar, _STARTS, _OPTIONS, lark.__version__)
    # A file that is missing, or damaged in whatever way, is made again.
    with suppress(Exception):
        return lark.Lark.load(BytesIO(kept.read()))
    built, pickled = lark.Lark(grammar, start=_STARTS, **_OPTIONS), BytesIO()
    built.save(pickled)
    kept.keep(pickled.getvalue())
    return built


@cache
def _terminals() -> dict[str, str]:
    """lark's name for each keyword and symbol."""
    fixed = (each for each in parser().terminals if each.pattern.type == "str")
    return {terminal.pattern.value: terminal.name for terminal in fixed}


@cache
def first_words(start: str) -> frozenset[str]:
    """The keywords that a start symbol can begin with."""
    state: Any = parser().parse_interactive(start=start)
    return frozenset(t for t, name in _terminals().items() if name in state.choices())


@cache
def builder(alias: str) -> Callable[..., Any]:
    """The function of that name, or else the class: `await_all` is AwaitAll."""
    modules = builders, declarations, expressions
    function = next((getattr(m, alias) for m in modules if hasattr(m, alias)), None)
    found: Callable[..., Any] = function or getattr(s, alias.title().replace("_", ""))
    return found


def tokenize(text: str, file: str, line: int) -> list[Token]:
    return [
        Token(kind, word, Position(file, line, at)) for kind, word, at in _lex(text)
    ]


@lru_cache(maxsize=4096)
def _lex(text: str) -> list[tuple[str, str, int]]:
    """The kind, text and column of each token."""
    tokens = []
    # `Lark.lex` would build its lexer anew for every line.
    lexer: Any = parser().parse_interactive(text, "prose_token").lexer_thread
    for found in lexer.lex(None):
        word = found.value
        kind = word if _terminals().get(word) == found.type else found.type
        if kind == "WORD" and word.isidentifier() and is_normalized("NFKC", word):
            kind = "NAME"
        tokens.append((kind, word, found.column))
    return tokens


def parse(start: str, tokens: list[Token]) -> Any:
    """The node that the tokens make. Raises BadSyntax."""
    known = _terminals()
    shape = tuple(
        text if kind == "NAME" and text in known else kind for kind, text, _ in tokens
    )
    try:
        trees = _subtrees(start, shape)
    except lark.UnexpectedToken as error:
        index = error.token.start_pos or 0
        if "DEPLOYMENT_NAME" in error.expected and index < len(tokens):
            tokens = with_deployment_name(tokens, index)
            if tokens[index].kind == "DEPLOYMENT_NAME":
                return parse(start, tokens)
        found = [*tokens, Token(_END, "", tokens[-1].end)][index]
        raise BadSyntax(found.at, _complaint(found, error.expected)) from None
    return _build(trees, tokens, start in WITH_VARIABLES)


def _build(trees: list[lark.Tree[Any]], tokens: list[Token], has_holes: bool) -> Any:
    built: dict[int, Any] = {}
    may_be_deep = len(tokens) > limits.EXPRESSION_DEPTH.most
    depths: dict[s.Expression, int] = {}

    def value(child: Any) -> Any:
        is_token = isinstance(child, lark.Token)
        return tokens[child.start_pos].text if is_token else built.get(id(child))

    for tree in trees:
        is_template = has_holes and tree.data == "string"
        build = strings.interpolated if is_template else builder(tree.data)
        at = tokens[tree.meta.start_pos].at
        node = built[id(tree)] = build(at, *map(value, tree.children))
        if may_be_deep and isinstance(node, s.Expression):
            _check_depth(node, depths)
    return node


@lru_cache(maxsize=4096)
def _subtrees(start: str, shape: tuple[str, ...]) -> list[lark.Tree[Any]]:
    """The parse tree's nodes, children first. A token's `start_pos` is its index.

    A shape is a line's keywords, symbols and kinds of token, so many lines share one.
    """
    state = parser().parse_interactive(start=start)
    for index, word in enumerate([*shape, _END]):
        terminal = _terminals().get(word, word)
        try:
            tree = state.feed_token(lark.Token(terminal, word, index))
        except lark.UnexpectedToken:
            if not (word in _terminals() and word.isidentifier()):
                raise
            # Where a keyword cannot stand, it is a name.
            state.feed_token(lark.Token("NAME", word, index))
    return list(tree.iter_subtrees())


def _complaint(token: Token, terminals: set[str]) -> str:
    spellings = {name: text for text, name in _terminals().items()}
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
