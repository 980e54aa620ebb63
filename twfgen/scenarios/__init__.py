"""Paths through a design, for the generated tests."""
