"""What the `live` fixture is made of."""

from .fixture import LiveProject

__all__ = ["LiveProject"]
