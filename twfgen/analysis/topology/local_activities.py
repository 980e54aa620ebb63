"""A local activity goes through no queue: its caller's own worker runs it."""

from collections.abc import Iterator

from twfgen.analysis.design import Deployment
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.topology.routing import caller_of, hosts_of
from twfgen.parser import syntax as s


def missing_hosts(
    resolution: Resolution,
) -> Iterator[tuple[s.Call, s.Activity, Deployment]]:
    """Each local call, with each worker that runs its caller but not its activity."""
    hosts = hosts_of(resolution.design)
    for call, site in resolution.design.calls.items():
        if site.is_local and isinstance(activity := site.callee, s.Activity):
            for deployment in hosts.get(caller_of(resolution, call), ()):
                if activity not in (*deployment.hosted, *resolution.stand_ins):
                    yield call, activity, deployment


def check_local_hosts(resolution: Resolution) -> None:
    for call, activity, deployment in missing_hosts(resolution):
        worker = (deployment.worker or deployment).name
        resolution.diagnostics.error(
            call.at,
            "LOCAL_ACTIVITY_NOT_HOSTED",
            f"a local activity runs on its caller's worker, and `{worker}` does not "
            f"list `{activity.name}`",
            f"add `activity {activity.name}` to worker `{worker}`, or drop `local`",
        )
