"""What one statement evaluates and writes, apart from the blocks under it."""

from collections.abc import Iterable, Iterator, Sequence

from twfgen.analysis.design import Design
from twfgen.analysis.program import Program, Variable
from twfgen.analysis.scopes.free_names import names_set, targets_of
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, statements, subexpressions

WAITS = (s.Await, s.AwaitOne, s.AwaitAll, s.Send)


def body_of(routine: s.Routine) -> s.Block:
    """A workflow's begins with its `state:`."""
    state = routine.state if isinstance(routine, s.Workflow) else ()
    return *state, *routine.body


def translated_routines(program: Program) -> dict[s.Routine, s.Workflow | None]:
    """Each routine whose body becomes code, and the workflow that it is part of."""
    design = program.design
    operations = (op for each in design.services for op in each.operations)
    found: dict[s.Routine, s.Workflow | None]
    found = {routine: each for each in design.workflows for routine in each.routines}
    found |= {each: None for each in operations if each not in design.backing}
    return found | {e: None for e in design.activities if e in program.computable}


def read_by(statement: s.Statement) -> list[s.Expression]:
    """The expressions that stand in a statement's own line, other than its targets."""
    if isinstance(statement, s.Assign):
        return [statement.value]
    if isinstance(statement, s.Return):
        return [*statement.values]
    if isinstance(statement, s.Wait):
        target = statement.target
        if isinstance(target, s.Call):
            return [value for _, value in target.arguments]
        return [target] if isinstance(target, s.Name) else [*operands(target)]
    if isinstance(statement, (s.Close, s.RaiseError, s.Send)):
        return [value for _, value in statement.arguments]
    if isinstance(statement, s.AwaitAll):
        limit = s.directive(statement, "limit")
        return [*operands(limit)] if limit else []
    targets = targets_of(statement)
    return [each for each in operands(statement) if each not in targets]


def evaluated_by(design: Design, statement: s.Statement) -> list[s.Expression]:
    """What `read_by` gives as it was resolved, with compensations and addresses."""
    if call := call_in(statement):
        return _given_to(design, call)
    if isinstance(statement, s.Send):
        site = design.sends[statement]
        handle = statement.head if site.by_handle else None
        found = handle, statement.address, statement.run_id, *site.arguments
        return [each for each in found if isinstance(each, s.Expression)]
    if isinstance(statement, s.Close) and statement in design.continuations:
        return [*filter(None, design.continuations[statement])]
    return read_by(statement)


def _given_to(design: Design, call: s.Call) -> list[s.Expression]:
    site, given = design.calls[call], []
    for undo in site.compensations:
        given += _given_to(design, undo)
    given += filter(None, (*site.arguments, call.endpoint))
    if isinstance(queue := site.options.get("task_queue"), s.Template):
        given.append(queue)
    return given


def callee_templates(design: Design, callee: s.Routine) -> list[s.Template]:
    """Its ID scheme and its default task queue, if they have holes."""
    scheme = callee.id_scheme if isinstance(callee, s.Workflow) else None
    queue = design.options[callee].get("task_queue")
    return [each for each in (scheme, queue) if isinstance(each, s.Template)]


def call_in(statement: s.Statement) -> s.Call | None:
    """The call that a statement starts."""
    target = statement.target if isinstance(statement, s.Wait) else None
    return target if isinstance(target, s.Call) else None


def wait_targets(statement: s.Statement) -> tuple[s.Target | s.AwaitAll, ...]:
    if isinstance(statement, s.AwaitOne):
        return tuple(case.target for case in statement.cases)
    return (statement.target,) if isinstance(statement, s.Await) else ()


def is_compensated(design: Design, statement: s.Statement) -> bool:
    call = call_in(statement)
    return bool(call and design.calls[call].compensations)


def ending_values(statement: s.Statement) -> Sequence[s.Expression] | None:
    """The result that a statement ends its routine with, if it does."""
    if isinstance(statement, s.Return):
        return statement.values
    if isinstance(statement, s.Close) and statement.kind == "complete":
        return [argument.value for argument in statement.arguments]
    return None


def continues_as_new(statement: s.Statement) -> bool:
    return isinstance(statement, s.Close) and statement.kind == "continue_as_new"


def is_endless(loop: s.Loop | s.ForEach) -> bool:
    if isinstance(loop, s.ForEach):
        return False
    test = loop.condition
    return test is None or (isinstance(test, s.Constant) and bool(test.value))


def variables_set(program: Program, statement: s.Statement) -> set[Variable]:
    return {program.variables[name] for name in names_set(statement)}


def changed_in_place(program: Program, statement: s.Statement) -> list[s.Expression]:
    """The lists and maps that built-ins change, anywhere in a statement's own line."""
    return program.changed_in_place.get(statement, [])


def written_by(program: Program, statement: s.Statement) -> list[s.Expression]:
    """The places that a statement itself assigns or changes."""
    return [*changed_in_place(program, statement), *targets_of(statement)]


def variables_written(program: Program, block: s.Block) -> set[Variable]:
    """Those that a block assigns or changes, at any depth."""
    places = (place for e in statements(block) for place in written_by(program, e))
    return set(filter(None, map(program.variable, places)))


def names_read(program: Program, statement: s.Statement) -> Iterator[s.Name]:
    """Every mention of a variable that needs its value, once scopes are known."""
    parts = (each for each in targets_of(statement) if not isinstance(each, s.Name))
    return names_in(program, [*evaluated_by(program.design, statement), *parts])


def variables_read(program: Program, statement: s.Statement) -> set[Variable]:
    """With those behind each `when` that it reads."""
    return program.behind(program.variables[e] for e in names_read(program, statement))


def names_in(
    program: Program, values: Iterable[s.Expression | None]
) -> Iterator[s.Name]:
    """The variables in some expressions, and those that their holes are given."""
    for part in subexpressions(*filter(None, values)):
        if isinstance(part, s.Name) and part in program.variables:
            if not program.variables[part].is_in_a_comprehension:
                yield part
        elif isinstance(part, (s.Name, s.Prose)) and part in program.hole_calls:
            yield from names_in(program, program.hole_calls[part].arguments)


def sources_of(program: Program, value: s.Expression) -> Iterator[s.Expression]:
    """The variables and consts that a value may be a part of, or share items with."""
    parts: Iterable[s.Expression | None] = ()
    if value in program.constants or isinstance(value, s.Name):
        yield value
    elif call := program.built_ins.get(value):
        parts = call.arguments
    elif isinstance(value, (s.Field, s.Index, s.Slice)):
        parts = [value.base]
    elif isinstance(value, s.Ternary):
        parts = value.then, value.otherwise
    elif isinstance(value, s.Comprehension):
        parts = [value.value]
        passed_on = map(program.variable, sources_of(program, value.value))
        if any(each and each.is_in_a_comprehension for each in passed_on):
            parts = value.value, *(clause.items for clause in value.clauses)
    elif isinstance(value, (s.Binary, s.ListOf)):
        parts = operands(value)
    for part in filter(None, parts):
        yield from sources_of(program, part)


def reachable(program: Program, block: s.Block) -> Iterator[s.Statement]:
    return (each for each in statements(block) if each not in program.unreachable)


def mentions_in(program: Program, block: s.Block) -> Iterator[s.Name]:
    """Every read and write of a variable, at any depth."""
    for statement in reachable(program, block):
        yield from names_read(program, statement)
        yield from names_set(statement)
