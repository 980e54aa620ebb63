"""A Temporal application."""
