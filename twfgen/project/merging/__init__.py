"""Brings the Python that the user owns up to date, a definition at a time."""
