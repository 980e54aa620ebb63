"""`ids.py`: one function per ID scheme, and per task queue that arguments fill."""

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.python.calls import Calls, queue_function
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.lines import function


def ids_module(calls: Calls, package: ir.PackageDef) -> str | None:
    names, functions = calls.names, []
    for callee in (each.signature for each in package.workflows + package.activities):
        variables = (each.var for each in callee.parameters)
        parameters = dict(zip(variables, names.parameters(callee), strict=True))
        spell = Speller(names, parameters.__getitem__, calls.late)
        for template in (callee.id_scheme, callee.options.get("task_queue")):
            if isinstance(template, ir.Format):
                is_id = template is callee.id_scheme
                name = names.of(callee) if is_id else queue_function(names, callee)
                header = f"def {name}({', '.join(names.signature(callee))}) -> str:"
                functions.append(
                    "\n".join(function(header, [f"return {spell(template)}"]))
                )
    summary = ["Workflow IDs and task queues, as every caller and starter spells them."]
    return (
        source.module(names, summary, "\n\n\n".join(functions)) if functions else None
    )
