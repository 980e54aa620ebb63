"""Walking syntax trees."""

from collections.abc import Iterator, Sequence

from twfgen.parser import syntax as s

_COMPOUND = {
    s.If,
    s.AwaitOne,
    s.AwaitAll,
    s.Case,
    s.Switch,
    s.SwitchCase,
    s.Loop,
    s.ForEach,
}


def blocks(statement: s.Statement) -> Sequence[s.Block]:
    """The blocks directly under a statement. Cases count as statements."""
    if isinstance(statement, s.If):
        return statement.then, statement.otherwise
    if isinstance(statement, (s.AwaitOne, s.Switch)):
        return (statement.cases,)
    if isinstance(statement, s.Case) and isinstance(statement.target, s.AwaitAll):
        return (statement.target,), statement.body
    if isinstance(statement, (s.Case, s.SwitchCase, s.Loop, s.ForEach, s.AwaitAll)):
        return (statement.body,)
    return ()


def statements(block: Sequence[s.Statement]) -> Iterator[s.Statement]:
    """Every statement in a block, at any depth, in source order."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        yield statement
        if type(statement) in _COMPOUND:
            for inner in reversed(blocks(statement)):
                pending.extend(reversed(inner))


def operands(expression: s.Expression) -> Sequence[s.Expression]:
    """The expressions directly under an expression."""
    if isinstance(expression, (s.Name, s.Constant)):
        return ()
    if isinstance(expression, s.Field):
        return (expression.base,)
    if isinstance(expression, s.Binary):
        return expression.left, expression.right
    if isinstance(expression, s.Construct):
        return tuple(expression.fields.values())
    if isinstance(expression, s.Apply):
        return expression.function, *(value for _, value in expression.arguments)
    if isinstance(expression, s.Unary):
        return (expression.operand,)
    if isinstance(expression, s.Index):
        return expression.base, expression.index
    if isinstance(expression, s.ListOf):
        return expression.items
    if isinstance(expression, s.MapOf):
        return [part for entry in expression.entries for part in entry]
    if isinstance(expression, s.Template):
        return [part for part in expression.parts if not isinstance(part, str)]
    return ()


def subexpressions(expression: s.Expression) -> Iterator[s.Expression]:
    """An expression and everything under it."""
    yield expression
    for operand in operands(expression):
        yield from subexpressions(operand)


def is_string(expression: s.Expression) -> bool:
    """Whether it is written in quotes."""
    is_plain = isinstance(expression, s.Constant) and isinstance(expression.value, str)
    return is_plain or isinstance(expression, s.Template)


def root(place: s.Expression) -> s.Expression:
    """`order` of `order.lines[0].price`."""
    while isinstance(place, (s.Field, s.Index)):
        place = place.base
    return place
