"""Reads `# twfgen: ...` comments."""

from collections.abc import Callable
from typing import Any, NamedTuple

from twfgen.codes.table import allowable
from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.line_parser import attempt
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import spell


class DirectiveRule(NamedTuple):
    form: str
    """How to write it."""
    place: str
    applies: Callable[[Any, str], bool]
    """`place` as a test of a statement and the kind of its body, or of a definition."""
    meaning: str
    argument: str = ""
    """The start symbol that reads its argument, if it has one."""
    flag: str = ""
    """The node's field that it sets. Any other directive joins the node's `directives`."""
    repeats: bool = False


def _is_call(node: s.Syntax) -> bool:
    return isinstance(node, s.Wait) and isinstance(node.target, s.Call)


def _is_activity(node: s.Syntax) -> bool:
    called = node.target if isinstance(node, s.Wait) else None
    return isinstance(node, s.Activity) or getattr(called, "kind", "") == "activity"


DIRECTIVES = {
    "allow": DirectiveRule(
        "allow CODE",
        "the line that has the warning",
        lambda *_: True,
        meaning="Silences that warning or hint on the next line, or accepts a loss or a "
        "finding of `verify`. Several codes may follow.",
    ),
    "carry": DirectiveRule(
        "carry",
        "`close continue_as_new`",
        lambda node, _: getattr(node, "kind", "") == "continue_as_new"
        and not node.commits,
        flag="carries",
        meaning="Hands the registered compensations and `finally` calls to the next run.",
    ),
    "catch": DirectiveRule(
        "catch problem` or `# twfgen: catch problem Declined, Expired",
        "a call, or above the `await` of a promise",
        lambda node, _: isinstance(node, s.Await)
        and isinstance(node.target, s.Call | s.Name),
        argument="caught",
        meaning="A failure no longer fails the run: the result is null, and `problem` has the "
        "error's `type`, `message` and `details`. With types, it takes only those, "
        "and does not retry them.",
    ),
    "commit": DirectiveRule(
        "commit",
        "a statement of a workflow, or of a signal or an update",
        lambda node, body: body == "workflow"
        and not isinstance(node, s.Case | s.SwitchCase),
        flag="commits",
        meaning="Forgets the compensations registered so far, but no `finally`.",
    ),
    "compensate": DirectiveRule(
        "compensate Activity(arguments)",
        "a call",
        lambda node, _: _is_call(node),
        argument="compensation",
        meaning="Registers that activity, with its arguments, before the call starts. If the "
        "run fails or is cancelled, those registered run newest first.",
    ),
    "external": DirectiveRule(
        "external",
        "the definition of a workflow or an activity",
        lambda node, _: isinstance(node, s.Workflow | s.Activity),
        meaning="Code that twfgen did not write implements it. It gets typed calls and test "
        "mocks, and its body is not read.",
    ),
    "finally": DirectiveRule(
        "finally Activity(arguments)",
        "a call",
        lambda node, _: _is_call(node),
        argument="compensation",
        meaning="Like `compensate`, and in the same stack, but it runs however the run ends. "
        "Beside a `compensate` on one call, it runs after that.",
    ),
    "invariant": DirectiveRule(
        "invariant balance >= 0",
        "a workflow's definition",
        lambda node, _: isinstance(node, s.Workflow),
        argument="lone_expression",
        repeats=True,
        meaning="Must hold whenever the run waits or ends. `verify` and the generated tests "
        "check it; production code does not.",
    ),
    "limit": DirectiveRule(
        "limit 10",
        "`await all:`",
        lambda node, _: isinstance(node, s.AwaitAll),
        argument="lone_expression",
        meaning="At most that many branches and passes run at once, started in the order "
        "written. It may be any expression; below 1, it fails the run.",
    ),
    "local": DirectiveRule(
        "local",
        "an activity's definition, or a call of one",
        lambda node, _: _is_activity(node),
        meaning="A local activity. It takes no `task_queue`, `heartbeat_timeout` or "
        "`priority`, and each worker of its caller must list it.",
    ),
    "retry": DirectiveRule(
        "retry policy",
        "a call or an activity's definition",
        lambda node, _: _is_call(node) or isinstance(node, s.Activity),
        argument="lone_name",
        meaning="Gives it a named retry profile.",
    ),
    "schedule": DirectiveRule(
        'schedule nightly "0 3 * * *" Workflow(arguments) zone: "UTC" overlap: skip',
        "the definition of the workflow that it starts",
        lambda node, _: isinstance(node, s.Workflow),
        argument="schedule",
        repeats=True,
        meaning="A Schedule. Cron is the server's: 5 fields, 6 with a year, 7 with seconds "
        "first, `@daily` or `@every 90m`. Arguments are literals, consts or enum "
        "values. `zone` is optional, as is `overlap`: `skip`, `buffer_one`, "
        "`buffer_all`, `cancel_other`, `terminate_other` or `allow_all`.",
    ),
    "serial": DirectiveRule(
        "serial",
        "the handler of a signal or an update",
        lambda node, _: isinstance(node, s.Handler) and node.kind != "query",
        meaning="Handlers so marked take turns, in order of arrival. One keeps its turn while "
        "it waits.",
    ),
    "when": DirectiveRule(
        "when raised >= goal",
        "a `condition` under `state:`",
        lambda node, _: isinstance(node, s.DeclareCondition),
        argument="lone_expression",
        meaning="The condition is that expression, and cannot be set or unset.",
    ),
}


def apply_allows(line: LogicalLine) -> None:
    """These come first, since parsing the line may itself give a warning."""
    for directive in [each for each in line.directives if each.word(0) == "allow"]:
        line.directives.remove(directive)
        codes = spell(directive.tokens).replace(",", " ").split()[1:]
        if not codes:
            _report_malformed(directive)
        for code in codes:
            if code not in allowable():
                message = f"no warning or hint has the code `{code}`"
                remedy = did_you_mean(code, allowable()) or "errors cannot be allowed"
                directive.error("DIRECTIVE_MALFORMED", message, remedy)
            for number in range(line.at.line, line.last + 1):
                line.diagnostics.allow(line.at.file, number, code)


def attach(line: LogicalLine, node: s.Statement | s.Definition, body: str = "") -> None:
    """Moves a line's directives to its node. Those that do not apply stay on the line."""
    # A `commit` leaves nothing to carry, wherever among the directives it stands.
    for directive in sorted(line.directives, key=lambda each: each.word(0) != "commit"):
        kind, rest = directive.word(0), directive.tokens[1:]
        rule = DIRECTIVES.get(kind)
        if rule is None or not rule.applies(node, body):
            continue
        line.directives.remove(directive)
        value = (
            attempt(rule.argument, directive, rest) if rest and rule.argument else None
        )
        if value is None and (rest or rule.argument):
            _report_malformed(directive)
        elif kind == "limit" and _is_no_count(value):
            message = "a limit is a whole number, and at least 1"
            directive.error("DIRECTIVE_MALFORMED", message, _how_to_write(kind))
        elif rule.flag:
            setattr(node, rule.flag, True)
        elif not rule.repeats and any(each.kind == kind for each in node.directives):
            message = f"this line already has a `{kind}` directive"
            remedy = "keep one of them"
            if rule.argument == "compensation":
                remedy = "a call takes one of each: have one activity do both, or move this to another call"
            directive.error("DIRECTIVE_MISPLACED", message, remedy)
        else:
            text = spell(rest) if rest else ""
            node.directives += (s.Directive(directive.at, kind, value, text),)


def _is_no_count(limit: s.Expression | None) -> bool:
    match limit:
        case s.Constant(value=value):
            return type(value) is not int or value < 1
        case s.Unary(operand=s.Constant()):
            return True
    return False


def report_left_over(directive: LogicalLine) -> None:
    kind = directive.word(0)
    if rule := DIRECTIVES.get(kind):
        message = f"`{kind}` does not apply to the next line"
        directive.error("DIRECTIVE_MISPLACED", message, f"put it above {rule.place}")
    else:
        message = (
            f"there is no directive `{kind}`" if kind else "this directive is empty"
        )
        remedy = did_you_mean(kind, DIRECTIVES) or f"use one of {', '.join(DIRECTIVES)}"
        directive.error("DIRECTIVE_MALFORMED", message, remedy)


def _report_malformed(directive: LogicalLine) -> None:
    kind = directive.word(0)
    message = f"this `{kind}` directive cannot be read"
    directive.error("DIRECTIVE_MALFORMED", message, _how_to_write(kind))


def _how_to_write(kind: str) -> str:
    return f"write `# twfgen: {DIRECTIVES[kind].form}`"
