"""Tests on random designs. RANDOM_SEEDS=100:600 gives any of them other seeds."""
