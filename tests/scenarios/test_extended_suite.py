"""The generated tests of a design with declarations and directives, on its real code."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import Project

DESIGN = Path(__file__).parents[1] / "designs" / "explored.twf"


@pytest.fixture(scope="module")
def scaffolded(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("explored")) as made:
        yield made, made.scaffold(DESIGN)


def run_tests(root, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(
        [*command, *arguments], cwd=root, capture_output=True, text=True, timeout=300
    )


def test_every_branch_has_a_test_that_passes_and_replays(scaffolded, tmp_path):
    project, result = scaffolded
    assert not [note for note in result.notes if "no test reaches" in note]
    root = shutil.copytree(project.root, tmp_path / "out")
    for arguments in (["--record"], ["-k", "kept"]):
        done = run_tests(root, *arguments)
        assert done.returncode == 0, done.stdout


@pytest.mark.usefixtures("address")
def test_a_real_server_gets_the_search_attributes(scaffolded):
    done = run_tests(scaffolded[0].root, "--server", "dev", "-k", "track or hedge")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("module", "right", "wrong", "report"),
    [
        (
            "account",
            "self.balance -= amount",
            "self.balance -= amount + 1",
            "an invariant is broken: balance >= 0",
        ),
        ("track", '"region":', '"zone":', "expected memo("),
        ("hedge", "slow.cancel()", "pass", "was_cancelled()"),
    ],
)
def test_a_wrong_translation_fails(scaffolded, tmp_path, module, right, wrong, report):
    project, _ = scaffolded
    root = shutil.copytree(project.root, tmp_path / "out")
    path = root / "src" / project.package / "workflows" / f"{module}.py"
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong))
    done = run_tests(root, "-x", f"tests/generated/test_{module}.py")
    assert done.returncode == 1 and report in done.stdout, done.stdout


def test_a_workflow_that_no_worker_lists_has_its_search_attributes(project):
    project.scaffold("""
        workflow Listed():
            await timer(1s)

        workflow Unlisted():
            upsert_search_attributes({Shade: "blue"})
            await timer(1s)

        worker only:
            workflow Listed

        namespace town:
            worker only
                options:
                    task_queue: "only"
        """)
    project.assert_its_tests_pass()
