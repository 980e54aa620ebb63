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
    local = {
        c: site.callee for c, site in resolution.design.calls.items() if site.is_local
    }
    hosts = hosts_of(resolution.design) if local else {}
    for call, activity in local.items():
        if isinstance(activity, s.Activity) and activity not in resolution.stand_ins:
            for deployment in hosts.get(caller_of(resolution, call), ()):
                if deployment not in hosts.get(activity, ()):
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
