"""A design of large runs, and what a careful person would write for it."""
