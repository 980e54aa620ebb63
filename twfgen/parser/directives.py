"""Reads `# twfgen: ...` comments."""

from collections.abc import Callable
from typing import Any, NamedTuple

from twfgen.diagnostics import did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.line_parser import attempt
from twfgen.parser.lines import LogicalLine
from twfgen.parser.tokens import spell

ALLOWABLE = {
    *["ARGUMENT_COUNT", "ARRIVALS_LOST", "BINDING_COUNT"],
    *["CHILD_START_CONFLICT_MISMATCH", "CLOSE_IN_HANDLER", "CONDITION_LOST"],
    *["CONDITION_UNPAIRED", "CROSS_SDK_CALL", "DEAD_RACE_CASE", "DEEP_CHILD_NESTING"],
    *["DEPRECATED_OPTION", "DETACH_AWAITED", "DISPATCH_NO_REACHABLE_DEPLOYMENT"],
    *["DUPLICATE_CONDITION", "EMPTY_ACTIVITY", "EMPTY_NAMESPACE", "EMPTY_WORKER"],
    *["EMPTY_WORKFLOW", "FAILING_PATH", "FIELD_NUMBERED", "HEARTBEAT_WITHOUT_TIMEOUT"],
    *["HOLE", "ID_POLICY_WITHOUT_ID_SCHEME", "ID_SCHEME_OVERLAP", "IMPL_NOT_FOUND"],
    *["IMPORT_NOT_LOADED", "INSTANCE_FAMILY_HOSTS_NEXUS_SERVICE"],
    *["INSTANCE_FAMILY_HOSTS_WORKFLOW", "INSTANCE_FAMILY_VERSIONED"],
    *["INSTANCE_QUEUE_NO_START_TIMEOUT", "LEX", "LOOP_CONTROL_MISPLACED"],
    *["MIRROR_COPIED_FROM_SCHEME", "MODULE_FILE_UNKNOWN_DIRECTIVE"],
    *["NEXUS_RUN_WITHOUT_ID_SCHEME", "NOT_A_PARENT", "OPTION_MISPLACED"],
    *["PENDING_COMPENSATIONS", "PROMISE_NEVER_AWAITED", "QUERY_MUTATES_STATE"],
    *["RESERVED_NAME", "STARTER_LACKS_SIGNAL", "STATE_OVERWRITTEN"],
    *["SYNC_OPERATION_WAITS", "SYNTAX", "TASK_QUEUE_IDENTICAL", "TASK_QUEUE_OVERLAP"],
    *["TYPE_MISMATCH", "TYPE_NARROWED", "UNBOUNDED_HISTORY", "UNBOUNDED_LOOP"],
    *["UNCOVERED_ACTIVITY", "UNCOVERED_SERVICE", "UNCOVERED_WORKFLOW"],
    *["UNINSTANTIATED_WORKER", "UNKNOWN_PLACEHOLDER", "UNREACHABLE_STATEMENT"],
    *["UNREADABLE_TYPE", "UNRESOLVED_IMPORT", "UNSUPPORTED_OPTION", "UNUSED_IMPORT"],
    *["SERIAL_DEADLOCK", "SWITCH_INCOMPLETE", "UNKNOWN_TYPE", "UNTESTED_OPTIONAL"],
    *["WORKER_MULTI_SDK"],
    *["DEADLOCK", "INVARIANT_BROKEN", "LOST_UPDATE", "RUN_FAULT", "UNANSWERED_UPDATE"],
}
"""What `allow` can name: warnings, hints, two kinds of loss, and findings of `verify`."""


class DirectiveRule(NamedTuple):
    form: str
    """How to write it."""
    place: str
    applies: Callable[[Any, str], bool]
    """`place` as a test of a statement and the kind of its body, or of a definition."""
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


_UNDOING = ("compensate", "finally")

DIRECTIVES = {
    "allow": DirectiveRule(
        "allow CODE", "the line that has the warning", lambda *_: True
    ),
    "carry": DirectiveRule(
        "carry",
        "`close continue_as_new`",
        lambda node, _: getattr(node, "kind", "") == "continue_as_new"
        and not node.commits,
        flag="carries",
    ),
    "catch": DirectiveRule(
        "catch problem` or `# twfgen: catch problem Declined, Expired",
        "a call, or above the `await` of a promise",
        lambda node, _: isinstance(node, s.Await)
        and isinstance(node.target, s.Call | s.Name),
        argument="caught",
    ),
    "commit": DirectiveRule(
        "commit",
        "a statement of a workflow, or of a signal or an update",
        lambda node, body: body == "workflow"
        and not isinstance(node, s.Case | s.SwitchCase),
        flag="commits",
    ),
    "compensate": DirectiveRule(
        "compensate Activity(arguments)",
        "a call",
        lambda node, _: _is_call(node),
        argument="compensation",
    ),
    "external": DirectiveRule(
        "external",
        "the definition of a workflow or an activity",
        lambda node, _: isinstance(node, s.Workflow | s.Activity),
    ),
    "finally": DirectiveRule(
        "finally Activity(arguments)",
        "a call",
        lambda node, _: _is_call(node),
        argument="compensation",
    ),
    "invariant": DirectiveRule(
        "invariant balance >= 0",
        "a workflow's definition",
        lambda node, _: isinstance(node, s.Workflow),
        argument="lone_expression",
        repeats=True,
    ),
    "limit": DirectiveRule(
        "limit 10",
        "`await all:`",
        lambda node, _: isinstance(node, s.AwaitAll),
        argument="lone_expression",
    ),
    "local": DirectiveRule(
        "local",
        "an activity's definition, or a call of one",
        lambda node, _: _is_activity(node),
    ),
    "retry": DirectiveRule(
        "retry policy",
        "a call or an activity's definition",
        lambda node, _: _is_call(node) or isinstance(node, s.Activity),
        argument="lone_name",
    ),
    "schedule": DirectiveRule(
        'schedule nightly "0 3 * * *" Workflow(arguments) zone: "UTC" overlap: skip',
        "the definition of the workflow that it starts",
        lambda node, _: isinstance(node, s.Workflow),
        argument="schedule",
        repeats=True,
    ),
    "serial": DirectiveRule(
        "serial",
        "the handler of a signal or an update",
        lambda node, _: isinstance(node, s.Handler) and node.kind != "query",
    ),
    "when": DirectiveRule(
        "when raised >= goal",
        "a `condition` under `state:`",
        lambda node, _: isinstance(node, s.DeclareCondition),
        argument="lone_expression",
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
            if code not in ALLOWABLE:
                message = f"no warning or hint has the code `{code}`"
                remedy = did_you_mean(code, ALLOWABLE) or "errors cannot be allowed"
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
        rivals = () if rule.repeats else _UNDOING if kind in _UNDOING else (kind,)
        if value is None and (rest or rule.argument):
            _report_malformed(directive)
        elif kind == "limit" and _is_no_count(value):
            message = "a limit is a whole number, and at least 1"
            directive.error("DIRECTIVE_MALFORMED", message, _how_to_write(kind))
        elif rule.flag:
            setattr(node, rule.flag, True)
        elif rival := next((e.kind for e in node.directives if e.kind in rivals), None):
            message = f"this line already has a `{rival}` directive"
            remedy = "keep one of them"
            if kind in _UNDOING:
                remedy = "a call takes one: have one activity do both, or move this to another call"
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
