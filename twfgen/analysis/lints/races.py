"""Cases of `await one` that can never win."""

from math import inf

from twfgen.analysis.lints.bounds import ValueRanges
from twfgen.analysis.lints.survey import Survey
from twfgen.diagnostics import Diagnostics
from twfgen.parser import syntax as s


def dead_cases(survey: Survey, diagnostics: Diagnostics) -> None:
    bounds = ValueRanges(survey)
    for race in survey.sites:
        if isinstance(race, s.AwaitOne):
            _slower_timers(race, bool(survey.loop_around(race)), bounds, diagnostics)
            _repeated_cases(race, diagnostics)


def _slower_timers(
    race: s.AwaitOne, in_loop: bool, bounds: ValueRanges, diagnostics: Diagnostics
) -> None:
    timers = [
        (case, bounds.of(case.target.duration))
        for case in race.cases
        if isinstance(case.target, s.Timer)
    ]
    if len(timers) < 2:
        return
    winner, (_, latest) = min(timers, key=lambda timer: timer[1].most)
    for case, (earliest, _) in timers:
        loses_ties = earliest == latest < inf and case.at > winner.at
        if earliest > latest or loses_ties:
            timer = case.text.removeprefix("await ").rstrip(": ")
            diagnostics.warning(
                case.at,
                "DEAD_RACE_CASE",
                f"`{timer}` never wins: `{winner.text.rstrip(': ')}` always fires first"
                + (", and each pass starts both afresh" if in_loop else ""),
                (
                    f"write `promise deadline <- {timer}` above the loop, and `deadline:` here"
                    if in_loop
                    else "drop this case, or wait for it after the block"
                ),
            )


def _repeated_cases(race: s.AwaitOne, diagnostics: Diagnostics) -> None:
    first: dict[tuple[str, str], s.Case] = {}
    for case in race.cases:
        target = case.target
        if isinstance(target, (s.Arrival, s.Name)):
            kind = target.kind if isinstance(target, s.Arrival) else ""
            earlier = first.setdefault((kind, target.name), case)
            if earlier is not case:
                diagnostics.warning(
                    case.at,
                    "DEAD_RACE_CASE",
                    f"this case never wins: line {earlier.at.line} waits for "
                    f"`{target.name}` too, and is listed first",
                    "merge the two cases",
                )
