"""Lowers what callers know of each routine and helper."""

from collections.abc import Mapping
from typing import Any, cast

from twfgen import ir
from twfgen.analysis.design import Options
from twfgen.analysis.program import Hole, Program
from twfgen.analysis.resolve.arguments import required_count
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.ir.lowering.coercion import constant
from twfgen.ir.lowering.operations import operation
from twfgen.ir.lowering.values import Signatures, Values
from twfgen.language import types as t
from twfgen.parser import syntax as s

_KINDS: dict[type, ir.Kind] = {
    s.Workflow: "workflow",
    s.Activity: "activity",
    s.Operation: "operation",
}


def lower_signatures(program: Program) -> Signatures:
    design = program.design
    owners: dict[s.Routine, str] = {}
    for each in design.package_of:
        if isinstance(each, (s.Workflow, s.Service)):
            parts = each.handlers if isinstance(each, s.Workflow) else each.operations
            owners |= dict.fromkeys(parts, each.name)
    # A callee's own templates read nothing but its arguments.
    arguments: dict[str, ir.Var] = {}
    values = values_outside_routines(program, arguments)
    signatures: dict[s.Routine | Hole, ir.Signature] = {}
    for routine in design.parameters:
        parameters = _parameters(program, routine)
        arguments |= {each.name: each.var for each in parameters}
        signatures[routine] = _routine(
            values, routine, parameters, owners.get(routine, "")
        )
    for hole in program.holes:
        parameters = tuple(_parameter(program, each, False) for each in hole.parameters)
        package, result = design.package_of[hole.owner].name, program.types[hole]
        signatures[hole] = ir.Signature(
            "helper", hole.name, package, hole.at_first.at, parameters, result, {}
        )
    return signatures


def values_outside_routines(
    program: Program, variables: Mapping[str, ir.Var] = {}
) -> Values:
    aliasing = Aliasing(program, ())
    return Values(program, {}, aliasing, lambda read: variables[read.name], operation)


def lowered_options(options: Options, values: Values) -> ir.Options:
    return {
        key: values.template(each) if isinstance(each, s.Template) else cast(Any, each)
        for key, each in options.items()
    }


def _spelled(type_: s.TypeName) -> str:
    inner = ", ".join(map(_spelled, type_.arguments))
    return (f"{type_.name}[{inner}]" if inner else type_.name) + "?" * type_.optional


def _parameter(program: Program, parameter: s.Parameter, is_optional: bool) -> ir.Param:
    type_, default = program.types[parameter], None
    if parameter.default and parameter.default.value is not None:
        kind = program.shape(type_).kind
        default = constant(parameter.default.value, type_.present(), kind)
    variable = program.variables.get(parameter)
    var = ir.Var(parameter.name, type_, is_read=not variable or variable.is_read)
    declared = _spelled(parameter.type) if parameter.type else ""
    return ir.Param(parameter.name, type_, var, declared, is_optional, default)


def _parameters(program: Program, routine: s.Routine) -> tuple[ir.Param, ...]:
    required = required_count(program.design, routine)
    given = enumerate(program.design.parameters[routine])
    return tuple([_parameter(program, each, n >= required) for n, each in given])


def _routine(
    values: Values, routine: s.Routine, parameters: tuple[ir.Param, ...], owner: str
) -> ir.Signature:
    program, design = values.program, values.program.design
    scheme = routine.id_scheme if isinstance(routine, s.Workflow) else None
    return ir.Signature(
        routine.kind if isinstance(routine, s.Handler) else _KINDS[type(routine)],
        routine.name,
        design.package_of[routine].name,
        routine.at,
        parameters,
        program.results[routine],
        lowered_options(design.options[routine], values),
        owner=owner,
        comments=routine.notes,
        declared_results=tuple(map(_spelled, routine.results)),
        result_is_checked=routine in program.computed_with,
        id_scheme=values.template(scheme) if scheme else None,
        input=program.inputs[routine] if isinstance(routine, s.Operation) else t.NULL,
        is_sync=isinstance(routine, s.Operation) and bool(routine.body),
        is_external=routine in design.marked_external,
    )
