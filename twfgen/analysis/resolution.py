"""From design files to a Design: who calls what, and where it runs."""

from collections.abc import Sequence
from pathlib import Path

from twfgen.analysis.design import Design
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.declarations import enter_declarations
from twfgen.analysis.resolve.definitions import enter_definitions
from twfgen.analysis.resolve.literals import Literals
from twfgen.analysis.resolve.modules import ModuleFiles
from twfgen.analysis.resolve.packages import load_packages, report_unused_imports
from twfgen.analysis.resolve.policies import protect_sagas
from twfgen.analysis.resolve.references import resolve_references
from twfgen.analysis.resolve.schedules import read_schedules
from twfgen.analysis.resolve.sources import find_designs
from twfgen.analysis.resolve.workflow_ids import check_workflow_ids
from twfgen.analysis.topology.default_deployments import add_default_deployments
from twfgen.analysis.topology.deployments import read_namespaces
from twfgen.analysis.topology.workers import read_workers
from twfgen.diagnostics import Diagnostics, Position
from twfgen.parser import syntax as s
from twfgen.parser.parse import parse_file
from twfgen.settings import Settings


def resolve(
    paths: Sequence[Path], settings: Settings, diagnostics: Diagnostics
) -> Design:
    """Read the files and folders of a design. Faults become diagnostics."""
    found = find_designs(paths, diagnostics)
    files = [parse_file(path, str(path), diagnostics) for path in found]
    return resolve_files(files, settings, diagnostics)


def resolve_files(
    files: Sequence[s.File], settings: Settings, diagnostics: Diagnostics
) -> Design:
    if files and not diagnostics.has_errors and not any(f.definitions for f in files):
        diagnostics.error(
            Position(files[0].path, 1, 1),
            "EMPTY_DESIGN",
            "the design is empty: it defines nothing",
            "add a workflow, or start from a sample with `twfgen new`",
        )
    design, modules = Design(), ModuleFiles(diagnostics)
    is_whole = not any(file.broken for file in files)
    resolution = Resolution(design, modules, settings, diagnostics, is_whole)
    load_packages(resolution, files)
    enter_declarations(resolution)
    literals = Literals(resolution)
    literals.fold_defaults()
    enter_definitions(resolution)
    resolve_references(resolution)
    read_schedules(resolution, literals)
    protect_sagas(resolution)
    workers = read_workers(resolution)
    read_namespaces(resolution, workers)
    if not design.deployments:
        add_default_deployments(resolution, workers)
    check_workflow_ids(resolution)
    report_unused_imports(resolution)
    design.files = [file.path for file in files]
    design.files += [module.at.file for module in modules.loaded]
    return design
