"""Which definitions this project implements."""

from twfgen.analysis.design import Design
from twfgen.parser import syntax as s


def in_python(design: Design) -> set[s.Definition]:
    """All but those that only workers in other languages host."""
    hosted: dict[bool, set[s.Definition]] = {True: set(), False: set()}
    for each in design.deployments:
        hosted[each.in_python].update(each.workflows, each.activities, each.services)
    defined: set[s.Definition] = {*design.workflows, *design.activities}
    defined.update(design.services)
    return defined - (hosted[False] - hosted[True])
