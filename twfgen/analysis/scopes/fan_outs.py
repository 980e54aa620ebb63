"""Which names belong to each pass of a fan-out, and which hold what it collected."""

from collections.abc import Callable, Sequence

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import names_bound, names_set, outer_names
from twfgen.analysis.scopes.uses import read_by
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def own_names(loop: s.ForEach, is_new: Callable[[str], bool]) -> dict[str, bool]:
    """Each name that belongs to a pass, and whether it is a list afterwards.

    A new name that every pass gives a value is a result, as if a call's `->` had bound
    it. A pass that adds to a total, or may set a flag, shares it.
    """
    own: dict[str, bool] = {}
    for statement in statements((loop,)):
        for name in (each.name for each in names_set(statement)):
            if isinstance(statement, (s.ForEach, s.Promise)):
                own.setdefault(name, False)
            elif isinstance(statement, (s.Await, s.Case)):
                own[name] = True
            elif is_new(name) and _starts_by_assigning(loop.body, name):
                own.setdefault(name, True)
    return own


def _starts_by_assigning(block: s.Block, name: str) -> bool:
    for statement in block:
        if not _reads(statement, name) and _assigns_first(statement, name):
            return True
        if any(_reads(each, name) for each in statements((statement,))):
            break
    return False


def _assigns_first(statement: s.Statement, name: str) -> bool:
    """Whether every way through a statement assigns a name, and none reads it before."""
    match statement:
        case s.If():
            arms = [statement.then, statement.otherwise]
        case s.Switch(cases=[*_, s.SwitchCase(values=[])]) | s.AwaitOne():
            arms = [case.body for case in statement.cases]
        case _:
            return isinstance(statement, s.Assign) and name in names_bound((statement,))
    return all(_starts_by_assigning(arm, name) for arm in arms)


def _reads(statement: s.Statement, name: str) -> bool:
    return any(each.name == name for each in outer_names(*read_by(statement)))


def mark_collected(program: Program, loops: Sequence[s.ForEach], body: s.Block) -> None:
    """Notes the variables that hold the loops' results, and their plain copies."""
    caught = {each.name.name for each in find(s.Caught, *body)}
    # Inner fan-outs come first.
    for each, listed in (pair for loop in loops for pair in program.fan_outs[loop]):
        listed.fan_out_depth = max(listed.fan_out_depth, each.fan_out_depth + 1)
        listed.holds_problems = listed.name in caught
    for line in statements(body):
        match line:
            case s.Assign(targets=[s.Name() as place], value=s.Name() as value):
                copy, original = program.variable(place), program.variable(value)
                if copy and original and original.fan_out_depth > copy.fan_out_depth:
                    copy.fan_out_depth = original.fan_out_depth
                    copy.holds_problems = original.holds_problems
