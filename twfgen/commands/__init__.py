"""A module for each command, so that the command line imports only what it runs."""
