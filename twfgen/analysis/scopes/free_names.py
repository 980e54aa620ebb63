"""What the syntax alone says of names: which a block binds, changes or keeps to itself."""

from collections.abc import Iterator

from twfgen.analysis.program import Variable
from twfgen.parser import syntax as s
from twfgen.parser.walk import find, operands, root, statements


def path_of(expression: s.Expression) -> str | None:
    """`a.b.c`, if that is all the expression is."""
    if isinstance(expression, s.Name):
        return expression.name
    if isinstance(expression, s.Field) and (base := path_of(expression.base)):
        return f"{base}.{expression.name}"
    return None


def last_name(place: s.Expression) -> str | None:
    return place.name if isinstance(place, (s.Name, s.Field)) else None


def clause_uses(
    comprehension: s.Comprehension,
) -> Iterator[tuple[s.Name, list[s.Name]]]:
    """Each name that a clause binds, and its mentions from there on."""
    clauses = comprehension.clauses
    for position, clause in enumerate(clauses):
        seen_in = *clause.tests, *clauses[position + 1 :], *operands(comprehension)
        for bound in clause.names:
            yield bound, [e for e in find(s.Name, *seen_in) if e.name == bound.name]


def outer_names(*values: s.Expression) -> Iterator[s.Name]:
    """The names in some expressions, but for those that their comprehensions bind."""
    own = {
        name
        for comprehension in find(s.Comprehension, *values)
        for bound, uses in clause_uses(comprehension)
        for name in (bound, *uses)
    }
    return (name for name in find(s.Name, *values) if name not in own)


def tests_results(variable: Variable, other: s.Expression) -> bool:
    """Whether comparing it with `other` asks if any pass of a fan-out had a result."""
    if not (variable.fan_out_depth and isinstance(other, s.Constant)):
        return False
    is_null = other.value is None
    return isinstance(other.value, bool) or (is_null and variable.holds_problems)


def _appended_to(statement: s.Statement) -> s.Expression | None:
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
        above = (each.value for each in statement.directives)
        return *statement.bindings, *(e.name for e in above if isinstance(e, s.Caught))
    if isinstance(statement, s.ForEach):
        return (*filter(None, (statement.key, statement.middle)), statement.item)
    if isinstance(statement, (s.Promise, s.SetCondition, s.DeclareCondition)):
        return (statement.name,)
    return ()


def names_set(statement: s.Statement) -> list[s.Name]:
    """The targets that are given a whole new value."""
    return [each for each in targets_of(statement) if isinstance(each, s.Name)]


def names_bound(block: s.Block) -> dict[str, None]:
    """The names that a block gives a new value, in order."""
    return {name.name: None for each in statements(block) for name in names_set(each)}


def names_written(block: s.Block) -> set[str]:
    """Those, and the names of values that it writes into or appends to."""
    places = (
        place
        for each in statements(block)
        for place in (_appended_to(each), *targets_of(each))
    )
    owners = map(root, filter(None, places))
    return {each.name for each in owners if isinstance(each, s.Name)}
