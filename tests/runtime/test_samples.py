"""Each sample, as a user gets it: typed, warning-free, and passing its own tests."""

import shutil
import subprocess

import pytest
from deployed import SAMPLES, Deployed

NAMES = sorted(
    folder.name for folder in SAMPLES.iterdir() if any(folder.rglob("*.twf"))
)
IMPLEMENTED = [name for name in NAMES if (SAMPLES / name / "tests").is_dir()]


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_scaffolds_without_a_warning(tmp_path, name):
    assert Deployed.sample(tmp_path, name).scaffolded.diagnostics == []


@pytest.mark.parametrize(
    "design", sorted(SAMPLES.glob("*/*.twf")), ids=lambda p: p.name
)
def test_upstream_accepts_the_samples_in_its_dialect(design):
    done = subprocess.run(
        [shutil.which("twf"), "check", design],
        capture_output=True,
        text=True,
        timeout=20,
    )
    assert done.returncode == 0 and "warning" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", IMPLEMENTED)
def test_a_sample_makes_its_point(tmp_path, name):
    own = [
        f"tests/{test.name}" for test in (SAMPLES / name / "tests").glob("test_*.py")
    ]
    assert " passed" in Deployed.sample(tmp_path, name).python("-m", "pytest", *own)


def test_the_samples_are_strictly_typed(tmp_path):
    projects = [Deployed.sample(tmp_path / name, name) for name in IMPLEMENTED]
    checked = projects[0].python(
        "-m", "mypy", "--strict", *(p.source for p in projects)
    )
    assert checked.startswith("Success")
