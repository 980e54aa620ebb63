"""workers.py, client.py, app.py and __main__.py for designs that get in their way."""

import textwrap

import pytest
from deployed import Deployed

CLASHING = """
workflow Connect(client: Client, id: Run, ids: Start, self: Protocol) -> (Deployment):
    id_scheme: "c-{client.name}"

    signal Handle(name: string, gives: Project):
        seen = name

    query Id() -> (Starter):
        return Starter{seen: seen}

    update Signal(arguments: []Sequence) -> (int, string):
        return len(arguments), seen

    seen = ""
    await signal Handle
    activity Protocol(id, ids)
    close complete(Deployment{at: now(), run: ConnectRun{size: 1}})

workflow ConnectClient(wait: duration, data: bytes) -> (duration):
    close complete(wait)

workflow App():
    close complete

workflow Endpoint():
    close complete

workflow DEPLOYMENTS():
    close complete

workflow PydanticDataConverter():
    close complete

activity Protocol(a: Run, b: Start):
    work(a, b)
"""
PLACED = """
workflow Print(job: Job):
    default_options:
        task_queue: "printer-{job.device}"
    close complete

workflow Scan():
    close complete

workflow Bill(amount: decimal) -> (string):
    query Total() -> (decimal):
        return amount

    close complete("sent")

worker printers:
    workflow Print
    workflow Scan

@sdk(go)
worker billing:
    workflow Bill

namespace office:
    worker printers
        options:
            task_queue: "printer-{device}"
            max_concurrent_workflow_task_pollers: 3
            worker_shutdown_timeout: 1m
    worker billing
        options:
            task_queue: "bills"
"""
PACKAGE = """
package {0}

workflow Run() -> (string):
    activity Name() -> name
    close complete(name)

activity Name() -> (string):
    return "{0}"
"""


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    root = tmp_path_factory.mktemp("projects")
    tree = root / "tree"
    for name in ("client", "other"):
        (tree / name).mkdir(parents=True)
        (tree / name / "a.twf").write_text(PACKAGE.format(name))
    (tree / "twf.mod").write_text("module example.org/tree\n")
    (root / "go").mkdir()
    (root / "go" / "pyproject.toml").write_text(
        '[tool.twfgen]\ndurations = "nanoseconds"\n'
    )
    designs = {
        "clashing": CLASHING,
        "go": CLASHING,
        "placed": PLACED,
        "twins": tree,
        "bare": "activity Alone():\n    work()\n",
    }
    return {name: Deployed(root / name, name, each) for name, each in designs.items()}


def evaluate(project, code):
    return project.python("-c", textwrap.dedent(code)).splitlines()


def test_all_are_strictly_typed(projects):
    sources = [project.source for project in projects.values()]
    assert (
        projects["bare"]
        .python("-m", "mypy", "--strict", *sources)
        .startswith("Success")
    )


def test_a_designs_names_hide_nothing(projects):
    code = """
    from clashing.__main__ import project
    from clashing._twf.developing import start_command
    from clashing._twf.serving import Launch

    print(*(each.__name__ for each in project.deployments["main"].workflows))
    launch = Launch(server={"target_host": "127.0.0.1:7233"})
    print(start_command(project, project.starters[1], launch))
    """
    workflows, command = evaluate(projects["clashing"], code)
    assert (
        workflows
        == "Connect ConnectClient App Endpoint DEPLOYMENTS PydanticDataConverter"
    )
    assert command.endswith("""ConnectClient --input '"PT5S"' --input '"sample"'""")
    _, command = evaluate(projects["go"], code.replace("clashing", "go"))
    assert "--input 5000000000" in command


def test_starters_know_their_queue_or_ask_for_it(projects):
    code = """
    import asyncio
    from placed import client, models, workers

    print(list(workers.DEPLOYMENTS), workers.printers_worker.parameters)
    print(client.bill(1).options, client.print(models.Job(device="hall")).options)
    try:
        asyncio.run(client.scan().start(None))
    except ValueError as error:
        print(error)
    """
    assert evaluate(projects["placed"], code) == [
        "['printers'] ['device']",
        "{'task_queue': 'bills'} {'task_queue': 'printer-hall'}",
        "Give a task_queue for Scan: printer-{device}, with its values filled in.",
    ]


def test_each_packages_worker_gets_its_own_activity_of_a_shared_name(projects):
    code = """
    import asyncio
    from twins.__main__ import project

    async def main():
        for each in project.deployments.values():
            async with project.app.activities(each) as offered:
                print(each.name, await each.find_activities(offered)["Name"]())

    asyncio.run(main())
    print(*(starter.name for starter in project.starters))
    """
    said = evaluate(projects["twins"], code)
    assert said == ["client client", "other other", "client.Run other.Run"]
