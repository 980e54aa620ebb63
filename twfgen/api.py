"""What the commands do, as functions. They report faults; they do not raise or print."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from twfgen.analysis.analyse import analyse
from twfgen.analysis.program import Program
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.declarations import inferred_declarations
from twfgen.ir.lowering.system import lower
from twfgen.project import verification as verifying
from twfgen.project.config import Config, find_project
from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.new_project import DESIGN_FOLDER, STARTER, copy_sample, samples
from twfgen.project.releases import amend as amending
from twfgen.project.releases import release as releasing
from twfgen.project.releases import retire as retiring
from twfgen.project.releases.diff import compare
from twfgen.project.releases.generation import generate
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.project.result import Result
from twfgen.project.update import update
from twfgen.project.verification import Verification
from twfgen.scenarios.const_check import check_constants
from twfgen.scenarios.verify.bounds import Bounds
from twfgen.scenarios.verify.search import search
from twfgen.settings import Settings
from twfgen.versions.diff.report import Difference

__all__ = [
    "Bounds",
    "Result",
    "Verification",
    "amend",
    "check",
    "diff",
    "new",
    "release",
    "retire",
    "samples",
    "scaffold",
    "types",
    "verify",
]

AnyPath = str | os.PathLike[str]
Designs = AnyPath | Sequence[AnyPath]
# Each `elif` nests in the one before it, and a design may have 500 of them.
_RECURSION_LIMIT = 10_000


def check(designs: Designs = (), *, strict: bool = False) -> Result:
    """Find what is wrong with a design, by the settings of the project that holds it.

    With no designs, check those of the project around the current folder.
    """
    with command(strict) as (result, diagnostics):
        program = _analysed(designs, diagnostics)
        if program.design.constants and not diagnostics.has_errors:
            check_constants(lower(program), diagnostics)
    return result


class InferredTypes(Result):
    text = ""
    """The declarations, as a `.types` file has them. Empty if the design has an error."""


def types(designs: Designs = ()) -> InferredTypes:
    """Write out the types that a design leaves to inference, as declarations."""
    inferred = InferredTypes()
    with command() as (result, diagnostics):
        program = _analysed(designs, diagnostics)
        if not diagnostics.has_errors:
            inferred.text = inferred_declarations(lower(program))
    inferred.diagnostics, inferred.sources = result.diagnostics, result.sources
    return inferred


def verify(
    designs: Designs = (),
    *,
    bounds: Bounds | None = None,
    write_tests: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Verification:
    """Try every order of events, within the bounds, and report the faults that show.

    `write_tests` gives each a test, in the project that holds the design or else in the
    one around the current folder.
    """
    verification = Verification(bounds or Bounds())
    with command() as (result, diagnostics):
        progress("reading the design")
        program = _analysed(designs, diagnostics)
        if not diagnostics.has_errors:
            system = lower(program)
            if write_tests:
                config = Config(Folder(_project_of(designs) or "."), diagnostics)
                verifying.require_scaffolded(config, system, diagnostics)
            verification.findings, verification.searches = search(
                system, verification.bounds, diagnostics.is_allowed, progress
            )
            for at, _, code, *words in (e.diagnostic for e in verification.findings):
                diagnostics.error(at, code, *words)
            if write_tests:
                given = config.designs(_paths(designs))
                verifying.write_tests(config, given, system, verification)
    verification.diagnostics, verification.sources = result.diagnostics, result.sources
    return verification


def scaffold(
    designs: Designs = (),
    out: AnyPath | None = None,
    *,
    package: str | None = None,
    check: bool = False,
    force: bool = False,
    strict: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Result:
    """Write or update the project in `out`; with `check`, only work out the changes.

    `out` defaults to the project around the current folder, and `designs` to those
    that the project's settings name.
    """
    with command(strict) as (result, diagnostics), ExitStack() as held:
        folder = Folder(out if out is not None else find_project() or ".")
        exists = held.enter_context(folder.exclusively())
        config = Config(folder, diagnostics)
        given = config.designs(_paths(designs))
        settings = config.settings(given, folder.read_lock(), package)
        if diagnostics.has_errors:
            return result
        progress("reading the design")
        program = analyse([Path(each) for each in given], settings, diagnostics)
        if _must_stop(diagnostics, strict):
            return result
        progress("generating code")
        generated = generate(folder, program, settings, diagnostics, result.notes)
        if _must_stop(diagnostics, strict):
            return result
        if not (exists or check):
            held.enter_context(folder.created())
        progress("comparing with the project")
        update(config, settings, generated, diagnostics, result, check, force, progress)
    return result


def new(
    directory: AnyPath, sample: str | None = None, *, package: str | None = None
) -> Result:
    """Start a project in an empty folder, from one of `samples()`."""
    with command() as (result, _):
        folder = Folder(directory)
        package, copied = copy_sample(folder, sample or STARTER, package)
        design = folder.shown(DESIGN_FOLDER)
        return scaffold(design, directory, package=package).with_sample(copied)
    return result


def diff(old: AnyPath | None = None, new: AnyPath | None = None) -> Difference:
    """Say what a change of design does to running workflows.

    Each is a file, a folder or a git revision. `new` defaults to the design of the
    project around the current folder, and `old` to that project's last release.
    """
    difference = Difference()
    with command() as (result, diagnostics):
        specs = [None if each is None else os.fspath(each) for each in (old, new)]
        difference.verdicts = compare(specs[0], specs[1], diagnostics)
    difference.diagnostics, difference.sources = result.diagnostics, result.sources
    return difference


def release(out: AnyPath = ".") -> Result:
    """Mark what was last scaffolded in a project as deployed."""
    return _on_scaffolded(out, releasing.release)


def amend(
    number: int, design: Designs, out: AnyPath = ".", *, copy: bool = False
) -> Result:
    """Let a fix reach the runs of a release. `design` is an edited copy of its design.

    With `copy`, only write that release's design to `design`, to be edited.
    """
    paths = _paths(design)
    if copy:
        return _on_scaffolded(out, lambda p: amending.copy_design(p, number, paths[0]))
    return _on_scaffolded(out, lambda project: amending.amend(project, number, paths))


def retire(
    number: int,
    out: AnyPath = ".",
    *,
    namespaces: Sequence[str] = (),
    force: bool = False,
) -> Result:
    """Drop a release. Without `force`, only if the server says that no run needs it."""
    return _on_scaffolded(
        out, lambda project: retiring.retire(project, number, namespaces, force)
    )


@contextmanager
def command(strict: bool = False) -> Iterator[tuple[Result, Diagnostics]]:
    """Sets the interpreter up for compiling; at the end, puts the faults in the result."""
    result, diagnostics = Result(), Diagnostics()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield result, diagnostics
    except ProjectError as error:
        at, _, code, message, remedy = error.diagnostic
        diagnostics.error(at, code, message, remedy)
    except OSError as error:
        at = Position(str(error.filename or "."), 1, 1)
        diagnostics.error(at, "CANNOT_READ", f"cannot use this path: {error.strerror}")
    except RecursionError:
        at = Position(next(iter(diagnostics.sources), "."), 1, 1)
        message = "this design is nested too deeply to compile"
        diagnostics.error(
            at, "LIMIT_EXCEEDED", message, "move a part into a child workflow"
        )
    finally:
        sys.setrecursionlimit(limit)
    result.sources = diagnostics.sources
    for each in diagnostics.in_order():
        is_raised = strict and each.severity == "warning"
        result.diagnostics.append(
            each._replace(severity="error") if is_raised else each
        )


def _analysed(designs: Designs, diagnostics: Diagnostics) -> Program:
    """By the settings of the project that holds the design, if one does."""
    given, root = _paths(designs), _project_of(designs)
    settings = Settings()
    if root or not given:
        config = Config(Folder(root or "."), diagnostics)
        given = config.designs(given)
        settings = config.settings(given, lock.Lock())
    return analyse([Path(each) for each in given], settings, diagnostics)


def _project_of(designs: Designs) -> str | None:
    given = _paths(designs)
    return (find_project(given[0]) if given else None) or find_project()


def _paths(designs: Designs) -> list[str]:
    listed = [designs] if isinstance(designs, str | os.PathLike) else designs
    return [os.fspath(each) for each in listed]


def _must_stop(diagnostics: Diagnostics, strict: bool) -> bool:
    fatal = ("error", "warning") if strict else ("error",)
    return any(each.severity in fatal for each in diagnostics.in_order())


def _on_scaffolded(out: AnyPath, action: Callable[[LastScaffold], None]) -> Result:
    with command() as (result, diagnostics):
        folder = Folder(out)
        with folder.exclusively():
            action(LastScaffold(folder, result, diagnostics))
    return result
