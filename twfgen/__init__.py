"""Compiles TWF designs to Temporal Python projects."""
