"""Reads the statements of a body."""

import re
from typing import Any, Literal, NamedTuple, TypeVar

from twfgen.diagnostics import did_you_mean
from twfgen.language.comments import Comments
from twfgen.parser import directives, keywords, limits, options, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax, ParseError
from twfgen.parser.line_parser import attempt, read
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import Token, outermost

S = TypeVar("S", bound=s.Statement)

_FOR_EACH = r"for[\s(]+each[\s(]+(?!not\b)\w+(\s*,\s*\w+)?[\s)]+in\b"


class Nesting(NamedTuple):
    """What encloses a block."""

    body: keywords.Body
    handler: Literal["signal", "query", "update", None] = None
    loops: int = 0
    branches: int = 0
    exit: Literal["none", "loop", "branch"] = "none"
    """What a `break` here would leave first."""

    def with_branch(self, line: LogicalLine) -> "Nesting":
        limits.BRANCHES.check(self.branches + 1, line.at)
        return self._replace(branches=self.branches + 1)


def read_body(owner: LogicalLine, nesting: Nesting) -> s.Block:
    """The statements under a line. Comments alone there become a `pass`."""
    if not owner.children and owner.inside and nesting.body != "activity":
        return (s.Pass(owner.at, text="pass", notes=Comments(tuple(owner.inside))),)
    block: list[s.Statement] = []
    last: s.Statement | None = None
    for line in owner.children:
        if not (isinstance(last, s.If) and keywords.continues_if(line)):
            last, inner = _statement(line, nesting), nesting
            block.append(last)
            continue
        inner = inner.with_branch(line)
        chained = (attempt if nesting.body == "activity" else read)("alternative", line)
        if chained is None:
            block.append(_prose(line))
        elif isinstance(chained, s.If):
            chained.then = _block(line, inner)
            last.otherwise = (_described(line, chained),)
        else:
            line.hand_down()
            last.otherwise = _block(line, inner)
        last = chained
    return tuple(block)


def _block(header: LogicalLine, nesting: Nesting) -> s.Block:
    if not header.children and not header.inside and nesting.body != "activity":
        remedy = "indent its statements under it, or write `pass`"
        raise BadSyntax(header.at, "this block is empty", remedy)
    return read_body(header, nesting)


def _statement(line: LogicalLine, nesting: Nesting) -> s.Statement:
    if line.text in ("pass", "pass()", "...") and not line.children:
        return _completed(line, s.Pass(line.at), nesting)
    if "each" in line.text and re.match(_FOR_EACH, line.text):
        # `each` is no keyword, since it may also name the item.
        line.tokens.remove(next(each for each in line.tokens if each.text == "each"))
    if line.may_raise and not line.children and (raised := attempt("raise_line", line)):
        keywords.check_place(line, raised, nesting.body)
        return _completed(line, _raise_here(line, raised, nesting), nesting)
    if nesting.body == "activity":
        return _pseudocode(line, nesting) or _prose(line)
    node = _keyword_line(line) if keywords.is_keyword_led(line) else _plain_line(line)
    keywords.check_place(line, node, nesting.body)
    return _completed(line, node, nesting)


def _raise_here(
    line: LogicalLine, raised: s.RaiseError, nesting: Nesting
) -> s.Statement:
    if nesting.handler == "signal":
        message = "a signal has no caller to fail"
        remedy = "make it an `update`; `return` to ignore it; or end the run with `close fail`"
        line.error("RAISE_MISPLACED", message, remedy)
    if nesting.handler or nesting.body == "activity":
        return raised
    return s.Close(raised.at, "fail", raised.arguments)


def _keyword_line(line: LogicalLine) -> s.Statement:
    if line.word(0) == "signal":
        keywords.refuse_misplaced(line)
        for index, kind in outermost(line.tokens):
            key = line.tokens[index - 1]
            if kind == ":" and key.text in ("id", "run_id"):
                message = "an address cannot share the line of its send"
                remedy = "put it on the next line, indented"
                raise ParseError(key.at, "ADDRESS_MISPLACED", message, remedy)
    statement: s.Statement = read("statement", line)
    return statement


def _plain_line(line: LogicalLine) -> s.Statement:
    word = line.word(0)
    statement: s.Statement | None = None
    if word in keywords.RESERVED or line.text.endswith(":"):
        keywords.refuse_misplaced(line)
    if word == "timer" and line.word(1) == "(":
        wait = Token("NAME", "await", line.at)
        statement = attempt("statement", line, [wait, *line.tokens])
    elif line.word(1) in ("=", ":=") and line.word(2) in keywords.GIVE_RESULTS:
        # `r = activity A()` is `activity A() -> r`.
        name, sign, *event = line.tokens
        statement = attempt(
            "statement", line, [*event, Token("->", "->", sign.at), name]
        )
    if word in keywords.RESERVED:
        message = f"this line begins with the keyword `{word}`, which TWF 0.16 refuses"
        remedy = "write `await timer(...)`" if statement else "use another word or name"
        line.warning("SYNTAX", message, remedy)
    if line.children and line.text.endswith(":"):
        message = f"`{word}` opens no block in TWF"
        raise BadSyntax(line.at, message, keywords.block_remedy(word))
    if statement := statement or attempt("plain_line", line):
        return statement
    if line.word(2) == "(" and (remedy := did_you_mean(word, keywords.GIVE_RESULTS)):
        message = f"`{word}` is no keyword, so this line is prose and calls nothing"
        line.warning("SYNTAX", message, remedy)
    return _prose(line)


def _pseudocode(line: LogicalLine, nesting: Nesting) -> s.Statement | None:
    """A line of an activity, or None if it is to be taken as prose."""
    start = "statement" if keywords.is_keyword_led(line) else "plain_line"
    statement: s.Statement | None = attempt(start, line)
    if statement is not None:
        keywords.check_place(line, statement, "activity")
    if line.is_header("default_options") or line.is_header("id_scheme"):
        keywords.refuse_misplaced(line)
    if isinstance(statement, (s.Break, s.Continue)) and nesting.exit != "loop":
        return None
    if statement is None or (line.children and not line.text.endswith(":")):
        return None
    try:
        return _completed(line, statement, nesting)
    except BadSyntax:
        if isinstance(statement, s.Switch):
            return None
        raise


def _prose(line: LogicalLine) -> s.Evaluate:
    return _described(line, s.Evaluate(line.at, s.Prose(line.at, line.text)))


def _described(line: LogicalLine, node: S) -> S:
    node.text, node.notes = line.text, line.notes
    return node


def _completed(line: LogicalLine, node: s.Statement, nesting: Nesting) -> s.Statement:
    """Fills in what the lines under a statement, and the directives above it, say."""
    if line.directives:
        directives.attach(line, node, nesting.body)
        if isinstance(node, s.Case) and isinstance(node.target, s.AwaitAll):
            directives.attach(line, node.target)
    if isinstance(node, s.Wait) and not isinstance(node.target, s.AwaitAll):
        _read_call_options(line, node)
    if isinstance(node, s.Send):
        options.read_address(line, node, has_parent=nesting.body != "operation")
    elif walk.blocks(node):
        _read_blocks(line, node, nesting)
    elif line.children:
        options.drop_addresses(line)
        line.expect_no_block()
    if isinstance(node, s.Close) and node.kind == "continue_as_new":
        node.drops_arrivals = line.diagnostics.is_allowed(line.at, "ARRIVALS_LOST")
    if isinstance(node, (s.Break, s.Continue)) and nesting.exit != "loop":
        _report_loop_control(line, nesting)
    return _described(line, node)


def _read_blocks(line: LogicalLine, node: s.Statement, nesting: Nesting) -> None:
    match node:
        case (s.AwaitAll() as join) | s.Case(target=s.AwaitAll() as join):
            join.text = line.text
            join.body = _block(line, nesting._replace(exit="branch"))
        case s.AwaitOne():
            node.cases = _cases(
                line, "race_case", "`signal Name:` or `timer(5m):`", nesting
            )
        case s.Switch():
            node.cases = _cases(line, "switch_case", "`case value:`", nesting)
        case s.Case() | s.SwitchCase():
            node.body = _case_body(line, nesting)
        case s.If():
            node.then = _block(line, nesting)
        case s.Loop() | s.ForEach():
            limits.LOOPS.check(nesting.loops + 1, line.at)
            node.body = _block(
                line, nesting._replace(loops=nesting.loops + 1, exit="loop")
            )


def _report_loop_control(line: LogicalLine, nesting: Nesting) -> None:
    if nesting.exit == "branch":
        problem = "cannot leave a branch of `await all`"
        remedy = "set a variable in the branch, and test it after the block"
    else:
        problem = "is in no loop"
        remedy = "put it in a `for`; to end the workflow, write `close`"
    line.error("LOOP_CONTROL_MISPLACED", f"`{line.text}` {problem}", remedy)


def _read_call_options(line: LogicalLine, node: s.Wait) -> None:
    call = node.target
    options.drop_addresses(line, isinstance(call, s.Call) and call.kind == "workflow")
    if isinstance(call, s.Call):
        call.options = options.take_options(line)
        if call.detached and not (
            isinstance(node, s.Await) and line.word(0) == "detach"
        ):
            message = (
                "this waits only for the detached call to start, which TWF 0.17 refuses"
            )
            remedy = "drop `detach` to wait for the result, or put the call on a line of its own"
            line.warning("DETACH_AWAITED", message, remedy)
    elif line.children and line.children[0].is_header("options"):
        remedy = "put them under the line that starts the call"
        raise BadSyntax(line.children[0].at, "only a call takes options", remedy)


def _cases(header: LogicalLine, start: str, example: str, nesting: Nesting) -> Any:
    if not header.children:
        remedy = f"indent cases such as {example} under it"
        raise BadSyntax(header.at, "this block has no cases", remedy)
    cases: list[s.Statement] = []
    for line in header.children:
        if cases and isinstance(cases[-1], s.SwitchCase) and not cases[-1].values:
            raise BadSyntax(line.at, "no case can follow `else:`", "put `else:` last")
        nesting = nesting.with_branch(line)
        cases.append(_completed(line, read(start, line), nesting))
    return tuple(cases)


def _case_body(case: LogicalLine, nesting: Nesting) -> s.Block:
    """Outside a loop, a `break` that ends a case is a habit from C, and harmless."""
    last = case.children[-1] if case.children else case
    if last.text == "break" and nesting.exit == "none":
        last.text = "pass"
        if nesting.body != "activity":
            message = "this `break` is in no loop, so it does nothing"
            remedy = "drop it: a case never falls through"
            last.warning("LOOP_CONTROL_MISPLACED", message, remedy)
    return read_body(case, nesting)
