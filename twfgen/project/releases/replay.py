"""Replays a release's histories against a change, in a copy of the project."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change
from twfgen.settings import Settings

_LINES_SHOWN = 12


def replay_faults(
    folder: Folder, settings: Settings, changes: Sequence[Change], number: int
) -> str:
    """What the project's own replay test says, or nothing if it passes."""
    test = f"{settings.tests_dir}/generated/test_histories.py"
    with TemporaryDirectory() as copy:
        for each in (settings.top_package_dir, settings.tests_dir):
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(
                Path(folder.root, each),
                Path(copy, each),
                ignore=ignored,
                dirs_exist_ok=True,
            )
        for change in changes:
            path = Path(copy, change.path)
            path.unlink(missing_ok=True)
            if change.after is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(change.after)
        sources = [
            Path(top, settings.source_dir).absolute() for top in (copy, folder.root)
        ]
        paths = [*map(str, sources), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [_python_of(folder), "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider"]
            + [f"{Path(copy, test)}", "-k", f"release-{number}/"],
            cwd=folder.root,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            text=True,
            errors="replace",
        )
    if done.returncode == 0:
        return ""
    said = (
        (done.stdout + done.stderr).replace(f"{copy}{os.sep}", "").strip().splitlines()
    )
    return "\n".join(["pytest says:", *said[-_LINES_SHOWN:]])


def _python_of(folder: Folder) -> str:
    """The project's own environment, if it has one, since twfgen's may lack the SDK."""
    own = [Path(folder.root, ".venv", x) for x in ("bin/python", "Scripts/python.exe")]
    return next((str(each.absolute()) for each in own if each.exists()), sys.executable)
