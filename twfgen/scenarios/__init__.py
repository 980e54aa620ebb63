"""Paths through a design, and what must happen along each, for the generated tests."""
