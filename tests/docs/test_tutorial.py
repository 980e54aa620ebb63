"""Follows docs/tutorial.md, with the code and commands that it shows."""

import pytest
from deployed import Deployed, free_port
from manual import lend_environment, written


def test_the_tutorial(tmp_path, address):
    design, generate, develop, by_hand, *rest = written("docs/tutorial.md")
    activities, dependencies, program, release, deploy, change, again = rest
    (tmp_path / "hire.twf").write_text(design)
    project = Deployed(tmp_path, "hire", tmp_path / "hire.twf")
    assert project.scaffolded.diagnostics == []
    lend_environment(tmp_path)
    assert " passed" in project.shell(generate)
    assert "-m hire dev\n" in project.shell(develop, MAKEFLAGS="n")

    port = free_port()
    ports = ["--port", str(port), "--ui-port", str(free_port())]
    with project.running("dev", *ports, until="Ctrl-C"):
        assert '"returned"' in project.shell(
            by_hand, TEMPORAL_ADDRESS=f"127.0.0.1:{port}"
        )

    project.env["TEMPORAL_ADDRESS"] = address
    with pytest.raises(AssertionError, match="RefundDeposit is an unfilled stub"):
        project.command("worker")
    project.write("src/hire/activities.py", activities)
    project.edit("app.py", "    yield [Activities()]\n", dependencies)
    project.edit(
        "app.py",
        "\nfrom temporalio.client",
        "from pathlib import Path\n\nfrom temporalio.client",
    )
    project.write("try_it.py", program)
    workers = project.source / "workers.py"
    assert "unreleased" in workers.read_text()
    project.shell(f"make check\n{release}twfgen scaffold --check")
    assert "unreleased" not in workers.read_text()
    # It would need the network, so `make test-install` runs `pip install .`.
    _, exports, worker = deploy.splitlines()
    cluster = exports.replace("your-cluster:7233", address)
    settings = cluster.replace("your-namespace", "default").split()[1:]
    command = worker.replace("9464", str(free_port())).partition("-m hire ")[2]
    with project.running(*command.split(), **dict(e.split("=") for e in settings)):
        assert project.python("try_it.py") == "returned\n"
        booking = '{"tool": "saw", "customer": "bo"}'
        open_hire = project.command("start", "Hire", booking).strip()
        project.shell(
            f"until temporal workflow show -w {open_hire} | grep -q TimerStarted; do sleep 0.1; done"
        )

    old = change.replace("            await timer(1d)\n", "")
    project.write("hire.twf", design.replace(old, change))
    assert "Hire is now version 2" in project.shell(f"exec 2>&1\n{again}")
    with project.running("worker"):
        assert '"returned"' in project.shell(
            by_hand.split("\n", 2)[2].replace("hire-drill", open_hire)
        )
    assert len(list((tmp_path / "ledger").iterdir())) == 4
