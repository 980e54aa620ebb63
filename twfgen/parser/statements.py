"""Reads the statements of a body."""

from typing import Literal, NamedTuple

from twfgen.diagnostics import did_you_mean
from twfgen.parser import directives, keyed, keywords, limits
from twfgen.parser import syntax as s
from twfgen.parser.lines import Line
from twfgen.parser.reader import Reader
from twfgen.parser.refusal import Refusal, too_large
from twfgen.parser.tokens import outermost


class Place(NamedTuple):
    """What encloses a block."""

    body: keywords.Body
    loops: int = 0
    branches: int = 0
    exit: Literal["none", "loop", "branch"] = "none"
    """What a `break` here would leave first."""


class StatementReader:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._diagnostics = reader.diagnostics

    def body(self, owner: Line, place: Place) -> s.Block:
        """The statements under a line. Comments alone there become a `pass`."""
        lines = owner.children
        if not lines and owner.inside and place.body != "activity":
            return (s.Pass(owner.at, "pass", s.Notes(tuple(owner.inside))),)
        block: list[s.Statement] = []
        open_if: s.If | None = None
        inner = place
        for line in lines:
            if open_if is not None and keywords.continues_if(line):
                inner = self._branch(line, inner)
                open_if = self._alternative(line, open_if, inner, block)
                continue
            statement = self._statement(line, place)
            open_if = statement if isinstance(statement, s.If) else None
            inner = place
            block.append(statement)
        return tuple(block)

    def _block(self, header: Line, place: Place) -> s.Block:
        if not header.children and not header.inside and place.body != "activity":
            raise Refusal(
                header.at,
                "SYNTAX",
                "this block is empty",
                "indent its statements under it, or write `pass`",
            )
        return self.body(header, place)

    def _branch(self, line: Line, place: Place) -> Place:
        if place.branches >= limits.BRANCHES:
            raise too_large(
                line.at,
                "there are too many branches here",
                limits.BRANCHES,
                "look the value up in a map",
            )
        return place._replace(branches=place.branches + 1)

    def _alternative(
        self, line: Line, previous: s.If, place: Place, block: list[s.Statement]
    ) -> s.If | None:
        """Reads `else:` or `elif`, and returns the `if` that more could follow."""
        if line.is_header("else") and len(line.tokens) == 2:
            line.hand_down()
            previous.otherwise = self._block(line, place)
            return None
        read = self._reader.attempt if place.body == "activity" else self._reader.read
        chained: s.If | None = read("alternative", line)
        if chained is None:
            block.append(_prose(line))
        else:
            chained.then = self._block(line, place)
            previous.otherwise = (chained,)
        return chained

    def _statement(self, line: Line, place: Place) -> s.Statement:
        statement = self._bare_statement(line, place)
        if line.directives and place.body == "workflow":
            statement.commits = directives.take_word(self._reader, line, "commit")
        if isinstance(statement, s.Close) and statement.kind == "continue_as_new":
            statement.drops_arrivals = self._diagnostics.is_allowed(
                line.at, "ARRIVALS_LOST"
            )
            if not statement.commits:
                statement.carries = directives.take_word(self._reader, line, "carry")
        return statement

    def _bare_statement(self, line: Line, place: Place) -> s.Statement:
        if line.text in ("pass", "pass()", "...") and not line.children:
            return s.Pass(line.at, line.text, line.notes)
        if place.body == "activity":
            return self._pseudocode(line, place)
        if keywords.is_keyword_led(line):
            statement = self._keyword_statement(line)
        else:
            statement = self._plain_line(line)
        keywords.check_place(line, statement, place.body)
        return self._completed(line, statement, place)

    def _keyword_statement(self, line: Line) -> s.Statement:
        if line.word(0) == "signal":
            keywords.refuse_misplaced(line)
            for index, kind in outermost(line.tokens):
                if kind == ":" and line.word(index - 1) in ("id", "run_id"):
                    raise Refusal(
                        self._reader.at(line.tokens[index - 1]),
                        "ADDRESS_MISPLACED",
                        "an address cannot share the line of its send",
                        "put it on the next line, indented",
                    )
        statement: s.Statement = self._reader.read("statement", line)
        return statement

    def _plain_line(self, line: Line) -> s.Statement:
        word = line.word(0)
        statement: s.Statement | None = None
        if word in keywords.RESERVED or line.text.endswith(":"):
            keywords.refuse_misplaced(line)
        if word == "timer" and line.word(1) == "(":
            wait = ("NAME", "await", *line.tokens[0][2:])
            statement = self._reader.attempt("statement", line, [wait, *line.tokens])
        elif line.word(1) in ("=", ":=") and line.word(2) in keywords.GIVE_RESULTS:
            # `r = activity A()` is `activity A() -> r`.
            name, sign, *wait_for = line.tokens
            bound = [*wait_for, ("->", "->", *sign[2:]), name]
            statement = self._reader.attempt("statement", line, bound)
        if word in keywords.RESERVED:
            self._diagnostics.warning(
                line.at,
                "SYNTAX",
                f"this line begins with the keyword `{word}`, which TWF 0.16 refuses",
                "write `await timer(...)`" if statement else "use another word or name",
            )
        if line.children and line.text.endswith(":"):
            raise Refusal(
                line.at,
                "SYNTAX",
                f"`{word}` opens no block in TWF",
                keywords.block_remedy(word),
            )
        statement = statement or self._reader.attempt("plain_line", line)
        if statement is None:
            self._report_misspelled_call(line)
        return statement or _prose(line)

    def _report_misspelled_call(self, line: Line) -> None:
        word = line.word(0)
        if line.word(2) == "(" and (
            remedy := did_you_mean(word, keywords.GIVE_RESULTS)
        ):
            message = f"`{word}` is no keyword, so this line is prose and calls nothing"
            self._diagnostics.warning(line.at, "SYNTAX", message, remedy)

    def _pseudocode(self, line: Line, place: Place) -> s.Statement:
        """A line of an activity, where all that cannot be read is prose."""
        start = "statement" if keywords.is_keyword_led(line) else "plain_line"
        statement: s.Statement | None = self._reader.attempt(start, line)
        if statement is not None:
            keywords.check_place(line, statement, "activity")
        if line.is_header("default_options") or line.is_header("id_scheme"):
            keywords.refuse_misplaced(line)
        if isinstance(statement, (s.Break, s.Continue)) and place.exit != "loop":
            return _prose(line)
        if statement is None or (line.children and not line.text.endswith(":")):
            return _prose(line)
        try:
            return self._completed(line, statement, place)
        except Refusal as refusal:
            if refusal.code != "SYNTAX" or not isinstance(statement, s.Switch):
                raise
            return _prose(line)

    def _completed(self, line: Line, node: s.Statement, place: Place) -> s.Statement:
        """Fills in what the lines under a statement, and the directives above it, say."""
        if isinstance(node, (s.Await, s.Promise)):
            self._wait(line, node)
            keyed.expect_no_block(line)
        elif isinstance(node, s.If):
            node.then = self._block(line, place)
        elif isinstance(node, (s.Loop, s.ForEach)):
            if place.loops >= limits.LOOPS:
                raise too_large(
                    line.at,
                    "loops are nested too deeply",
                    limits.LOOPS,
                    "move the inner loops into a child workflow",
                )
            inner = place._replace(loops=place.loops + 1, exit="loop")
            node.body = self._block(line, inner)
        elif isinstance(node, s.AwaitAll):
            node.body = self._block(line, place._replace(exit="branch"))
        elif isinstance(node, s.AwaitOne):
            node.cases = self._race_cases(line, place)
        elif isinstance(node, s.Switch):
            node.cases = self._switch_cases(line, place)
        elif isinstance(node, s.Send):
            keyed.read_address(self._reader, line, node, place.body != "operation")
            node.notes = line.notes
        elif line.children:
            keyed.drop_addresses(self._reader, line, starts_workflow=False)
            keyed.expect_no_block(line)
        if isinstance(node, (s.Break, s.Continue)) and place.exit != "loop":
            self._report_loop_control(line, place)
        return node

    def _report_loop_control(self, line: Line, place: Place) -> None:
        if place.exit == "branch":
            problem = "cannot leave a branch of `await all`"
            remedy = "set a variable in the branch, and test it after the block"
        else:
            problem = "is in no loop"
            remedy = "put it in a `for`; to end the workflow, write `close`"
        self._diagnostics.error(
            line.at, "LOOP_CONTROL_MISPLACED", f"`{line.text}` {problem}", remedy
        )

    def _wait(self, line: Line, node: s.Await | s.Promise | s.Case) -> None:
        target = node.target
        call = target if isinstance(target, s.Call) else None
        if line.children:
            starts_workflow = call is not None and call.kind == "workflow"
            keyed.drop_addresses(self._reader, line, starts_workflow)
            if call is not None:
                call.options = keyed.take_options(self._reader, line)
                node.notes = line.notes
            elif line.children and line.children[0].is_header("options"):
                raise Refusal(
                    line.children[0].at,
                    "SYNTAX",
                    "only a call takes options",
                    "put them under the line that starts the call",
                )
        if line.directives:
            kinds = ["compensate", "retry"] if call else []
            if isinstance(node, s.Await) and isinstance(target, (s.Call, s.Name)):
                kinds.append("catch")
            node.directives = directives.take(self._reader, line, kinds)
        plain = isinstance(node, s.Await) and line.word(0) == "detach"
        if call is not None and call.detached and not plain:
            self._diagnostics.warning(
                line.at,
                "DETACH_AWAITED",
                "this waits only for the detached call to start, which TWF 0.17 refuses",
                "drop `detach` to wait for the result, or put the call on a line of its own",
            )

    def _case_body(self, case: Line, place: Place) -> s.Block:
        """Outside a loop, a `break` that ends a case is a habit from C, and harmless."""
        last = case.children[-1] if case.children else case
        if last.text == "break" and place.exit == "none":
            last.text = "pass"
            if place.body != "activity":
                self._diagnostics.warning(
                    last.at,
                    "LOOP_CONTROL_MISPLACED",
                    "this `break` is in no loop, so it does nothing",
                    "drop it: a case never falls through",
                )
        return self.body(case, place)

    def _race_cases(self, header: Line, place: Place) -> tuple[s.Case, ...]:
        _expect_cases(header, "`signal Name:` or `timer(5m):`")
        cases = []
        for line in header.children:
            place = self._branch(line, place)
            case = self._reader.read("race_case", line)
            if isinstance(case, s.AwaitAll):
                self._completed(line, case, place)
                case.notes = s.Notes()
                case = s.Case(line.at, line.text, line.notes, case, (), ())
            else:
                self._wait(line, case)
                case.body = self._case_body(line, place)
            cases.append(case)
        return tuple(cases)

    def _switch_cases(self, header: Line, place: Place) -> tuple[s.SwitchCase, ...]:
        _expect_cases(header, "`case value:`")
        cases: list[s.SwitchCase] = []
        for line in header.children:
            if cases and not cases[-1].values:
                raise Refusal(
                    line.at, "SYNTAX", "no case can follow `else:`", "put `else:` last"
                )
            place = self._branch(line, place)
            case = self._reader.read("switch_case", line)
            case.body = self._case_body(line, place)
            cases.append(case)
        return tuple(cases)


def _prose(line: Line) -> s.Evaluate:
    return s.Evaluate(line.at, line.text, line.notes, s.Prose(line.at, line.text))


def _expect_cases(header: Line, example: str) -> None:
    if not header.children:
        remedy = f"indent cases such as {example} under it"
        raise Refusal(header.at, "SYNTAX", "this block has no cases", remedy)
