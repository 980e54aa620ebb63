"""Gives all tests the `temporal` and `live` fixtures, `--server` and `--record`."""

if __package__:
    from .generated.conftest import live, pytest_addoption, temporal
else:
    from generated.conftest import live, pytest_addoption, temporal

__all__ = ["live", "pytest_addoption", "temporal"]
