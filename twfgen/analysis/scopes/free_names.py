"""Tells built-ins from holes: what a design calls or reads without defining it."""

from twfgen.analysis.program import BuiltInCall, Variable
from twfgen.parser import syntax as s
from twfgen.parser.walk import root, statements

_MANY = 1000
_ARITY = {
    "len": (1, 1),
    "abs": (1, 1),
    "sum": (1, 1),
    "min": (1, _MANY),
    "max": (1, _MANY),
    "range": (1, 3),
    "append": (2, _MANY),
    "now": (0, 0),
    "uuid": (0, 0),
    "random": (0, 0),
    "patched": (1, 1),
    "deprecated_patch": (1, 1),
}
BUILT_IN_NAMES = tuple(_ARITY)
_WORKFLOW_ONLY = ("patched", "deprecated_patch", "workflow_id")


def path_of(expression: s.Expression) -> str | None:
    """`a.b.c`, if that is all the expression is."""
    if isinstance(expression, s.Name):
        return expression.name
    if isinstance(expression, s.Field) and (base := path_of(expression.base)):
        return f"{base}.{expression.name}"
    return None


def built_in(
    expression: s.Apply | s.Field, assigned: set[str], in_workflow: bool
) -> BuiltInCall | None:
    found = _built_in(expression, assigned)
    return (
        found if found and (in_workflow or found.name not in _WORKFLOW_ONLY) else None
    )


def _built_in(expression: s.Apply | s.Field, assigned: set[str]) -> BuiltInCall | None:
    if isinstance(expression, s.Field):
        is_id = expression.name == "id" and path_of(expression.base) == "workflow"
        return BuiltInCall("workflow_id", ()) if is_id else None
    if any(argument.name for argument in expression.arguments):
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
    fewest, most = _ARITY.get(name, (1, 0))
    return BuiltInCall(name, arguments) if fewest <= len(arguments) <= most else None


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


def names_bound(block: s.Block) -> dict[str, None]:
    """The names that a block gives a new value, in order."""
    return {
        target.name: None
        for statement in statements(block)
        for target in targets_of(statement)
        if isinstance(target, s.Name)
    }


def names_written(block: s.Block) -> set[str]:
    """Those, and the names of values that it changes in place."""
    places: list[s.Expression] = []
    for statement in statements(block):
        if appended := appended_to(statement):
            places.append(appended)
        places += targets_of(statement)
    return {owner.name for p in places if isinstance(owner := root(p), s.Name)}
