"""Queries that write, and conditions that only one side uses."""

from twfgen.analysis.lints.survey import Survey, Write
from twfgen.analysis.program import Variable
from twfgen.analysis.scopes.uses import read_by, written_by
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions

# The SDK refuses these in a query: `patched` even if the run has already asked it.
_ADVANCE_THE_RUN = ("uuid", "random", "patched", "deprecated_patch")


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
    queries = (each for each in survey.workflow.handlers if each.kind == "query")
    for statement in survey.within(line for query in queries for line in query.body):
        for expression in (*read_by(statement), *written_by(statement)):
            for part in subexpressions(expression):
                built_in = survey.program.built_ins.get(part)
                if built_in and built_in.name in _ADVANCE_THE_RUN:
                    diagnostics.error(
                        part.at,
                        "QUERY_MUTATES_STATE",
                        f"a query cannot call `{built_in.name}`, which changes the run",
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


def conditions(survey: Survey) -> dict[Variable, s.DeclareCondition]:
    return {
        survey.program.variables[statement.name]: statement
        for statement in survey.workflow.state
        if isinstance(statement, s.DeclareCondition)
    }


def setters(survey: Survey, condition: Variable) -> list[s.Statement]:
    """The statements that may make a condition true."""
    return [
        statement
        for statement, _ in survey.writes[condition]
        if not isinstance(statement, s.DeclareCondition)
        and (not isinstance(statement, s.SetCondition) or statement.value)
    ]


def unpaired_conditions(survey: Survey, diagnostics: Diagnostics) -> None:
    never_set = set()
    for condition, declaration in conditions(survey).items():
        if not condition.is_read:
            diagnostics.warning(
                declaration.at,
                "CONDITION_UNPAIRED",
                f"nothing waits for the condition `{condition.name}` or reads it",
                f"add `await {condition.name}`, or drop the condition",
            )
        elif not setters(survey, condition):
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
