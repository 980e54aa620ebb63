"""Runs a workflow on a real server while a test plays everything around it."""
