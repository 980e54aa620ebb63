"""Python for the ways in which a function or a run ends."""

from twfgen import ir
from twfgen.emit.literals import call, dict_of, string
from twfgen.emit.python.bodies.function import FunctionWriter
from twfgen.language.types import Type


def has_bytes_inside(system: ir.System, type_: Type) -> bool:
    """Whether a value needs `for_payload`, as bytes in a list, a map or a tuple do."""
    return any(
        system.shape(item).kind == "bytes" or has_bytes_inside(system, item)
        for item in system.shape(type_).items
    )


def leave(writer: FunctionWriter, value: ir.Expression) -> None:
    signature, text = writer.signature, writer.spell(value)
    result = value.type if writer.nesting else signature.result
    if signature.kind == "operation" and has_bytes_inside(writer.names.system, result):
        name = writer.locals.fresh("result")
        encoded = call(writer.names.use("for_payload"), text)
        writer.line(f"{name}: {writer.names.annotation(result)} = {encoded}")
        text = name
    is_bare = result.kind == "null" and ir.is_null(value)
    writer.line("return" if is_bare else f"return {text}")


def raised(writer: FunctionWriter, failure: ir.Fail) -> str:
    given, kind = list(map(writer.spell, failure.values)), failure.kind
    # A record's class tells its own name.
    is_record = given and failure.values[0].type.kind == "record"
    if kind and not (is_record and writer.names.model(kind) == kind):
        given.append(f"kind={string(kind)}")
    given += ["non_retryable=True"] * (writer.signature.kind == "activity")
    return call("as_failure", *given)


def _continue_as_new(writer: FunctionWriter, outcome: ir.ContinueAsNew) -> None:
    members = writer.members
    if outcome.hands_over_arrivals:
        writer.line(f"{members.support('backlog')}.hand_over()")
    if outcome.carries_compensations:
        writer.line(f"{members.support('compensations')}.carry()")
    if outcome.leaves_set:
        entries = {string(e.name): writer.name_of(e) for e in outcome.leaves_set}
        writer.line(f"leave_set({dict_of(entries)})")
    arguments = writer.spell.arguments(members.workflow.signature, outcome.arguments)
    writer.line(call("continue_as_new", "self.run", *arguments))


def end(writer: FunctionWriter, statement: ir.End) -> None:
    match outcome := statement.outcome:
        case _ if statement.interrupts:
            _request(writer, outcome)
        case ir.Complete():
            leave(writer, outcome.result)
        case ir.Fail() if writer.signature.kind == "operation":
            writer.line(f"raise operation_failure({raised(writer, outcome)})")
        case ir.Fail():
            writer.line(f"raise {raised(writer, outcome)}")
        case ir.ContinueAsNew():
            _continue_as_new(writer, outcome)


def _request(
    writer: FunctionWriter, outcome: ir.Complete | ir.Fail | ir.ContinueAsNew
) -> None:
    """Only the body can end a run, so a handler or a branch asks it to."""
    ending, method = writer.members.support("ending"), "request"
    if isinstance(outcome, ir.ContinueAsNew):
        method, later = "request_continuation", writer.locals.fresh("next_run")
        result = writer.names.annotation(writer.members.workflow.signature.result)
        with writer.nested(f"def {later}() -> {result}:"):
            _continue_as_new(writer, outcome)
    else:
        if isinstance(outcome, ir.Fail):
            method, later = "request_failure", f"lambda: {raised(writer, outcome)}"
        else:
            later = f"lambda: {writer.spell(outcome.result)}"
        reads_a_local = any(not var.is_state for var in ir.effects_of(outcome).reads)
        writer.members.closes_over_a_loop |= reads_a_local and writer.loops > 0
    writer.line(f"{ending}.{method}({later})")
    if writer.nesting:
        writer.line(f"await {ending}.park()")
