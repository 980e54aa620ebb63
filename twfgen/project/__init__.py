"""Settings, the lock file, ownership, and the only code that writes to disk."""
