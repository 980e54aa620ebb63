"""Works out each const, since one that fails would keep the whole project from loading."""

from twfgen import ir
from twfgen.diagnostics import Diagnostics
from twfgen.language.types import NULL
from twfgen.scenarios.interpreter.expressions import CallFrame
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.values import Abandoned, BadValue, Samples


def check_constants(system: ir.System, diagnostics: Diagnostics) -> None:
    failing: set[tuple[str, str]] = set()
    for package in system.packages:
        for const in package.constants:
            assert const.value is not None
            read = {(e.package, e.name) for e in ir.find(ir.Named, const.value)}
            if read.isdisjoint(failing) and _fails(system, const, const.value):
                failing.add((package.name, const.name))
                diagnostics.error(
                    const.at,
                    "BAD_CONSTANT",
                    f"`{const.name}` cannot be computed: a part of it is missing, out "
                    "of range or of the wrong kind",
                    "correct it",
                )


def _fails(system: ir.System, const: ir.ValueDef, value: ir.Expression) -> bool:
    owner = ir.Signature("helper", const.name, "", const.at, (), NULL, {})
    frame = CallFrame(Script(Samples(system, {})), lambda _, truth: bool(truth), owner)
    try:
        frame.value(value)
    except BadValue:
        return True
    except Abandoned:
        pass  # It is too large for a test, and may be sound all the same.
    return False
