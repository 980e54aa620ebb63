"""Releases as they are kept, under `.twfgen/releases/<number>/`.

Each holds `release.json`, its design under `design/`, and under `python/` the generated
modules that its workflows ran. Only `release` writes there, and only `retire` deletes.
"""

import json
from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from twfgen.analysis.analyse import analyse_design
from twfgen.analysis.program import Program
from twfgen.analysis.resolve import resolve_files
from twfgen.diagnostics import Diagnostics
from twfgen.parser.parse import parse_text
from twfgen.project.errors import ProjectError
from twfgen.project.folder import Folder, as_text
from twfgen.settings import Settings
from twfgen.versions.snapshot import MANIFEST, MARK, RELEASES, SUFFIX, release_numbers

FORMAT = 1


class Frozen(NamedTuple):
    """A workflow in a release. `module` is its dotted name within the package."""

    version: int
    module: str
    class_name: str


class Release:
    def __init__(self, folder: Folder, number: int) -> None:
        self.folder, self.number = folder, number
        self.path = f"{RELEASES}/{number}"
        try:
            stored = json.loads(self._read(MANIFEST))
            if stored["format"] > FORMAT:
                message = (
                    f"this release has format {stored['format']}, from a newer twfgen"
                )
                raise ProjectError(self.shown, "BAD_RELEASE", message, "upgrade twfgen")
            self.settings = _settings(stored["settings"])
            self.workflows = {
                key: Frozen(int(each["version"]), each["module"], each["class"])
                for key, each in stored["workflows"].items()
            }
            """By `comparison.key_of`; only those that Python implements."""
            self.helpers: dict[str, str] = dict(stored["helpers"])
            """The function of each hole, by `keeping.hole_key`."""
            self.modules: list[str] = list(stored["modules"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self.damaged(
                f"{MANIFEST} is not as twfgen wrote it ({error!r})"
            ) from error

    @property
    def shown(self) -> str:
        return self.folder.shown(f"{self.path}/{MANIFEST}")

    def damaged(self, why: str) -> ProjectError:
        message = f"release {self.number} cannot be read: {why}"
        remedy = f"restore {self.path} from version control"
        return ProjectError(self.shown, "BAD_RELEASE", message, remedy)

    def python(self, module: str) -> str:
        return self._read(python_path(module))

    @cached_property
    def design(self) -> dict[str, str]:
        return texts_under(self.folder, f"{self.path}/design")

    @cached_property
    def program(self) -> Program:
        diagnostics = Diagnostics()
        top = self.folder.shown(f"{self.path}/design")
        program = analyse_copy(top, self.design, self.settings, diagnostics)
        for found in diagnostics.in_order():
            if found.severity == "error":
                raise self.damaged(f"{found.at}: {found.message}")
        if not program.design.packages:
            raise self.damaged("its design is missing")
        return program

    def _read(self, name: str) -> str:
        content = self.folder.read(f"{self.path}/{name}")
        if content is None:
            raise self.damaged(f"{name} is missing")
        return as_text(content)


def live_releases(folder: Folder) -> list[Release]:
    return [Release(folder, number) for number in release_numbers(folder)]


def files_under(folder: Folder, path: str) -> list[str]:
    """From `path`, in the order that a design's files are read."""
    top = Path(folder.root, path)
    found = sorted(each for each in top.rglob("*") if each.is_file())
    return [each.relative_to(top).as_posix() for each in found]


def texts_under(folder: Folder, path: str) -> dict[str, str]:
    names = files_under(folder, path)
    return {name: as_text(folder.read(f"{path}/{name}") or b"") for name in names}


def analyse_copy(
    top: str, design: Mapping[str, str], settings: Settings, diagnostics: Diagnostics
) -> Program:
    """`design` has the texts of the copy that lies in the folder `top`."""
    files = [
        parse_text(text.replace(MARK, ""), str(Path(top, name)), diagnostics)
        for name, text in design.items()
        if name.endswith(SUFFIX)
    ]
    return analyse_design(resolve_files(files, settings, diagnostics), diagnostics)


def python_path(module: str) -> str:
    return f"python/{module.replace('.', '/')}.py{SUFFIX}"


def manifest(
    settings: Settings,
    workflows: Mapping[str, Frozen],
    helpers: Mapping[str, str],
    modules: list[str],
) -> str:
    kept = ("package", "activity_timeout", "durations", "retry_profiles")
    stored = {
        "format": FORMAT,
        "settings": {name: getattr(settings, name) for name in kept},
        "workflows": {
            key: {"version": version, "module": module, "class": class_name}
            for key, (version, module, class_name) in workflows.items()
        },
        "helpers": helpers,
        "modules": modules,
    }
    return json.dumps(stored, indent=2, default=_seconds) + "\n"


def _seconds(duration: timedelta) -> dict[str, float]:
    return {"seconds": duration.total_seconds()}


def _settings(stored: dict[str, Any]) -> Settings:
    def read(value: Any) -> Any:
        if isinstance(value, dict):
            return timedelta(seconds=value["seconds"])
        return tuple(value) if isinstance(value, list) else value

    return Settings(
        package=stored["package"],
        activity_timeout=read(stored["activity_timeout"]),
        durations=stored["durations"],
        retry_profiles={
            name: {key: read(value) for key, value in profile.items()}
            for name, profile in stored["retry_profiles"].items()
        },
    )
