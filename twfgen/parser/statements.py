"""Reads the statements of a body."""

from typing import Literal, NamedTuple, assert_never

from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import directives, keywords, limits, options
from twfgen.parser import syntax as s
from twfgen.parser.errors import ParseError
from twfgen.parser.line_parser import attempt, read
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import Token, outermost, symbol


class Nesting(NamedTuple):
    """What encloses a block."""

    body: keywords.Body
    loops: int = 0
    branches: int = 0
    exit: Literal["none", "loop", "branch"] = "none"
    """What a `break` here would leave first."""


class StatementReader:
    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics

    def body(self, owner: LogicalLine, nesting: Nesting) -> s.Block:
        """The statements under a line. Comments alone there become a `pass`."""
        lines = owner.children
        if not lines and owner.inside and nesting.body != "activity":
            return (s.Pass(owner.at, text="pass", notes=s.Notes(tuple(owner.inside))),)
        block: list[s.Statement] = []
        open_if: s.If | None = None
        inner = nesting
        for line in lines:
            if open_if is not None and keywords.continues_if(line):
                inner = self._branch(line, inner)
                open_if = self._alternative(line, open_if, inner, block)
                continue
            statement = self._statement(line, nesting)
            open_if = statement if isinstance(statement, s.If) else None
            inner = nesting
            block.append(statement)
        return tuple(block)

    def _block(self, header: LogicalLine, nesting: Nesting) -> s.Block:
        if not header.children and not header.inside and nesting.body != "activity":
            raise ParseError(
                header.at,
                "SYNTAX",
                "this block is empty",
                "indent its statements under it, or write `pass`",
            )
        return self.body(header, nesting)

    def _branch(self, line: LogicalLine, nesting: Nesting) -> Nesting:
        limits.BRANCHES.check(nesting.branches + 1, line.at)
        return nesting._replace(branches=nesting.branches + 1)

    def _alternative(
        self,
        line: LogicalLine,
        previous: s.If,
        nesting: Nesting,
        block: list[s.Statement],
    ) -> s.If | None:
        """Reads `else:` or `elif`, and returns the `if` that more could follow."""
        if line.is_header("else") and len(line.tokens) == 2:
            line.hand_down()
            previous.otherwise = self._block(line, nesting)
            return None
        parse = attempt if nesting.body == "activity" else read
        chained: s.If | None = parse("alternative", line)
        if chained is None:
            block.append(_prose(line))
        else:
            chained.then = self._block(line, nesting)
            previous.otherwise = (chained,)
        return chained

    def _statement(self, line: LogicalLine, nesting: Nesting) -> s.Statement:
        if line.text in ("pass", "pass()", "...") and not line.children:
            statement: s.Statement = s.Pass(line.at, text=line.text, notes=line.notes)
        elif nesting.body == "activity":
            return self._pseudocode(line, nesting)
        else:
            is_led = keywords.is_keyword_led(line)
            statement = _keyword_statement(line) if is_led else self._plain_line(line)
            keywords.check_place(line, statement, nesting.body)
        self._complete(line, statement, nesting)
        return statement

    def _plain_line(self, line: LogicalLine) -> s.Statement:
        word = line.word(0)
        statement: s.Statement | None = None
        if word in keywords.RESERVED or line.text.endswith(":"):
            keywords.refuse_misplaced(line)
        if word == "timer" and line.word(1) == "(":
            wait = Token("NAME", "await", line.at)
            statement = attempt("statement", line, [wait, *line.tokens])
        elif line.word(1) in ("=", ":=") and line.word(2) in keywords.GIVE_RESULTS:
            # `r = activity A()` is `activity A() -> r`.
            name, sign, *wait_for = line.tokens
            bound = [*wait_for, symbol("->", sign.at), name]
            statement = attempt("statement", line, bound)
        if word in keywords.RESERVED:
            self._diagnostics.warning(
                line.at,
                "SYNTAX",
                f"this line begins with the keyword `{word}`, which TWF 0.16 refuses",
                "write `await timer(...)`" if statement else "use another word or name",
            )
        if line.children and line.text.endswith(":"):
            raise ParseError(
                line.at,
                "SYNTAX",
                f"`{word}` opens no block in TWF",
                keywords.block_remedy(word),
            )
        statement = statement or attempt("plain_line", line)
        if statement is None:
            self._report_misspelled_call(line)
        return statement or _prose(line)

    def _report_misspelled_call(self, line: LogicalLine) -> None:
        word = line.word(0)
        if line.word(2) == "(" and (
            remedy := did_you_mean(word, keywords.GIVE_RESULTS)
        ):
            message = f"`{word}` is no keyword, so this line is prose and calls nothing"
            self._diagnostics.warning(line.at, "SYNTAX", message, remedy)

    def _pseudocode(self, line: LogicalLine, nesting: Nesting) -> s.Statement:
        """A line of an activity, where all that cannot be read is prose."""
        start = "statement" if keywords.is_keyword_led(line) else "plain_line"
        statement: s.Statement | None = attempt(start, line)
        if statement is not None:
            keywords.check_place(line, statement, "activity")
        if line.is_header("default_options") or line.is_header("id_scheme"):
            keywords.refuse_misplaced(line)
        if isinstance(statement, (s.Break, s.Continue)) and nesting.exit != "loop":
            return _prose(line)
        if statement is None or (line.children and not line.text.endswith(":")):
            return _prose(line)
        try:
            self._complete(line, statement, nesting)
        except ParseError as error:
            if error.code != "SYNTAX" or not isinstance(statement, s.Switch):
                raise
            return _prose(line)
        return statement

    def _complete(self, line: LogicalLine, node: s.Statement, nesting: Nesting) -> None:
        """Fills in what the lines under a statement, and the directives above it, say."""
        diagnostics = self._diagnostics
        directives.attach(diagnostics, line, node, nesting.body)
        match node:
            case s.Await() | s.Promise():
                self._wait(line, node)
                options.expect_no_block(line)
            case s.Case():
                self._wait(line, node)
                node.body = self._case_body(line, nesting)
            case s.SwitchCase():
                node.body = self._case_body(line, nesting)
            case s.If():
                node.then = self._block(line, nesting)
            case s.Loop() | s.ForEach():
                limits.LOOPS.check(nesting.loops + 1, line.at)
                inner = nesting._replace(loops=nesting.loops + 1, exit="loop")
                node.body = self._block(line, inner)
            case s.AwaitAll():
                node.body = self._block(line, nesting._replace(exit="branch"))
            case s.AwaitOne():
                node.cases = self._race_cases(line, nesting)
            case s.Switch():
                node.cases = self._switch_cases(line, nesting)
            case s.Send():
                options.read_address(
                    diagnostics, line, node, nesting.body != "operation"
                )
                node.notes = line.notes
            case s.Break() | s.Continue():
                self._expect_nothing_under(line)
                if nesting.exit != "loop":
                    self._report_loop_control(line, nesting)
            case s.Close():
                self._expect_nothing_under(line)
                if node.kind == "continue_as_new":
                    node.drops_arrivals = diagnostics.is_allowed(
                        line.at, "ARRIVALS_LOST"
                    )
            case s.Assign() | s.Evaluate() | s.Return() | s.Pass():
                self._expect_nothing_under(line)
            case s.DeclareCondition() | s.SetCondition():
                self._expect_nothing_under(line)
            case _:
                assert_never(node)

    def _expect_nothing_under(self, line: LogicalLine) -> None:
        options.drop_addresses(self._diagnostics, line, starts_workflow=False)
        options.expect_no_block(line)

    def _report_loop_control(self, line: LogicalLine, nesting: Nesting) -> None:
        if nesting.exit == "branch":
            problem = "cannot leave a branch of `await all`"
            remedy = "set a variable in the branch, and test it after the block"
        else:
            problem = "is in no loop"
            remedy = "put it in a `for`; to end the workflow, write `close`"
        self._diagnostics.error(
            line.at, "LOOP_CONTROL_MISPLACED", f"`{line.text}` {problem}", remedy
        )

    def _wait(self, line: LogicalLine, node: s.Wait) -> None:
        target = node.target
        call = target if isinstance(target, s.Call) else None
        if line.children:
            starts_workflow = call is not None and call.kind == "workflow"
            options.drop_addresses(self._diagnostics, line, starts_workflow)
            if call is not None:
                call.options = options.take_options(line)
                node.notes = line.notes
            elif line.children and line.children[0].is_header("options"):
                raise ParseError(
                    line.children[0].at,
                    "SYNTAX",
                    "only a call takes options",
                    "put them under the line that starts the call",
                )
        plain = isinstance(node, s.Await) and line.word(0) == "detach"
        if call is not None and call.detached and not plain:
            self._diagnostics.warning(
                line.at,
                "DETACH_AWAITED",
                "this waits only for the detached call to start, which TWF 0.17 refuses",
                "drop `detach` to wait for the result, or put the call on a line of its own",
            )

    def _case_body(self, case: LogicalLine, nesting: Nesting) -> s.Block:
        """Outside a loop, a `break` that ends a case is a habit from C, and harmless."""
        last = case.children[-1] if case.children else case
        if last.text == "break" and nesting.exit == "none":
            last.text = "pass"
            if nesting.body != "activity":
                self._diagnostics.warning(
                    last.at,
                    "LOOP_CONTROL_MISPLACED",
                    "this `break` is in no loop, so it does nothing",
                    "drop it: a case never falls through",
                )
        return self.body(case, nesting)

    def _race_cases(self, header: LogicalLine, nesting: Nesting) -> tuple[s.Case, ...]:
        _expect_cases(header, "`signal Name:` or `timer(5m):`")
        cases = []
        for line in header.children:
            nesting = self._branch(line, nesting)
            case = read("race_case", line)
            if isinstance(case, s.AwaitAll):
                case.body = self._block(line, nesting._replace(exit="branch"))
                case.notes = s.Notes()
                case = s.Case(line.at, case, (), text=line.text, notes=line.notes)
            else:
                self._complete(line, case, nesting)
            cases.append(case)
        return tuple(cases)

    def _switch_cases(
        self, header: LogicalLine, nesting: Nesting
    ) -> tuple[s.SwitchCase, ...]:
        _expect_cases(header, "`case value:`")
        cases: list[s.SwitchCase] = []
        for line in header.children:
            if cases and not cases[-1].values:
                raise ParseError(
                    line.at, "SYNTAX", "no case can follow `else:`", "put `else:` last"
                )
            nesting = self._branch(line, nesting)
            case = read("switch_case", line)
            self._complete(line, case, nesting)
            cases.append(case)
        return tuple(cases)


def _keyword_statement(line: LogicalLine) -> s.Statement:
    if line.word(0) == "signal":
        keywords.refuse_misplaced(line)
        for index, kind in outermost(line.tokens):
            if kind == ":" and line.word(index - 1) in ("id", "run_id"):
                raise ParseError(
                    line.tokens[index - 1].at,
                    "ADDRESS_MISPLACED",
                    "an address cannot share the line of its send",
                    "put it on the next line, indented",
                )
    statement: s.Statement = read("statement", line)
    return statement


def _prose(line: LogicalLine) -> s.Evaluate:
    value = s.Prose(line.at, line.text)
    return s.Evaluate(line.at, value, text=line.text, notes=line.notes)


def _expect_cases(header: LogicalLine, example: str) -> None:
    if not header.children:
        remedy = f"indent cases such as {example} under it"
        raise ParseError(header.at, "SYNTAX", "this block has no cases", remedy)
