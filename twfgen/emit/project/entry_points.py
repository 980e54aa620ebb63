"""The files that run a project: its workers, their process, app.py and the client."""

from collections import Counter
from pathlib import Path

from twfgen.emit import literals, source
from twfgen.emit.aliases import Aliases
from twfgen.emit.imports import Origin, exported_by
from twfgen.emit.names import Names, pascal
from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.emit.placement import Placement
from twfgen.emit.project.client import client_files
from twfgen.emit.project.workers import hosted_activities, worker_files
from twfgen.emit.release_facts import NO_RELEASES, ReleaseFacts
from twfgen.parser import syntax as s

_IDEMPOTENCY = Path(__file__).parents[2] / "runtime" / "idempotency.py"


def deployment_files(names: Names, releases: ReleaseFacts = NO_RELEASES) -> Files:
    placement = Placement(names.program.design)
    top = {
        "__main__": OutputFile(_main(names, placement)),
        "app": OutputFile(_app(names), Ownership.MERGED),
        "idempotency": OutputFile(_IDEMPOTENCY.read_text(encoding="utf-8")),
    }
    return {
        **{names.path(names.module(None, name)): file for name, file in top.items()},
        **worker_files(names, placement, releases),
        **client_files(names, placement),
    }


def command_names(
    placement: Placement, workflows: list[s.Workflow]
) -> dict[s.Workflow, str]:
    """What the `start` command calls each workflow: its name, if that is unique."""
    uses = Counter(workflow.name for workflow in workflows)
    return {
        workflow: (
            workflow.name if uses[workflow.name] == 1 else placement.label(workflow)
        )
        for workflow in placement.startable(workflows)
    }


def _app(names: Names) -> str:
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
    for package in hosted_activities(names):
        name = f"{pascal(package.name) if package.name else ''}Activities"
        while name in origins:
            name += "_"
        origins[name] = Origin(names.module(package, "activities"), "Activities")
        instances.append(f"{name}()")
    body = source.render(names.settings, "app.py.j2", instances=", ".join(instances))
    summary = ["What the workers depend on, and hooks into workers and connections."]
    return source.module(names, summary, body, origins, generated=False)


def _main(names: Names, placement: Placement) -> str:
    design, borrowed = names.program.design, Aliases(names)
    starters = []
    for workflow, name in command_names(placement, design.workflows).items():
        client = borrowed.submodule(names.module(design.package_of[workflow], "client"))
        home = placement.home(workflow)
        arguments = [literals.string(name), f"{client}.{names.of(workflow)}"]
        if home.namespace:
            arguments.append(f"namespace={literals.string(home.namespace)}")
        if home.task_queue:
            arguments.append(f"task_queue={literals.string(home.task_queue)}")
        starters.append(
            f"{borrowed.own('_serving', 'Starter')}({', '.join(arguments)})"
        )
    workers = borrowed.submodule(names.module(None, "workers"))
    project = [
        f"app={borrowed.submodule(names.module(None, 'app'))}",
        f"converter={workers}.DATA_CONVERTER",
        f"deployments={workers}.DEPLOYMENTS",
        f"namespaces={workers}.NAMESPACES",
        f"endpoints={workers}.ENDPOINTS",
        f"starters=[{', '.join(starters)}]",
    ]
    body = (
        f"project = {borrowed.own('_serving', 'Project')}({', '.join(project)})\n\n"
        'if __name__ == "__main__":\n'
        f"    {borrowed.own('_commands', 'main')}(project)"
    )
    summary = [f"The worker process. See `python -m {names.settings.package} --help`."]
    return source.module(names, summary, body, borrowed.origins)
