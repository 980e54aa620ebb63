"""What runs a project: its workers, client, entry points, root files and support."""
