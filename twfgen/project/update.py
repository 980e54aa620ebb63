"""Brings a folder up to date with generated files, and says what the user should know."""

import os
import re
import shlex
from collections.abc import Iterator

from twfgen.diagnostics import Diagnostics
from twfgen.emit.project.root_files import (
    ATTRIBUTES,
    DEPENDENCIES,
    TESTED_SDK,
    twfgen_table,
)
from twfgen.project.config import PYPROJECT, Config
from twfgen.project.disk import lock, transaction
from twfgen.project.disk.folder import Folder
from twfgen.project.finishing import Finishing
from twfgen.project.plan import Generated, UpdatePlan
from twfgen.project.result import Result
from twfgen.settings import Settings


def update(
    config: Config,
    settings: Settings,
    generated: Generated,
    finishing: Finishing,
    diagnostics: Diagnostics,
    result: Result,
    check: bool = False,
    force: bool = False,
    progress: transaction.Progress = lambda _: None,
) -> None:
    """The caller holds the project's folder exclusively."""
    folder = config.folder
    plan = UpdatePlan(folder, settings, generated, finishing, diagnostics, force)
    if plan.blocked:
        return
    # A release's writes come first and its removals last, so no kill leaves one missing.
    first = [e for e in generated.to_store if e.after is not None] + plan.changes
    last = [each for each in generated.to_store if each.after is None]
    changes = [*first, *[plan.lock_change] * plan.lock_differs, *last]
    if not check:
        if plan.old.fact(lock.UNFINISHED):
            paths = [*plan.old.paths(), *plan.files, *(each.path for each in changes)]
            homes = folder.modules_under(settings.package_dir)
            transaction.clear_leftovers(folder, paths + homes)
        if first:
            steps = [*first, plan.lock_change, *last]
            transaction.apply(folder, steps, plan.old.until(plan.new), progress)
        else:
            transaction.apply(folder, changes)
    result.root, result.changes, result.written = folder.root, changes, not check
    result.kept, result.backups, result.stubs = plan.kept, plan.backups, plan.stubs
    if plan.is_guest or plan.old.was_migrated:
        result.advice += _for_tests_and_reviews(folder, plan)
    if plan.is_guest:
        result.advice += _what_to_add(config, settings)
    elif changes and _names_other_designs(config, settings):
        result.advice.append(
            f"`designs` in {config.file} names another design, "
            "which is the one that a bare `twfgen scaffold` uses."
        )
    has_ours = "$(TWFGEN)" in folder.text("Makefile")
    is_here = os.path.realpath(folder.root) == os.path.realpath(".")
    go_there = "" if is_here else f"cd {shlex.quote(folder.shown('.'))} && "
    result.next_command = go_there + ("make test" if has_ours else "python -m pytest")


def _names_other_designs(config: Config, settings: Settings) -> bool:
    listed, given = (
        {os.path.realpath(config.folder.shown(each)) for each in designs}
        for designs in (config.values.get("designs", ()), settings.designs)
    )
    return bool(listed) and listed != given


def _for_tests_and_reviews(folder: Folder, plan: UpdatePlan) -> Iterator[str]:
    """What a new project has in files that, in this one, are already the user's."""
    if "temporalio<" not in folder.text(PYPROJECT):
        yield (
            f'Add "{TESTED_SDK}" to your development dependencies: '
            "the generated tests have not been tried on a later one."
        )
    is_written = any(each.path == ATTRIBUTES for each in plan.changes)
    if not is_written and "_twf" not in folder.text(ATTRIBUTES):
        lines = [x for x in plan.files[ATTRIBUTES].text.splitlines() if x[:1] != "#"]
        heading = f"To fold support away in reviews, add to {folder.shown(ATTRIBUTES)}:"
        yield "\n  ".join([heading, *lines])


def _conftest_lines(text: str, module: str) -> Iterator[str]:
    """A name that the user's conftest.py has already is imported under another."""
    names = ["live", "pytest_addoption", "temporal"]
    taken = [e for e in names if re.search(rf"(?m)(def |import |as |^){e}\b", text)]
    imported = (f"{e} as twf_{e}" if e in taken else e for e in names)
    yield f"from {module} import {', '.join(imported)}"
    if "pytest_addoption" in taken:
        yield "and call twf_pytest_addoption(parser) in your own pytest_addoption"


def _what_to_add(config: Config, settings: Settings) -> Iterator[str]:
    folder, text = config.folder, config.folder.text(PYPROJECT).lower()
    missing = [name + at for name, at in DEPENDENCIES.items() if name not in text]
    if missing:
        yield f"Add to the dependencies in {config.file}: {', '.join(missing)}"
    if "pytest" not in text:
        yield "Add to your development dependencies: pytest"
    if "pythonpath" not in text and settings.source_dir != ".":
        setting = f'pythonpath = ["{settings.source_dir}"]'
        yield f"Unless you install the package, add to pytest's options: {setting}"
    conftest = f"{settings.tests_dir}/conftest.py"
    if folder.exists(conftest) and "generated.conftest" not in folder.text(conftest):
        dot = "." * folder.exists(f"{settings.tests_dir}/__init__.py")
        lines = _conftest_lines(folder.text(conftest), f"{dot}generated.conftest")
        heading = "For the fixtures, `pytest --record` and `--server`, add to"
        yield "\n  ".join([f"{heading} {folder.shown(conftest)}:", *lines])
    if not config.values.get("designs"):
        table = twfgen_table(settings).replace("\n", "\n  ")
        yield f"To use a bare `twfgen scaffold`, add to {config.file}:\n  {table}"
