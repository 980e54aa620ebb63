"""Installs twfgen as users do, and runs what it writes where twfgen is not installed.

The git URL gives the last commit, not the working tree.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
SERVER_AND_TOOLS = str(Path(sys.executable).parent)


def run(*command: str | Path, cwd: Path) -> None:
    print("+", *command, flush=True)
    path = [p for p in os.environ["PATH"].split(os.pathsep) if p != SERVER_AND_TOOLS]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("MAKE")}
    environment = {**inherited, "PATH": os.pathsep.join(path), "PYTHONPATH": ""}
    subprocess.run(command, cwd=cwd, env=environment, check=True, timeout=900)


def install(folder: Path, *requirements: str | Path) -> Path:
    run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
    run(folder / "bin/pip", "install", "--quiet", *requirements, cwd=folder)
    return folder / "bin"


def test_without_twfgen(project: Path, *settings: str) -> None:
    run("make", "test", "OFFLINE=1", f"PYTHON={sys.executable}", *settings, cwd=project)
    absent = "import importlib.util as u; assert u.find_spec('twfgen') is None"
    run(project / ".venv/bin/python", "-c", absent, cwd=project)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", REPO, cwd=scratch)
        tools = install(scratch / "from-wheel", *scratch.glob("twfgen-*.whl"))
        run(tools / "twfgen", "new", "shop", "--no-input", cwd=scratch)
        test_without_twfgen(scratch / "shop", "UV=")
        twfgen = f"TWFGEN={tools / 'twfgen'}"
        run("make", "generate", "check", "OFFLINE=1", twfgen, cwd=scratch / "shop")
        deployed = install(scratch / "deployed", scratch / "shop")
        run(deployed / "python", "-m", "shop", "list", cwd=deployed)

        tools = install(scratch / "from-git", f"git+{REPO.as_uri()}", "uv")
        design = REPO / "samples/payment/payment.twf"
        run(tools / "twfgen", "scaffold", design, "payments", cwd=scratch)
        test_without_twfgen(scratch / "payments", f"UV={tools / 'uv'}")
    print("twfgen works from a wheel with pip, and from a git URL with uv.")


if __name__ == "__main__":
    main()
