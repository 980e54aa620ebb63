"""Every file of a project, by path."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from twfgen.analysis.design import Package
from twfgen.analysis.helper_places import places
from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit import literals
from twfgen.emit.activities import activities_module, helpers_module
from twfgen.emit.calls import Calls
from twfgen.emit.deployment import deployment_files
from twfgen.emit.harness import harness_files
from twfgen.emit.hosting import in_python
from twfgen.emit.identifiers import ids_module
from twfgen.emit.models import models_module
from twfgen.emit.names import Names
from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.emit.pages import page_files
from twfgen.emit.project_files import project_files
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.emit.services import services_module
from twfgen.emit.support import support_files, support_packages
from twfgen.emit.workflows import workflow_module
from twfgen.forking import meanwhile
from twfgen.parser import syntax as s
from twfgen.settings import Settings


def emit_project(
    program: Program,
    settings: Settings,
    releases: ReleaseFacts = NO_RELEASES,
    notes: list[str] | None = None,
    diagnostics: Diagnostics | None = None,
) -> Files:
    """`notes` gains a line for each branch that no generated test reaches, and
    `diagnostics` a warning for each line that fails on the way to one."""
    names = Names(program, settings)
    with meanwhile(partial(_test_files, names)) as explored:
        files = code_files(names, releases)
        files |= deployment_files(names, releases)
        files |= support_files(names, (file.text for file in files.values()))
        files |= support_packages(files)
        files |= page_files(names, releases)
        files |= harness_files(settings)
        files |= project_files(program, settings)
        tests, remarks = explored()
    for each in remarks:
        if isinstance(each, Diagnostic) and diagnostics is not None:
            diagnostics.warning(each.at, each.code, each.message, each.remedy)
        elif isinstance(each, str) and notes is not None:
            notes.append(each)
    return dict(sorted((files | tests).items()))


def _test_files(names: Names) -> tuple[Files, Sequence[str | Diagnostic]]:
    # Imported here, so that the import too happens on the second core.
    from twfgen.emit.tests import test_files

    return test_files(names)


def code_files(names: Names, releases: ReleaseFacts = NO_RELEASES) -> Files:
    """The design's own logic: workflows, services, models, stubs and wrappers."""
    program, calls = names.program, Calls(names)
    implemented = in_python(program.design)
    top = names.path(names.module(None, "__init__"))
    files = {top: _package_file("A Temporal application.")}
    for package in program.design.packages:
        for module, file in _package_files(
            names, calls, package, implemented, releases
        ):
            files.setdefault(names.path(names.module(package, module)), file)
    homes = {named.package: None for named in program.named.values()}
    for each in program.design.packages:
        if each.workflows or each.activities or each.services:
            homes[each] = None
    for home in homes:
        types = [named for named in program.named.values() if named.package is home]
        text = models_module(names, types)
        files[names.path(names.module(home, "models"))] = OutputFile(
            text, Ownership.MERGED
        )
    return files | calls.files()


def _package_file(summary: str) -> OutputFile:
    """Empty of code, since a workflow's sandbox runs it again for every run."""
    return OutputFile(literals.docstring([summary]) + "\n")


def _package_files(
    names: Names,
    calls: Calls,
    package: Package,
    implemented: Collection[s.Definition],
    releases: ReleaseFacts,
) -> Iterator[tuple[str, OutputFile]]:
    program = names.program
    yield "__init__", _package_file(f"The design's {package.name} package.")
    for workflow in package.workflows:
        if workflow in implemented:
            yield "workflows.__init__", _package_file("One module per workflow.")
            text = workflow_module(
                names, calls, workflow, releases.arms.get(workflow, ())
            )
            yield f"workflows.{names.of(workflow)}", OutputFile(text)
    if activities := [each for each in package.activities if each in implemented]:
        text = activities_module(names, calls, activities, releases.kept_methods)
        yield "activities", OutputFile(text, Ownership.MERGED)
    package_of = program.design.package_of
    if holes := [each for each in program.holes if package_of[each.owner] is package]:
        placed = {names.of(h): " ".join(p) for h, p in places(program, holes).items()}
        text = helpers_module(names, holes)
        yield "helpers", OutputFile(text, Ownership.MERGED, placed)
    if package.services:
        yield "services", OutputFile(
            services_module(names, calls, package, implemented)
        )
    if ids := ids_module(names, calls, package):
        yield "_ids", OutputFile(ids)
