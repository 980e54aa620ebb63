"""What each worker definition registers."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from twfgen.analysis.design import Deployment, Design, Options
from twfgen.analysis.resolve.context import Resolution
from twfgen.analysis.resolve.modules import folder_of
from twfgen.analysis.resolve.packages import Unit
from twfgen.parser import syntax as s

Hosted = s.Workflow | s.Activity | s.Service

_ENTRIES: dict[str, tuple[type[Hosted], str]] = {
    "workflow": (s.Workflow, "WORKER_UNDEFINED_WORKFLOW"),
    "activity": (s.Activity, "WORKER_UNDEFINED_ACTIVITY"),
    "service": (s.Service, "WORKER_UNDEFINED_NEXUS_SERVICE"),
}


class QueueBinding(NamedTuple):
    namespace: str | None
    task_queue: str
    options: Options


def kind_of(definition: s.Definition) -> str:
    if isinstance(definition, s.Service):
        return "nexus service"
    return "workflow" if isinstance(definition, s.Workflow) else "activity"


def hosted_by(deployment: Deployment) -> tuple[Hosted, ...]:
    return (*deployment.workflows, *deployment.activities, *deployment.services)


def hosts_of(design: Design) -> dict[Hosted, list[Deployment]]:
    hosts: dict[Hosted, list[Deployment]] = {}
    for deployment in design.deployments:
        for definition in hosted_by(deployment):
            hosts.setdefault(definition, []).append(deployment)
    return hosts


def written_definitions(design: Design) -> list[Hosted]:
    """Everything a worker can list, which the workflows made for sync bodies are not."""
    made = design.generated_workflows
    workflows = [workflow for workflow in design.workflows if workflow not in made]
    return [*workflows, *design.activities, *design.services]


def deploy(
    design: Design,
    name: str,
    placement: QueueBinding,
    listed: Iterable[Hosted],
    worker: s.Worker | None = None,
) -> Deployment:
    definitions = list(listed)
    services = tuple(each for each in definitions if isinstance(each, s.Service))
    definitions += [
        design.backing[operation]
        for service in services
        for operation in service.operations
        if operation in design.backing and not operation.workflow
    ]
    sdks = [sdk.name for sdk in worker.sdks] if worker else []
    return Deployment(
        name,
        *placement,
        tuple(
            each for each in dict.fromkeys(definitions) if isinstance(each, s.Workflow)
        ),
        tuple(each for each in definitions if isinstance(each, s.Activity)),
        services,
        not sdks or "python" in sdks,
        worker,
    )


def read_workers(resolution: Resolution) -> dict[s.Worker, list[Hosted]]:
    """Each worker's definitions, without those of external packages."""
    workers = {}
    for unit in resolution.symbols.units:
        for worker in resolution.symbols.declared(unit, s.Worker):
            workers[worker] = _listed(resolution, unit, worker)
            _check_annotations(resolution, worker)
            if not worker.entries:
                resolution.diagnostics.warning(
                    worker.at,
                    "EMPTY_WORKER",
                    f"worker `{worker.name}` registers nothing",
                    "list its workflows, activities and services",
                )
    return workers


def _listed(resolution: Resolution, unit: Unit, worker: s.Worker) -> list[Hosted]:
    symbols, diagnostics = resolution.symbols, resolution.diagnostics
    listed: dict[tuple[str, str], Hosted] = {}
    for entry in worker.entries:
        qualifier, name = entry.qualifier, entry.name
        if (
            entry.kind == "service"
            and qualifier
            and qualifier not in (*unit.imports, unit.clause)
            and symbols.declares(unit, s.Service, qualifier)
        ):
            diagnostics.error(
                entry.at,
                "WORKER_REGISTERS_OPERATION",
                "a worker registers a whole service, not one operation",
                f"write `nexus service {qualifier}`",
            )
            continue
        kind, code = _ENTRIES[entry.kind]
        found = symbols.find(
            unit, kind, qualifier, name, entry.at, code, stand_in=False
        )
        if found and listed.setdefault((entry.kind, name), found) is not found:
            diagnostics.error(
                entry.at,
                "WORKER_DUPLICATE_TYPE_NAME",
                f"worker `{worker.name}` already registers another {kind_of(found)} "
                f"named `{name}`, and Temporal knows no packages",
                "rename one of them, or move it to another worker",
            )
    return list(listed.values())


def _check_annotations(resolution: Resolution, worker: s.Worker) -> None:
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
