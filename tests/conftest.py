import asyncio
import compileall
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from deployed import Process, free_port, wait_for
from harness import Project

DEADLINE = 120

# The tools of this environment, whether or not it is activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

# Tests rewrite a module within the second, which cached bytecode would not notice.
compileall.compile_dir(Path(__file__).parent.parent / "twfgen", quiet=1)
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
sys.dont_write_bytecode = True


def pytest_addoption(parser):
    parser.addoption(
        "--update-golden", action="store_true", help="rewrite tests/golden/"
    )


def pytest_itemcollected(item):
    """Runs a coroutine test in a loop of its own, under a deadline."""
    test = getattr(item, "obj", None)
    if inspect.iscoroutinefunction(test):
        item.obj = lambda **given: asyncio.run(
            asyncio.wait_for(test(**given), DEADLINE)
        )


@pytest.fixture
def project(tmp_path):
    """An empty project, under a package name that no other test has."""
    with Project(tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def constructs(tmp_path_factory):
    """The project of tests/designs/constructs, which has every workflow construct."""
    with Project(tmp_path_factory.mktemp("constructs")) as made:
        made.scaffold(Path(__file__).parent / "designs" / "constructs")
        yield made


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """Where a real server listens, on loopback. Tests share it."""
    temporal = shutil.which("temporal")
    if temporal is None:
        reason = "needs the `temporal` command; `make server` installs it"
        if os.environ.get("TWFGEN_REQUIRE_SERVER"):
            pytest.fail(reason)
        pytest.skip(reason)
    port = free_port()
    listening = f"127.0.0.1:{port}"
    server = Process(
        [
            *(temporal, "server", "start-dev", "--headless"),
            *("--ip", "127.0.0.1", "--port", str(port)),
            *("--dynamic-config-value", 'history.timerProcessorMaxTimeShift="10ms"'),
        ],
        tmp_path_factory.mktemp("server") / "server.log",
    )
    probe = [temporal, "operator", "namespace", "describe", "-n", "default"]
    probe += ["--address", listening]
    try:
        wait_for(
            lambda: subprocess.run(probe, capture_output=True).returncode == 0,
            lambda: f"the server:\n{server.output}",
        )
        yield listening
    finally:
        server.stop()
