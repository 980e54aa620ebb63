"""Drives the interpreter until a few runs have taken every way through a workflow."""
