"""The design's desk package."""
