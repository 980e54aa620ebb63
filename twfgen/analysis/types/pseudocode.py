"""A stub's body is not run, but it still shows fields of its parameters and result."""

from collections.abc import Iterator

from twfgen.analysis.types import rules
from twfgen.analysis.types.constraints import Solver
from twfgen.analysis.types.expressions import ExpressionTypes, constant_type
from twfgen.analysis.types.typevars import TypeVariable
from twfgen.node import walk
from twfgen.parser import syntax as s
from twfgen.parser.walk import operands, statements


def add_fields_shown(types: ExpressionTypes, activity: s.Activity) -> None:
    parameters = {
        parameter.name: types.typevars[parameter]
        for parameter in types.program.design.parameters[activity]
        if parameter.type
    }
    results = {result.name for result in activity.results}
    methods: set[s.Expression] = set()
    for part in walk(*values_in(activity.body)):
        match part:
            case s.Apply():
                methods.add(part.function)
            case s.Construct() if part.type_name in results:
                _add_entries(types.solver, part)
            case s.Field(base=s.Name(name=name)) if name in parameters:
                if part not in methods:
                    base = parameters[name]
                    rules.on_record(types.solver, base, part.name, lambda _: None)


def values_in(body: s.Block) -> Iterator[s.Expression]:
    for statement in statements(body):
        if isinstance(statement, s.Assign):
            yield statement.value
        elif isinstance(statement, (s.Evaluate, s.If, s.ForEach, s.Return)):
            yield from operands(statement)


def _add_entries(solver: Solver, construct: s.Construct) -> None:
    name = construct.type_name
    if name in solver.bodies and name not in solver.declarations:
        solver.make_record(name)
        for key, value in construct.fields.items():
            field = solver.field(name, key)
            if isinstance(value, s.Constant):
                solver.flow(TypeVariable(constant_type(value)), field)
