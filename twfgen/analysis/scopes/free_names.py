"""What the syntax alone says of names: which a block binds, changes or keeps to itself."""

from collections.abc import Iterator

from twfgen.analysis.program import Variable
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, root, statements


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


def _appended_to(call: s.Expression) -> list[s.Expression]:
    """`xs` of `xs.append(x)` and of `append(xs, x)`."""
    match call:
        case s.Apply(function=s.Field(base=items, name="append")):
            return [items]
        case s.Apply(function=s.Name(name="append"), arguments=[first, *_]):
            return [first.value]
    return []


def targets_of(statement: s.Statement) -> tuple[s.Expression, ...]:
    """The names, fields and items that a statement itself writes."""
    if isinstance(statement, s.Assign):
        return statement.targets
    if isinstance(statement, (s.Await, s.Case)):
        targets = statement.bindings
        for directive in statement.directives:
            if isinstance(directive.value, s.Caught):
                targets += (directive.value.name,)
        return targets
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
    places: list[s.Expression] = []
    for statement in statements(block):
        places += targets_of(statement)
        if isinstance(statement, s.Evaluate):
            places += _appended_to(statement.value)
    return {each.name for each in map(root, places) if isinstance(each, s.Name)}
