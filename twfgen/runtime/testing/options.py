"""The options that the harness adds to pytest."""

from contextlib import suppress

import pytest

UNRELEASED = "unreleased"
"""The folder of histories that `--record` writes."""


def pytest_addoption(parser: pytest.Parser) -> None:
    # Both conftest files offer the options, and pytest may load one or the two.
    with suppress(ValueError):
        parser.addoption(
            "--server",
            choices=["test", "dev"],
            default="test",
            help="run scenarios on the test server, or on `temporal server start-dev`",
        )
        parser.addoption(
            "--record",
            action="store_true",
            help=f"record the scenarios' histories afresh, in histories/{UNRELEASED}",
        )


def is_recording(config: pytest.Config) -> bool:
    return bool(config.getoption("--record", False))
