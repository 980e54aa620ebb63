"""What a user can choose about the generated code."""

import posixpath
from collections.abc import Mapping
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

Formatter = Literal["ruff", "black"]
RetryProfile = Mapping[str, timedelta | int | float | tuple[str, ...]]
"""The keys of a `retry_policy:` block, with their values."""

RETRY_PROFILES: Mapping[str, RetryProfile] = {
    "standard": {
        "initial_interval": timedelta(seconds=1),
        "backoff_coefficient": 2.0,
        "maximum_interval": timedelta(minutes=1),
        "maximum_attempts": 5,
    },
    "limited": {
        "initial_interval": timedelta(seconds=2),
        "backoff_coefficient": 1.5,
        "maximum_attempts": 2,
    },
    "aggressive": {
        "initial_interval": timedelta(milliseconds=250),
        "backoff_coefficient": 2.0,
        "maximum_interval": timedelta(seconds=10),
        "maximum_attempts": 20,
    },
}


def package_folder(source_dir: str, package: str) -> str:
    return posixpath.normpath(f"{source_dir}/{package.replace('.', '/')}")


class Settings(NamedTuple):
    package: str = "app"
    source_dir: str = "src"
    tests_dir: str = "tests"
    docs_dir: str = "docs"
    templates: str | None = None
    """A folder whose templates replace twfgen's own of the same name."""
    formatter: Formatter = "ruff"
    activity_timeout: timedelta = timedelta(minutes=5)
    durations: Literal["iso8601", "nanoseconds"] = "iso8601"
    retry_profiles: Mapping[str, RetryProfile] = RETRY_PROFILES
    history_events: int = 51_200
    history_bytes: int = 50 * 1024 * 1024
    payload_bytes: int = 2 * 1024 * 1024
    """The server's limits on a run's history and on one call's arguments."""
    designs: tuple[str, ...] = ("design",)
    """From the project's root."""
    take_over: tuple[str, ...] = ()
    """Paths and patterns of generated files that the user now maintains."""

    @property
    def package_dir(self) -> str:
        return package_folder(self.source_dir, self.package)

    @property
    def top_package_dir(self) -> str:
        """The same, unless the package lies inside one of the user's."""
        return package_folder(self.source_dir, self.package.partition(".")[0])

    def is_taken_over(self, path: str) -> bool:
        return any(
            fnmatchcase(path, pattern) or path.startswith(f"{pattern}/")
            for pattern in self.take_over
        )
