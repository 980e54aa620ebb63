"""The generated tests: a module of scenarios per workflow."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.diagnostics import Diagnostic
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import dict_of, list_of, string
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.python.search_attributes import search_attribute_key
from twfgen.emit.tests.invariants import invariants_of
from twfgen.emit.tests.steps import StepWriter
from twfgen.emit.tests.titles import scenario_name
from twfgen.language.types import Type
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.search.explore import Exploration, explore
from twfgen.scenarios.search.unreached import faults, unreached

_CONSTANTS = (
    "ANY",
    "INPUTS",
    "INVARIANTS",
    "RESULTS",
    "SEARCH_ATTRIBUTES",
    "UNHOSTED",
    "WORKERS",
)


def test_files(names: Names) -> tuple[Files, list[str | Diagnostic]]:
    """The files, a line for each branch that no scenario reaches, and a warning for
    each line that fails on the way to one."""
    system = names.system
    workflows = [each for each in system.workflows if each.is_in_python]
    hosting, modules = Hosting(system), NameSupply(["test_histories"])
    files = {"design": _design_module(names, workflows, hosting)}
    remarks: list[str | Diagnostic] = []
    operations = dict(_sync_operations(system))
    for workflow in (*workflows, *operations):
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
            service = operations.get(workflow)
            words = (
                signature.package,
                service.name if service else "",
                names.of(signature),
            )
            name = modules.claim(snake(f"test {' '.join(words)}"))
            files[name] = _scenario_module(names, signature, service, exploration)
    folder = f"{names.settings.tests_dir}/generated"
    return {f"{folder}/{module}.py": file for module, file in files.items()}, remarks


def _sync_operations(
    system: ir.System,
) -> Iterator[tuple[ir.WorkflowDef, ir.ServiceDef]]:
    """A body that runs in its handler is explored as a workflow that has no state."""
    nothing = ir.Scope(frozenset(), (), ())
    for service in (each for each in system.services if each.is_in_python):
        for operation in service.operations:
            if scope := operation.scope:
                own = operation.signature, (), nothing, scope, (), ()
                yield ir.WorkflowDef(*own, False, False, True, None), service


def module_of_tests(names: Names) -> PythonModule:
    return PythonModule(names, {"ANY": ImportSource("unittest.mock", "ANY")})


def workflow_class(module: PythonModule, workflow: ir.Signature) -> str:
    names = module.names
    return _class(module, names.workflow_module(workflow), names.class_of(workflow))


def _method(
    module: PythonModule, operation: ir.Signature, service: ir.ServiceDef
) -> str:
    names = module.names
    home = names.module(service.package, "services")
    return f"{_class(module, home, names.handler_class(service))}.{names.of(operation)}"


def _class(module: PythonModule, home: str, name: str) -> str:
    # pytest would collect a class named Test-something.
    if name.startswith("Test") or name in _CONSTANTS:
        return module.imported(ImportSource(home, name), f"The{name}")
    return module.unique(home, name)


def _scenario_module(
    names: Names,
    routine: ir.Signature,
    service: ir.ServiceDef | None,
    found: Exploration,
) -> OutputFile:
    module = module_of_tests(names)
    subject = (
        _method(module, routine, service)
        if service
        else workflow_class(module, routine)
    )
    titles = NameSupply()
    tests = [
        {
            "name": scenario_name(each, found.knowledge.flow, titles, is_first=not n),
            "lines": StepWriter(module, subject).lines(each.steps),
        }
        for n, each in enumerate(found.scenarios)
    ]
    advice = "To write your own, copy one out of this folder."
    body = module.render("tests/scenarios.py.j2", tests=tests)
    return module.file([f"Paths through {routine.name}. {advice}"], body)


def _has_models(type_: Type) -> bool:
    return type_.kind in ("record", "alias") or any(map(_has_models, type_.items))


def _result_types(names: Names) -> dict[str, list[str]]:
    """By the name that a test knows a callee by, the results that hold models."""
    system = names.system
    scopes = [scope for each in system.workflows for scope in ir.scopes_of(each)]
    found: dict[str, dict[str, None]] = {}
    scopes += (each.scope for each, _ in _sync_operations(system))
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
            unhosted.append(workflow_class(module, own))
        for routine in (own, *(handler.signature for handler in workflow.handlers)):
            types = [parameter.type for parameter in routine.parameters]
            if any(map(_has_models, types)):
                handler = string("" if routine is own else routine.name)
                key = workflow_class(module, own), handler
                inputs[key] = list(map(names.annotation, types))
    body = module.render(
        "tests/design.py.j2",
        workers=module.submodule(None, "workers"),
        unhosted=unhosted,
        inputs=inputs,
        results=_result_types(names),
    )
    # A project's own template need not know of these.
    invariants = {
        workflow_class(module, each.signature): invariants_of(names, each)
        for each in workflows
        if each.invariants
    }
    keys = (
        search_attribute_key(module.use("SearchAttributeKey"), name, type_)
        for name, type_ in names.system.search_attributes.items()
    )
    body += f"\nINVARIANTS = {dict_of(invariants)}\n"
    body += f"\nSEARCH_ATTRIBUTES = {list_of(keys)}\n"
    return module.file(["What the harness needs to know of the design."], body)
