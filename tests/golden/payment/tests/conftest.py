"""Gives all tests the `temporal` fixture, and pytest `--server` and `--record`."""

if __package__:
    from .generated.conftest import pytest_addoption, temporal
else:
    from generated.conftest import pytest_addoption, temporal

__all__ = ["pytest_addoption", "temporal"]
