"""A workflow's invariants as Python, for the harness to check on the real code."""

from typing import Any

from twfgen import ir
from twfgen.emit.literals import dict_of, string
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.members import Members
from twfgen.emit.python.names import Names


def invariants_of(names: Names, workflow: ir.WorkflowDef) -> str:
    """A dict of each one's text to a function of the workflow's instance."""
    attributes = Members(names, workflow).state
    state = {var: f"self.{name}" for var, name in attributes.items()}
    tests = {}
    for invariant in workflow.invariants:
        own = _locals_of(invariant.test)
        spell = Speller(names, (own | state).__getitem__, in_workflow=True)
        code = spell(_written_out(invariant.test))
        tests[string(invariant.origin.text)] = f"lambda self: {code}"
    return dict_of(tests)


def _locals_of(test: ir.Expression) -> dict[ir.Var, str]:
    """The variables of its comprehensions, and those that hold an optional value."""
    found = [var for clause in ir.find(ir.Clause, test) for var in clause.variables]
    found += (each.var for each in ir.find(ir.IfPresent, test))
    return {var: f"value_{number}" for number, var in enumerate(found, 1)}


def _written_out(node: Any) -> Any:
    """With the value of each const and condition in place of its name."""
    if isinstance(node, ir.Named):
        return _written_out(node.value)
    return ir.rebuilt(node, _written_out)
