"""Python for statements. Those that wait are in `waits` and `concurrency`."""

from functools import reduce
from typing import assert_never

from twfgen import ir
from twfgen.emit.python.bodies import concurrency, endings, upserts, waits
from twfgen.emit.python.bodies.function import FunctionWriter, bare_target
from twfgen.emit.python.expressions import OR, infix, operand

_MATCHED = {"string": str, "enum": str, "int": int, "number": int}


def write(writer: FunctionWriter, statement: ir.Statement) -> None:
    spell = writer.spell
    match statement:
        case ir.Store():
            writer.assign(statement.place, statement.value)
        case ir.Unpack(value=value) if any(map(ir.is_kept, statement.bindings)):
            writer.bind(statement.bindings, spell(value), value.type)
        case ir.Unpack() | ir.Discard():
            writer.line(_discarded(writer, statement.value))
        case ir.Extend(items=items):
            place = operand(spell(statement.place))
            added = spell.items(items) if items[1:] else spell(items[0].value)
            method = "extend" if items[1:] or items[0].is_spread else "append"
            writer.line(f"{place}.{method}({added})")
        case ir.Remark():
            writer.comments(f"Never reached: {each}" for each in statement.unreachable)
        case ir.IfElse():
            _chain(writer, statement.arms, statement.origin)
        case ir.Match():
            _match(writer, statement)
        case ir.While():
            test = spell(statement.test) if statement.test else "True"
            with writer.loop(f"while {test}:"):
                writer.block(statement.body)
        case ir.Iterate():
            _iterate(writer, statement)
        case ir.Jump():
            writer.line(statement.kind)
        case ir.Leave():
            endings.leave(writer, statement.value)
        case ir.Raise():
            writer.line(f"raise {endings.raised(writer, statement.failure)}")
        case ir.End():
            endings.end(writer, statement)
        case ir.Wait():
            waits.wait(writer, statement)
        case ir.Launch():
            waits.launch(writer, statement)
        case ir.SendSignal():
            waits.send(writer, statement)
        case ir.Race():
            concurrency.race(writer, statement)
        case ir.Parallel():
            concurrency.parallel(writer, statement)
        case ir.FanOut():
            concurrency.fan_out(writer, statement)
        case ir.Upsert():
            writer.line(upserts.upsert(writer, statement))
        case ir.Configure():
            waits.configure(writer, statement)
        case ir.RunFinally():
            writer.line(
                f"await {writer.members.support('compensations')}.run_finally()"
            )
        case ir.Commit():
            writer.line(f"{writer.members.support('compensations')}.commit()")
        case ir.Hold():
            set_up = writer.members.support("set_up")
            writer.line(f"await {set_up}.hold_until(lambda: {spell(statement.test)})")
        case ir.EndSetUp():
            writer.line(f"await {writer.members.support('set_up')}.end()")
        case ir.FinishHandlers():
            option = "continuing=True" * statement.is_continuing
            writer.line(f"await handlers_finished({option})")
        case ir.PutOff():
            members = writer.members
            queues = ", ".join(members.queues[each] for each in statement.queues)
            with writer.under(f"if {members.support('backlog')}.puts_off({queues}):"):
                writer.line("continue")
        case _:
            assert_never(statement)


def _discarded(writer: FunctionWriter, value: ir.Expression) -> str:
    name = value.function.name if isinstance(value, ir.CallBuiltIn) else ""
    if isinstance(value, ir.CallBuiltIn) and name == "deprecated_patch":
        return f"workflow.deprecate_patch({writer.spell(value.arguments[0])})"
    is_a_call = isinstance(value, ir.CallHelper) or name == "patched"
    if isinstance(value, ir.CallBuiltIn):
        is_a_call |= value.function.is_statement or value.function.changes_first
    return writer.spell(value) if is_a_call else f"_ = {writer.spell(value)}"


def _arm(writer: FunctionWriter, header: str, arm: ir.Arm) -> None:
    with writer.under(header), writer.commented(arm.origin):
        writer.block(arm.body)


def _chain(writer: FunctionWriter, arms: tuple[ir.Arm, ...], origin: ir.Origin) -> None:
    """The comments at `origin` have been written already."""
    # An arm's body may hold another `Match`, so every test is spelled first.
    tests = [_any_of(writer, arm.tests) for arm in arms]
    for position, (test, arm) in enumerate(zip(tests, arms, strict=True)):
        own = ir.Origin(origin.at, "") if arm.origin is origin else arm.origin
        header = f"{'elif' if position else 'if'} {test}:" if test else "else:"
        if not (position or test):
            writer.block(arm.body)
        elif test or not all(map(_is_blank, arm.body)):
            _arm(writer, header, ir.Arm(own, arm.tests, arm.body))


def _any_of(writer: FunctionWriter, tests: tuple[ir.Expression, ...]) -> str:
    codes = list(map(writer.spell, tests))
    return reduce(lambda a, b: infix(a, "or", b, OR), codes) if codes else ""


def _is_blank(statement: ir.Statement) -> bool:
    has_comments = any(statement.origin.comments[:3])
    return isinstance(statement, ir.Remark) and not has_comments


def _match(writer: FunctionWriter, switch: ir.Match) -> None:
    subject = writer.spell(switch.subject)
    if patterns := _patterns(writer, switch):
        with writer.under(f"match {subject}:"):
            for pattern, arm in zip(patterns, switch.arms, strict=True):
                _arm(writer, f"case {pattern}:", arm)
        return
    if not switch.arms[0].tests:
        writer.line(f"_ = {subject}")
    elif not _is_a_path(switch.subject):
        name, kind = writer.locals.fresh("subject"), switch.subject.type
        writer.line(f"{name}: {writer.names.annotation(kind)} = {subject}")
        subject = name
    writer.spell.received = {None: subject}
    _chain(writer, switch.arms, switch.origin)


def _is_a_path(value: ir.Expression) -> bool:
    """Whether evaluating it twice does nothing twice."""
    while isinstance(value, ir.Part) and value.kind == "field":
        value = value.holder
    return isinstance(value, ir.Load | ir.Const)


def _patterns(writer: FunctionWriter, switch: ir.Match) -> list[str] | None:
    """Those of a `match` statement, if one can stand for the switch."""
    wanted = _MATCHED.get(writer.names.system.shape(switch.subject.type).kind)
    var, patterns = ir.root_of(switch.subject), []
    for arm in switch.arms:
        values = []
        for test in arm.tests:
            match test:
                case ir.Compare(right=ir.Const() as e) if type(e.value) is wanted:
                    values.append(writer.spell(e))
                case _:
                    return None
        patterns.append(" | ".join(values) or "_")
    # In a case mypy takes the subject for that constant, whatever a handler does.
    inner = ir.walk(*(each for arm in switch.arms for each in arm.body))
    tests = (each for each in inner if isinstance(each, ir.Compare | ir.Match))
    is_tested_again = var in ir.effects_of(*tests).reads
    return patterns if var and switch.arms[0].tests and not is_tested_again else None


def _iterate(writer: FunctionWriter, loop: ir.Iterate) -> None:
    targets, indirect = [], []
    # ruff doubts a loop's variable that was something else a moment ago.
    in_use = {writer.locals[var] for var in ir.effects_of(loop.items).reads}
    items = writer.spell(loop.items)
    for binding in loop.bindings:
        var = bare_target(binding)
        if not ir.is_kept(binding):
            targets.append("_")
        elif (
            var
            and not (var.is_state or var in writer.frame.used)
            and var not in writer.locals.parameters
            and writer.locals[var] not in in_use
        ):
            targets.append(writer.target(var, binding.value.type))
        else:
            targets.append(writer.locals.fresh("each"))
            indirect.append((binding, targets[-1]))
    with writer.loop(f"for {', '.join(targets)} in {items}:"):
        for binding, name in indirect:
            received = ir.find(ir.Received, binding.value)
            writer.spell.received = {each.position: name for each in received}
            writer.store(binding.place, binding.value)
        writer.block(loop.body)
