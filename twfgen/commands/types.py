"""`twfgen types`."""

from twfgen.commands.designs import analysed
from twfgen.commands.running import Designs, command
from twfgen.emit.declarations import inferred_declarations
from twfgen.ir.lowering.system import lower
from twfgen.project.result import Result


class InferredTypes(Result):
    """A `Result`, with the declarations."""

    text = ""
    """The declarations, as a `.types` file has them. Empty if the design has an error."""


def types(designs: Designs = ()) -> InferredTypes:
    """Write out the types that a design leaves to inference, as declarations."""
    inferred = InferredTypes()
    with command() as (result, diagnostics):
        program = analysed(designs, diagnostics)
        if not diagnostics.has_errors:
            inferred.text = inferred_declarations(lower(program))
    inferred.diagnostics, inferred.sources = result.diagnostics, result.sources
    return inferred
