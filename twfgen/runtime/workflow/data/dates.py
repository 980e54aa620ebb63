"""`date` itself. A sandbox gives workflows a stand-in for it, which pydantic cannot use."""

from datetime import date

__all__ = ["date"]
