"""Writes a stretch of repeated lines as a loop. Whole numbers in them may step evenly."""

from functools import partial
from typing import Any

_FEWEST_REPEATS = 4
_LONGEST_PASS = 60

Line = tuple[Any, ...]
"""Pieces that follow one another: text, whole numbers, and anything else to be kept."""


def folded(lines: list[Line], counter: str) -> list[Line]:
    if len(lines) < 2 * _FEWEST_REPEATS:
        return lines
    result: list[Line] = []
    start, stepping = 0, partial(_stepping, counter)
    while start < len(lines):
        length, repeats = _longest_run(lines, start)
        body = lines[start : start + length]
        if repeats > 1:
            second = lines[start + length : start + 2 * length]
            result.append(
                (f"for {'_' if body == second else counter} in range({repeats}):",)
            )
            body = [
                ("    ", *map(stepping, a, b))
                for a, b in zip(body, second, strict=True)
            ]
        result += body
        start += length * repeats
    return result


def _longest_run(lines: list[Line], start: int) -> tuple[int, int]:
    """The length of a pass, and how many passes there are. At worst, one line once."""
    best, longest = (1, 1), min(_LONGEST_PASS, (len(lines) - start) // _FEWEST_REPEATS)
    for length in range(1, longest + 1):
        end = start + 2 * length
        while end < len(lines) and _step_evenly(
            lines[end - 2 * length], lines[end - length], lines[end]
        ):
            end += 1
        repeats = (end - start) // length
        if repeats >= _FEWEST_REPEATS and length * repeats > best[0] * best[1]:
            best = length, repeats
            if length * repeats > _LONGEST_PASS:
                break
    return best


def _step_evenly(first: Line, second: Line, third: Line) -> bool:
    return len(first) == len(second) == len(third) and all(
        c - b == b - a if type(a) is type(b) is type(c) is int else a == b == c
        for a, b, c in zip(first, second, third, strict=True)
    )


def _stepping(counter: str, first: Any, second: Any) -> Any:
    """A piece of the loop's body, from what it is in the first two passes."""
    if first == second:
        return first
    step = second - first
    scaled = counter if abs(step) == 1 else f"{abs(step)} * {counter}"
    return (
        f"{first} {'+' if step > 0 else '-'} {scaled}" if first or step < 0 else scaled
    )
