"""The worker process, the typed client and the runbooks, on a real server."""

import json
import re
import socket
import urllib.request

import pytest
from deployed import Deployed, free_port, wait_for

ACCOUNT = """
workflow Account(id: string, client: string) -> (int):
    id_scheme: "account-{id}"
    default_options:
        workflow_run_timeout: 1h

    signal Deposit(amount: int):
        balance = balance + amount

    signal Cancel():
        pass

    query Result() -> (int):
        return balance

    update Withdraw(amount: int) -> (int):
        balance = balance - amount
        return balance

    balance = 0
    await signal Cancel
    close complete(balance)

workflow Errand() -> (string):
    activity Slow() -> text
    close complete(text)

activity Slow() -> (string):
    return wait()
"""
SLOW = """
import logging
import time
from pathlib import Path

from temporalio import activity


class Activities:
    @activity.defn(name="Slow")
    def slow(self) -> str:
        logging.getLogger("own").info("begun with hunter2hunter2")
        while not Path("go").exists():
            time.sleep(0.02)
        return "finished"
"""


@pytest.fixture
def bank(tmp_path, address):
    project = Deployed(tmp_path, f"bank{free_port()}", ACCOUNT)
    project.write(project.source / "activities.py", SLOW)
    project.env["TEMPORAL_ADDRESS"] = address
    return project


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url
    ) as reply:
        return reply.read().decode()


def blocks(project, page):
    return re.findall(
        r"```sh\n(.*?)```", (project.root / "docs" / page).read_text(), re.S
    )


def order(number, card):
    return json.dumps({"id": number, "card": card, "amount": "5.10", "item": "kettle"})


def test_the_saga_runs_in_the_worker_process_and_shows_in_its_metrics(
    tmp_path, address
):
    project, metrics = Deployed.sample(tmp_path, "payment"), f"127.0.0.1:{free_port()}"
    project.register(address)
    with project.running(
        "worker", METRICS_ADDRESS=metrics, LOG_FORMAT="json"
    ) as worker:
        paid = project.command("start", "Payment", order("a", "flaky"), "--wait")
        with pytest.raises(AssertionError, match="card reported stolen"):
            project.command("start", "Payment", order("b", "stolen"), "--wait")

        def count(metric):
            found = re.findall(
                rf"^{metric}{{.*}} (\d+)", fetch(f"http://{metrics}/metrics"), re.M
            )
            return sum(map(int, found))

        assert count("temporal_workflow_completed") == 1
        assert count("temporal_workflow_failed") == 1
        assert count("temporal_activity_execution_failed") == 2
        assert worker.stop() == 0

    assert json.loads(paid)["amount"] == "5.10"
    books = "from payment.gateway import *; g = Gateway(Path('books.sqlite'))"
    assert (
        project.python("-c", f"{books}; print(g.charged(), g.held())") == "['a'] []\n"
    )
    lines = [json.loads(line) for line in worker.output.splitlines()]
    [line] = [line for line in lines if line["message"].startswith("Dispatching")]
    assert line["workflow_id"].startswith("Payment-")
    assert (len(line["run_id"]), line["activity_id"]) == (36, "4")


def test_sigterm_lets_a_running_activity_finish_and_logs_hide_the_key(bank):
    secret = {"TEMPORAL_API_KEY": "hunter2hunter2", "TEMPORAL_TLS": "false"}
    with bank.running("worker", LOG_LEVEL="debug", **secret) as worker:
        run = bank.command("start", "Errand").strip()
        worker.wait_for("begun")
        worker.popen.terminate()
        worker.wait_for("Draining")
        bank.write("go", "")
        assert worker.popen.wait(60) == 0

    assert re.search(
        rf"begun with \[secret\] workflow_id={run} run_id=\S+ activity=Slow",
        worker.output,
    )
    assert "hunter2" not in worker.output
    history = bank.run("temporal", "workflow", "show", "--workflow-id", run)
    assert "ActivityTaskCompleted" in history


def test_a_missing_namespace_stops_every_worker_and_is_explained(tmp_path, address):
    project = Deployed.sample(tmp_path, "library")
    names = ["--namespace", "depot=default", "--namespace", "reading-room=nowhere"]
    with pytest.raises(AssertionError, match="`registration` command") as failure:
        project.command("worker", *names, TEMPORAL_ADDRESS=address)
    assert "Traceback" not in str(failure.value)


def test_tracing_is_one_setting(bank):
    bank.write("go", "")
    with bank.running("worker", "--tracing", "console") as worker:
        bank.command("start", "Errand", "--wait")
    assert '"name": "RunActivity:Slow"' in worker.output
    assert f'"service.name": "{bank.package}"' in worker.output


HOOKS = """
import logging
import zlib

from temporalio.api.common.v1 import Payload

from PACKAGE._validators import validator
from PACKAGE.workflows.account import Account


def covered(account: Account, amount: int) -> None:
    if amount > account.balance:
        logging.getLogger("own").warning("overdrawn")
        raise ValueError("not covered")


class Zip(PayloadCodec):
    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        zipped = (zlib.compress(each.SerializeToString()) for each in payloads)
        return [Payload(metadata={"encoding": b"zip"}, data=each) for each in zipped]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [Payload.FromString(zlib.decompress(each.data)) for each in payloads]
"""
SESSION = """
import asyncio

from temporalio.client import WorkflowUpdateFailedError

from PACKAGE.client import AccountRun, account, connect


async def main() -> None:
    client = await connect()
    start = account("PACKAGE", "ada")
    await start.with_start(client).deposit(5)
    await start.with_start(client).deposit(2)
    run: AccountRun = start.find(client)
    print(run.id == "account-PACKAGE", await run.result_())
    try:
        await run.withdraw(8)
    except WorkflowUpdateFailedError as error:
        print(error.cause)
    print(await run.withdraw(3))
    await run.cancel()
    total: int = await run.result()
    events = (await run.handle.fetch_history()).events
    started = events[0].workflow_execution_started_event_attributes
    accepted = sum(e.HasField("workflow_execution_update_accepted_event_attributes") for e in events)
    print(total, accepted, started.workflow_run_timeout.seconds)
    print(started.input.payloads[0].metadata["encoding"])

    other = account("PACKAGE-2", "bo").with_start(client)
    print(await other.withdraw(0))
    await other.cancel()


asyncio.run(main())
"""


def add_validator(bank):
    first = "@asynccontextmanager"
    bank.edit("app.py", first, HOOKS.replace("PACKAGE", bank.package) + "\n\n" + first)
    bank.edit(
        "app.py",
        'own.\n    """\n    return []',
        'own.\n    """\n    return [validator(Account.withdraw, covered)]',
    )


def test_the_typed_client_with_a_validator_and_a_codec(bank):
    def own(text):
        return text.replace("PACKAGE", bank.package)

    add_validator(bank)
    bank.edit("app.py", "return None", "return Zip()")
    bank.write("session.py", own(SESSION))

    with bank.running("worker") as worker:
        assert bank.python("session.py").splitlines() == [
            "True 7",
            "ValueError: not covered",
            "4",
            "4 1 3600",
            "b'zip'",
            "0",
        ]

    assert f"overdrawn workflow_id=account-{bank.package} run_id=" in worker.output

    wrong = own(
        'from PACKAGE.client import *\n\nasync def f(run: AccountRun) -> None:\n    await run.deposit("5")\n'
    )
    bank.write("wrong.py", wrong)
    with pytest.raises(
        AssertionError, match=r"wrong.py:4: .*\[arg-type\]\nFound 1 error"
    ):
        bank.python("-m", "mypy", "--strict", "src", "session.py", "wrong.py")


def test_a_validator_guards_every_live_version(bank):
    def withdraw(run, amount):
        update = f"temporal workflow update execute -w {run} --name Withdraw"
        return bank.shell(f"{update} --input {amount} 2>&1 || true")

    add_validator(bank)
    bank.run("twfgen", "release", ".")
    with bank.running("worker"):
        old = bank.command("start", "Account", '"old"', '"ada"').strip()
        assert "not covered" in withdraw(old, 1)
    bank.write("design.twf", ACCOUNT.replace("balance = 0", "balance = 10"))
    bank.scaffold()
    with bank.running("worker"):
        new = bank.command("start", "Account", '"new"', '"bo"').strip()
        assert "not covered" in withdraw(old, 1)
        assert "not covered" in withdraw(new, 11)
        assert re.search(r"Result\s+9", withdraw(new, 1))
    page = (bank.root / "docs" / "account.md").read_text("utf-8")
    assert re.findall(r"^\| (\d) \| (.*?) \|", page, re.M) == [
        ("1", "1"),
        ("2", "none yet"),
    ]


def test_every_command_of_a_runbook_works(bank):
    start, messages, inspect, stop = blocks(bank, "account.md")
    deposit, cancel, *asking = messages.splitlines()
    cancelling, terminating, resetting = re.findall("^temporal.*", stop, re.M)
    again = start.replace('"sample"', '"other"')
    script = [start, deposit, *asking, inspect, terminating, resetting, cancelling]

    with bank.running("worker"):
        said = bank.shell("\n".join([*script, again, cancel]))

    assert re.search(r"QueryResult\s+1\n", said)
    assert "WORKFLOW_EXECUTION_UPDATE_COMPLETED" in said


VERSIONED = """
workflow Hold() -> (string):
    signal Go():
        pass

    await signal Go
    close complete("first")

worker keeper:
    workflow Hold

namespace ramp-{team}:
    worker keeper
        options:
            task_queue: "holds"
            versioning: deployment
"""


def test_a_run_stays_on_its_build_through_the_runbooks_ramp(tmp_path, address):
    old = Deployed(tmp_path / "old", "held", VERSIONED)
    new = Deployed(tmp_path / "new", "held", VERSIONED.replace("first", "second"))
    for project in (old, new):
        project.env |= {
            "TEMPORAL_ADDRESS": address,
            "TEMPORAL_NAMESPACE": "ramp-sample",
        }
    old.shell(old.command("registration", "--param", "team=sample"))
    ramp = blocks(old, "hold.md")[-1]
    ramping, current, describe = re.findall("^temporal.*", ramp, re.M)
    worker = re.search(r"^python -m held (.*) &", ramp, re.M)[1]

    def serving(project, build):
        words = worker.replace('"$BUILD"', build).replace('"$team"', "sample")
        return project.running(*words.split())

    def once_polling(build):
        known = f"{describe} 2>&1 || true"
        wait_for(lambda: build in old.shell(known), lambda: old.shell(known))

    def finish(run):
        go = f"temporal workflow signal -w {run} --name Go > /dev/null"
        return json.loads(old.shell(f"{go}; temporal workflow result -w {run} -o json"))

    with serving(old, "build-1"), serving(new, "build-2"):
        once_polling("build-1")
        old.shell(current, BUILD="build-1")
        before = old.command("start", "Hold").strip()
        assert "build-1" in old.shell(
            f"temporal workflow stack -w {before}; temporal workflow describe -w {before}"
        )
        once_polling("build-2")
        old.shell(ramping, BUILD="build-2")
        old.shell(current, BUILD="build-2")
        after = old.command("start", "Hold").strip()
        assert [finish(run)["result"] for run in (before, after)] == ["first", "second"]


def dev(project, port):
    ports = ["--port", str(port), "--ui-port", str(free_port())]
    return project.running("dev", *ports, until="Ctrl-C")


def test_dev_joins_two_namespaces_and_its_commands_run(tmp_path, address):
    project, port = Deployed.sample(tmp_path, "library"), free_port()
    # Dev mode must pay no heed to these.
    project.env |= {"TEMPORAL_ADDRESS": address, "TEMPORAL_NAMESPACE": "nowhere"}
    with dev(project, port) as process:
        commands = {
            re.search(r"--type (\w+)", line)[1]: line
            for line in re.findall("^temporal .*", process.output, re.M)
        }
        assert sorted(commands) == ["Card", "Loan", "Retrieval"]
        project.shell(commands["Card"])
        said = project.shell(commands["Loan"].replace(" start ", " execute "))
        assert "sample: see trolley for sample" in said
        assert "<html" in fetch(re.search(r"UI is at (\S+)", process.output)[1]).lower()
        with pytest.raises(AssertionError, match="Choose another with --port"):
            project.command("dev", "--port", str(port))
        assert process.stop() == 0
    socket.create_server(("127.0.0.1", port)).close()


VAGUE = """
workflow Ship(parcel: Parcel) -> (string):
    activity Weigh(parcel) -> weight
    if (weight.grams > 0 and weight.took > 1s):
        close complete(parcel.to.town + " by " + cheapestCarrier(parcel))
    close fail("too light")

activity Weigh(parcel: Parcel) -> (Weight):
    return scales.read()
"""


def test_dev_answers_for_unfilled_activities_and_helpers(tmp_path, address):
    project = Deployed(tmp_path, "post", VAGUE)
    with dev(project, free_port()) as process:
        [command] = re.findall("^temporal .*", process.output, re.M)
        assert "sample by sample" in project.shell(
            command.replace(" start ", " execute ")
        )
