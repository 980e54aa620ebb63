"""Runs the commands, Python and settings that the guides show. Each page has a test."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

from deployed import Deployed, free_port
from manual import BLOCK, PAGES, ROOT, is_output, lend_environment, text_of, written


def test_each_page_with_something_to_run_has_a_test():
    pages = {
        f"test_{Path(page).stem.lower()}"
        for page in PAGES
        for block in BLOCK.findall(text_of(page))
        if block[0] != "twf" and not is_output(*block)
    }
    assert pages - globals().keys() == {"test_tutorial"}


def as_program(*parts):
    """Lines that await, as a script."""
    body = textwrap.indent("\n".join(map(textwrap.dedent, parts)), "    ")
    return f"import asyncio\n\nasync def main():\n{body}\n\nasyncio.run(main())\n"


def test_readme(tmp_path):
    in_a_clone, commands, design = written("README.md")
    # These set up an environment and run this very suite, so they are left to CI.
    for line in in_a_clone.splitlines():
        assert f"step {line.partition('#')[0].strip()}\n" in text_of(".ci/run")
    (tmp_path / "design.twf").write_text(design)
    project = Deployed(tmp_path / "out", "design", tmp_path / "design.twf")
    lend_environment(project.root)
    assert " passed" in project.shell(f"cd ..\n{commands}")


def test_testing(tmp_path):
    design, test = written("docs/testing.md")
    project = Deployed(tmp_path, "refund", design)
    project.write("tests/test_own.py", test)
    assert "1 passed" in project.python("-m", "pytest", "tests/test_own.py")


def test_production(tmp_path):
    [validators] = written("docs/production.md")
    [design] = (e for e in written("docs/language.md") if "workflow Show" in e)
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


def test_client(tmp_path):
    program, command = written("docs/client.md")
    project = Deployed.sample(tmp_path, "library")
    project.write("try_it.py", as_program(program))
    port = free_port()
    project.env["TEMPORAL_ADDRESS"] = f"127.0.0.1:{port}"
    ports = ["--port", str(port), "--ui-port", str(free_port())]
    with project.running("dev", *ports, until="Ctrl-C"):
        assert project.python("try_it.py") == "['PR60', 'QA76']\n"
        assert project.shell(command) == "card-bo\n"


def test_adoption(tmp_path, address):
    command, design, sharing = written("docs/adoption.md")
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


def test_versioning(tmp_path):
    patched, commands = written("docs/versioning.md")
    released = re.sub(r" +if \(patched.*\n.*\n", "", patched)
    project = Deployed(tmp_path, "ship", released)
    project.shell("pytest --record && twfgen release")
    later = "    activity Pack(order)\n"
    project.write("design.twf", released.replace(later, later * 2))
    project.shell("twfgen scaffold && twfgen release")
    project.shell(commands, EDITOR=f"cp {project.write('edited.txt', patched)}")
    frozen = (path.read_text() for path in project.source.glob("releases/**/*.py"))
    assert any('"screen-first"' in code for code in frozen)


def test_regeneration(tmp_path):
    [settings] = written("docs/regeneration.md")
    (tmp_path / "pyproject.toml").write_text(settings)
    (tmp_path / "templates").mkdir()
    template = Path(
        shutil.copy(ROOT / "twfgen/templates/main.py.j2", tmp_path / "templates")
    )
    template.write_text(f"{template.read_text()}# Ours.\n")
    project = Deployed(tmp_path, "nap", "workflow Nap():\n    await timer(1h)\n")
    assert "# Ours." in (project.source / "__main__.py").read_text()
    project.python("-m", "black", "--check", "src/nap/workflows")


def test_api(tmp_path):
    faulty, hooks, program = written("docs/api.md")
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
