"""The part of a faulty design that can still be analysed, so one pass finds every fault."""

from bisect import bisect_left
from dataclasses import replace

from twfgen.analysis.design import Design
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


def sound_part(design: Design, diagnostics: Diagnostics) -> Design:
    """Keeps the workflows that hold no error. Others are known by their signatures."""
    errors = sorted(
        each.at[:2] for each in diagnostics.in_order() if each.severity == "error"
    )

    def is_sound(workflow: s.Workflow) -> bool:
        routines = workflow, *workflow.handlers
        body = [each for routine in routines for each in statements(routine.body)]
        file, first, _ = workflow.at
        last = max((each.at.line for each in body), default=first)
        has_error = bisect_left(errors, (file, first)) < bisect_left(
            errors, (file, last + 1)
        )
        return not has_error and all(_is_resolved(design, each) for each in body)

    packages = {
        package: replace(
            package,
            workflows=list(filter(is_sound, package.workflows)),
            activities=[],
            services=[],
        )
        for package in design.packages
    }
    package_of = {each: packages[old] for each, old in design.package_of.items()}
    return replace(design, packages=list(packages.values()), package_of=package_of)


def _is_resolved(design: Design, statement: s.Statement) -> bool:
    """A reference to what a syntax error took away has no error of its own."""
    if isinstance(statement, s.Send):
        return statement in design.sends
    if not isinstance(statement, (s.Await, s.Case, s.Promise)):
        return True
    target = statement.target
    if isinstance(target, s.Call):
        undo = [
            each.value for each in statement.directives if each.kind == "compensate"
        ]
        return all(call in design.calls for call in (target, *undo))
    return not isinstance(target, s.Arrival) or target in design.arrivals
