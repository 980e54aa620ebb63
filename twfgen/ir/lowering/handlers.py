"""Lowers a signal, query or update handler, with what holds it and what validates it."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

from twfgen import ir
from twfgen.analysis.program import Validator, Variable
from twfgen.analysis.scopes.lifecycle import may_be_null
from twfgen.analysis.scopes.uses import variables_written
from twfgen.ir.lowering.coercion import NULL, together
from twfgen.ir.lowering.context import Context
from twfgen.ir.lowering.statements import block, body
from twfgen.language import types as t
from twfgen.parser import syntax as s


def lower_handler(
    handler: s.Handler,
    new_context: Callable[[], Context],
    flags: Mapping[Variable, ir.Var],
    is_configured: ir.Var,
) -> ir.HandlerDef:
    """The handler and its validator are two functions, so each gets a context."""
    context = new_context()
    lifecycle = context.lifecycle
    is_held = handler in lifecycle.held_for_configs
    configured = ir.load(is_configured) if is_held else None
    ready = _ready(context, handler, flags, configured)
    validator = lifecycle.validators.get(handler)
    is_serial = handler in lifecycle.serial
    # What was checked on arrival may no longer hold after a wait.
    checked = validator.checks if validator and not (ready or is_serial) else ()
    lines = body(context, [each for each in handler.body if each not in checked])
    hold = [ir.Hold(context.origin, ready)] if ready else []
    return ir.HandlerDef(
        context.signatures[handler],
        context.storage.scope(None, (*hold, *lines)),
        _arrival(context) if handler in lifecycle.queued else None,
        handler in lifecycle.waited_for,
        _validator(new_context(), validator, configured, ready) if validator else None,
        is_serial,
    )


def _ready(
    context: Context,
    handler: s.Handler,
    flags: Mapping[Variable, ir.Var],
    configured: ir.Expression | None,
) -> ir.Expression | None:
    """Whether the set-up has assigned all that the handler is held for, if anything."""
    tests = [configured] if configured else []
    for variable in context.lifecycle.held.get(handler, ()):
        if variable in flags:
            tests.append(ir.load(flags[variable]))
        if may_be_null(context.program, variable):
            value = ir.load(context.storage.var(variable))
            tests.append(ir.Compare(t.BOOL, "is not", value, NULL))
    return reduce(partial(ir.Logical, t.BOOL, "and"), tests) if tests else None


def _validator(
    context: Context,
    validator: Validator,
    configured: ir.Expression | None,
    ready: ir.Expression | None,
) -> ir.Scope:
    origin, lines = context.origin, block(context, validator.checks)
    for test, checks in (
        (configured, validator.once_configured),
        (ready, validator.once_ready),
    ):
        later = block(context, checks)
        if later and test:
            later = (ir.IfElse(origin, (ir.Arm(origin, (test,), later),)),)
        lines += later
    return context.storage.scope(None, lines)


def _arrival(context: Context) -> ir.Expression:
    """A handler's arguments as they came, whatever it does to them."""
    parameters = context.signatures[context.routine].parameters
    declared = context.program.design.parameters[context.routine]
    value = together([context.storage.argument(each) for each in declared])
    if not any(context.storage.aliasing.needs_copy(each.type) for each in parameters):
        return value
    written = {e.name for e in variables_written(context.program, context.routine.body)}
    is_changed = any(each.name in written for each in parameters)
    return ir.Copy(value.type, value) if is_changed else value
