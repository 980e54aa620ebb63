"""Brings a folder up to date with generated files, and says what the user should know."""

import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from twfgen.diagnostics import Diagnostics
from twfgen.emit.output import Files
from twfgen.emit.project.root_files import (
    ATTRIBUTES,
    DEPENDENCIES,
    TESTED_SDK,
    twfgen_table,
)
from twfgen.project.config import PYPROJECT, Config
from twfgen.project.disk import lock, transaction
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.formatter import formatted
from twfgen.project.plan import UpdatePlan
from twfgen.project.result import Result
from twfgen.settings import Settings


@contextmanager
def new_folder(folder: Folder) -> Iterator[None]:
    """Makes a project's folder and holds it. It goes again if it stays empty."""
    with ExitStack() as held:
        try:
            os.makedirs(folder.root, exist_ok=True)
        except OSError as error:
            message = f"cannot make this folder: {error.strerror}"
            raise ProjectError(folder.root, "CANNOT_WRITE", message) from error
        held.enter_context(folder.exclusively())
        try:
            yield
        finally:
            with suppress(OSError):
                os.rmdir(folder.root)


def update(
    folder: Folder,
    files: Files,
    config: Config,
    settings: Settings,
    diagnostics: Diagnostics,
    result: Result,
    check: bool = False,
    force: bool = False,
    progress: transaction.Progress = lambda _: None,
    releases: Sequence[int] | None = None,
    also: Sequence[transaction.Change] = (),
    needed: Collection[str] = (),
) -> None:
    """The caller holds the folder exclusively.

    The lock will list `releases`, if given. The changes in `also` are part of the same
    transaction: writes come first and removals last, so no kill leaves one missing.
    `needed` has, as `path::name`, the helpers that only released code may still call.
    """
    plan = UpdatePlan(folder, files, settings, diagnostics, force, releases, needed)
    if plan.blocked:
        return
    first = _with_formatted_modules(also, settings) + plan.changes
    last = [each for each in also if each.after is None]
    changes = [*first, *[plan.lock_change] * plan.lock_differs, *last]
    if not check:
        if plan.old.fact(lock.UNFINISHED):
            homes = folder.modules_under(settings.package_dir)
            paths = [*plan.old.paths(), *plan.files, *(each.path for each in also)]
            transaction.clear_leftovers(folder, [*paths, *homes])
        if first:
            meanwhile = plan.old.until(plan.new)
            transaction.apply(
                folder, [*first, plan.lock_change, *last], meanwhile, progress
            )
        elif changes:
            transaction.apply(folder, changes)
    result.root, result.changes, result.written = folder.root, changes, not check
    result.kept, result.backups, result.stubs = plan.kept, plan.backups, plan.stubs
    if plan.is_guest or plan.old.was_migrated:
        result.advice += _for_tests_and_reviews(folder, plan.files, changes)
    if plan.is_guest:
        result.advice += _what_to_add(folder, config, settings)
    elif (
        changes
        and config.values.get("designs")
        and not _names_these_designs(config, settings)
    ):
        result.advice.append(
            f"`designs` in {config.file} names another design, "
            "which is the one that a bare `twfgen scaffold` uses."
        )
    has_ours = b"$(TWFGEN)" in (folder.read("Makefile") or b"")
    is_here = os.path.realpath(folder.root) == os.path.realpath(".")
    go_there = "" if is_here else f"cd {shlex.quote(folder.shown('.'))} && "
    result.next_command = go_there + ("make test" if has_ours else "python -m pytest")


def _with_formatted_modules(
    changes: Sequence[transaction.Change], settings: Settings
) -> list[transaction.Change]:
    """The changes that write a file. A release's frozen modules are among them."""
    writes = {each.path: each.after for each in changes if each.after is not None}
    modules = {path: as_text(writes[path]) for path in writes if path.endswith(".py")}
    for path, text in formatted(modules, settings.formatter).items():
        writes[path] = text.encode()
    return [e._replace(after=writes[e.path]) for e in changes if e.after is not None]


def _names_these_designs(config: Config, settings: Settings) -> bool:
    root = os.path.dirname(config.file)
    listed, given = (
        {os.path.realpath(os.path.join(root, each)) for each in designs}
        for designs in (config.values["designs"], settings.designs)
    )
    return listed == given


def _for_tests_and_reviews(
    folder: Folder, files: Files, changes: Sequence[transaction.Change]
) -> Iterator[str]:
    """What a new project has in files that, in this one, are already the user's."""
    if b"temporalio<" not in (folder.read(PYPROJECT) or b""):
        yield (
            f'Add "{TESTED_SDK}" to your development dependencies: '
            "the generated tests have not been tried on a later one."
        )
    is_written = any(each.path == ATTRIBUTES for each in changes)
    if not is_written and b"_twf" not in (folder.read(ATTRIBUTES) or b""):
        lines = [x for x in files[ATTRIBUTES].text.splitlines() if x[:1] != "#"]
        heading = f"To fold support away in reviews, add to {folder.shown(ATTRIBUTES)}:"
        yield "\n  ".join([heading, *lines])


def _what_to_add(folder: Folder, config: Config, settings: Settings) -> Iterator[str]:
    text = as_text(folder.read(PYPROJECT) or b"").lower()
    missing = [name + at for name, at in DEPENDENCIES.items() if name not in text]
    if missing:
        yield f"Add to the dependencies in {config.file}: {', '.join(missing)}"
    if "pytest" not in text:
        yield "Add to your development dependencies: pytest"
    if "pythonpath" not in text and settings.source_dir != ".":
        setting = f'pythonpath = ["{settings.source_dir}"]'
        yield f"Unless you install the package, add to pytest's options: {setting}"
    conftest = f"{settings.tests_dir}/conftest.py"
    theirs = folder.read(conftest)
    if theirs is not None and b"generated.conftest" not in theirs:
        dot = "." * folder.exists(f"{settings.tests_dir}/__init__.py")
        yield (
            f"For `pytest --record` and `--server`, add to {folder.shown(conftest)}:\n"
            f"  from {dot}generated.conftest import pytest_addoption, temporal"
        )
    if not config.values.get("designs"):
        table = twfgen_table(settings).replace("\n", "\n  ")
        yield f"To use a bare `twfgen scaffold`, add to {config.file}:\n  {table}"
