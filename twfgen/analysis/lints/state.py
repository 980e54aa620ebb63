"""Queries and tests of state that write, and conditions that only one side uses."""

from collections.abc import Iterator

from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.program import Variable
from twfgen.analysis.scopes.free_names import targets_of
from twfgen.analysis.scopes.uses import (
    changed_in_place,
    read_by,
    sources_of,
    written_by,
)
from twfgen.diagnostics import Diagnostics
from twfgen.node import find
from twfgen.parser import syntax as s


def mutating_queries(survey: Survey, diagnostics: Diagnostics) -> None:
    state = {each.name for each in survey.program.lifecycles[survey.workflow].state}
    for statement in _in_queries(survey):
        for place in written_by(survey.program, statement):
            variable = survey.variable(place)
            if changed := _state_changed(survey, statement, place):
                diagnostics.error(
                    statement.at,
                    "QUERY_MUTATES_STATE",
                    f"this query changes `{changed.name}`; queries are not in the "
                    "history, so a replay would lose the change",
                    "make it an `update`, or compute with a variable that the query assigns first",
                )
            elif (variable and variable.name in state) and not (
                variable.parameter
                or variable.is_in_a_comprehension
                or isinstance(statement, s.ForEach)
            ):
                diagnostics.warning(
                    statement.at,
                    "QUERY_MUTATES_STATE",
                    f"a query cannot change the workflow's `{variable.name}`, so this "
                    "sets a variable of its own",
                    "make it an `update`, or use another name",
                )


def _in_queries(survey: Survey) -> Iterator[s.Statement]:
    queries = (each for each in survey.workflow.handlers if each.kind == "query")
    return survey.within([line for query in queries for line in query.body])


def built_ins_in_queries(survey: Survey, diagnostics: Diagnostics) -> None:
    """The SDK refuses these in a query: `patched` even if the run has already asked it."""
    for statement in _in_queries(survey):
        calls = survey.built_ins(*read_by(statement), *targets_of(statement))
        for call, function in calls.items():
            if function.effect == "changes the run":
                diagnostics.error(
                    call.at,
                    "QUERY_MUTATES_STATE",
                    f"a query cannot call `{function.name}`, which changes the run",
                    "call it in the workflow's body, and read that variable here",
                )


def _state_changed(
    survey: Survey, statement: s.Statement, place: s.Expression
) -> Variable | None:
    """A loop's variable is the item itself, so writing onto it changes the list."""
    program = survey.program
    items_of: dict[Variable | None, s.Expression] = {}
    if place in changed_in_place(program, statement) or not isinstance(place, s.Name):
        for clause in find(s.ForClause, *read_by(statement)):
            items_of |= dict.fromkeys(map(survey.variable, clause.names), clause.items)
        for loop in survey.around(statement):
            if isinstance(loop, s.ForEach):
                names = map(survey.variable, targets_of(loop))
                items_of = dict.fromkeys(names, loop.items) | items_of
    pending = [place]
    for value in pending:
        for variable in filter(None, map(survey.variable, sources_of(program, value))):
            if variable.is_state:
                return variable
            if variable in items_of:
                pending.append(items_of.pop(variable))
    return None


def unsound_tests(survey: Survey, diagnostics: Diagnostics) -> None:
    """A `when` or an invariant is evaluated any number of times, and at no set time."""
    program = survey.program
    lifecycle = program.lifecycles[survey.workflow]
    whens = [each.when for each in lifecycle.conditions if each.when]
    for test in lifecycle.standing_tests:
        kind = "when" if test in whens else "invariant"
        for call, function in survey.built_ins(test).items():
            if program.built_ins[call].changes_anything:
                fault = "which changes something"
                remedy = "call it in the workflow's body, and read that variable here"
            elif kind == "when" and function.name == "now":
                fault = "but the passing of time wakes no run"
                remedy = "race the condition with a `timer(...)`"
            else:
                continue
            message = f"this `{kind}` calls `{function.name}`, {fault}"
            diagnostics.error(call.at, "BAD_STATE_TEST", message, remedy)
    for condition in lifecycle.conditions:
        for source in _given_values_by(survey, condition):
            diagnostics.error(
                source.at,
                "BAD_STATE_TEST",
                f"`{condition.name}` follows its `when`, and cannot be assigned",
                "use another name, or assign a variable that its `when` reads",
            )


def _given_values_by(survey: Survey, condition: Variable) -> Iterator[s.Syntax]:
    """A parameter and a fan-out store into a name, as an assignment does."""
    if condition.parameter:
        yield condition.parameter
    for statement, _ in survey.writes[condition]:
        if not isinstance(statement, s.DeclareCondition):
            yield statement
    if condition.fan_out_depth:
        for loop, collected in survey.program.fan_outs.items():
            if any(each.all is condition for each in collected):
                yield loop


def _can_come_true(survey: Survey, condition: Variable) -> bool:
    if condition.when:
        return True
    return any(_may_set(each) for each, _ in survey.writes[condition])


def _may_set(statement: s.Statement) -> bool:
    """Whether a statement that writes a condition may make it true."""
    if isinstance(statement, s.SetCondition):
        return statement.value
    return not isinstance(statement, s.DeclareCondition)


def unpaired_conditions(survey: Survey, diagnostics: Diagnostics) -> None:
    never_set = set()
    declarations = find(s.DeclareCondition, *survey.workflow.state)
    conditions = {survey.program.variables[each.name]: each for each in declarations}
    for condition, declaration in conditions.items():
        if not condition.is_read:
            diagnostics.warning(
                declaration.at,
                "CONDITION_UNPAIRED",
                f"nothing waits for the condition `{condition.name}` or reads it",
                f"add `await {condition.name}`, or drop the condition",
            )
        elif not _can_come_true(survey, condition):
            never_set.add(condition)
    for wait in survey.sites if never_set else ():
        target = wait.target if isinstance(wait, (s.Await, s.Case)) else None
        if isinstance(target, s.Name) and survey.variable(target) in never_set:
            diagnostics.warning(
                wait.at,
                "CONDITION_UNPAIRED",
                f"nothing sets the condition `{target.name}`, so it never comes true",
                f"add `set {target.name}` to a signal or update handler",
            )
