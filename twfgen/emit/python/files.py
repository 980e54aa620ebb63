"""The files that hold a design's own logic, by path."""

from collections.abc import Container, Iterator

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.python.activities import activities_module, helpers_module
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.constants import constants_module
from twfgen.emit.python.models import models_module
from twfgen.emit.python.names import Names
from twfgen.emit.python.services import services_module
from twfgen.emit.python.workflows import workflow_module
from twfgen.emit.release_facts import ReleaseFacts


def code_files(
    names: Names, releases: ReleaseFacts, left_out: Container[str] = ()
) -> Files:
    """Workflows, services, models, stubs and wrappers. `left_out` are workflows' keys."""
    system, calls = names.system, Calls(names, releases.late_fields)
    top = names.path(names.module(None, "__init__"))
    files = {top: _package_file("A Temporal application.")}
    for package in system.packages:
        for module, file in _package_files(calls, package, releases, left_out):
            files.setdefault(names.path(names.module(package.name, module)), file)
    homes: dict[str | None, list[ir.TypeDef]] = {
        e.name: [] for e in system.packages if e.workflows or e.activities or e.services
    }
    for named in system.types.values():
        homes.setdefault(named.package, []).append(named)
    for home, types in homes.items():
        file = models_module(names, types, releases.late_fields)
        files[names.path(names.module(home, "models"))] = file
    for package in system.packages:
        if wrappers := calls.calls_module(package.name):
            files[names.path(names.module(package.name, "_calls"))] = wrappers
    return files


def _package_file(summary: str) -> OutputFile:
    """Empty of code, since a workflow's sandbox runs it again for every run."""
    return OutputFile(literals.docstring([summary]) + "\n")


def _package_files(
    calls: Calls,
    package: ir.PackageDef,
    releases: ReleaseFacts,
    left_out: Container[str],
) -> Iterator[tuple[str, OutputFile]]:
    names = calls.names
    yield "__init__", _package_file(f"The design's {package.name} package.")
    wanted = (each for each in package.workflows if each.signature.key not in left_out)
    if workflows := [each for each in wanted if each.is_in_python]:
        yield "workflows.__init__", _package_file("One module per workflow.")
    for workflow in workflows:
        arms = releases.arms.get(workflow.signature.key, ())
        file = workflow_module(calls, workflow, arms)
        yield f"workflows.{names.of(workflow.signature)}", file
    if activities := [each for each in package.activities if each.is_in_python]:
        yield "activities", activities_module(calls, activities, releases.kept_methods)
    if names.constants[package.name]:
        yield "constants", constants_module(names, package)
    if package.helpers:
        yield "helpers", helpers_module(names, package.helpers)
    if package.services:
        yield "services", services_module(calls, package)
    if ids := calls.ids_module(package):
        yield "_ids", ids
