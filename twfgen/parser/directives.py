"""Reads `# twfgen: ...` comments."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.grammar import tokenize
from twfgen.parser.keywords import Body
from twfgen.parser.line_parser import attempt
from twfgen.parser.lines import Comment, LogicalLine
from twfgen.parser.tokens import Token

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
    *["WORKER_MULTI_SDK"],
}
"""The codes that `allow` can name: warnings, hints, and two kinds of loss."""


class DirectiveRule(NamedTuple):
    argument: Literal["codes", "name", "call", "none"]
    form: str
    place: str
    applies: Callable[[s.Syntax, Body], bool]
    """Whether it can stand above a node; `place` says the same in words."""
    flag: str = ""
    """The node's field that it sets, if it has no argument. Others join `directives`."""
    repeats: bool = False


def _is_call(node: s.Syntax, body: Body) -> bool:
    return isinstance(node, s.Wait) and isinstance(node.target, s.Call)


def _can_retry(node: s.Syntax, body: Body) -> bool:
    return isinstance(node, s.Activity) or _is_call(node, body)


def _can_catch(node: s.Syntax, body: Body) -> bool:
    return isinstance(node, s.Await) and isinstance(node.target, s.Call | s.Name)


def _can_commit(node: s.Syntax, body: Body) -> bool:
    return body == "workflow" and not isinstance(node, s.Case | s.SwitchCase)


def _can_carry(node: s.Syntax, body: Body) -> bool:
    if not isinstance(node, s.Close):
        return False
    return node.kind == "continue_as_new" and not node.commits


DIRECTIVES = {
    "allow": DirectiveRule(
        "codes", "allow CODE", "the line that has the warning", lambda *_: True
    ),
    "carry": DirectiveRule(
        "none", "carry", "`close continue_as_new`", _can_carry, flag="carries"
    ),
    "catch": DirectiveRule(
        "name", "catch problem", "a call, or above the `await` of a promise", _can_catch
    ),
    "commit": DirectiveRule(
        "none",
        "commit",
        "a statement of a workflow, or of a signal or an update",
        _can_commit,
        flag="commits",
    ),
    "compensate": DirectiveRule(
        "call", "compensate Activity(arguments)", "a call", _is_call, repeats=True
    ),
    "retry": DirectiveRule(
        "name", "retry policy", "a call or an activity's definition", _can_retry
    ),
}


def apply_allows(diagnostics: Diagnostics, line: LogicalLine) -> None:
    """These come first, since parsing the line may itself give a warning."""
    for comment in [c for c in line.directives if _kind(c) == "allow"]:
        line.directives.remove(comment)
        codes = comment.text.partition("#")[0].replace(",", " ").split()[1:]
        if not codes:
            _malformed(diagnostics, comment)
        for code in codes:
            if code not in ALLOWABLE:
                diagnostics.error(
                    comment.at,
                    "DIRECTIVE_MALFORMED",
                    f"no warning or hint has the code `{code}`",
                    did_you_mean(code, ALLOWABLE) or "errors cannot be allowed",
                )
            for number in range(line.at.line, line.last + 1):
                diagnostics.allow(line.at.file, number, code)


def attach(diagnostics: Diagnostics, line: LogicalLine, node: Any, body: Body) -> None:
    """Moves a line's directives to its node. Those that do not apply stay on the line."""
    # A `commit` leaves nothing to carry, wherever among the directives it stands.
    for comment in sorted(line.directives, key=lambda each: _kind(each) != "commit"):
        kind: Any = _kind(comment)
        rule = DIRECTIVES.get(kind)
        if rule is None or not rule.applies(node, body):
            continue
        line.directives.remove(comment)
        if rule.argument == "none":
            setattr(node, rule.flag, True)
            if comment.text.partition("#")[0].split() != [kind]:
                _malformed(diagnostics, comment)
        elif (value := _argument(diagnostics, comment, rule)) is None:
            _malformed(diagnostics, comment)
        elif rule.repeats or all(other.kind != kind for other in node.directives):
            node.directives += (s.Directive(comment.at, kind, value),)
        else:
            message = f"this line already has a `{kind}` directive"
            diagnostics.error(
                comment.at, "DIRECTIVE_MISPLACED", message, "keep one of them"
            )


def report_left_over(diagnostics: Diagnostics, line: LogicalLine) -> None:
    for comment in line.directives:
        kind = _kind(comment)
        if kind in DIRECTIVES:
            diagnostics.error(
                comment.at,
                "DIRECTIVE_MISPLACED",
                f"`{kind}` does not apply to the next line",
                f"put it above {DIRECTIVES[kind].place}",
            )
        else:
            diagnostics.error(
                comment.at,
                "DIRECTIVE_MALFORMED",
                (
                    f"there is no directive `{kind}`"
                    if kind
                    else "this directive is empty"
                ),
                did_you_mean(kind, DIRECTIVES) or f"use one of {', '.join(DIRECTIVES)}",
            )


def report_stray(diagnostics: Diagnostics, at: Position) -> None:
    diagnostics.error(
        at,
        "DIRECTIVE_MISPLACED",
        "this directive stands above no statement",
        "put it on a line of its own, above the statement and indented like it",
    )


def _kind(comment: Comment) -> str:
    return next(iter(comment.text.split(maxsplit=1)), "")


def _argument(
    diagnostics: Diagnostics, comment: Comment, rule: DirectiveRule
) -> s.Call | s.Name | None:
    at = comment.at
    source = diagnostics.sources[at.file][at.line - 1].rstrip()
    tokens = tokenize(comment.text.rjust(len(source)), at.file, at.line)
    rest = [token for token in tokens[1:] if token.kind != "COMMENT"]
    if rule.argument == "name":
        is_name = len(rest) == 1 and rest[0].kind == "NAME"
        return s.Name(rest[0].at, rest[0].text) if is_name else None
    if len(rest) > 1 and rest[0].text == "activity" and rest[1].kind == "NAME":
        del rest[0]
    call = attempt(
        "statement", LogicalLine(at, ""), [Token("NAME", "activity", at), *rest]
    )
    return call.target if call and not call.bindings else None


def _malformed(diagnostics: Diagnostics, comment: Comment) -> None:
    kind = _kind(comment)
    diagnostics.error(
        comment.at,
        "DIRECTIVE_MALFORMED",
        f"this `{kind}` directive cannot be read",
        f"write `# twfgen: {DIRECTIVES[kind].form}`",
    )
