"""`twfgen scaffold`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from twfgen.analysis.analyse import analyse
from twfgen.commands.running import AnyPath, Designs, as_paths, command
from twfgen.diagnostics import Diagnostics
from twfgen.project.config import Config, find_project
from twfgen.project.disk.folder import Folder
from twfgen.project.emitting import Emitting
from twfgen.project.finishing import Finishing
from twfgen.project.generation import generate
from twfgen.project.result import Result
from twfgen.project.update import update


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
        given = config.designs(as_paths(designs))
        settings = config.settings(given, folder.read_lock(), package)
        if diagnostics.has_errors:
            return result
        progress("reading the design")
        program = analyse([Path(each) for each in given], settings, diagnostics)
        if _must_stop(diagnostics, strict):
            return result
        progress("generating code")
        # From here on the project is read, so no other run may be writing it.
        if not (exists or check):
            held.enter_context(folder.created())
        finishing = held.enter_context(Finishing(folder, settings))
        emitting = Emitting(diagnostics, result.notes, finishing.begin)
        generated = generate(folder, program, settings, emitting)
        if _must_stop(diagnostics, strict):
            return result
        progress("comparing with the project")
        update(
            config,
            settings,
            generated,
            finishing,
            diagnostics,
            result,
            check,
            force,
            progress,
        )
    return result


def _must_stop(diagnostics: Diagnostics, strict: bool) -> bool:
    fatal = ("error", "warning") if strict else ("error",)
    return any(each.severity in fatal for each in diagnostics.in_order())
