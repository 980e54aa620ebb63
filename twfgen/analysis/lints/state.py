"""Queries that write, and conditions that only one side uses."""

from twfgen.analysis.lints.survey import Survey, Write
from twfgen.analysis.program import Variable
from twfgen.analysis.scopes.free_names import written_by
from twfgen.analysis.scopes.uses import read_by
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import find


def mutating_queries(survey: Survey, diagnostics: Diagnostics) -> None:
    state = {each.name for each in survey.program.lifecycles[survey.workflow].state}
    for variable, writes in survey.writes.items():
        for write in writes:
            routine = survey.sites[write.statement].routine
            if not (isinstance(routine, s.Handler) and routine.kind == "query"):
                continue
            if changed := _state_changed(survey, variable, write):
                diagnostics.error(
                    write.statement.at,
                    "QUERY_MUTATES_STATE",
                    f"this query changes `{changed.name}`; queries are not in the "
                    "history, so a replay would lose the change",
                    "make it an `update`, or compute with a variable that the query assigns first",
                )
            elif variable.name in state and not (
                variable.parameter or isinstance(write.statement, s.ForEach)
            ):
                diagnostics.warning(
                    write.statement.at,
                    "QUERY_MUTATES_STATE",
                    f"a query cannot change the workflow's `{variable.name}`, so this "
                    "sets a variable of its own",
                    "make it an `update`, or use another name",
                )


def built_ins_in_queries(survey: Survey, diagnostics: Diagnostics) -> None:
    """The SDK refuses these in a query: `patched` even if the run has already asked it."""
    queries = (each for each in survey.workflow.handlers if each.kind == "query")
    for statement in survey.within([line for query in queries for line in query.body]):
        calls = survey.built_ins(*read_by(statement), *written_by(statement))
        for call, function in calls.items():
            if function.effect == "changes the run":
                diagnostics.error(
                    call.at,
                    "QUERY_MUTATES_STATE",
                    f"a query cannot call `{function.name}`, which changes the run",
                    "call it in the workflow's body, and read that variable here",
                )


def _state_changed(survey: Survey, variable: Variable, write: Write) -> Variable | None:
    """A loop's variable is the item itself, so writing onto it changes the list."""
    if variable.is_state:
        return variable
    if isinstance(write.statement, s.Evaluate) or not isinstance(write.place, s.Name):
        for loop in survey.around(write.statement):
            if isinstance(loop, s.ForEach) and survey.variable(loop.item) is variable:
                variable = survey.variable(loop.items) or variable
    return variable if variable.is_state else None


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
        elif not any(_may_set(each) for each, _ in survey.writes[condition]):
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
