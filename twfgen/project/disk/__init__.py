"""A project as it lies on disk: its folder, its lock file, and changing both safely."""
