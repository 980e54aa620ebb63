"""Infers the type of every value."""
