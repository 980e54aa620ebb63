"""The values that workflows compute with, and how they travel."""
