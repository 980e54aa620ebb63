"""Follows docs/tutorial.md, with the code and commands that it shows."""

import re
from pathlib import Path

import pytest
from deployed import Deployed, free_port

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.S)


def test_the_tutorial(tmp_path, address):
    design, change = blocks("twf")
    activities, dependencies, program = blocks("python")
    by_hand = blocks("sh")[2].replace(". .venv/bin/activate", "")
    project = Deployed(tmp_path, "hire", design)
    assert project.scaffolded.diagnostics == []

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
    project.shell("twfgen release . && twfgen scaffold --check")
    assert "unreleased" not in workers.read_text()
    with project.running("worker"):
        assert project.python("try_it.py") == "returned\n"
        booking = '{"tool": "saw", "customer": "bo"}'
        open_hire = project.command("start", "Hire", booking).strip()
        project.shell(
            f"until temporal workflow show -w {open_hire} | grep -q TimerStarted; do sleep 0.1; done"
        )

    old = change.replace("            await timer(1d)\n", "")
    project.write("design.twf", design.replace(old, change))
    assert "Hire is now version 2" in project.shell("twfgen scaffold 2>&1")
    with project.running("worker"):
        assert '"returned"' in project.shell(
            by_hand.split("\n", 2)[2].replace("hire-drill", open_hire)
        )
    assert len(list((tmp_path / "ledger").iterdir())) == 4
