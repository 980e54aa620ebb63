"""What one statement evaluates and writes, apart from the blocks under it."""

from collections.abc import Iterable, Iterator

from twfgen.analysis.design import Design
from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import appended_to, targets_of
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, statements, subexpressions

WAITS = (s.Await, s.AwaitOne, s.AwaitAll, s.Send)


def written_by(statement: s.Statement) -> tuple[s.Expression, ...]:
    appended = appended_to(statement)
    return (appended,) if appended else targets_of(statement)


def read_by(statement: s.Statement) -> list[s.Expression]:
    """The expressions that a statement itself evaluates."""
    match statement:
        case s.Await() | s.Case() | s.Promise():
            target = statement.target
            if isinstance(target, s.Call):
                return [value for _, value in target.arguments]
            if isinstance(target, s.Timer):
                return [target.duration]
            return [target] if isinstance(target, s.Name) else []
        case s.Close() | s.Send():
            return [value for _, value in statement.arguments]
    targets = targets_of(statement)
    return [each for each in operands(statement) if each not in targets]


def call_in(statement: s.Statement) -> s.Call | None:
    """The call that a statement starts."""
    if isinstance(statement, (s.Await, s.Case, s.Promise)):
        return statement.target if isinstance(statement.target, s.Call) else None
    return None


def is_compensated(design: Design, statement: s.Statement) -> bool:
    call = call_in(statement)
    return bool(call and call in design.calls and design.calls[call].compensation)


def continues_as_new(statement: s.Statement) -> bool:
    return isinstance(statement, s.Close) and statement.kind == "continue_as_new"


def names_read(program: Program, statement: s.Statement) -> list[s.Name]:
    """Every mention of a variable that needs its value, once scopes are known."""
    design = program.design
    read: list[object] = [*read_by(statement)]
    read += (p for p in targets_of(statement) if not isinstance(p, s.Name))
    call = call_in(statement)
    while call:
        site = design.calls[call]
        read += (*site.arguments, call.endpoint, site.options.get("task_queue"))
        call = site.compensation
    if isinstance(statement, s.Send):
        read += (statement.head, statement.address, statement.run_id)
    return list(names_in(program, read))


def names_in(program: Program, values: Iterable[object]) -> Iterator[s.Name]:
    """The variables in some expressions, and those that their holes are given."""
    for value in values:
        for part in subexpressions(value) if isinstance(value, s.Expression) else ():
            if isinstance(part, s.Name) and part in program.variables:
                yield part
            elif isinstance(part, (s.Name, s.Prose)) and part in program.hole_calls:
                yield from names_in(program, program.hole_calls[part].arguments)


def reachable(program: Program, block: s.Block) -> Iterator[s.Statement]:
    skipped: set[s.Statement] = set()
    for statement in statements(block):
        if statement in program.unreachable:
            skipped.update(statements((statement,)))
        elif statement not in skipped:
            yield statement


def mentions_in(program: Program, block: s.Block) -> Iterator[s.Name]:
    """Every read and write of a variable, at any depth."""
    for statement in reachable(program, block):
        yield from names_read(program, statement)
        yield from names_in(program, targets_of(statement))
