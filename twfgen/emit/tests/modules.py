"""The generated tests: a module of scenarios per workflow."""

from twfgen import ir
from twfgen.diagnostics import Diagnostic
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import string
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.tests.steps import StepWriter
from twfgen.emit.tests.titles import scenario_name
from twfgen.language.types import Type
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.search.explore import Exploration, explore
from twfgen.scenarios.search.unreached import faults, unreached

_CONSTANTS = ("ANY", "INPUTS", "RESULTS", "UNHOSTED", "WORKERS")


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
            cause = "it is nested too deeply"
            remarks.append(f"{where}: no test reaches {signature.name}: {cause}")
            continue
        remarks += [*unreached(exploration), *faults(exploration)]
        if exploration.scenarios:
            name = modules.claim(
                snake(f"test {signature.package} {names.of(signature)}")
            )
            files[name] = _scenario_module(names, signature, exploration)
    folder = f"{names.settings.tests_dir}/generated"
    return {f"{folder}/{module}.py": file for module, file in files.items()}, remarks


def _workflow_class(module: PythonModule, workflow: ir.Signature) -> str:
    home, name = module.names.workflow_module(workflow), module.names.class_of(workflow)
    # pytest would collect a class named Test-something.
    if name.startswith("Test") or name in _CONSTANTS:
        return module.imported(ImportSource(home, name), f"The{name}")
    return module.unique(home, name)


def _scenario_module(
    names: Names, workflow: ir.Signature, found: Exploration
) -> OutputFile:
    module = PythonModule(names, {"ANY": ImportSource("unittest.mock", "ANY")})
    subject, titles = _workflow_class(module, workflow), NameSupply()
    tests = [
        {
            "name": scenario_name(each, found.knowledge.flow, titles, is_first=not n),
            "lines": StepWriter(module, subject).lines(each.steps),
        }
        for n, each in enumerate(found.scenarios)
    ]
    advice = "To write your own, copy one out of this folder."
    body = module.render("tests/scenarios.py.j2", tests=tests)
    return module.file([f"Paths through {workflow.name}. {advice}"], body)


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
    return {string(name): list(found[name]) for name in sorted(found)}


def _design_module(
    names: Names, workflows: list[ir.WorkflowDef], hosting: Hosting
) -> OutputFile:
    module, unhosted, inputs = PythonModule(names), [], {}
    for workflow in workflows:
        own = workflow.signature
        if not hosting.home(own):
            unhosted.append(_workflow_class(module, own))
        for routine in (own, *(handler.signature for handler in workflow.handlers)):
            types = [parameter.type for parameter in routine.parameters]
            if any(map(_has_models, types)):
                handler = string("" if routine is own else routine.name)
                key = _workflow_class(module, own), handler
                inputs[key] = list(map(names.annotation, types))
    body = module.render(
        "tests/design.py.j2",
        workers=module.submodule(None, "workers"),
        unhosted=unhosted,
        inputs=inputs,
        results=_result_types(names),
    )
    return module.file(["What the harness needs to know of the design."], body)
