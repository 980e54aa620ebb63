"""The values that workflows compute with: how they travel, and how they fail."""
