"""Makes a release of what was last scaffolded."""

import posixpath
from collections.abc import Iterator

from twfgen.project.disk.transaction import Change
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.versions.releases.manifest import FrozenWorkflow, Release
from twfgen.versions.releases.retention import Retention
from twfgen.versions.releases.versioning import Versioning

_SHARED = ("activities.py", "app.py", "helpers.py")


def release(project: LastScaffold) -> None:
    result, settings = project.result, project.settings
    now = project.compared_with(project.releases)
    for each in project.plan(now):
        is_frozen = posixpath.basename(each.path) not in _SHARED
        if is_frozen and each.path.startswith(f"{settings.package_dir}/"):
            raise project.not_scaffolded(f"{each.path} is not as this twfgen writes it")
    code = Retention(now).code() if now.frozen else now.code
    freezer = Freezer(settings.package, code.deployed, code.split)
    workflows = {
        each.key: FrozenWorkflow(
            each.version,
            each.marker,
            code.workflow(each.key),
            {child.name: child.marker for child in each.children},
            freezer.freeze(code.workflow(each.key).module),
            now.code.digests(each.key),
        )
        for each in now.lineages
        if each.present
    }
    last = project.releases[-1] if project.releases else None
    is_same_code = last and _identity(last.workflows) == _identity(workflows)
    if last and is_same_code and last.design == project.design:
        result.root, result.written = project.folder.root, True
        result.notes.append(f"Nothing has changed since release {last.number}.")
        return
    made = Release(
        last.number + 1 if last else 1,
        settings.durations,
        workflows,
        now.code.methods(),
        code.helper_names(),
        now.description,
        project.design,
    )
    histories = list(_kept_histories(project, made.number))
    after = Versioning([*project.releases, made], now.description, now.code)
    project.change(after, freezer.texts, histories)
    result.notes.append(f"Made release {made.number}. Commit it, and deploy that.")
    if not histories:
        advice = "`pytest --record` before a release makes some"
        result.notes.append(f"It keeps no histories: {advice}.")


def _identity(workflows: dict[str, FrozenWorkflow]) -> dict[str, tuple[str, str]]:
    return {key: (each.marker, each.code.module) for key, each in workflows.items()}


def _kept_histories(project: LastScaffold, number: int) -> Iterator[Change]:
    source, target = map(project.histories, ("unreleased", f"release-{number}"))
    for path in project.kept_histories("unreleased"):
        content, kept = project.folder.read(path), target + path.removeprefix(source)
        yield Change(kept, project.folder.read(kept), content, precious=True)
        yield Change(path, content, None)
