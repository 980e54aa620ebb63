"""A project's settings: `[tool.twfgen]`, what the lock remembers, and the defaults."""

import keyword
import os
import posixpath
import re
import sys
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser.expressions import duration
from twfgen.project.disk import lock
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.settings import RETRY_PROFILES, RetryProfile, Settings, package_folder

_Reader = Callable[[Any], Any]
"""Gives a setting's value from what the file says, or raises ValueError."""

PYPROJECT = "pyproject.toml"
_DURATION = (
    r"(?:[0-9]{1,5}(?:\.[0-9]{1,6})?d|[0-9]{1,7}(?:\.[0-9]{1,6})?(?:ms|[smh])){1,5}"
)

# What a generated project, its tests and its tools import.
_DEPENDENCIES = {
    *["annotated_types", "black", "click", "conftest", "coverage", "generated"],
    *["google", "grpc", "iniconfig", "jinja2", "lark", "mypy", "nexusrpc"],
    *["opentelemetry", "packaging", "pip", "pluggy", "py", "pydantic", "pydantic_core"],
    *["pygments", "pytest", "ruff", "setuptools", "src", "temporalio", "test", "tests"],
    *["twfgen", "typing_extensions", "typing_inspection"],
}
# The standard modules that only some of the supported Pythons have.
_CAME_OR_WENT = {
    *["aifc", "annotationlib", "asynchat", "asyncore", "audioop", "cgi", "cgitb"],
    *["chunk", "compression", "crypt", "distutils", "imghdr", "imp", "lib2to3"],
    *["mailcap", "msilib", "nis", "nntplib", "ossaudiodev", "pipes", "profiling"],
    *["smtpd", "sndhdr", "spwd", "sunau", "telnetlib", "uu", "xdrlib"],
}
_TAKEN = {*keyword.kwlist, *sys.stdlib_module_names, *_CAME_OR_WENT, *_DEPENDENCIES}


class SettingRule(NamedTuple):
    read: _Reader
    meaning: str
    default: str = ""
    """In words, if the value in `Settings` would not tell it."""


def find_project(start: str = ".") -> str | None:
    """The nearest folder, from `start` upwards, that twfgen has been set up in."""
    folder = os.path.abspath(start if os.path.isdir(start) else f"{start}/..")
    while not is_project(folder):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder if os.path.isabs(start) else os.path.relpath(folder)


def is_project(path: str) -> bool:
    try:
        folder = Folder(path)
        return folder.exists(lock.NAME) or "[tool.twfgen" in folder.text(PYPROJECT)
    except ProjectError:
        return False


class Config:
    """What a project's pyproject.toml says. Its faults go to `diagnostics`."""

    def __init__(self, folder: Folder, diagnostics: Diagnostics) -> None:
        self.folder, self._diagnostics = folder, diagnostics
        self.file = folder.shown(PYPROJECT)
        self._text = folder.text(PYPROJECT)
        tools = self._parse().get("tool")
        table = tools.get("twfgen", {}) if isinstance(tools, dict) else {}
        self.values = self._checked(table, KEYS, "twfgen")
        profiles = self.values.get("retry_profiles", {})
        self.values["retry_profiles"] = {
            **RETRY_PROFILES,
            **{name: self._profile(name, each) for name, each in profiles.items()},
        }

    def designs(self, given: Sequence[str]) -> list[str]:
        """The designs to read, as the user would type them."""
        listed = [self.folder.shown(path) for path in self.values.get("designs", ())]
        if not given and not listed:
            raise ProjectError(
                self.file,
                "BAD_SETTING",
                "no design is named",
                'name one in the command, or add designs = ["design.twf"] '
                "under [tool.twfgen]",
            )
        return list(given) or listed

    def settings(
        self, designs: Sequence[str], recorded: lock.Lock, package: str | None = None
    ) -> Settings:
        values = {
            "package": recorded.fact(lock.PACKAGE) or default_package(designs[0]),
            "source_dir": recorded.fact(lock.SOURCE_DIR) or self._source_dir(),
            **self.values,
            "designs": tuple(_from(self.folder.root, design) for design in designs),
        }
        try:
            values["source_dir"] = _inner_folder(values["source_dir"])
            values["package"] = package_name(package or values["package"])
            if values["package"] != recorded.fact(lock.PACKAGE):
                self._require_parent(values["source_dir"], values["package"])
        except ValueError as error:
            file = "--package" if package else self.folder.shown(lock.NAME)
            message = f"the package and its folder: {error}"
            raise ProjectError(file, "BAD_SETTING", message) from error
        if self.values.get("package", values["package"]) != values["package"]:
            self._error(
                "package",
                f"this project's package is `{self.values['package']}`, not `{package}`",
                "leave out --package; or rename the package's folder and this setting",
            )
        if "templates" in values:
            values["templates"] = self.folder.shown(values["templates"])
            if not os.path.isdir(values["templates"]):
                self._error("templates", f"there is no folder {values['templates']}")
        return Settings(**values)

    def _require_parent(self, source_dir: str, package: str) -> None:
        """twfgen writes neither the packages above its own nor how to ship them."""
        parent = package.rpartition(".")[0]
        for path in (PYPROJECT, package_folder(source_dir, parent)) if parent else ():
            if not self.folder.exists(path):
                raise ValueError(
                    f"`{package}` must lie inside a package of an existing project, "
                    f"and there is no {self.folder.shown(path)}"
                )

    def _error(self, key: str, message: str, remedy: str = "") -> None:
        """Points at the first line of twfgen's table that sets the key."""
        start = max(self._text.find("[tool.twfgen"), 0)
        mention = re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=\].]")
        found = mention.search(self._text, start)
        before = self._text[: found.start() if found else start].split("\n")
        self._diagnostics.sources[self.file] = self._text.split("\n")
        at = Position(self.file, len(before), len(before[-1]) + 1)
        self._diagnostics.error(at, "BAD_SETTING", message, remedy)

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            number = int(line[1]) if line else self._text.count("\n") or 1
            message = f"this is not valid TOML: {error}"
            raise ProjectError(self.file, "BAD_SETTING", message, "", number) from error

    def _checked(
        self, table: object, keys: Mapping[str, SettingRule], name: str
    ) -> dict[str, Any]:
        if not isinstance(table, dict):
            self._error(name, f"`{name}` must be a table")
            return {}
        values = {}
        for key, value in table.items():
            if key not in keys:
                remedy = did_you_mean(key, keys) or f"the keys are {', '.join(keys)}"
                self._error(key, f"`{key}` is not a setting", remedy)
                continue
            try:
                values[key] = keys[key].read(value)
            except ValueError as error:
                self._error(key, f"`{key}`: {error}")
        return values

    def _profile(self, name: str, table: object) -> RetryProfile:
        profile = self._checked(table, RETRY_KEYS, name)
        first = profile.get("initial_interval", timedelta(seconds=1))
        if profile.get("maximum_interval", first) < first:
            self._error(name, "maximum_interval is less than initial_interval")
        return profile

    def _source_dir(self) -> str:
        """A repo that keeps its packages at the top goes on doing so."""
        if not self.folder.exists(PYPROJECT) or self.folder.exists("src"):
            return "src"
        names = set(os.listdir(self.folder.root)) - {"test", "tests", "docs"}
        is_flat = any(self.folder.exists(f"{name}/__init__.py") for name in names)
        return "." if is_flat else "src"


def default_package(design: str) -> str:
    """A safe package name, after a design's file or folder."""
    stem = os.path.basename(os.path.abspath(design))
    stem = stem[:-4] if stem.lower().endswith((".twf", ".mod")) else stem
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    name = "_".join(re.findall("[a-z0-9]+", letters.lower())) or "app"
    name = f"app_{name}" if name[0].isdigit() else name
    return f"{name}_app" if name in _TAKEN else name


def package_name(value: object) -> str:
    name = _text(value)
    top, *inner = parts = name.split(".")
    if not all(re.fullmatch("[A-Za-z][A-Za-z0-9_]*", part) for part in parts):
        raise ValueError(
            f"`{name}` is not a package name; try `{default_package(name)}`"
        )
    if top in _TAKEN or any(map(keyword.iskeyword, inner)):
        raise ValueError(
            f"`{name}` is a Python keyword or would hide a module that the project "
            f"needs; try `{default_package(name)}`"
        )
    return name


def _from(root: str, design: str) -> str:
    """Relative, unless the two have nothing in common but the top of the disk."""
    root, design = os.path.realpath(root), os.path.realpath(design)
    related = root.split(os.sep)[:2] == design.split(os.sep)[:2]
    return (os.path.relpath(design, root) if related else design).replace(os.sep, "/")


def _text(value: object) -> str:
    if not isinstance(value, str) or not value or not value.isprintable():
        raise ValueError(f"expected a line of text, not {value!r}")
    return value


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _inner_folder(value: object) -> str:
    path = posixpath.normpath(_text(value).replace("\\", "/"))
    if path.startswith("/") or path.split("/")[0] == "..":
        raise ValueError(f"`{value}` is not a folder inside the project")
    if not re.fullmatch(r"[\w./+@-]+", path):
        raise ValueError(f"`{value}` may hold only letters, digits and . / _ - + @")
    return path


def _duration(value: object) -> timedelta:
    if isinstance(value, str) and re.fullmatch(_DURATION, value):
        parsed = duration(Position("", 1, 1), value).value
        if parsed and isinstance(parsed, timedelta):
            return parsed
    raise ValueError(f'expected a duration such as "30s" or "1h30m", not {value!r}')


def _expecting(what: str, holds: Callable[[Any], bool]) -> _Reader:
    def read(value: object) -> object:
        if not holds(value):
            raise ValueError(f"expected {what}, not {value!r}")
        return value

    return read


def _one_of(*choices: str) -> _Reader:
    return _expecting(" or ".join(f'"{e}"' for e in choices), choices.__contains__)


def _at_least(least: int) -> _Reader:
    what = f"a whole number of at least {least:_}"
    return _expecting(what, lambda value: type(value) is int and value >= least)


def _coefficient(value: Any) -> float:
    if type(value) not in (int, float) or not 1 <= value < 2**31:
        raise ValueError(f"expected a number of at least 1, not {value!r}")
    return float(value)


KEYS: Mapping[str, SettingRule] = {
    "designs": SettingRule(
        _texts,
        "The files and folders that a command reads if it is given none.",
        "none",
    ),
    "package": SettingRule(
        package_name,
        "The Python package, which may be dotted: `shop.generated`. A name that would "
        "hide a standard module or a dependency is refused.",
        "the design's name",
    ),
    "source_dir": SettingRule(
        _inner_folder,
        "The folder that holds the package.",
        '`"src"`, or `"."` if the repo keeps its packages there',
    ),
    "tests_dir": SettingRule(_inner_folder, "Holds `generated/` and `histories/`."),
    "docs_dir": SettingRule(_inner_folder, "Holds the diagrams and runbooks."),
    "templates": SettingRule(
        _text, "A folder of templates that replace twfgen's.", "none"
    ),
    "take_over": SettingRule(
        lambda paths: tuple(map(posixpath.normpath, _texts(paths))),
        "Generated files that you now maintain, as paths, folders or `*` patterns.",
    ),
    "activity_timeout": SettingRule(
        _duration,
        "The start-to-close timeout of an activity that has no close timeout.",
    ),
    "durations": SettingRule(
        _one_of("iso8601", "nanoseconds"),
        'How a `duration` travels. `"nanoseconds"` is what Go sends.',
    ),
    "formatter": SettingRule(
        _one_of("ruff", "black"), 'What formats the Python: `"ruff"` or `"black"`.'
    ),
    "retry_profiles": SettingRule(
        _expecting(
            "a table, such as [tool.twfgen.retry_profiles.slow]",
            lambda v: type(v) is dict,
        ),
        "More policies for `# twfgen: retry NAME`, or others under the same names.",
        "the built-in ones",
    ),
    "history_events": SettingRule(
        _at_least(100), "Your server's `limit.historyCount.error`. At least 100."
    ),
    "history_bytes": SettingRule(
        _at_least(10_000), "Your server's `limit.historySize.error`. At least 10,000."
    ),
    "payload_bytes": SettingRule(
        _at_least(1_000),
        "Your server's `limit.blobSize.error`. At least 1,000. Raise it if your codec "
        "compresses payloads or stores them elsewhere.",
    ),
}
RETRY_KEYS: Mapping[str, SettingRule] = {
    "initial_interval": SettingRule(
        _duration, 'A duration, such as `"500ms"` or `"1h30m"`.'
    ),
    "backoff_coefficient": SettingRule(_coefficient, "A number, at least 1."),
    "maximum_interval": SettingRule(_duration, "A duration."),
    "maximum_attempts": SettingRule(
        _expecting(
            "a count, or 0 for no limit", lambda v: type(v) is int and 0 <= v < 2**31
        ),
        "A count, or 0 for no limit.",
    ),
    "non_retryable_error_types": SettingRule(_texts, "A list of names."),
}
