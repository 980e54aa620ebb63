"""Parses one logical line to its node, and says what is wrong if that fails."""

from typing import Any

from twfgen.parser import grammar, prose
from twfgen.parser.errors import BadSyntax
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import Token

# How to write a line: by its start symbol and first word, or by one of the two.
_FORMS = {
    "definition workflow": "`workflow Name(input: Type) -> (Result):`",
    "definition activity": "`activity Name(input: Type) -> (Result):`",
    "definition worker": "`worker name:`",
    "definition namespace": "`namespace name:`",
    "definition nexus": "`nexus service Name:`",
    "definition package": "`package name`",
    "definition import": '`import "module/path"` or `import alias "module/path"`',
    "declaration record": "`record Name:`, with a field on each line under it",
    "declaration enum": '`enum Name: first, second, "with-a-hyphen"`',
    "declaration type": "`type Name = string`",
    "declaration const": "`const NAME = value`",
    "declaration config": '`config name: string` or `config name: string = "default"`',
    "record_field": "`name: Type`, `name: Type?` or `name: Type = default`",
    "labels": 'values such as `first, second, "with-a-hyphen"`',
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
    """The line's node, with whatever is no expression or no type in it as prose."""
    tokens = tokens or line.tokens
    try:
        return grammar.parse(start, tokens)
    except BadSyntax:
        tokens = prose.mark(start, tokens)
    try:
        node = grammar.parse(start, tokens)
    except BadSyntax as error:
        at, _, message, _ = error.args
        word = tokens[0].text
        form = _FORMS.get(f"{start} {word}") or _FORMS.get(start) or _FORMS.get(word)
        raise BadSyntax(at, message, f"write {form}" if form else "") from None
    for token in tokens:
        if token.kind == "PROSE" and start in prose.SIGNATURES:
            message = f"`{token.text}` is not a type, so any value is accepted here"
            remedy = (
                "write a name, `list[T]` or `map[string, T]`; a default is a literal"
            )
            line.diagnostics.warning(token.at, "UNREADABLE_TYPE", message, remedy)
    return node


def attempt(start: str, line: LogicalLine, tokens: list[Token] | None = None) -> Any:
    """As `read`, but None for a line that is something else."""
    try:
        return read(start, line, tokens)
    except BadSyntax:
        return None
