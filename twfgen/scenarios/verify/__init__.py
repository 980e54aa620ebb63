"""Runs the interpreter through every order of events, to find a design's races."""
