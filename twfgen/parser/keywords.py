"""Tells what a line is by its first word, and whether it may stand where it does."""

from typing import Literal

from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.lines import Line
from twfgen.parser.refusal import Refusal
from twfgen.parser.tokens import touch

Body = Literal["workflow", "state", "query", "activity", "operation"]

_TEMPORAL = frozenset(
    [
        "activity",
        "await",
        "close",
        "condition",
        "detach",
        "nexus",
        "promise",
        "set",
        "signal",
        "unset",
        "workflow",
    ]
)
_CONTROL = frozenset(["break", "continue", "for", "if", "return", "switch", "while"])
RESERVED = (_TEMPORAL | _CONTROL) - {"while"} | frozenset(
    [
        "all",
        "as",
        "async",
        "case",
        "complete",
        "continue_as_new",
        "else",
        "fail",
        "id_scheme",
        "import",
        "in",
        "namespace",
        "one",
        "options",
        "package",
        "query",
        "state",
        "sync",
        "task_queue",
        "timer",
        "update",
        "worker",
    ]
)
GIVE_RESULTS = ("activity", "await", "nexus", "workflow")
_MAKES_A_VARIABLE = frozenset(
    ["=", ":=", "+=", "-=", "*=", "/=", "%=", "++", "--", ".", ","]
)
_HEADERS_ELSEWHERE = {
    "options": "indent it under the call that it belongs to, or put it first in a handler",
    "default_options": "put it at the top of the workflow or activity",
    "state": "put it above the workflow's first statement",
    "else": "line it up with its `if`",
    "elif": "line it up with its `if`",
    "case": "indent it under a `switch (value):`",
}


def is_handler(line: Line) -> bool:
    tokens = line.tokens
    return (
        tokens[0][1] in ("signal", "query", "update")
        and len(tokens) > 2
        and tokens[1][0] == "NAME"
        and tokens[2][0] in (":", "(", "->")
        and (tokens[-1][0] == ":" or bool(line.children))
    )


def is_keyword_led(line: Line) -> bool:
    """False for `workflow.now()` or `set = 1`, where the keyword is just a name."""
    tokens = line.tokens
    word = tokens[0][1]
    if word not in _TEMPORAL and word not in _CONTROL:
        return False
    if len(tokens) == 1:
        return True
    if word == "while" and tokens[-1][0] != ":":
        return False
    if word in _TEMPORAL and tokens[1][0] == "[" and touch(tokens[0], tokens[1]):
        return False
    return tokens[1][0] not in _MAKES_A_VARIABLE or line.text.startswith("return ..")


def continues_if(line: Line) -> bool:
    return line.word(0) in ("else", "elif") and line.word(1) not in _MAKES_A_VARIABLE


def refuse_misplaced(line: Line) -> None:
    word = line.word(0)
    if is_handler(line):
        raise Refusal(
            line.at,
            "SYNTAX",
            f"a {word} handler cannot be declared here",
            "put it above the workflow's first statement; a case belongs under `await one:`",
        )
    if line.is_header("id_scheme"):
        raise Refusal(
            line.at,
            "ID_SCHEME_MISPLACED",
            "an ID scheme cannot stand here",
            "make it the first line of the workflow",
        )
    if word in _HEADERS_ELSEWHERE and (line.text.endswith(":") or line.is_header(word)):
        message = f"`{word}` cannot stand here"
        raise Refusal(line.at, "SYNTAX", message, _HEADERS_ELSEWHERE[word])


def check_place(line: Line, statement: s.Statement, body: Body) -> None:
    plain = isinstance(statement, (s.Assign, s.Evaluate))
    keyword = line.word(0) if is_keyword_led(line) else "await"
    temporal = not plain and keyword not in _CONTROL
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
    raise Refusal(line.at, "SYNTAX", message, remedy)


def block_remedy(word: str) -> str:
    if word in ("try", "catch", "except", "finally"):
        return "put `# twfgen: catch problem` above the call that may fail"
    return did_you_mean(word, _CONTROL | {"await", "else"}) or (
        "use `if`, `for`, `switch`, `await all` or `await one`"
    )
