"""Decides which variable each name means, where it lives and who shares it."""
