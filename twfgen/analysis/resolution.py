"""From design files to a Design: who calls what, and where it runs."""

from collections.abc import Sequence
from pathlib import Path

from twfgen.analysis.design import Design
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.definitions import enter_definitions
from twfgen.analysis.resolve.directives import bound_caught_retries
from twfgen.analysis.resolve.modules import ModuleFiles
from twfgen.analysis.resolve.packages import load_packages, report_unused_imports
from twfgen.analysis.resolve.references import resolve_references
from twfgen.analysis.resolve.saga_timeouts import protect_sagas
from twfgen.analysis.resolve.sources import find_designs
from twfgen.analysis.resolve.symbols import Symbols
from twfgen.analysis.resolve.workflow_ids import check_workflow_ids
from twfgen.analysis.topology.coverage import check_coverage, check_queues
from twfgen.analysis.topology.default_deployments import add_default_deployments
from twfgen.analysis.topology.deployments import Namespaces
from twfgen.analysis.topology.routing import (
    Routing,
    check_close_timeouts,
    check_endpoint_names,
)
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
    units = load_packages(files, modules, diagnostics)
    symbols = Symbols(units, design, diagnostics)
    is_whole = not any(file.broken for file in files)
    resolution = Resolution(design, symbols, modules, settings, diagnostics, is_whole)
    enter_definitions(resolution)
    resolve_references(resolution)
    bound_caught_retries(resolution)
    protect_sagas(resolution)
    check_close_timeouts(resolution)
    _place(resolution)
    check_workflow_ids(resolution)
    report_unused_imports(units, diagnostics)
    design.files = [file.path for file in files]
    design.files += [module.at.file for module in modules.loaded]
    return design


def _place(resolution: Resolution) -> None:
    workers = read_workers(resolution)
    namespaces = Namespaces(resolution, workers)
    check_endpoint_names(resolution, namespaces.endpoints)
    if resolution.is_whole:
        check_coverage(resolution, workers, namespaces)
        check_queues(resolution, namespaces.instances)
        if namespaces.exist:
            Routing(resolution).check()
    if not resolution.design.deployments:
        add_default_deployments(resolution, workers)
