"""A workflow's invariants as Python, for the harness to check on the real code."""

from twfgen import ir
from twfgen.emit.literals import dict_of, string
from twfgen.emit.python.bodies.members import Members
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.names import Names


def invariants_of(names: Names, workflow: ir.WorkflowDef) -> str:
    """A dict of each one's text to a function of the workflow's instance."""
    state = Members(names, workflow).state
    spell = Speller(names, lambda var: f"self.{state[var]}", in_workflow=True)
    # A const's name could be that of a table in the same module.
    tests = {e.origin.text: ir.spelled_out(e.test) for e in workflow.invariants}
    return dict_of({string(e): f"lambda self: {spell(tests[e])}" for e in tests})
