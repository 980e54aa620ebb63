"""The life of the `temporal` fixture, and of the server that all tests share."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from .histories import save
from .options import UNRELEASED, is_recording
from .project import Project
from .scenario import Scenario
from .session import NoServer, Session

_SESSION = pytest.StashKey[Session]()


def _session(config: pytest.Config, project: Project, histories: Path) -> Session:
    if _SESSION not in config.stash:
        try:
            session = Session(project, config.getoption("--server", "test"))
        except NoServer as error:
            pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)
        config.stash[_SESSION] = session
        config.add_cleanup(session.close)
        if is_recording(config) and _runs_everything(config, histories.parent):
            shutil.rmtree(histories / UNRELEASED, ignore_errors=True)
    return config.stash[_SESSION]


def _runs_everything(config: pytest.Config, tests: Path) -> bool:
    """Only then is a history that is not recorded again a stale one."""
    filters = ("keyword", "markexpr", "lf", "deselect", "ignore", "ignore_glob")
    if hasattr(config, "workerinput") or any(
        config.getoption(f, None) for f in filters
    ):
        return False
    chosen = [(config.invocation_params.dir / path).resolve() for path in config.args]
    return any(tests.resolve().is_relative_to(path) for path in chosen)


def scenario(
    request: pytest.FixtureRequest, project: Project, histories: Path
) -> Iterator[Scenario]:
    failed_before = request.session.testsfailed
    with closing(Scenario(_session(request.config, project, histories))) as temporal:
        yield temporal
        if request.session.testsfailed > failed_before:
            return
        recording = temporal.recording()
        if recording and is_recording(request.config):
            test = "".join(c if c.isalnum() else "_" for c in request.node.name)
            module = request.path.relative_to(histories.parent).with_suffix("")
            folder = "-".join(part for part in module.parts if part != "generated")
            save(recording, histories / UNRELEASED / folder / f"{test}.json")
