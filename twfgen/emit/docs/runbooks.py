"""The commands for operating a workflow and its workers."""

import json
import shlex
from collections.abc import Iterable

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.docs.markup import code, one_line
from twfgen.emit.placement import Hosts, worker_deployment
from twfgen.emit.python.names import Names
from twfgen.language.name_patterns import PARAMETER
from twfgen.language.types import Type

_SAMPLES: dict[str, object] = {
    **dict.fromkeys(["int", "number", "float"], 1),
    **dict.fromkeys(["bool", "flag"], True),
    "decimal": "1.00",
    "duration": "PT5S",
    "time": "2030-01-01T09:00:00Z",
    "date": "2030-01-01",
    "uuid": "00000000-0000-4000-8000-000000000001",
    "bytes": "AAAA",
    "null": None,
}
_DEEPEST_RECORD = 3


def runbook(
    names: Names, hosts: Hosts, workflow: ir.WorkflowDef, attributes: list[str]
) -> str:
    """`attributes` are the search attributes that the workflow sets."""
    system, settings, signature = names.system, names.settings, workflow.signature
    namespace, queue, _ = hosts.destination(signature)
    flags = _param_flags(namespace, queue)
    of_its_type = f'WorkflowType="{signature.name}"'
    running = f'{of_its_type} AND ExecutionStatus="Running"'
    return source.render(
        settings,
        "docs/runbook.md.j2",
        environment=_environment(namespace, queue),
        command=hosts.commands.get(signature),
        arguments=_inputs(system, signature) + flags,
        queue=_word(queue or ""),
        messages=[
            {"kind": e.kind, "name": e.name, "inputs": _inputs(system, e, "--input ")}
            for e in (handler.signature for handler in workflow.handlers)
        ],
        open_runs=shlex.quote(running),
        histories=one_line(f"{settings.tests_dir}/histories"),
        compensates=workflow.compensates,
        search_attributes=[
            shlex.quote(one_line(f"{of_its_type} AND `{name}` IS NOT NULL"))
            for name in attributes
        ],
        schedules=[_word(e.name) for e in hosts.schedules_of(signature)],
        flags=flags,
    ).rstrip()


def rollouts(names: Names, workers: Iterable[ir.WorkerDef]) -> list[tuple[str, str]]:
    """How to move each versioned Python worker to a new build."""
    settings, found = names.settings, []
    for worker in workers:
        deployment = worker_deployment(settings.package, worker)
        if deployment and worker.is_in_python:
            commands = source.render(
                settings,
                "docs/rollout.md.j2",
                environment=_environment(worker.namespace, worker.task_queue),
                command=worker_command(names, worker),
                deployment=deployment,
            )
            found.append((code(worker.name), commands.rstrip()))
    return found


def worker_command(names: Names, worker: ir.WorkerDef) -> str:
    package = names.settings.package
    flags = _param_flags(worker.namespace, worker.task_queue)
    for config in names.system.configs if worker.workflows else ():
        flags += "" if config.value else f" --param {shlex.quote(config.name)}=VALUE"
    if worker_deployment(package, worker):
        flags += ' --build-id "$BUILD"'
    return f"python -m {package} worker {shlex.quote(worker.name)}{flags}"


def _inputs(system: ir.System, routine: ir.Signature, flag: str = "") -> str:
    samples = (_sample(system, each.type) for each in routine.parameters)
    return "".join(f" {flag}{shlex.quote(json.dumps(each))}" for each in samples)


def _sample(
    system: ir.System,
    type_: Type,
    within: tuple[str, ...] = (),
    is_item: bool = False,
) -> object:
    """None for what is deep inside and can be left out, as any item of a list can."""
    if type_.name:
        named = system.types.get(type_.name)
        if named and named.values:
            return named.values[0]
        is_required = named and named.is_declared and not (type_.null or is_item)
        is_deep = len(within) > _DEEPEST_RECORD and not is_required
        if is_deep or type_.name in within:
            return None
        within = (*within, type_.name)
    type_ = system.shape(type_)
    match type_.kind:
        case "record":
            named = system.types.get(type_.name)
            fields = named.fields if named else {}
            return {key: _sample(system, each, within) for key, each in fields.items()}
        case "tuple":
            return [_sample(system, each, within) for each in type_.items]
        case "list":
            item = _sample(system, type_.item, within, is_item=True)
            return [] if item is None else [item]
        case "map":
            item = _sample(system, type_.item, within, is_item=True)
            key = _sample(system, type_.key) if type_.key else "key"
            return {} if item is None else {key: item}
    return _SAMPLES.get(type_.kind, "sample")


def _word(text: str) -> str:
    """One word of shell, in which each `{param}` is the shell variable of that name."""
    parts = PARAMETER.split(one_line(text))
    return "".join(
        f'"${part}"' if position % 2 else shlex.quote(part)
        for position, part in enumerate(parts)
        if part
    )


def _parameters(*patterns: str | None) -> list[str]:
    return sorted({name for each in patterns for name in PARAMETER.findall(each or "")})


def _param_flags(namespace: str | None, queue: str | None) -> str:
    names = _parameters(namespace, queue)
    return "".join(f' --param {name}="${name}"' for name in names)


def _environment(namespace: str | None, queue: str | None) -> str:
    """Lines of shell that set what the commands after them read."""
    samples = "".join(f"{name}=sample\n" for name in _parameters(namespace, queue))
    return f"{samples}export TEMPORAL_NAMESPACE={_word(namespace or 'default')}"
