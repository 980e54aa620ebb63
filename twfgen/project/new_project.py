"""Starting a project from a sample."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from twfgen.diagnostics import did_you_mean
from twfgen.parser.parse import TYPES_SUFFIX
from twfgen.project.config import default_package, package_name
from twfgen.project.disk import transaction
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder

DESIGN_FOLDER = "design"
STARTER = "greeting"

_TWFGEN = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
_SAMPLES = _TWFGEN / "samples"
_SAMPLES = _SAMPLES if _SAMPLES.is_dir() else _TWFGEN.parent / "samples"


def samples() -> dict[str, str]:
    """The designs that `new` can start from, each with its first sentence of comment."""
    found = {}
    for folder in sorted(_SAMPLES.iterdir()):
        designs = sorted(folder.rglob("*.twf"), key=lambda p: (len(p.parts), p))
        if designs:
            opening = re.match(r"(?:#.*\n)*", designs[0].read_text(encoding="utf-8"))
            words = " ".join(opening[0].replace("#", " ").split()) if opening else ""
            found[folder.name] = words.partition(". ")[0].rstrip(".")
    return found


def copy_sample(
    folder: Folder, sample: str, package: str | None
) -> tuple[str, list[transaction.Change]]:
    """Writes a sample's design, code and tests. Returns the package's name too."""
    known = samples()
    if sample not in known:
        remedy = did_you_mean(sample, known) or f"the samples are {', '.join(known)}"
        raise ProjectError(
            "--from", "BAD_SETTING", f"there is no sample `{sample}`", remedy
        )
    try:
        package = package_name(package or default_package(folder.root))
    except ValueError as error:
        raise ProjectError("--package", "BAD_SETTING", str(error)) from error
    changes = [
        transaction.Change(path, None, text.encode())
        for path, text in _files(sample, package)
    ]
    with folder.created():
        require_empty(folder)
        transaction.apply(folder, changes)
    return package, changes


def require_empty(folder: Folder) -> None:
    """Hidden files, such as those of a fresh clone, do not count."""
    names = os.listdir(folder.root) if os.path.isdir(folder.root) else []
    if any(not name.startswith(".") for name in names):
        raise ProjectError(
            folder.root,
            "IN_THE_WAY",
            "this folder is not empty",
            "name a new one, or add to this one with `twfgen scaffold DESIGN OUT`",
        )


def _files(sample: str, package: str) -> Iterator[tuple[str, str]]:
    root = _SAMPLES / sample
    own_import = re.compile(rf"^(\s*from ){sample}\b", re.MULTILINE)
    own_module = re.compile(
        rf"""(["']){sample}(?=\.[a-z_]+\.\w)|(-m["', ]+){sample}\b"""
    )
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root).as_posix()
        if not file.is_file() or re.search(r"(^|/)(\.|__pycache__)", path):
            continue
        text = file.read_text(encoding="utf-8")
        if path.endswith(".py"):
            text = own_import.sub(rf"\g<1>{package}", text)
            text = own_module.sub(rf"\g<1>\g<2>{package}", text)
        elif path.endswith((".twf", TYPES_SUFFIX)) and "/" not in path:
            path = f"{DESIGN_FOLDER}/{path}"
        yield path.replace(f"src/{sample}/", f"src/{package}/"), text
