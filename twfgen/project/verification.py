"""What `verify` found, as text, as JSON, and as tests in a project."""

import json
from collections.abc import Iterator, Sequence

from twfgen import ir, report
from twfgen.diagnostics import Diagnostic, Diagnostics
from twfgen.emit.tests.findings import finding_file
from twfgen.project.config import Config
from twfgen.project.disk import transaction
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.transaction import Change
from twfgen.project.formatter import formatted
from twfgen.project.overrides import using_overrides
from twfgen.project.releases.reading import texts_under
from twfgen.project.releases.snapshot import SNAPSHOT, copy_of
from twfgen.project.releases.store import ReleaseStore
from twfgen.project.releases.versioned import python_names
from twfgen.project.result import Result
from twfgen.project.summary import counted
from twfgen.scenarios.verify.bounds import BoundName, Bounds
from twfgen.scenarios.verify.findings import Finding
from twfgen.scenarios.verify.search import Coverage

_BOUNDS: dict[BoundName, str] = {
    "messages": "{} of each message",
    "passes": "{} passes of a loop",
    "items": "{} items in a list",
    "states": "{:,} states",
    "seconds": "{:g} s",
}


class Verification(Result):
    """A `Result`, whose `diagnostics` are the design's own and each finding's."""

    def __init__(self, bounds: Bounds) -> None:
        super().__init__()
        self.bounds = bounds
        self.findings: list[Finding] = []
        """The faults found, each with a shortest trace."""
        self.searches: list[Coverage] = []
        """How far each search went."""
        self.tests: list[str] = []
        """The files that hold the findings' tests, new or not, as the user would type them."""

    @property
    def is_complete(self) -> bool:
        return all(each.is_complete for each in self.searches)

    def _traces(self) -> dict[Diagnostic, list[str]]:
        return {each.diagnostic: list(map(str, each.trace)) for each in self.findings}

    def errors(self, colour: bool = False) -> str:
        """Each finding with its trace. Warnings are left to `check`."""
        errors = [each for each in self.diagnostics if each.severity == "error"]
        return report.render(errors, self.sources, colour, self._traces())

    def json(self) -> str:
        searches = [e._asdict() | {"complete": e.is_complete} for e in self.searches]
        entries = report.as_entries(self.diagnostics, self._traces())
        whole = {"diagnostics": entries, "searches": searches, "tests": self.tests}
        return json.dumps(whole, indent=2)

    def summary(self) -> Iterator[str]:
        states = counted(sum(each.states for each in self.searches), "state")
        workflows = {name for each in self.searches for name in each.workflows}
        found = (
            counted(len(self.findings), "finding") if self.findings else "No findings"
        )
        how = "was complete." if self.is_complete else "was cut short:"
        counts = f"{counted(len(workflows), 'workflow')}; {states} tried"
        yield f"{found} in {counts}. The search {how}"
        for each in self.searches:
            if not each.is_complete:
                yield f"  {' with '.join(each.workflows)}: {'; '.join(self._cuts(each))}"
        if self.tests:
            yield "These tests fail for as long as the faults stand:"
            yield from (f"  {path}" for path in self.tests)

    def _cuts(self, search: Coverage) -> Iterator[str]:
        for name in search.bounds_hit:
            bound = f"{_BOUNDS[name].format(getattr(self.bounds, name))} (--{name})"
            if name in ("states", "seconds"):
                yield f"up to {counted(search.depth, 'event')} in {bound}"
            else:
                yield f"up to {bound}"
        yield from (f"not past where {gap}" for gap in search.gaps)


def require_scaffolded(config: Config, system: ir.System, found: Diagnostics) -> None:
    """A test of one design says nothing of the code of another."""
    if texts_under(config.folder, SNAPSHOT) != copy_of(system.files, found.sources):
        message = (
            "this project's code is not that of the design, so no test would fit it"
        )
        remedy = "run `twfgen scaffold` first"
        raise ProjectError(config.folder.root, "NOT_SCAFFOLDED", message, remedy)


def write_tests(
    config: Config,
    designs: Sequence[str],
    system: ir.System,
    verification: Verification,
) -> None:
    """They are not in the lock file, so no `scaffold` changes or removes one."""
    folder = config.folder
    with folder.exclusively():
        settings = config.settings(list(designs), folder.read_lock())
        store = ReleaseStore(folder, settings)
        names = python_names(store, system, store.releases)
        conftest = folder.text(f"{settings.tests_dir}/conftest.py")
        with using_overrides(settings.templates, Diagnostics()):
            files = dict(
                finding_file(names, each, "generated.conftest" not in conftest)
                for each in verification.findings
            )
        new = {path: files[path].text for path in files if not folder.exists(path)}
        texts = formatted(new, settings.formatter)
        changes = [Change(path, None, text.encode()) for path, text in texts.items()]
        transaction.apply(folder, changes)
    verification.changes, verification.written = changes, True
    verification.tests = list(map(folder.shown, files))
