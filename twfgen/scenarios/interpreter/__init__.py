"""Runs a workflow's IR on inputs that are still open, asking a Driver at each choice."""
