"""Replays histories against a generated project, in a process of its own."""

import json
import os
import subprocess
import sys


def mismatches(root, histories):
    """Why each history that does not replay does not, by path."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps([str(path) for path in histories]),
        env=os.environ | {"PYTHONPATH": f"{root}/src{os.pathsep}{root}/tests"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.stdout.endswith("}\n"), done.stdout[-3000:] + done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def workflow_of(history):
    started = json.loads(history.read_text())["events"][0]
    return started["workflowExecutionStartedEventAttributes"]["workflowType"]["name"]


def record(root):
    """Runs a project's generated tests, and returns the histories that they leave."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--record", "tests/generated"],
        cwd=root,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    return sorted((root / "tests" / "histories" / "unreleased").rglob("*.json"))


if __name__ == "__main__":
    import asyncio
    from pathlib import Path

    from generated.conftest import project
    from generated.harness.histories import mismatch

    async def main():
        found = {p: await mismatch(project(), Path(p)) for p in json.load(sys.stdin)}
        print(json.dumps({path: why for path, why in found.items() if why}), flush=True)

    asyncio.run(main())
