"""Drops a release, once no run needs it."""

import shlex
from collections.abc import Iterator, Sequence

from twfgen.analysis.design import Deployment
from twfgen.analysis.shapes import PARAMETER, family_shape
from twfgen.parser import syntax as s
from twfgen.project.errors import ProjectError
from twfgen.project.transaction import Change
from twfgen.versions import server, store
from twfgen.versions.behaviour import uses_of
from twfgen.versions.comparison import same_place
from twfgen.versions.lineage import Appearance, Lineage
from twfgen.versions.scaffolded import Scaffolded
from twfgen.versions.snapshot import MANIFEST, RELEASES
from twfgen.versions.versioning import Versioning


def retire(
    project: Scaffolded, number: int, namespaces: Sequence[str], force: bool
) -> None:
    _require_retirable(project, number)
    before, folder = project.ready(), project.folder
    if before is None:
        return
    ending = [
        (lineage, each)
        for lineage in before.lineages
        for each in lineage.appearances
        if each.past.number == number
    ]
    searches: dict[server.Search, None] = {}
    for lineage, appearance in ending:
        _require_no_patch_lost(project, lineage, appearance)
        for namespace, query in _searches(lineage, appearance):
            for each in list[str | None](namespaces) or [namespace]:
                searches[server.Search(each, query)] = None
    _require_no_runs(project, number, list(searches), force)
    tops = f"{RELEASES}/{number}", project.histories(f"release-{number}")
    paths = [f"{top}/{name}" for top in tops for name in store.files_under(folder, top)]
    paths.sort(key=lambda path: path != f"{tops[0]}/{MANIFEST}")
    after = project.change([Change(path, folder.read(path), None) for path in paths])
    notes = project.result.notes
    notes.append(f"Retired release {number}.")
    if after and (idle := _activities([e for _, e in ending]) - _still_called(after)):
        notes.append(
            f"Nothing calls these activities any more: {', '.join(sorted(idle))}."
        )


def _activities(appearances: Sequence[Appearance]) -> set[str]:
    return {
        callee.name
        for past, workflow, _ in appearances
        for callee in uses_of(past.program, workflow).callees
        if isinstance(callee, s.Activity)
    }


def _still_called(versioning: Versioning) -> set[str]:
    frozen = [each for lineage in versioning.lineages for each in lineage.frozen]
    calls = versioning.program.design.calls
    return _activities(frozen) | {
        call.name for call in calls if call.kind == "activity"
    }


def _hosts(appearance: Appearance) -> list[Deployment]:
    deployments = appearance.past.program.design.deployments
    return [each for each in deployments if appearance.workflow in each.workflows]


def _searches(lineage: Lineage, ending: Appearance) -> Iterator[server.Search]:
    """What finds the runs that no other release would serve."""
    version = ending.frozen.version
    others = [each for each in lineage.appearances if each is not ending]
    places = [
        (d.namespace, family_shape(d.task_queue)) for e in others for d in _hosts(e)
    ]
    if all(each.frozen.version != version for each in others):
        for namespace in [each.namespace for each in _hosts(ending)] or [None]:
            yield server.Search(namespace, lineage.query(version))
        return
    for host in _hosts(ending):
        shape = family_shape(host.task_queue)
        if not any(same_place((host.namespace, shape), each) for each in places):
            test = "=" if len(shape) == 1 else "STARTS_WITH"
            text = shape[0].replace("\\", "\\\\").replace("'", "\\'")
            on_queue = f" AND TaskQueue {test} '{text}'" if text else ""
            yield server.Search(host.namespace, lineage.query(version) + on_queue)


def _refusal(project: Scaffolded, message: str, remedy: str) -> ProjectError:
    file = project.folder.shown(RELEASES)
    return ProjectError(file, "CANNOT_RETIRE", message, remedy)


def _require_retirable(project: Scaffolded, number: int) -> None:
    numbers = [release.number for release in project.releases]
    if number not in numbers:
        live = ", ".join(map(str, numbers)) or "none"
        message = f"there is no live release {number}"
        raise _refusal(project, message, f"the live releases are: {live}")
    if number == numbers[-1]:
        message = f"release {number} is the newest, so new runs still begin on it"
        raise _refusal(project, message, "release and deploy a newer one first")


def _require_no_patch_lost(
    project: Scaffolded, lineage: Lineage, ending: Appearance
) -> None:
    """The version would fall back to an earlier release, without what this one added."""
    version = ending.frozen.version
    *earlier, last = (e for e in lineage.appearances if e.frozen.version == version)
    if not earlier or last is not ending:
        return
    was, now = (
        (
            uses_of(past.program, workflow).patches,
            {(handler.kind, handler.name) for handler in workflow.handlers},
        )
        for past, workflow, _ in (earlier[-1], last)
    )
    if was != now:
        other, number = earlier[-1].past.number, ending.past.number
        message = (
            f"runs of `{lineage.name}` from release {other} may use a patch or handler "
            f"that release {number} added"
        )
        raise _refusal(project, message, f"retire release {other} first")


def _require_no_runs(
    project: Scaffolded, number: int, searches: Sequence[server.Search], force: bool
) -> None:
    notes = project.result.notes
    if not searches:
        notes.append(f"Later releases serve every run of release {number}.")
        return
    notes.append(f"These find the runs that are still on release {number}:")
    for namespace, query in searches:
        where = f" --namespace {shlex.quote(namespace)}" if namespace else ""
        quoted = shlex.quote(query) if set(query) & set('"$`\\!') else f'"{query}"'
        notes.append(f"  temporal workflow list{where} --query {quoted}")
    if force:
        return
    known = [each for each in searches if not PARAMETER.search(each.namespace or "")]
    try:
        total = sum(server.count_runs(known))
    except server.Unreachable as error:
        notes.append(f"They were not counted, as {error}.")
        return
    except server.Refused as error:
        message = f"the server could not count the runs: {error}"
        raise _refusal(project, message, "check by hand, then use --force") from error
    if total:
        runs = "1 open run is" if total == 1 else f"{total} open runs are"
        message = f"{runs} still on release {number}"
        raise _refusal(project, message, "wait for them to end, or to continue as new")
    if len(known) < len(searches):
        raise _refusal(
            project,
            "runs in a namespace with a {parameter} cannot be counted",
            "name each such namespace with --namespace, or use --force",
        )
