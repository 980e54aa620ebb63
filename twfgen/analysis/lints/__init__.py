"""Faults in designs that resolve: things that would run, but not as they read."""
