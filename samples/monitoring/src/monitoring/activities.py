"""Probes sites over HTTP. The pager is the log, and the record of probes is memory."""

import urllib.request
from collections.abc import Callable

from temporalio import activity

from monitoring.models import Role


def answers(site: str) -> bool:
    if not site.startswith(("http://", "https://")):
        return False
    try:
        with urllib.request.urlopen(site, timeout=5):
            return True
    except OSError:
        return False


class Activities:
    def __init__(self, check: Callable[[str], bool] = answers) -> None:
        self._check = check
        self.probes: dict[str, list[bool]] = {}
        self.pages: list[tuple[Role, str]] = []

    @activity.defn(name="Probe")
    def probe(self, site: str) -> bool:
        healthy = self._check(site)
        self.probes.setdefault(site, []).append(healthy)
        return healthy

    @activity.defn(name="Page")
    async def page(self, role: Role, site: str) -> None:
        self.pages.append((role, site))
        activity.logger.warning("Paging %s: %s is down", role, site)

    @activity.defn(name="Uptime")
    async def uptime(self, site: str) -> float:
        probes = self.probes.get(site)
        return sum(probes) / len(probes) if probes else 1.0
