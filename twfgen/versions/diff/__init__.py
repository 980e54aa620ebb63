"""Says what a change of design does to the runs that are open."""
