"""The generated tests: a module of scenarios per workflow."""

from twfgen.analysis.program import Hole
from twfgen.diagnostics import Diagnostic
from twfgen.emit import literals, source
from twfgen.emit.borrowing import Borrowed
from twfgen.emit.hosting import in_python
from twfgen.emit.imports import Origin
from twfgen.emit.names import Names, Namespace, snake
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.scenario_names import scenario_name
from twfgen.emit.scenario_steps import Lines
from twfgen.language.types import Type
from twfgen.parser import syntax as s
from twfgen.scenarios.explore import Exploration, explore
from twfgen.scenarios.requests import Hosting
from twfgen.scenarios.unreached import faults, unreached

_IN_SCENARIOS = {
    "ANY": Origin("unittest.mock", "ANY"),
    "datetime": Origin("datetime", "datetime"),
}


def test_files(names: Names) -> tuple[Files, list[str | Diagnostic]]:
    """The files, and a line for each branch that no scenario reaches."""
    design, settings = names.program.design, names.settings
    with_code = in_python(design)
    workflows = [workflow for workflow in design.workflows if workflow in with_code]
    hosting, modules = Hosting(names.program), Namespace(["test_histories"])
    texts = {"generated/design.py": _design_module(names, workflows, hosting)}
    left_out: list[str | Diagnostic] = []
    for workflow in workflows:
        try:
            exploration = explore(names.program, workflow, hosting)
        except RecursionError:
            at = workflow.at
            left_out.append(
                f"{at.file}:{at.line}: no test reaches {workflow.name}: it is nested too deeply"
            )
            continue
        left_out += [*unreached(exploration), *faults(exploration)]
        if exploration.scenarios:
            module = modules.claim(
                snake(f"test {design.package_of[workflow].name} {names.of(workflow)}")
            )
            texts[f"generated/{module}.py"] = _scenario_module(
                names, workflow, exploration
            )
    folder = settings.tests_dir
    return {
        f"{folder}/{path}": OutputFile(text) for path, text in texts.items()
    }, left_out


def _workflow_class(names: Names, borrowed: Borrowed, workflow: s.Workflow) -> str:
    module, name = names.workflow_module(workflow), names.class_of(workflow)
    # pytest would collect a class named Test-something.
    if name.startswith("Test") or name in (
        "ANY",
        "INPUTS",
        "RESULTS",
        "UNHOSTED",
        "WORKERS",
    ):
        return borrowed.name(module, name, f"The{name}")
    return borrowed.design_class(module, name)


def _scenario_module(
    names: Names, workflow: s.Workflow, exploration: Exploration
) -> str:
    borrowed, tests = Borrowed(names), Namespace()
    package_of = names.program.design.package_of
    subject = _workflow_class(names, borrowed, workflow)

    def helper(hole: Hole) -> str:
        module = names.module(package_of[hole.owner], "helpers")
        return f"{borrowed.submodule(module)}.{names.of(hole)}"

    functions = []
    for number, scenario in enumerate(exploration.scenarios):
        name = scenario_name(
            scenario, exploration.knowledge.flow, tests, is_first=not number
        )
        in_nanoseconds = names.settings.durations == "nanoseconds"
        lines = Lines(subject, helper, list(borrowed.origins), in_nanoseconds).of(
            scenario.steps
        )
        body = "".join(f"\n    {line}" for line in lines)
        functions.append(f"def {name}(temporal):{body}")
    summary = [
        f"Paths through {workflow.name}. To write your own, copy one out of this folder."
    ]
    return source.module(
        names, summary, "\n\n\n".join(functions), _IN_SCENARIOS | borrowed.origins
    )


def _has_models(type_: Type) -> bool:
    return type_.kind in ("record", "alias") or any(map(_has_models, type_.items))


def _design_module(names: Names, workflows: list[s.Workflow], hosting: Hosting) -> str:
    program, borrowed = names.program, Borrowed(names)
    design = program.design
    unhosted = [
        _workflow_class(names, borrowed, w) for w in workflows if not hosting.home(w)
    ]
    inputs = []
    for workflow in workflows:
        for routine in (workflow, *workflow.handlers):
            types = [
                program.types[parameter] for parameter in design.parameters[routine]
            ]
            if any(map(_has_models, types)):
                handler = literals.string("" if routine is workflow else routine.name)
                key = f"({_workflow_class(names, borrowed, workflow)}, {handler})"
                inputs.append(f"{key}: [{', '.join(map(names.annotation, types))}]")
    results: dict[str, dict[str, None]] = {}
    for site in design.calls.values():
        callee = site.callee
        if _has_models(program.results[callee]):
            service = (
                f"{design.service_of[callee].name}."
                if isinstance(callee, s.Operation)
                else ""
            )
            annotation = names.annotation(program.results[callee])
            results.setdefault(service + callee.name, {})[annotation] = None
    returned = [
        f"{literals.string(name)}: [{', '.join(results[name])}]"
        for name in sorted(results)
    ]
    body = [
        f"WORKERS = {borrowed.submodule(names.module(None, 'workers'))}",
        f"UNHOSTED = [{', '.join(unhosted)}]",
        f"INPUTS = {{{', '.join(inputs)}}}",
        f"RESULTS = {{{', '.join(returned)}}}",
    ]
    summary = ["What the harness needs to know of the design."]
    return source.module(names, summary, "\n\n".join(body), borrowed.origins)
