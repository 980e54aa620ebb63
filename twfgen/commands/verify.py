"""`twfgen verify`."""

from collections.abc import Callable

from twfgen.commands.designs import analysed, project_of
from twfgen.commands.running import Designs, as_paths, command
from twfgen.ir.lowering.system import lower
from twfgen.project import verification as verifying
from twfgen.project.config import Config
from twfgen.project.disk.folder import Folder
from twfgen.project.verification import Verification
from twfgen.scenarios.verify.bounds import Bounds
from twfgen.scenarios.verify.search import search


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
        program = analysed(designs, diagnostics)
        if not diagnostics.has_errors:
            system = lower(program)
            if write_tests:
                config = Config(Folder(project_of(designs) or "."), diagnostics)
                verifying.require_scaffolded(config, system, diagnostics)
            verification.findings, verification.searches = search(
                system, verification.bounds, diagnostics.is_allowed, progress
            )
            for at, _, code, *words in (e.diagnostic for e in verification.findings):
                diagnostics.error(at, code, *words)
            if write_tests:
                given = config.designs(as_paths(designs))
                verifying.write_tests(config, given, system, verification)
    verification.diagnostics, verification.sources = result.diagnostics, result.sources
    return verification
