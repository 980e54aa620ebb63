"""Runs every lint."""

from twfgen.analysis.lints import (
    calls,
    loops,
    messages,
    optionals,
    races,
    sagas,
    state,
    switches,
)
from twfgen.analysis.lints.survey import Survey
from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics

_WORKFLOW_LINTS = (
    loops.endless_loops,
    loops.unreachable_statements,
    messages.close_in_handlers,
    messages.parked_handlers,
    messages.blocked_turns,
    messages.lost_conditions,
    messages.overwritten_state,
    races.dead_cases,
    sagas.pending_compensations,
    sagas.results_read_too_early,
    calls.types_caught_as_names,
    state.built_ins_in_queries,
    state.mutating_queries,
    state.unsound_tests,
    state.unpaired_conditions,
)


def lint(program: Program, diagnostics: Diagnostics) -> None:
    surveys = [Survey(program, workflow) for workflow in program.design.workflows]
    for survey in surveys:
        for workflow_lint in _WORKFLOW_LINTS:
            workflow_lint(survey, diagnostics)
    calls.forgotten_promises(program.design, surveys, diagnostics)
    calls.unwatched_heartbeats(program.design, diagnostics)
    calls.deep_children(program.design, surveys, diagnostics)
    optionals.untested_optionals(program, diagnostics)
    switches.incomplete_switches(program, diagnostics)
