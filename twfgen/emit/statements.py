"""Python for the statements that any body may hold: assignments and control flow."""

from collections.abc import Callable, Sequence

from twfgen.analysis import types as t
from twfgen.analysis.flow import is_endless
from twfgen.analysis.program import Variable
from twfgen.analysis.sharing import Addition
from twfgen.analysis.statement_types import ending_values
from twfgen.analysis.types import Type
from twfgen.analysis.vague import names_bound, path_of
from twfgen.emit import literals
from twfgen.emit.built_ins import range_of
from twfgen.emit.code import ATOM, OR, Code, call, fits, infix
from twfgen.emit.function import FunctionWriter
from twfgen.emit.imports import bare_names
from twfgen.emit.operations import equality
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, statements

_EXITS = (s.Close, s.Return, s.Break, s.Continue)


class StatementWriter(FunctionWriter):
    def body(self, block: Sequence[s.Statement]) -> list[str]:
        self.block(block)
        if self.routine in self.program.falls_through:
            self.reach_the_end()
        if self.frame.lines[-1:] == ["return"] and isinstance(self.routine, s.Handler):
            self.frame.lines.pop()
        return self.finished()

    def reach_the_end(self) -> None:
        if self.program.results[self.routine].kind != "null":
            self.line(f"return {self.result(self.routine, ())}")

    def block(self, block: Sequence[s.Statement]) -> None:
        for statement in block:
            self.noted(statement, self.statement)

    def noted(
        self, statement: s.Statement, write: Callable[[s.Statement], None]
    ) -> None:
        """Write a statement with its comments, and the blank line before it."""
        notes, lines = statement.notes, self.frame.lines
        if statement in self.program.unreachable:
            texts = (each.text for each in statements((statement,)))
            own = [literals.comment(f"Never reached: {text}") for text in texts]
        else:
            own = self.captured(lambda: write(statement))
        above = [literals.comment(line) if line else "#" for line in notes.above]
        if notes.beside and len(own) == 1 and not own[0].startswith("#"):
            own[0] += f"  {literals.comment(notes.beside)}"
        elif notes.beside:
            above.append(literals.comment(notes.beside))
        opens_with_blank = bool(own) and not own[0]
        if (opens_with_blank or (notes.gap and lines)) and lines[-1:] != [""]:
            lines.append("")
        lines += above + own[opens_with_blank:]
        self.comments(notes.below)

    def statement(self, statement: s.Statement) -> None:
        if isinstance(statement, s.Assign):
            self._assign(statement)
        elif isinstance(statement, s.If):
            self._if(statement)
        elif isinstance(statement, (s.Close, s.Return)):
            self.end(statement)
        elif isinstance(statement, s.Evaluate):
            self._evaluate(statement.value)
        elif isinstance(statement, (s.Loop, s.ForEach)):
            self._loop(statement)
        elif isinstance(statement, s.Switch):
            self._switch(statement)
        elif isinstance(statement, (s.Break, s.Continue)):
            self.leave_pass(statement)
        elif isinstance(statement, (s.SetCondition, s.DeclareCondition)):
            value = isinstance(statement, s.SetCondition) and statement.value
            self.store(statement.name, Code(str(value)), t.BOOL)
        else:
            assert isinstance(statement, s.Pass), statement.at

    def leave_pass(self, statement: s.Break | s.Continue) -> None:
        self.line("break" if isinstance(statement, s.Break) else "continue")

    def result(self, routine: s.Routine, values: Sequence[s.Expression]) -> str:
        wanted = self.program.results[routine]
        if wanted.kind == "null":
            return "None"
        parts = [
            self.expressions.to(values[i], part).text if i < len(values) else "None"
            for i, part in enumerate(
                wanted.items if wanted.kind == "tuple" else [wanted]
            )
        ]
        return literals.tuple_of(parts) if parts[1:] else parts[0]

    def failure(self, close: s.Close) -> str:
        values = [argument.value for argument in close.arguments]
        arguments = [self.expressions.value(value).text for value in values]
        name = self.types[values[0]].name if values else ""
        is_record = bool(values) and self.types[values[0]].kind == "record"
        if name in self.program.named and not (
            is_record and self.names.model(name) == name
        ):
            arguments.append(f"kind={literals.string(name)}")
        return call("as_failure", *arguments).text

    def return_(self, values: Sequence[s.Expression]) -> None:
        is_void = self.program.results[self.routine].kind == "null"
        self.line(
            "return" if is_void else f"return {self.result(self.routine, values)}"
        )

    def end(self, statement: s.Close | s.Return) -> None:
        self.return_(ending_values(statement) or ())

    def _assign(self, statement: s.Assign) -> None:
        targets, value = statement.targets, statement.value
        self.check_once([value, *targets])
        if statement in self.sharing.extensions:
            self._extend(targets[0], self.sharing.extensions[statement])
            if isinstance(targets[0], s.Name):
                self.after_assigning(self.variable_at(targets[0]))
            return
        if len(targets) == 1:
            self.assign(targets[0], value)
            return
        if isinstance(value, s.ListOf) and len(value.items) == len(targets):
            parts = tuple(map(self.place_type, targets))
            items = map(self.expressions.to, value.items, parts, [True] * len(parts))
            code = literals.tuple_of(item.text for item in items)
        else:
            shape = self.expressions.shape(value)
            parts = (shape.item if shape.kind == "list" else t.ANY,) * len(targets)
            if shape.kind == "tuple" and len(shape.items) == len(targets):
                parts = shape.items
            code = self.expressions.to(value, Type("tuple", parts)).text
        if not self.bind(targets, code, Type("tuple", parts)):
            self.line(f"_ = {code}")

    def _extend(self, place: s.Expression, added: Sequence[Addition]) -> None:
        expressions = self.expressions
        items, item = self.items(place, in_place=True)
        if added[1:]:
            more = f"[{', '.join(expressions.items(added, item, keep=True))}]"
            self.line(f"{items}.extend({more})")
        elif added[0].is_list:
            more = expressions.spread(added[0].value, item, keep=True).text
            self.line(f"{items}.extend({more})")
        else:
            one = expressions.to(added[0].value, item, keep=True).text
            self.line(f"{items}.append({one})")

    def _evaluate(self, value: s.Expression) -> None:
        known = self.program.built_ins.get(value)
        if known and known.name == "deprecated_patch":
            patch = self.expressions.text(known.arguments[0]).text
            self.line(f"workflow.deprecate_patch({patch})")
        elif known and known.name == "push":
            items, *added = known.arguments
            self._extend(items, [Addition(each, False) for each in added])
        else:
            code = self.expressions.value(value).text
            is_call = value in self.program.hole_calls or (
                known and known.name == "patched"
            )
            self.line(code if is_call else f"_ = {code}")

    def _if(self, first: s.If) -> None:
        self.check_once([first.condition])
        keyword, statement = "if", first
        with self.presence.scope():
            while True:
                condition = self.expressions.condition(statement.condition).text
                with self.under(f"{keyword} {condition}:"):
                    self.presence.learn(statement.condition, True)
                    self.block(statement.then)
                self.presence.learn(statement.condition, False)
                rest = statement.otherwise
                if not (len(rest) == 1 and isinstance(rest[0], s.If)):
                    break
                keyword, statement = "elif", rest[0]
                self.header_comments(statement)
            if lines := self.captured(lambda: self.block(rest)):
                with self.under("else:"):
                    self.frame.lines += lines
        if first.then and isinstance(first.then[-1], _EXITS) and not first.otherwise:
            self.presence.learn(first.condition, False)

    def header_comments(self, statement: s.Statement) -> None:
        notes = statement.notes
        self.comments([*notes.above, *filter(None, [notes.beside])])

    def arm(self, header: str, case: s.SwitchCase) -> None:
        with self.under(header):
            self.header_comments(case)
            self.block(case.body)
            self.comments(case.notes.below)

    def _switch(self, switch: s.Switch) -> None:
        expressions, subject = self.expressions, switch.subject
        if self._can_match(switch):
            with self.under(f"match {expressions.value(subject).text}:"):
                for case in switch.cases:
                    values = (expressions.value(value).text for value in case.values)
                    self.arm(f"case {' | '.join(values) or '_'}:", case)
            return
        if not expressions.is_path(subject) or not switch.cases[0].values:
            value = expressions.value(subject).text
            is_used = switch.cases[0].values
            name = self.locals.fresh("subject") if is_used else "_"
            kind = f": {self.names.annotation(self.types[subject])}" if is_used else ""
            self.line(f"{name}{kind} = {value}")
            expressions.evaluated[subject] = name
        keyword = "if"
        for case in switch.cases:
            tests = [equality(expressions, subject, v, True, True) for v in case.values]
            for test in tests[1:]:
                tests[0] = infix(tests[0], "or", test, OR)
            if tests or keyword == "elif":
                self.arm(f"{keyword} {tests[0].text}:" if tests else "else:", case)
            else:
                self.block(case.body)
            keyword = "elif"

    def _can_match(self, switch: s.Switch) -> bool:
        kind = self.expressions.shape(switch.subject).kind
        literal = {"string": str, "int": int, "number": int}.get(kind)
        if not all(
            isinstance(value, s.Constant) and type(value.value) is literal
            for case in switch.cases
            for value in case.values
        ):
            return False
        # In a case mypy takes the subject for that constant, whatever a handler does.
        name = path_of(root(switch.subject))
        return bool(name and switch.cases[0].values) and not any(
            str(name) in inner.text and _compares(inner)
            for case in switch.cases
            for inner in statements(case.body)
        )

    def items(self, items: s.Expression, in_place: bool = False) -> tuple[str, Type]:
        """Something to loop over, and the type of its items."""
        expressions, shape = self.expressions, self.expressions.shape(items)
        known = self.program.built_ins.get(items)
        if known and known.name == "range" and not in_place:
            return range_of(expressions, known.arguments).text, t.INT
        if shape.kind == "list":
            code = expressions.present(items)
            if in_place:
                return code.at_least(ATOM), shape.item
            if self.sharing.may_grow(items):
                code = call("list", code.text)
            return code.text, shape.item
        if shape.kind == "map" and not in_place:
            return call("list", expressions.present(items).text).text, t.STRING
        value = expressions.value(items).text
        return call("items_of", value, expressions.named(items)).text, t.ANY

    def entries(self, loop: s.ForEach) -> tuple[str, list[tuple[s.Name, Type]]]:
        """What a loop goes over, and what each of its variables is given."""
        if loop.key is None:
            code, item = self.items(loop.items)
            return code, [(loop.item, item)]
        expressions, shape = self.expressions, self.expressions.shape(loop.items)
        items = expressions.present(loop.items)
        if shape.kind == "list":
            code, key, item = f"list(enumerate({items.text}))", t.INT, shape.item
        elif shape.kind == "map":
            code = f"list({items.at_least(ATOM)}.items())"
            key, item = t.STRING, shape.item
        else:
            value = expressions.value(loop.items).text
            code = call("entries_of", value, expressions.named(loop.items)).text
            key = item = t.ANY
        return code, [(loop.key, key), (loop.item, item)]

    def _loop(self, loop: s.Loop | s.ForEach) -> None:
        indirect: list[tuple[s.Name, str, Type]] = []
        rebound = names_bound((loop,))
        self.presence.forget(lambda each: each.is_state or each.name in rebound)
        if isinstance(loop, s.Loop):
            is_plain = loop.condition is None or is_endless(loop)
            test = None if is_plain else loop.condition
            header = (
                f"while {self.expressions.condition(test).text if test else 'True'}:"
            )
        else:
            code, given = self.entries(loop)
            targets = []
            for name, type_ in given:
                variable = self.program.variables[name]
                is_linked = variable.is_state or variable.shows_in
                is_local = not (is_linked or variable.read_unassigned)
                is_direct = is_local and fits(self.program, type_, self.types[variable])
                if not self.is_kept(name):
                    targets.append("_")
                elif is_direct and not self._is_in_use(variable, code):
                    targets.append(self.target(variable, type_))
                else:
                    targets.append(self.locals.fresh("each"))
                    indirect.append((name, targets[-1], type_))
            header = f"for {', '.join(targets)} in {code}:"
        self.frame.loops += 1
        with self.under(header):
            for name, each, type_ in indirect:
                self.store(name, Code(each), type_, is_exact=True)
            self.block(loop.body)
        self.frame.loops -= 1

    def _is_in_use(self, variable: Variable, items: str) -> bool:
        """ruff doubts a loop variable that was something else a moment ago."""
        is_known = variable.parameter is not None or variable in self.frame.used
        return is_known or self.locals[variable] in bare_names(items)


def _compares(statement: s.Statement) -> bool:
    text = statement.text
    return isinstance(statement, s.Switch) or any(
        w in text for w in ("==", "!=", " in ")
    )
