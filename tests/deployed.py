"""Generated projects, run as their users run them: in processes of their own."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from twfgen import api

SAMPLES = Path(__file__).parent.parent / "samples"
DEADLINE = 90
# Each test process has a hundred to itself.
_PORTS = itertools.count(12000 + os.getpid() % 200 * 100)


def free_port():
    """One below the range that outgoing connections take theirs from."""
    while True:
        port = next(_PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, what, seconds=DEADLINE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what()}"
        time.sleep(0.05)
    return value


class Process:
    def __init__(self, command, log, **options):
        self._log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                command, stdout=output, stderr=subprocess.STDOUT, **options
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, text):
        wait_for(
            lambda: text in self.output or self.popen.poll() is not None,
            lambda: f"{text!r} in:\n{self.output}",
        )
        assert text in self.output, self.output

    def stop(self):
        self.popen.terminate()
        try:
            return self.popen.wait(DEADLINE)
        finally:
            self.popen.kill()


class Deployed:
    """`env` starts without this machine's own Temporal settings."""

    def __init__(self, root, package, design):
        self.root, self.package = root, package
        self.source = root / "src" / package
        self.env = {
            k: v for k, v in os.environ.items() if not k.startswith("TEMPORAL_")
        }
        self.env |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(root / "src"),
            "TEMPORAL_CONFIG_FILE": str(root / "temporal.toml"),
        }
        self._processes = 0
        root.mkdir(parents=True, exist_ok=True)
        (root / "temporal.toml").write_text("")
        if isinstance(design, str):
            design = self.write("design.twf", design)
        self.design = design
        self.scaffolded = self.scaffold()

    @classmethod
    def sample(cls, root, name):
        for folder in ("src", "tests"):
            if (SAMPLES / name / folder).is_dir():
                shutil.copytree(SAMPLES / name / folder, root / folder)
        return cls(root, name, SAMPLES / name)

    def scaffold(self):
        result = api.scaffold(self.design, self.root, package=self.package)
        errors = [each for each in result.diagnostics if each.severity == "error"]
        assert not errors, errors
        return result

    def write(self, path, text):
        (self.root / path).write_text(textwrap.dedent(text).lstrip("\n"))
        return self.root / path

    def edit(self, name, old, new):
        text = (self.source / name).read_text()
        assert old in text
        (self.source / name).write_text(text.replace(old, new))

    def run(self, *command, **env):
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env | env,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]
        return done.stdout

    def python(self, *arguments, **env):
        return self.run(sys.executable, *arguments, **env)

    def command(self, *arguments, **env):
        return self.python("-m", self.package, *arguments, **env)

    def shell(self, script, **env):
        return self.run("bash", "-euc", script, **env)

    @contextmanager
    def running(self, *arguments, until="polls queue", **env):
        self._processes += 1
        process = Process(
            [sys.executable, "-m", self.package, *arguments],
            self.root / f"process-{self._processes}.log",
            cwd=self.root,
            env=self.env | env,
        )
        try:
            process.wait_for(until)
            yield process
        finally:
            process.stop()

    def register(self, address):
        """Points the project at a server, and runs the commands that it prints."""
        self.env["TEMPORAL_ADDRESS"] = address
        self.shell(self.command("registration"))
