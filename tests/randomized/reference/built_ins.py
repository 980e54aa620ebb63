"""The built-ins on plain values. A bad value raises one of Python's own errors."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

BAD_VALUE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

_SAME_AS = {
    "lower": "tolower tolowercase",
    "upper": "toupper touppercase",
    "strip": "trim trimspace",
    "split": "fields",
    "replace": "replaceall",
    "startswith": "hasprefix",
    "endswith": "hassuffix",
    "contains": "includes has",
    "append": "push",
    "sorted": "tosorted",
    "reversed": "toreversed",
    "chunks": "chunk",
    "items": "entries",
    "int": "parseint int64 trunc",
    "float": "parsefloat float64",
    "str": "string tostring itoa",
    "log": "println",
    "continueasnewsuggested": "iscontinueasnewsuggested",
}
QUALIFIERS = ["strings", "slices", "maps", "math", "strconv", "Math", "Object"]
QUALIFIERS += ["console", "workflow"]
CHANGERS = ("append", "extend", "pop", "remove", "delete")


def meant_by(spelling):
    """The built-in's name, in lower case and without underscores."""
    if spelling == "Index":
        # Go's gives -1, where Python's fails.
        return "indexof"
    word = spelling.lower().replace("_", "")
    return next((name for name, e in _SAME_AS.items() if word in e.split()), word)


def text_of(value):
    if type(value) not in (str, int, Decimal, date):
        raise NotImplementedError(f"the text of {value!r}")
    return str(value)


def _join(one, other):
    separator, items = (one, other) if isinstance(one, str) else (other, one)
    if not isinstance(items, list):
        raise TypeError
    return str.join(separator, items)


def _index_of(holder, sought):
    if isinstance(holder, str):
        return holder.find(sought)
    if not isinstance(holder, list):
        raise TypeError
    return next((at for at, item in enumerate(holder) if item == sought), -1)


def _pop(holder, *where):
    if isinstance(holder, dict):
        return holder.pop(str(where[0]), *where[1:])
    return list.pop(holder, *where)


def _delete(entries, key):
    entries.pop(key, None)


def _chunks(items, size):
    if size < 1:
        raise ValueError
    found = []
    for at, item in enumerate(items):
        if at % size == 0:
            found.append([])
        found[-1].append(item)
    return found


def _round(number, places=None):
    """By the digits, with halves away from zero."""
    scaled = Fraction(str(number)) * Fraction(10) ** (places or 0)
    whole, rest = divmod(abs(scaled), 1)
    whole = (whole + (rest * 2 >= 1)) * (-1 if scaled < 0 else 1)
    if places is None:
        return whole
    if isinstance(number, Decimal):
        return Decimal(f"{whole}E{-places}")
    return type(number)(whole / Fraction(10) ** places)


def _floor(number):
    return Fraction(number) // 1


def _finite(number):
    Fraction(number)
    return number


def _decimal(value):
    if isinstance(value, list):
        raise TypeError
    return _finite(Decimal(str(value) if isinstance(value, float) else value))


FUNCTIONS = {
    **{
        each.__name__: each for each in (abs, all, any, int, len, max, min, sorted, sum)
    },
    "lower": str.lower,
    "upper": str.upper,
    "strip": str.strip,
    "split": str.split,
    "join": _join,
    "replace": str.replace,
    "startswith": lambda text, prefix: text[: len(prefix)] == prefix,
    "endswith": lambda text, suffix: text[::-1][: len(suffix)] == suffix[::-1],
    "contains": lambda holder, sought: sought in holder,
    "index": lambda holder, sought: holder.index(sought),
    "indexof": _index_of,
    "append": lambda items, *more: [*items, *more],
    "extend": list.extend,
    "pop": _pop,
    "remove": list.remove,
    "reversed": lambda items: list(reversed(items)),
    "enumerate": lambda *given: list(enumerate(*given)),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
    "chunks": _chunks,
    "range": lambda *bounds: list(range(*bounds)),
    "keys": list,
    "values": lambda entries: [entries[key] for key in entries],
    "items": lambda entries: [(key, entries[key]) for key in entries],
    "get": dict.get,
    "delete": _delete,
    "round": _round,
    "floor": _floor,
    "ceil": lambda number: -_floor(-Fraction(number)),
    "float": lambda value: _finite(float(value)),
    "decimal": _decimal,
    "date": lambda moment: date.fromisoformat(str(moment)[:10]),
    "str": text_of,
    "log": lambda *_: None,
}
