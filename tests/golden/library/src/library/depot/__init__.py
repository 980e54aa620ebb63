"""The design's depot package."""
