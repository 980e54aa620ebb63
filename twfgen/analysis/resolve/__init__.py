"""Finds what each name of a definition refers to, and checks calls and options."""
