"""Lowers what callers know of each routine and helper, once."""

from collections.abc import Callable
from typing import Any, cast

from twfgen import ir
from twfgen.analysis.design import Options
from twfgen.analysis.program import Hole, Program, Variable
from twfgen.analysis.resolve.arguments import required_count
from twfgen.analysis.scopes.aliasing import Aliasing
from twfgen.ir.lowering.coercion import constant
from twfgen.ir.lowering.operations import operation
from twfgen.ir.lowering.values import Values
from twfgen.language import types as t
from twfgen.parser import syntax as s


def lowered_options(
    options: Options, template: Callable[[s.Template], ir.Format]
) -> ir.Options:
    return {
        key: template(value) if isinstance(value, s.Template) else cast(Any, value)
        for key, value in options.items()
    }


def _spelled(type_: s.TypeName) -> str:
    inner = ", ".join(map(_spelled, type_.arguments))
    return (f"{type_.name}[{inner}]" if inner else type_.name) + "?" * type_.optional


class Signatures:
    def __init__(self, program: Program) -> None:
        self._program, self._design = program, program.design
        self._made: dict[s.Routine | Hole, ir.Signature] = {}
        externals = (each for p in self._design.packages for each in p.externals)
        self._owners: dict[s.Routine, s.Definition] = {}
        self._owners.update(self._design.service_of.items())
        for workflow in (*self._design.workflows, *externals):
            if isinstance(workflow, s.Workflow):
                self._owners |= dict.fromkeys(workflow.handlers, workflow)

    def of(self, routine: s.Routine) -> ir.Signature:
        if routine not in self._made:
            self._made[routine] = self._routine(routine)
        return self._made[routine]

    def helper(self, hole: Hole) -> ir.Signature:
        if hole not in self._made:
            self._made[hole] = ir.Signature(
                "helper",
                hole.name,
                self._design.package_of[hole.owner].name,
                hole.at_first.at,
                tuple(self._parameter(each, False) for each in hole.parameters),
                self._program.types[hole],
                {},
            )
        return self._made[hole]

    def parameter_vars(self, routine: s.Routine) -> dict[s.Parameter, ir.Var]:
        variables = (each.var for each in self.of(routine).parameters)
        return dict(zip(self._design.parameters[routine], variables, strict=True))

    def _parameter(self, parameter: s.Parameter, may_be_omitted: bool) -> ir.Param:
        type_, default = self._program.types[parameter], None
        if parameter.default and parameter.default.value is not None:
            kind = self._program.shape(type_).kind
            default = constant(parameter.default.value, type_.present(), kind)
        variable = self._program.variables.get(parameter)
        var = ir.Var(parameter.name, type_, is_read=not variable or variable.is_read)
        declared = _spelled(parameter.type) if parameter.type else ""
        return ir.Param(parameter.name, type_, var, declared, may_be_omitted, default)

    def _routine(self, routine: s.Routine) -> ir.Signature:
        program, design = self._program, self._design
        required = required_count(design, routine)
        parameters = {
            each: self._parameter(each, position >= required)
            for position, each in enumerate(design.parameters[routine])
        }

        def argument(variable: Variable) -> ir.Var:
            assert variable.parameter is not None
            return parameters[variable.parameter].var

        template = Values(
            program, Aliasing(program, ()), argument, self.helper, operation
        ).template
        scheme = routine.id_scheme if isinstance(routine, s.Workflow) else None
        is_operation = isinstance(routine, s.Operation)
        return ir.Signature(
            _kind_of(routine),
            routine.name,
            design.package_of[routine].name,
            routine.at,
            tuple(parameters.values()),
            program.results[routine],
            lowered_options(design.options[routine], template),
            owner=self._owners[routine].name if routine in self._owners else "",
            comments=ir.Comments(*routine.notes),
            declared_results=tuple(map(_spelled, routine.results)),
            result_is_checked=routine in program.computed_with,
            id_scheme=template(scheme) if scheme else None,
            input=(
                program.inputs[routine] if isinstance(routine, s.Operation) else t.NULL
            ),
            is_sync=is_operation and bool(routine.body),
        )


def _kind_of(routine: s.Routine) -> ir.Kind:
    match routine:
        case s.Handler():
            return routine.kind
        case s.Workflow():
            return "workflow"
        case s.Operation():
            return "operation"
    return "activity"
