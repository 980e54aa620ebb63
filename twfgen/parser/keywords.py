"""Tells what a line is by its first word, and whether it may stand where it does."""

from typing import Literal

from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax, ParseError
from twfgen.parser.grammar import first_words
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import ASSIGNMENTS

Body = Literal["workflow", "state", "query", "activity", "operation"]

RESERVED = {
    *["activity", "all", "as", "async", "await", "break", "case", "close", "complete"],
    *["condition", "continue", "continue_as_new", "detach", "else", "fail", "for"],
    *["id_scheme", "if", "import", "in", "namespace", "nexus", "one", "options"],
    *["package", "promise", "query", "return", "set", "signal", "state", "switch"],
    *["sync", "task_queue", "timer", "unset", "update", "worker", "workflow"],
}
"""The words that TWF 0.16 lets no assignment or prose begin with."""
GIVE_RESULTS = ("activity", "await", "nexus", "workflow")
_MAKES_A_VARIABLE = {*ASSIGNMENTS, "STEP", ".", ","}
_HEADERS_ELSEWHERE = {
    "options": "indent it under the call that it belongs to, or put it first in a handler",
    "default_options": "put it at the top of the workflow or activity",
    "state": "put it above the workflow's first statement",
    "else": "line it up with its `if`",
    "elif": "line it up with its `if`",
    "case": "indent it under a `switch (value):`",
}


def is_handler(line: LogicalLine) -> bool:
    tokens = line.tokens
    return (
        tokens[0].text in ("signal", "query", "update")
        and len(tokens) > 2
        and tokens[1].kind == "NAME"
        and tokens[2].kind in (":", "(", "->")
        and (tokens[-1].kind == ":" or bool(line.children))
    )


def is_keyword_led(line: LogicalLine) -> bool:
    """False for `workflow.now()` or `set = 1`, where the keyword is just a name."""
    tokens = line.tokens
    word = tokens[0].text
    if word not in first_words("statement"):
        return False
    if len(tokens) == 1:
        return True
    if word == "while" and tokens[-1].kind != ":":
        return False
    is_indexed = tokens[1].kind == "[" and tokens[0].end == tokens[1].at
    if is_indexed and word not in first_words("control"):
        return False
    return tokens[1].kind not in _MAKES_A_VARIABLE or line.text.startswith("return ..")


def mark_raises(lines: list[LogicalLine]) -> None:
    """`raise alarm` is prose, unless the rest of the definition knows an `alarm`."""
    raising = [line for line in lines if line.word(0) == "raise" and line.word(1)]
    if not raising:
        return
    others = [line for line in lines if line.word(0) != "raise"]
    others += [directive for line in lines for directive in line.directives]
    known = {token.text for line in others for token in line.tokens}
    for line in raising:
        kind, word = line.tokens[1].kind, line.word(1)
        is_named = word[0].isupper() or word in known or line.word(2) in ("{", ".")
        line.may_raise = kind == "STRING" or (kind == "NAME" and is_named)


def continues_if(line: LogicalLine) -> bool:
    is_a_variable = any(each.kind in _MAKES_A_VARIABLE for each in line.tokens[1:2])
    return line.word(0) in ("else", "elif") and not is_a_variable


def refuse_misplaced(line: LogicalLine) -> None:
    word = line.word(0)
    if is_handler(line):
        message = f"a {word} handler cannot be declared here"
        remedy = "put it above the workflow's first statement; a case belongs under `await one:`"
        raise BadSyntax(line.at, message, remedy)
    if line.is_header("id_scheme"):
        message = "an ID scheme cannot stand here"
        remedy = "make it the first line of the workflow"
        raise ParseError(line.at, "ID_SCHEME_MISPLACED", message, remedy)
    if word in _HEADERS_ELSEWHERE and (line.text.endswith(":") or line.is_header(word)):
        raise BadSyntax(
            line.at, f"`{word}` cannot stand here", _HEADERS_ELSEWHERE[word]
        )


def check_place(line: LogicalLine, statement: s.Statement, body: Body) -> None:
    plain = isinstance(statement, (s.Assign, s.Evaluate))
    keyword = line.word(0) if not plain and is_keyword_led(line) else "await"
    is_control = plain or isinstance(statement, s.RaiseError)
    temporal = not is_control and keyword not in first_words("control")
    declares = isinstance(statement, s.DeclareCondition)
    if temporal and body in ("activity", "query"):
        who = "an activity" if body == "activity" else "a query"
        message = f"{who} cannot use `{keyword}`"
        remedy = (
            "move it to the workflow's body or to an update; use `return` for a result"
        )
    elif body == "state" and not (plain or declares):
        message = "`state:` holds only conditions and assignments"
        remedy = "move this line to the workflow's body"
    elif declares and body != "state":
        message = "a condition cannot be declared here"
        remedy = "declare it under `state:`, at the top of the workflow"
    elif body == "operation" and getattr(statement, "kind", "") == "continue_as_new":
        message = "a Nexus operation cannot continue as new"
        remedy = "back the operation with a workflow: `async Name workflow Backing`"
    else:
        return
    raise BadSyntax(line.at, message, remedy)


def block_remedy(word: str) -> str:
    if word == "finally":
        return "put `# twfgen: finally Activity(arguments)` above the call to clean up after"
    if word in ("record", "enum"):
        return "begin a declaration in column 1"
    if word in ("try", "catch", "except"):
        return "put `# twfgen: catch problem` above the call that may fail"
    return did_you_mean(word, first_words("control") | {"await", "else"}) or (
        "use `if`, `for`, `switch`, `await all` or `await one`"
    )
