"""`__main__.py`, which is the worker process, and the user's `app.py` that it calls."""

from twfgen import ir
from twfgen.emit.imports import ImportSource, exported_by
from twfgen.emit.literals import call, keywords, list_of, string
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.placement import Hosts
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, pascal

_IN_APP = {
    "collections.abc": "AsyncIterator Sequence",
    "contextlib": "asynccontextmanager",
    "temporalio.client": "Interceptor",
    "temporalio.converter": "PayloadCodec",
    "temporalio.worker": "WorkerConfig",
    ".deploying": "Deployment",
    ".validators": "Validator",
}


def app_module(names: Names, hosts: Hosts) -> OutputFile:
    origins, instances = exported_by(_IN_APP), []
    for package in hosts.python_activities:
        name = f"{pascal(package) if package else ''}Activities"
        while name in origins:
            name += "_"
        origins[name] = ImportSource(names.module(package, "activities"), "Activities")
        instances.append(f"{name}()")
    module = PythonModule(names, origins)
    body = module.render("app.py.j2", instances=", ".join(instances))
    summary = ["What the workers depend on, and hooks into workers and connections."]
    return module.file(summary, body, Ownership.MERGED)


def _schedule(module: PythonModule, hosts: Hosts, schedule: ir.ScheduleDef) -> str:
    given = map(
        string, (schedule.name, schedule.cron, hosts.commands[schedule.workflow])
    )
    overlap = schedule.overlap
    more = {
        "arguments": schedule.arguments
        and list_of(map(module.spelled, schedule.arguments)),
        "zone": schedule.zone and string(schedule.zone),
        "overlap": overlap and f"{module.use('ScheduleOverlapPolicy')}.{overlap}",
    }
    return call(
        module.use("Scheduled"),
        *given,
        *keywords({k: v or None for k, v in more.items()}),
    )


def main_module(names: Names, hosts: Hosts) -> OutputFile:
    module, starters = PythonModule(names), []
    for workflow, command in hosts.commands.items():
        function = (
            f"{module.submodule(workflow.package, 'client')}.{names.of(workflow)}"
        )
        namespace, queue, _ = hosts.destination(workflow)
        place = {"namespace": namespace, "task_queue": queue}
        given = keywords({key: text and string(text) for key, text in place.items()})
        starters.append(call(module.use("Starter"), string(command), function, *given))
    body = module.render(
        "main.py.j2",
        workers=module.submodule(None, "workers"),
        app=module.submodule(None, "app"),
        starters=", ".join(starters),
        schedules=", ".join(_schedule(module, hosts, e) for e in hosts.schedules),
    )
    summary = [f"The worker process. See `python -m {names.settings.package} --help`."]
    return module.file(summary, body)
