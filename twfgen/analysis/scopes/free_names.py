"""Tells built-ins from holes: what a design calls or reads without defining it."""

from twfgen.analysis.program import BuiltInCall, Variable
from twfgen.language.built_ins import BUILT_INS
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, statements


def path_of(expression: s.Expression) -> str | None:
    """`a.b.c`, if that is all the expression is."""
    if isinstance(expression, s.Name):
        return expression.name
    if isinstance(expression, s.Field) and (base := path_of(expression.base)):
        return f"{base}.{expression.name}"
    return None


def built_in(
    expression: s.Expression, assigned: set[str], in_workflow: bool
) -> BuiltInCall | None:
    if isinstance(expression, s.Field):
        is_id = expression.name == "id" and path_of(expression.base) == "workflow"
        return BuiltInCall("workflow_id", ()) if is_id and in_workflow else None
    if not isinstance(expression, s.Apply) or any(a.name for a in expression.arguments):
        return None
    function = expression.function
    arguments = tuple(argument.value for argument in expression.arguments)
    if isinstance(function, s.Field) and function.name == "append":
        owner = root(function.base)
        if isinstance(owner, s.Name) and owner.name not in assigned:
            return None
        name, arguments = "append", (function.base, *arguments)
    else:
        name = (path_of(function) or "").removeprefix("workflow.")
    row = BUILT_INS.get(name)
    if row and row.takes(len(arguments)) and (in_workflow or row.outside is not None):
        return BuiltInCall(name, arguments)
    return None


def tests_results(variable: Variable, other: s.Expression) -> bool:
    """Whether comparing it with `other` asks if any pass of a fan-out had a result."""
    if not (variable.fan_out_depth and isinstance(other, s.Constant)):
        return False
    is_null = other.value is None
    return isinstance(other.value, bool) or (is_null and variable.holds_problems)


def appended_to(statement: s.Statement) -> s.Expression | None:
    """`xs` of the statements `xs.append(x)` and `append(xs, x)`."""
    if not (isinstance(statement, s.Evaluate) and isinstance(statement.value, s.Apply)):
        return None
    function, arguments = statement.value.function, statement.value.arguments
    if isinstance(function, s.Field) and function.name == "append":
        return function.base
    if path_of(function) == "append" and arguments:
        return arguments[0].value
    return None


def targets_of(statement: s.Statement) -> tuple[s.Expression, ...]:
    """The names, fields and items that a statement itself writes."""
    if isinstance(statement, s.Assign):
        return statement.targets
    if isinstance(statement, (s.Await, s.Case)):
        caught = [each.value for each in statement.directives if each.kind == "catch"]
        return *statement.bindings, *(n for n in caught if isinstance(n, s.Name))
    if isinstance(statement, s.ForEach):
        return (statement.key, statement.item) if statement.key else (statement.item,)
    if isinstance(statement, (s.Promise, s.SetCondition, s.DeclareCondition)):
        return (statement.name,)
    return ()


def names_set(statement: s.Statement) -> list[s.Name]:
    """The targets that are given a whole new value."""
    return [each for each in targets_of(statement) if isinstance(each, s.Name)]


def written_by(statement: s.Statement) -> tuple[s.Expression, ...]:
    appended = appended_to(statement)
    return (appended,) if appended else targets_of(statement)


def names_bound(block: s.Block) -> dict[str, None]:
    """The names that a block gives a new value, in order."""
    return {name.name: None for each in statements(block) for name in names_set(each)}


def names_written(block: s.Block) -> set[str]:
    """Those, and the names of values that it changes in place."""
    owners = (root(place) for each in statements(block) for place in written_by(each))
    return {each.name for each in owners if isinstance(each, s.Name)}
