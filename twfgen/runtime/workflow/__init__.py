"""What workflow code runs on. It replays, so a release freezes it."""
