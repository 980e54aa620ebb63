"""A worker that is held up, a certificate that fails, and the Makefile."""

import os
import socket
import ssl
import threading
from contextlib import suppress

import pytest
from deployed import Deployed, free_port

STUCK = """
workflow Errand():
    activity Slow()

activity Slow():
    wait()

worker runner:
    workflow Errand
    activity Slow

namespace default:
    worker runner
        options:
            task_queue: "QUEUE"
            worker_shutdown_timeout: 100ms
"""
SLOW = """
import asyncio, time
from contextlib import suppress
from temporalio import activity

class Activities:
    @activity.defn(name="Slow")
    {} slow(self) -> None:
        print("begun", flush=True)
        while True:
            with suppress(asyncio.CancelledError): {}
"""


@pytest.mark.parametrize(
    "blocking",
    [
        ("def", "time.sleep(600)"),
        ("async def", "time.sleep(600)"),
        ("async def", "await asyncio.sleep(600)"),
    ],
    ids=["thread", "loop", "deaf"],
)
def test_an_activity_cannot_hold_the_process(tmp_path, address, blocking):
    project = Deployed(tmp_path, "stuck", STUCK.replace("QUEUE", f"q{free_port()}"))
    project.write(project.source / "activities.py", SLOW.format(*blocking))
    project.env["TEMPORAL_ADDRESS"] = address
    with project.running("worker") as worker:
        run = project.command("start", "Errand").strip()
        worker.wait_for("begun")
        assert worker.stop() == 1
    assert f"Still running: Slow of {run}" in worker.output


def shake_hands(listener, context):
    while True:
        try:
            connection, _ = listener.accept()
        except OSError:
            return
        with suppress(OSError), connection:
            context.wrap_socket(connection, server_side=True).close()


def test_a_certificate_that_fails_is_named_with_the_remedy(tmp_path):
    project = Deployed(tmp_path, "stuck", STUCK)
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    project.shell(
        f"{new} -subj /CN=ca -keyout ca.key -out ca.pem\n"
        f"{new} -subj /CN=server -keyout key.pem -out server.pem -CA ca.pem "
        "-CAkey ca.key -addext basicConstraints=CA:FALSE "
        "-addext subjectAltName=DNS:server.test"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "key.pem")

    def refusal(**env):
        project.env |= env
        with pytest.raises(AssertionError, match="No connection") as failure:
            project.command("start", "Errand")
        return str(failure.value)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(
            target=shake_hands, args=(listener, context), daemon=True
        ).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        said = refusal(TEMPORAL_ADDRESS=address, TEMPORAL_TLS="true")
        assert "could not be verified. Set TEMPORAL_TLS_SERVER_CA_CERT_PATH" in said
        said = refusal(TEMPORAL_TLS_SERVER_CA_CERT_PATH=str(tmp_path / "ca.pem"))
        assert "TEMPORAL_TLS_SERVER_NAME" in said
        assert "verified" not in refusal(TEMPORAL_TLS_SERVER_NAME="server.test")


@pytest.mark.parametrize("make", os.environ.get("TWFGEN_MAKES", "make").split())
def test_make_finds_uv_and_passes_the_ports_on(tmp_path, make):
    project = Deployed(tmp_path, "stuck", STUCK)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)
    for program in ("uv", ".venv/bin/python"):
        project.write(program, '#!/bin/sh\necho "${0##*/} $*"\n').chmod(0o755)
    project.env["PATH"] = f"{tmp_path}{os.pathsep}{project.env['PATH']}"
    said = project.run(make, "-s", "dev", "PORT=7300", "UI_PORT=9000")
    assert "uv pip install" in said
    assert "python -m stuck dev --port 7300 --ui-port 9000\n" in said
    assert "python -m stuck dev\n" in project.run(make, "-s", "dev", PORT="80")
