"""The few kinds of choice that the generator makes."""

from functools import cache

from hypothesis import strategies as st

_BASE = 100
"""Hypothesis mixes larger integers from the source of whatever is imported into its
draws. Below this, an edit to the compiler does not change which designs are tried."""


@cache
def _below(limit):
    return st.integers(0, limit - 1)


class Choices:
    """Each shrinks towards the first option, or towards "no"."""

    def __init__(self, draw):
        self.draw = draw

    def index(self, limit):
        if limit <= _BASE:
            return self.draw(_below(limit))
        return (self.index(-(-limit // _BASE)) * _BASE + self.index(_BASE)) % limit

    def pick(self, options):
        options = list(options)
        return options[self.index(len(options))]

    def chance(self, odds):
        return self.index(_BASE) >= _BASE * (1 - odds)

    def some(self, options, odds):
        return [each for each in options if self.chance(odds)]

    def distinct(self, options, count):
        """That many of the options, in any order."""
        left = list(options)
        return [left.pop(self.index(len(left))) for _ in range(count)]
