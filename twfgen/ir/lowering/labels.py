"""How a failure names the value that caused it."""

from twfgen.parser import syntax as s


def describe(expression: s.Expression) -> str:
    """A value as the design spells it, near enough to find it by."""
    match expression:
        case s.Name():
            return expression.name
        case s.Field():
            return f"{describe(expression.base)}.{expression.name}"
        case s.Index():
            return f"{describe(expression.base)}[{describe(expression.index)}]"
        case s.Slice():
            return f"{describe(expression.base)}[...]"
        case s.Apply():
            return f"{describe(expression.function)}(...)"
        case s.Binary(operator="*" | "/" | "**", right=s.Binary(operator="+" | "-")):
            return f"{describe(expression.left)} {expression.operator} (...)"
        case s.Binary(left=left):
            start = "..." if isinstance(left, s.Binary) else describe(left)
            return f"{start} {expression.operator} {describe(expression.right)}"
        case s.Unary(operator="-"):
            return f"-{describe(expression.operand)}"
        case s.Constant():
            return "null" if expression.value is None else str(expression.value)
        case s.Construct():
            return expression.type_name
    return "a value"
