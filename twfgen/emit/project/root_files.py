"""The files at a project's root, which are written once and then the user's."""

from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.emit.source import render
from twfgen.settings import Settings

DEPENDENCIES = {
    "temporalio": ">=1.24",
    # Records build on pydantic's core schemas, and a release freezes that code.
    "pydantic": ">=2.11,<3",
    "typing-extensions": ">=4.13",
}
TESTED_SDK = "temporalio<1.39"
"""The test harness needs more than the SDK's public names. The package does not."""
ATTRIBUTES = ".gitattributes"

_PATHS = ("pyproject.toml", "Makefile", "README.md", ".gitignore", ATTRIBUTES)


def root_files(settings: Settings) -> Files:
    """They name nothing in the design, since they would not follow its changes."""
    values = {
        "distribution": settings.package.strip("_").replace("_", "-"),
        "package_dir": settings.package_dir,
        "source_dir": settings.source_dir,
        "tests_dir": settings.tests_dir,
        "docs_dir": settings.docs_dir,
        "dependencies": _toml_list([name + at for name, at in DEPENDENCIES.items()]),
        "tested_sdk": TESTED_SDK,
        "twfgen_table": twfgen_table(settings),
    }
    files = {}
    for path in (*_PATHS, ".github/workflows/ci.yml"):
        template = f"{path.rpartition('/')[2].lstrip('.')}.j2"
        files[path] = OutputFile(render(settings, template, **values), Ownership.ONCE)
    return files


def twfgen_table(settings: Settings) -> str:
    """What lets a bare `twfgen scaffold` work inside the project."""
    lines = [
        "[tool.twfgen]",
        f"designs = {_toml_list(list(settings.designs))}",
        f"package = {_toml_text(settings.package)}",
    ]
    if settings.source_dir != Settings().source_dir:
        lines.append(f"source_dir = {_toml_text(settings.source_dir)}")
    return "\n".join(lines)


def _toml_list(texts: list[str]) -> str:
    return f"[{', '.join(map(_toml_text, texts))}]"


def _toml_text(text: str) -> str:
    # A name that is not valid Unicode has no spelling in TOML.
    letters = text.encode(errors="replace").decode()
    escaped = (
        c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in letters
    )
    return f'"{"".join(escaped)}"'
