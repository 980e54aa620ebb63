"""`_ids.py`: one function per ID scheme, and per task queue that arguments fill."""

from twfgen.analysis.design import Package
from twfgen.analysis.scopes import callee_templates
from twfgen.analysis.sharing import Sharing
from twfgen.emit import source
from twfgen.emit.calls import Calls, queue_function
from twfgen.emit.function import FunctionWriter, function
from twfgen.emit.names import Names
from twfgen.parser import syntax as s
from twfgen.parser.walk import subexpressions


def ids_module(names: Names, calls: Calls, package: Package) -> str | None:
    functions = []
    callees: list[s.Routine] = [*package.workflows, *package.activities]
    for callee in callees:
        for template in callee_templates(names.program, callee):
            is_id = isinstance(callee, s.Workflow) and template is callee.id_scheme
            name = names.of(callee) if is_id else queue_function(names, callee)
            header = f"def {name}({', '.join(names.signature(callee))}) -> str:"
            functions.append(
                "\n".join(function(header, _body(names, calls, callee, template)))
            )
    summary = ["Workflow IDs and task queues, as every caller and starter spells them."]
    return (
        source.module(names, summary, "\n\n\n".join(functions)) if functions else None
    )


def _body(
    names: Names, calls: Calls, callee: s.Routine, template: s.Template
) -> list[str]:
    writer = FunctionWriter(names, calls, callee, Sharing(names.program, ()), {})
    parameters = {each.name: name for each, name in writer.locals.parameters.items()}
    for part in subexpressions(template):
        if isinstance(part, s.Name):
            writer.expressions.evaluated[part] = parameters[part.name]
    return [f"return {writer.expressions.template(template).text}"]
