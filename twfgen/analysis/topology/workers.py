"""What each worker definition registers."""

import os
from collections.abc import Mapping

from twfgen.analysis.design import Hosted
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.modules import folder_of
from twfgen.analysis.resolve.symbols import KINDS, declared, declares, look_up
from twfgen.parser import syntax as s

Workers = Mapping[s.Worker, list[Hosted]]

_ENTRIES: dict[str, tuple[type[Hosted], str]] = {
    "workflow": (s.Workflow, "WORKER_UNDEFINED_WORKFLOW"),
    "activity": (s.Activity, "WORKER_UNDEFINED_ACTIVITY"),
    "service": (s.Service, "WORKER_UNDEFINED_NEXUS_SERVICE"),
}


def read_workers(resolution: Resolution) -> Workers:
    """A service brings the workflows made for it. External definitions are left out."""
    design, workers = resolution.design, {}
    for worker in declared(s.Worker, *design.packages):
        _check(resolution, worker)
        listed = _listed(resolution, worker)
        workers[worker] = listed + [
            design.backing[operation]
            for service in listed
            if isinstance(service, s.Service)
            for operation in service.operations
            if operation in design.backing and not operation.workflow
        ]
    return workers


def check_coverage(
    resolution: Resolution, workers: Workers, running: set[s.Worker] | None
) -> None:
    """`running` is None in a design without a namespace, where every worker runs."""
    design = resolution.design
    covered: set[Hosted] = {*design.generated_workflows}
    for worker, hosted in workers.items():
        if running is None or worker in running:
            covered.update(hosted)
        else:
            resolution.diagnostics.warning(
                worker.at,
                "UNINSTANTIATED_WORKER",
                f"no namespace runs worker `{worker.name}`",
                f"add `worker {worker.name}` to a namespace",
            )
    for each in (*design.workflows, *design.activities, *design.services):
        if each not in covered:
            kind = KINDS[type(each)]
            resolution.diagnostics.warning(
                each.at,
                f"UNCOVERED_{kind.split()[-1].upper()}",
                f"no worker that runs lists {kind} `{each.name}`",
                f"add `{kind} {each.name}` to a worker"
                + ("" if running is None else " that a namespace runs"),
            )


def _listed(resolution: Resolution, worker: s.Worker) -> list[Hosted]:
    package = resolution.design.package_of[worker]
    listed: dict[tuple[type, str], Hosted] = {}
    for entry in worker.entries:
        (kind, code), qualifier = _ENTRIES[entry.kind], entry.qualifier or ""
        is_package = qualifier in ("", package.clause, *package.imports)
        if kind is s.Service and not is_package and declares(package, kind, qualifier):
            resolution.diagnostics.error(
                entry.at,
                "WORKER_REGISTERS_OPERATION",
                "a worker registers a whole service, not one operation",
                f"write `nexus service {qualifier}`",
            )
            continue
        found = look_up(resolution, worker, kind, entry, code)
        if found and listed.setdefault((kind, entry.name), found) is not found:
            resolution.diagnostics.error(
                entry.at,
                "WORKER_DUPLICATE_TYPE_NAME",
                f"worker `{worker.name}` already registers another {KINDS[kind]} "
                f"named `{entry.name}`, and Temporal knows no packages",
                "rename one of them, or move it to another worker",
            )
    return list(listed.values())


def _check(resolution: Resolution, worker: s.Worker) -> None:
    if not worker.entries:
        resolution.diagnostics.warning(
            worker.at,
            "EMPTY_WORKER",
            f"worker `{worker.name}` registers nothing",
            "list its workflows, activities and services",
        )
    if len({sdk.name for sdk in worker.sdks}) > 1:
        resolution.diagnostics.warning(
            worker.at,
            "WORKER_MULTI_SDK",
            f"worker `{worker.name}` is implemented in several SDKs, which must all "
            "behave alike",
            "keep one `@sdk`, or split the worker",
        )
    for sdk in worker.sdks:
        if sdk.entry is None:
            continue
        module = resolution.modules.of(sdk.at.file)
        folder = module.root if module else folder_of(sdk.at.file)
        if not os.path.isfile(folder / sdk.entry):
            resolution.diagnostics.warning(
                sdk.at,
                "IMPL_NOT_FOUND",
                f"there is no file `{sdk.entry}`",
                f"the path starts at {'`twf.mod`' if module else 'this file'}'s folder",
            )
