"""Reads the `schedule` directives, and refuses what the server would."""

from twfgen.analysis.design import Arguments, ScheduleSite
from twfgen.analysis.resolve.arguments import count, default_of
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.cron import cron_fault, known_zones, zone_in
from twfgen.analysis.resolve.literals import Literals
from twfgen.analysis.resolve.option_values import LONGEST_NAME, text_of
from twfgen.analysis.resolve.symbols import declared, first_of_each_name
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import syntax as s

_OVERLAPS = (
    *("skip", "buffer_one", "buffer_all"),
    *("cancel_other", "terminate_other", "allow_all"),
)
_KEYS = {"zone": "zone", "timezone": "zone", "time_zone": "zone", "overlap": "overlap"}
# The server runs a schedule as a workflow, whose ID has this prefix.
_LONGEST_NAME = LONGEST_NAME - len("temporal-sys-scheduler:")


def read_schedules(resolution: Resolution, literals: Literals) -> None:
    design, diagnostics = resolution.design, resolution.diagnostics
    workflows = {
        directive.value: workflow
        for workflow in declared(s.Workflow, *design.packages)
        for directive in workflow.directives
        if isinstance(directive.value, s.Schedule)
    }
    for each in first_of_each_name(workflows, "schedule", diagnostics).values():
        workflow = workflows[each]
        _check_texts(each, diagnostics)
        options = _options(each, diagnostics)
        zone = _zone(each, options, diagnostics)
        overlap = _overlap(options, diagnostics)
        arguments = _arguments(resolution, literals, each.call, workflow)
        if arguments is not None:
            design.schedules.append(
                ScheduleSite(
                    each.at, each.name, each.cron, workflow, arguments, zone, overlap
                )
            )


def _refuse(diagnostics: Diagnostics, at: Position, message: str, remedy: str) -> None:
    diagnostics.error(at, "INVALID_SCHEDULE", message, remedy)


def _check_texts(schedule: s.Schedule, diagnostics: Diagnostics) -> None:
    name = schedule.name
    if not name.strip() or "{" in name or len(name.encode()) > _LONGEST_NAME:
        message = f"a schedule's name is fixed text of 1 to {_LONGEST_NAME} bytes"
        _refuse(diagnostics, schedule.at, message, "choose another name")
    if fault := cron_fault(schedule.cron):
        message = f"Temporal would refuse this cron text: {fault}"
        remedy = 'write the minute, hour, day, month and weekday: "0 3 * * MON-FRI"'
        _refuse(diagnostics, schedule.at, message, remedy)


def _options(schedule: s.Schedule, diagnostics: Diagnostics) -> dict[str, s.Option]:
    options: dict[str, s.Option] = {}
    for option in schedule.options:
        if option.key not in _KEYS:
            message = f"a schedule has no option `{option.key}`"
            remedy = did_you_mean(option.key, _KEYS) or "it has `zone` and `overlap`"
            _refuse(diagnostics, option.at, message, remedy)
        elif options.setdefault(_KEYS[option.key], option) is not option:
            message = f"`{option.key}` is given twice"
            _refuse(diagnostics, option.at, message, "keep one of them")
    return options


def _zone(
    schedule: s.Schedule, options: dict[str, s.Option], diagnostics: Diagnostics
) -> str | None:
    given = text_of(options["zone"].value) if "zone" in options else None
    zones = {given, zone_in(schedule.cron)}
    if len(zones - {None}) > 1:
        message = "the cron text and `zone` name different time zones"
        _refuse(diagnostics, schedule.at, message, "keep one of them")
    for zone in filter(None, zones):
        if known_zones() and zone not in known_zones():
            remedy = (
                did_you_mean(zone, known_zones()) or 'write one such as "Europe/Oslo"'
            )
            _refuse(diagnostics, schedule.at, f"there is no time zone `{zone}`", remedy)
    return given


def _overlap(options: dict[str, s.Option], diagnostics: Diagnostics) -> str | None:
    if "overlap" not in options:
        return None
    written = text_of(options["overlap"].value) or ""
    if written.lower() in _OVERLAPS:
        return written.upper()
    message = f"there is no overlap policy `{written}`"
    remedy = did_you_mean(written, _OVERLAPS) or f"choose from {', '.join(_OVERLAPS)}"
    _refuse(diagnostics, options["overlap"].at, message, remedy)
    return None


def _arguments(
    resolution: Resolution, literals: Literals, call: s.Call, workflow: s.Workflow
) -> Arguments | None:
    """No one is there to see a scheduled run fail, so they must fit exactly."""
    design, name = resolution.design, workflow.name
    names = [each.name for each in workflow.parameters]
    given = {label: value for label, value in call.arguments if label}
    unnamed = [value for label, value in call.arguments if not label]
    given |= zip([each for each in names if each not in given], unnamed, strict=False)
    omitted = [each for each in workflow.parameters if each.name not in given]
    missing = [each.name for each in omitted if not each.may_be_omitted]
    if call.name != name:
        message = f"this schedule starts `{call.name}`, but stands above `{name}`"
    elif unknown := [each for each in given if each not in names]:
        message = f"`{name}` has no parameter `{unknown[0]}`"
    elif len(given) < len(call.arguments):
        takes = count(len(names), "argument")
        message = (
            f"`{name}` takes {takes}, each once, and is given {len(call.arguments)}"
        )
    elif missing:
        message = f"this schedule gives `{name}` no `{missing[0]}`"
    else:
        package, code = design.package_of[workflow], "INVALID_SCHEDULE"
        return tuple(
            (
                literals.of(given[each.name], package, each.type, code)
                if each.name in given
                else default_of(each, call.at)
            )
            for each in design.parameters[workflow]
        )
    _refuse(
        resolution.diagnostics, call.at, message, f"write `{name}({', '.join(names)})`"
    )
    return None
