"""Makes a release of what was last scaffolded."""

import posixpath
from collections.abc import Iterator
from functools import partial

from twfgen.project.disk.transaction import Change
from twfgen.project.releases import store
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.versions.releases.manifest import FrozenWorkflow, Release
from twfgen.versions.releases.versioning import VersionedProject

_SHARED = ("activities.py", "app.py", "helpers.py")


def release(project: LastScaffold) -> None:
    result, settings = project.result, project.settings
    versioning = project.compared_with(project.releases)
    if versioning is None:
        return
    stale = project.plan(versioning)
    if stale is None or project.diagnostics.has_errors:
        return
    for each in stale:
        is_frozen = posixpath.basename(each.path) not in _SHARED
        if is_frozen and each.path.startswith(f"{settings.package_dir}/"):
            raise project.not_scaffolded(f"{each.path} is not as this twfgen writes it")
    code = VersionedProject(versioning, partial(store.read_python, project.folder)).code
    freezer, workflows = Freezer(settings.package, code.deployed), {}
    for lineage in versioning.lineages:
        if lineage.present:
            key, _, digests = lineage.present
            workflows[key] = FrozenWorkflow(
                lineage.version,
                lineage.marker,
                code.home(key),
                code.class_name(key),
                code.handlers(key),
                {each.name: each.marker for each in lineage.children},
                freezer.freeze(code.home(key)),
                digests,
            )
    last = project.releases[-1] if project.releases else None
    if last and (last.design, _identity(last.workflows)) == (
        project.design,
        _identity(workflows),
    ):
        result.root, result.written = project.folder.root, True
        result.notes.append(f"Nothing has changed since release {last.number}.")
        return
    made = Release(
        last.number + 1 if last else 1,
        settings.durations,
        workflows,
        versioning.designed.methods(),
        code.helper_names(),
        versioning.description,
        project.design,
    )
    histories = list(_kept_histories(project, made.number))
    if project.change([*project.releases, made], freezer.texts, histories):
        result.notes.append(f"Made release {made.number}. Commit it, and deploy that.")
        if not histories:
            result.notes.append(
                "It keeps no histories: `pytest --record` before a release makes some."
            )


def _identity(workflows: dict[str, FrozenWorkflow]) -> dict[str, tuple[str, str]]:
    return {key: (each.marker, each.code.module) for key, each in workflows.items()}


def _kept_histories(project: LastScaffold, number: int) -> Iterator[Change]:
    folder = project.folder
    source, target = map(project.histories, ("unreleased", f"release-{number}"))
    for name in store.files_under(folder, source):
        content = folder.read(f"{source}/{name}")
        yield Change(f"{target}/{name}", folder.read(f"{target}/{name}"), content, True)
        yield Change(f"{source}/{name}", content, None)
