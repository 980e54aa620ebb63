"""`__main__.py`, which is the worker process, and the user's `app.py` that it calls."""

from twfgen.emit import source
from twfgen.emit.aliases import Aliases
from twfgen.emit.imports import ImportSource, exported_by
from twfgen.emit.literals import string
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Hosts, command_names
from twfgen.emit.project.workers import hosted_activities
from twfgen.emit.python.names import Names, pascal


def entry_point_files(names: Names, hosts: Hosts) -> Files:
    return {
        names.path(names.module(None, "__main__")): _main_module(names, hosts),
        names.path(names.module(None, "app")): _app_module(names),
    }


def _app_module(names: Names) -> OutputFile:
    origins = exported_by(
        {
            "collections.abc": "AsyncIterator Sequence",
            "contextlib": "asynccontextmanager",
            "temporalio.client": "Interceptor",
            "temporalio.converter": "PayloadCodec",
            "temporalio.worker": "WorkerConfig",
            names.module(None, "_deploying"): "Deployment",
            names.module(None, "_validators"): "Validator",
        }
    )
    instances = []
    for package in hosted_activities(names.system):
        name = f"{pascal(package) if package else ''}Activities"
        while name in origins:
            name += "_"
        origins[name] = ImportSource(names.module(package, "activities"), "Activities")
        instances.append(f"{name}()")
    body = source.render(names.settings, "app.py.j2", instances=", ".join(instances))
    summary = ["What the workers depend on, and hooks into workers and connections."]
    return source.python_file(names, summary, body, origins, generated=False)


def _main_module(names: Names, hosts: Hosts) -> OutputFile:
    aliases, starters = Aliases(names), []
    for workflow, command in command_names(names.system).items():
        client = aliases.submodule(names.module(workflow.package, "client"))
        namespace, task_queue, _ = hosts.destination(workflow)
        arguments = [string(command), f"{client}.{names.of(workflow)}"]
        if namespace:
            arguments.append(f"namespace={string(namespace)}")
        if task_queue:
            arguments.append(f"task_queue={string(task_queue)}")
        starters.append(f"{aliases.own('_serving', 'Starter')}({', '.join(arguments)})")
    body = source.render(
        names.settings,
        "main.py.j2",
        workers=aliases.submodule(names.module(None, "workers")),
        app=aliases.submodule(names.module(None, "app")),
        Project=aliases.own("_serving", "Project"),
        main=aliases.own("_commands", "main"),
        starters=", ".join(starters),
    )
    summary = [f"The worker process. See `python -m {names.settings.package} --help`."]
    return source.python_file(names, summary, body, aliases.origins)
