"""Writes a stretch of repeated lines as a loop. Whole numbers in them may step evenly."""

import re

_NUMBER = re.compile("\1(-?\\d+)\2")
_FEWEST_REPEATS = 4
_LONGEST_PASS = 60

_Line = tuple[tuple[str, ...], tuple[int, ...]]


def number(value: int) -> str:
    """A whole number, marked so that `folded` may let it vary."""
    return f"\1{value}\2"


def unmarked(text: str) -> str:
    return text.replace("\1", "").replace("\2", "")


def folded(lines: list[str], counter: str) -> list[str]:
    if len(lines) < 2 * _FEWEST_REPEATS:
        return [*map(unmarked, lines)]
    parts = [_NUMBER.split(line) for line in lines]
    split: list[_Line] = [(tuple(p[::2]), tuple(map(int, p[1::2]))) for p in parts]
    result, start = [], 0
    while start < len(lines):
        length, repeats = _longest_run(split, start)
        if repeats:
            body = [
                _stepping(split[n], split[n + length], counter)
                for n in range(start, start + length)
            ]
            is_counted = (
                split[start : start + length]
                != split[start + length : start + 2 * length]
            )
            result.append(f"for {counter if is_counted else '_'} in range({repeats}):")
            result += [f"    {line}" for line in body]
        else:
            result.append(unmarked(lines[start]))
        start += length * repeats or 1
    return result


def _longest_run(lines: list[_Line], start: int) -> tuple[int, int]:
    """The length of a pass, and how many passes there are; or zeros."""
    best = 0, 0
    for length in range(
        1, min(_LONGEST_PASS, (len(lines) - start) // _FEWEST_REPEATS) + 1
    ):
        if lines[start][0] != lines[start + length][0]:
            continue
        if not _continues(lines, start + 2 * length, length, has_step=True):
            continue
        end = start + length
        while end < len(lines) and _continues(
            lines, end, length, end - start >= 2 * length
        ):
            end += 1
        repeats = (end - start) // length
        if repeats >= _FEWEST_REPEATS and length * repeats > best[0] * best[1]:
            best = length, repeats
            if length * repeats > _LONGEST_PASS:
                break
    return best


def _continues(lines: list[_Line], at: int, length: int, has_step: bool) -> bool:
    (shape, numbers), (earlier_shape, earlier) = lines[at], lines[at - length]
    if shape != earlier_shape:
        return False
    if not has_step or not numbers:
        return True
    first = lines[at - 2 * length][1]
    return all(c - b == b - a for a, b, c in zip(first, earlier, numbers, strict=True))


def _stepping(line: _Line, next_line: _Line, counter: str) -> str:
    texts = [line[0][0]]
    for first, second, text in zip(line[1], next_line[1], line[0][1:], strict=True):
        step = second - first
        scaled = counter if abs(step) == 1 else f"{abs(step)} * {counter}"
        if not step:
            texts.append(str(first))
        elif first or step < 0:
            texts.append(f"{first} {'+' if step > 0 else '-'} {scaled}")
        else:
            texts.append(scaled)
        texts.append(text)
    return "".join(texts)
