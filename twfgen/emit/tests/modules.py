"""The generated tests: a module of scenarios per workflow."""

from twfgen import ir
from twfgen.diagnostics import Diagnostic
from twfgen.emit import literals, source
from twfgen.emit.aliases import Aliases
from twfgen.emit.imports import ImportSource
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.tests.steps import StepWriter
from twfgen.emit.tests.titles import scenario_name
from twfgen.language.types import Type
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.search.explore import Exploration, explore
from twfgen.scenarios.search.unreached import faults, unreached

_IN_SCENARIOS = {
    "ANY": ImportSource("unittest.mock", "ANY"),
    "datetime": ImportSource("datetime", "datetime"),
}


def test_files(names: Names) -> tuple[Files, list[str | Diagnostic]]:
    """The files, a line for each branch that no scenario reaches, and a warning for
    each line that fails on the way to one."""
    system = names.system
    workflows = [each for each in system.workflows if each.is_in_python]
    hosting, modules = Hosting(system), NameSupply(["test_histories"])
    files = {"design": _design_module(names, workflows, hosting)}
    remarks: list[str | Diagnostic] = []
    for workflow in workflows:
        signature = workflow.signature
        try:
            exploration = explore(system, workflow, hosting)
        except RecursionError:
            where = f"{signature.at.file}:{signature.at.line}"
            remarks.append(
                f"{where}: no test reaches {signature.name}: it is nested too deeply"
            )
            continue
        remarks += [*unreached(exploration), *faults(exploration)]
        if exploration.scenarios:
            wanted = snake(f"test {signature.package} {names.of(signature)}")
            files[modules.claim(wanted)] = _scenario_module(
                names, signature, exploration
            )
    folder = f"{names.settings.tests_dir}/generated"
    return {f"{folder}/{module}.py": file for module, file in files.items()}, remarks


def _workflow_class(names: Names, aliases: Aliases, workflow: ir.Signature) -> str:
    module, name = names.workflow_module(workflow), names.class_of(workflow)
    # pytest would collect a class named Test-something.
    if name.startswith("Test") or name in (
        "ANY",
        "INPUTS",
        "RESULTS",
        "UNHOSTED",
        "WORKERS",
    ):
        return aliases.name(module, name, f"The{name}")
    return aliases.design_class(module, name)


def _scenario_module(
    names: Names, workflow: ir.Signature, exploration: Exploration
) -> OutputFile:
    aliases, titles, flow = Aliases(names), NameSupply(), exploration.knowledge.flow
    subject = _workflow_class(names, aliases, workflow)
    tests = [
        {
            "name": scenario_name(scenario, flow, titles, is_first=not number),
            "lines": StepWriter(names, aliases, subject).lines(scenario.steps),
        }
        for number, scenario in enumerate(exploration.scenarios)
    ]
    body = source.render(names.settings, "tests/scenarios.py.j2", tests=tests)
    summary = [
        f"Paths through {workflow.name}. To write your own, copy one out of this folder."
    ]
    return source.python_file(names, summary, body, _IN_SCENARIOS | aliases.origins)


def _has_models(type_: Type) -> bool:
    return type_.kind in ("record", "alias") or any(map(_has_models, type_.items))


def _result_types(names: Names) -> dict[str, list[str]]:
    """By the name that a test knows a callee by, the results that hold models."""
    system = names.system
    scopes = [scope for each in system.workflows for scope in ir.scopes_of(each)]
    found: dict[str, dict[str, None]] = {}
    for call in ir.find(ir.Invocation, *scopes):
        callee = call.callee
        if _has_models(callee.result):
            name = f"{callee.owner}.{callee.name}" if callee.owner else callee.name
            found.setdefault(name, {})[names.annotation(callee.result)] = None
    return {literals.string(name): list(found[name]) for name in sorted(found)}


def _design_module(
    names: Names, workflows: list[ir.WorkflowDef], hosting: Hosting
) -> OutputFile:
    aliases = Aliases(names)
    unhosted, inputs = [], {}
    for workflow in workflows:
        own = workflow.signature
        if not hosting.home(own):
            unhosted.append(_workflow_class(names, aliases, own))
        for routine in (own, *(handler.signature for handler in workflow.handlers)):
            types = [parameter.type for parameter in routine.parameters]
            if any(map(_has_models, types)):
                handler = literals.string("" if routine is own else routine.name)
                key = _workflow_class(names, aliases, own), handler
                inputs[key] = list(map(names.annotation, types))
    body = source.render(
        names.settings,
        "tests/design.py.j2",
        workers=aliases.submodule(names.module(None, "workers")),
        unhosted=unhosted,
        inputs=inputs,
        results=_result_types(names),
    )
    summary = ["What the harness needs to know of the design."]
    return source.python_file(names, summary, body, aliases.origins)
