"""The Python that a design compiles to: its workflows, services, models and stubs."""
