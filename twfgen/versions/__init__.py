"""Compares two designs, and keeps released workflows running when the design changes."""
