"""Drops a release, once no run needs it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from twfgen.language.name_patterns import PARAMETER, family_shape
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.transaction import Change
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.project.releases.numbers import RELEASES
from twfgen.project.releases.server import NoAnswer, Search, Server
from twfgen.versions.diff.comparison import QueueAddress, queues_of, same_queue
from twfgen.versions.diff.description import WorkflowDescription
from twfgen.versions.releases.lineage import Appearance, Lineage, additions

_CHECK_BY_HAND = "or check by hand and use --force"


def retire(
    project: LastScaffold, number: int, namespaces: Sequence[str], force: bool
) -> None:
    if project.live_release(number, "CANNOT_RETIRE") is project.releases[-1]:
        message = f"release {number} is the newest, so new runs still begin on it"
        raise _refusal(project, message, "release and deploy a newer one first")
    ending = project.compared_with(project.releases).in_release(number)
    searches: list[Search] = []
    for lineage, appearance in ending:
        _require_nothing_lost(project, lineage, appearance)
        searches += _searches(lineage, appearance)
    notes = project.result.notes
    if searches:
        _require_no_runs(project, number, searches, namespaces, force)
    else:
        notes.append(f"Other releases serve every run of release {number}.")
    after = project.compared_with([x for x in project.releases if x.number != number])
    paths = project.kept_histories(f"release-{number}")
    project.change(after, {}, [Change(x, project.folder.read(x), None) for x in paths])
    notes.append(f"Retired release {number}.")
    idle = _activities(each.description for _, each in ending)
    idle -= _activities(each.description for each in after.frozen)
    idle -= _activities(after.description.workflows.values())
    if idle:
        notes.append(
            f"Nothing calls these activities any more: {', '.join(sorted(idle))}."
        )


def _activities(workflows: Iterable[WorkflowDescription]) -> set[str]:
    return {key.rpartition(".")[2] for x in workflows for key in x.called("activity")}


def _queues(appearance: Appearance) -> list[QueueAddress]:
    return queues_of(appearance.comparison.old, appearance.key)


def _searches(lineage: Lineage, ending: Appearance) -> Iterator[Search]:
    """What finds the runs that no other release would serve."""
    version = ending.frozen.version
    others = [each for each in lineage.appearances if each is not ending]
    if len(lineage.of_version(version)) == 1:
        for namespace in [namespace for namespace, _ in _queues(ending)] or [None]:
            yield Search(namespace, lineage.query(version))
        return
    served = [place for each in others for place in _queues(each)]
    for namespace, queue in _queues(ending):
        if not any(same_queue((namespace, queue), each) for each in served):
            shape = family_shape(queue)
            test = "=" if len(shape) == 1 else "STARTS_WITH"
            text = shape[0].replace("\\", "\\\\").replace("'", "\\'")
            on_queue = f" AND TaskQueue {test} '{text}'" if text else ""
            yield Search(namespace, lineage.query(version) + on_queue)


def _refusal(project: LastScaffold, message: str, remedy: str) -> ProjectError:
    file = project.folder.shown(RELEASES)
    return ProjectError(file, "CANNOT_RETIRE", message, remedy)


def _require_nothing_lost(
    project: LastScaffold, lineage: Lineage, ending: Appearance
) -> None:
    """The version would fall back to an earlier release, without what this one added."""
    *earlier, last = lineage.of_version(ending.frozen.version)
    if not earlier or last is not ending:
        return
    had, has = ((additions(x.description), x.refused) for x in (earlier[-1], last))
    if had != has:
        other, number = earlier[-1].release, ending.release
        message = (
            f"runs of `{lineage.name}` from release {other} may use a patch, a handler "
            f"or a wider type that release {number} added"
        )
        raise _refusal(project, message, f"retire release {other} first")


def _require_no_runs(
    project: LastScaffold,
    number: int,
    designed: Sequence[Search],
    namespaces: Sequence[str],
    force: bool,
) -> None:
    configured = None
    with suppress(NoAnswer):
        configured = Server().namespace
    homes = {each.namespace for each in designed}
    # As for a worker, a configured namespace stands for the design's, if that is one.
    chosen: Sequence[str | None] = namespaces or (
        [configured] if configured and len(homes) == 1 else []
    )
    searches = [Search(n, query) for home, query in designed for n in chosen or [home]]
    searches = [*dict.fromkeys(searches)]
    project.result.notes += _how_to_look(number, searches)
    if force:
        return
    name_them = f"name each namespace with --namespace, {_CHECK_BY_HAND}"
    if not chosen and configured:
        message = f"the namespace is set to {configured}, but the design has several"
        raise _refusal(project, message, name_them)
    if any(PARAMETER.search(each.namespace or "") for each in searches):
        message = "runs in a namespace with a {parameter} cannot be counted"
        raise _refusal(project, message, name_them)
    try:
        total = Server().count(searches)
    except NoAnswer as error:
        message = f"the runs on release {number} were not counted: {error}"
        remedy = (
            "set TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE as they are for the workers, "
            + _CHECK_BY_HAND
        )
        raise _refusal(project, message, remedy) from error
    if total:
        runs = "1 open run is" if total == 1 else f"{total} open runs are"
        message = f"{runs} still on release {number}"
        raise _refusal(project, message, "wait for them to end, or to continue as new")


def _how_to_look(number: int, searches: Sequence[Search]) -> Iterator[str]:
    yield f"These find the runs that are still on release {number}:"
    for namespace, query in searches:
        where = f" --namespace {shlex.quote(namespace)}" if namespace else ""
        quoted = shlex.quote(query) if set(query) & set('"$`\\!') else f'"{query}"'
        yield f"  temporal workflow list{where} --query {quoted}"
    yield (
        f"Closed runs are not counted. Without release {number}, one of its runs that "
        "is reset to a point after its start stalls, and none can be queried."
    )
