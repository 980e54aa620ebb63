"""Runs the commands, Python and settings that the guides show."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from deployed import Deployed, free_port
from manual import (
    BLOCK,
    PAGES,
    ROOT,
    is_output,
    lend_environment,
    sections,
    text_of,
    written,
)

TESTED = set()


def follows(page, section):
    """Gives a test the examples of one section, as `shown`."""
    TESTED.add((page, section))
    return pytest.mark.parametrize("shown", [written(page, section)], ids=[page])


def test_each_section_with_something_to_run_has_a_test():
    # Designs and their output are run by test_examples.py.
    to_run = {
        (page, section)
        for page in PAGES
        for section, text in sections(page).items()
        for block in BLOCK.findall(text)
        if block[0] != "twf" and not is_output(*block) and "tutorial" not in page
    }
    assert to_run == TESTED


def as_program(*parts):
    """Lines that await, as a script."""
    body = textwrap.indent("\n".join(map(textwrap.dedent, parts)), "    ")
    return f"import asyncio\n\nasync def main():\n{body}\n\nasyncio.run(main())\n"


@follows("README.md", "")
def test_the_commands_in_a_clone(tmp_path, shown):
    in_a_clone, _ = shown
    for path in ROOT.glob("[!.]*"):
        if path.name != "out":
            (tmp_path / path.name).symlink_to(path)
    lend_environment(tmp_path, ".ready")
    done = subprocess.run(
        ["bash", "-euc", in_a_clone],
        cwd=tmp_path,
        env={
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "MAKEFLAGS": "",
            # The whole suite would run this test again.
            "TESTS": "-n0 tests/docs/test_links.py -k resolves",
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Result: Hello, world!" in done.stdout and " passed" in done.stdout


@follows("README.md", "")
def test_the_commands_for_a_design_of_your_own(tmp_path, shown):
    _, commands = shown
    [design] = written("README.md", "What it writes")
    (tmp_path / "design.twf").write_text(design)
    project = Deployed(tmp_path / "out", "design", tmp_path / "design.twf")
    lend_environment(project.root)
    assert " passed" in project.shell(f"cd ..\n{commands}")
    [from_a_sample] = re.findall("`(twfgen new .*)`", commands)
    said = project.shell(f"mkdir ../new && cd ../new && yes '' | {from_a_sample}")
    assert "Next: cd out" in said


@follows("docs/testing.md", "With the real activities")
def test_the_live_fixture(tmp_path, shown):
    [test], [design] = shown, written("docs/testing.md", "Scenarios")
    project = Deployed(tmp_path, "refund", design)
    project.write("tests/test_own.py", test)
    assert "1 passed" in project.python("-m", "pytest", "tests/test_own.py")


@follows("docs/production.md", "Your dependencies and checks")
def test_a_validator(tmp_path, shown):
    [validators], [design] = shown, written("docs/language.md", "State and messages")
    project = Deployed(tmp_path, "show", design)
    project.write(
        "src/show/app.py", (project.source / "app.py").read_text() + validators
    )
    test = """
        import pytest
        from show.client import show
        from temporalio.client import WorkflowUpdateFailedError

        def test_it(live):
            live.replace("Print")(lambda count: None)
            run = live.start(show(10))
            assert live.wait(run.buy(5)) == 5
            run = live.start(show(10))
            with pytest.raises(WorkflowUpdateFailedError) as raised:
                live.wait(run.buy(6))
            assert "one buyer" in str(raised.value.cause)
        """
    project.write("tests/test_own.py", test)
    assert "1 passed" in project.python("-m", "pytest", "tests/test_own.py")


@follows("docs/production.md", "Starting workflows")
def test_the_client(tmp_path, shown):
    program, command = shown
    project = Deployed.sample(tmp_path, "library")
    project.write("try_it.py", as_program(program))
    port = free_port()
    project.env["TEMPORAL_ADDRESS"] = f"127.0.0.1:{port}"
    ports = ["--port", str(port), "--ui-port", str(free_port())]
    with project.running("dev", *ports, until="Ctrl-C"):
        assert project.python("try_it.py") == "['PR60', 'QA76']\n"
        assert project.shell(command) == "card-bo\n"


@follows("docs/regeneration.md", "In an existing repo")
def test_adoption(tmp_path, address, shown):
    command, design, sharing = shown
    files = {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
        "src/shop/__init__.py": "",
        "design/shop.twf": design,
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    project = Deployed(tmp_path, "shop.generated", tmp_path / "design")
    project.shell(command)
    before = f"""
        from temporalio import activity
        from temporalio.client import Client
        from temporalio.worker import Worker, WorkerConfig

        @activity.defn(name="Charge")
        async def charge(plan: str) -> None:
            print("charged", plan)

        address = {address!r}
        """
    after = """
        from shop.generated.client import renew

        async with worker:
            await renew("gold").execute(client)
        """
    project.write("own.py", as_program(before, sharing, after))
    assert project.python("own.py") == "charged gold\n"


@follows("docs/versioning.md", "Amending an older version")
def test_amending(tmp_path, shown):
    [commands], [patched] = shown, written("docs/versioning.md", "Patches")
    released = re.sub(r" +if \(patched.*\n.*\n", "", patched)
    project = Deployed(tmp_path, "ship", released)
    project.shell("pytest --record && twfgen release")
    later = "    activity Pack(order)\n"
    project.write("design.twf", released.replace(later, later * 2))
    project.shell("twfgen scaffold && twfgen release")
    project.shell(commands, EDITOR=f"cp {project.write('edited.txt', patched)}")
    frozen = (path.read_text() for path in project.source.glob("releases/**/*.py"))
    assert any('"screen-first"' in code for code in frozen)


@follows("docs/regeneration.md", "Formatting and templates")
def test_the_formatter_and_a_template(tmp_path, shown):
    [settings] = shown
    (tmp_path / "pyproject.toml").write_text(settings)
    (tmp_path / "templates").mkdir()
    template = Path(
        shutil.copy(ROOT / "twfgen/templates/main.py.j2", tmp_path / "templates")
    )
    template.write_text(f"{template.read_text()}# Ours.\n")
    project = Deployed(tmp_path, "nap", "workflow Nap():\n    await timer(1h)\n")
    assert "# Ours." in (project.source / "__main__.py").read_text()
    project.python("-m", "black", "--check", "src/nap/workflows")


@follows("docs/checking.md", "CI and scripts")
def test_hooks_and_scripts(tmp_path, shown):
    hooks, program = shown
    [faulty] = written("docs/checking.md", "Diagnostics")
    project = Deployed(tmp_path, "order", faulty.replace("Chrage", "Charge"))
    offered = dict(
        re.findall(
            r"id: (\S+).*?entry: (.*?)\n", text_of(".pre-commit-hooks.yaml"), re.S
        )
    )
    assert set(re.findall(r"id: (\S+)", hooks)) == offered.keys()
    for entry in offered.values():
        project.run(*shlex.split(entry))
    project.write("order.twf", faulty)
    assert project.python("-c", program).startswith(
        "order.twf 2 error UNDEFINED_ACTIVITY"
    )
