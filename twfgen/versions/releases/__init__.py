"""Decides the version of each workflow, and what released versions still need."""
