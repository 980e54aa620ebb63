"""The part of the generated tests that is the same for every design."""

from pathlib import Path

from twfgen.emit import source
from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.settings import Settings

_HARNESS = Path(__file__).parents[2] / "runtime" / "testing"
_TEMPLATES = {
    "conftest.py": ("tests/conftest.py.j2", Ownership.ONCE),
    "generated/__init__.py": ("tests/package.py.j2", Ownership.GENERATED),
    "generated/conftest.py": ("tests/generated_conftest.py.j2", Ownership.GENERATED),
    "generated/test_histories.py": ("tests/replay.py.j2", Ownership.GENERATED),
}


def harness_files(settings: Settings) -> Files:
    files = {
        f"generated/harness/{path.relative_to(_HARNESS).as_posix()}": OutputFile(
            f"# {source.DO_NOT_EDIT}\n{path.read_text(encoding='utf-8')}",
            is_copied=True,
        )
        for path in sorted(_HARNESS.rglob("*.py"))
    }
    for path, (template, ownership) in _TEMPLATES.items():
        files[path] = OutputFile(source.render(settings, template), ownership)
    return {f"{settings.tests_dir}/{path}": file for path, file in files.items()}
