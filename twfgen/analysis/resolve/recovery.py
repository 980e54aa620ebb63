"""The part of a faulty design that can still be analysed, so one pass finds every fault."""

from bisect import bisect_left

from twfgen.analysis.design import Design
from twfgen.diagnostics import Diagnostics
from twfgen.node import walk
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def sound_part(design: Design, diagnostics: Diagnostics) -> Design:
    """Keeps the workflows that hold no error. Others are known by their signatures."""
    errors = sorted(
        each.at[:2] for each in diagnostics.in_order() if each.severity == "error"
    )
    resolved = {*design.calls, *design.sends, *design.arrivals}

    def is_sound(workflow: s.Workflow) -> bool:
        body = [each for routine in workflow.routines for each in routine.body]
        file, first, _ = workflow.at
        last = max((each.at.line for each in statements(body)), default=first)
        has_error = bisect_left(errors, (file, first)) < bisect_left(
            errors, (file, last + 1)
        )
        # A reference to what a syntax error took away has no error of its own.
        references = (
            e for e in walk(*body) if isinstance(e, s.Call | s.Send | s.Arrival)
        )
        return not has_error and resolved.issuperset(references)

    for package in design.packages:
        package.workflows = list(filter(is_sound, package.workflows))
        package.activities, package.services = [], []
    return design
