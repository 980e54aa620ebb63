"""The outline of a Python statement: its text with only what decides where it splits.

In an outline, a string literal is quotes around filler, and the parentheses that black
may add are zero-width marks. Black's spacing is taken for granted, so a binary operator
is whatever has a blank on both sides.
"""

import re

OPEN, CLOSE = "\x01", "\x02"
"""Optional parentheses."""
WIDE = "\x03"
"""The second cell of a wide character."""
LONE_COMMA = "\x04"
"""The comma of `(a,)`, which asks for no split."""
OPENERS, CLOSERS = "([{" + OPEN, ")]}" + CLOSE

COMPREHENSION, COMMA, CONDITIONAL, DOT = 20, 18, 16, 1
_PRIORITIES = {
    "for": COMPREHENSION,
    "async for": COMPREHENSION,
    "if": CONDITIONAL,
    "else": CONDITIONAL,
    **dict.fromkeys(("and", "or"), 14),
    **dict.fromkeys(("not in", "is not", "in", "is", "==", "!=", "<=", ">="), 10),
    **{"<": 10, ">": 10, "|": 9, "^": 8, "&": 7, "<<": 6, ">>": 6, "+": 5, "-": 5},
    **dict.fromkeys(("*", "/", "//", "%", "@"), 4),
}
_ADJACENT_STRINGS = 12
_DELIMITER = re.compile(
    rf""",|[)\]}}{CLOSE}]\.|" (?=[a-z]{{0,2}}")| ({"|".join(map(re.escape, _PRIORITIES))})(?= )"""
)
_BRACKET = re.compile(f"[][(){{}}{OPEN}{CLOSE}]")
_BOUND_NAMES = re.compile(r"(?<=\blambda)\b[^:]*+|(?<=\bfor ).*? in(?= )")
_ASSIGNMENT = re.compile(r" (?:[-+*/%|&^]|//)?= |(?<!lambda): ")
_HEADER = re.compile(r"(?:if|elif|while|except|(?:async )?with) ")
_LABEL = re.compile(r"(?:\w+=(?!=)|.*?: |\*\*?)?")
_DEFINITION = ("def ", "async def ")


class Unusual(Exception):
    """The statement has a shape that is left to black itself."""


def pairs(text: str) -> dict[int, int]:
    """The index of each opening bracket by that of its closing one, in closing order."""
    found = {}
    opened = []
    for match in _BRACKET.finditer(text):
        if match[0] in OPENERS:
            opened.append(match.start())
        elif opened:
            found[match.start()] = opened.pop()
    return found


def groups(text: str) -> list[tuple[int, int]]:
    """The outermost pairs of brackets, from left to right."""
    found = []
    limit = len(text)
    for end, start in reversed(pairs(text).items()):
        if end < limit:
            found.append((start, end))
            limit = start
    return found[::-1]


def flat(text: str) -> str:
    """The text with all blanked that is in brackets or names a lambda's or loop's own."""
    pieces = []
    done = 0
    for start, end in groups(text):
        pieces += [text[done : start + 1], "_" * (end - start - 1)]
        done = end
    text = "".join(pieces) + text[done:]
    if "lambda" in text or "for " in text:
        return _BOUND_NAMES.sub(lambda match: "_" * len(match[0]), text)
    return text


def loosest(text: str) -> tuple[int, list[int]]:
    """The priority of the delimiters that bind least, and where they cut the text.

    A comma at the very end does not count. Without delimiters the priority is 0.
    """
    top = 0
    cuts: list[int] = []
    for match in _DELIMITER.finditer(flat(text), 0, len(text) - text.endswith(",")):
        word, cut = match[1], match.start() + 1
        if word is None:
            first = match[0][0]
            priority = (
                COMMA if first == "," else _ADJACENT_STRINGS if first == '"' else DOT
            )
        elif word == "if" and top == COMPREHENSION:
            priority = COMPREHENSION
        else:
            priority = _PRIORITIES[word]
        if priority > top:
            top, cuts = priority, [cut]
        elif priority == top:
            cuts.append(cut)
    return top, cuts


def is_trailer(text: str, opener: int) -> bool:
    """Whether a bracket calls or subscripts what stands before it."""
    before = text[opener - 1] if opener else " "
    return text[opener] != OPEN and (before.isalnum() or before in '_)]}"')


def is_definition(text: str) -> bool:
    return text.startswith(_DEFINITION)


def with_marks(text: str) -> str:
    """Adds the optional parentheses, and tells lone commas from magic ones."""
    if ",)" in text or ",]" in text:
        text = _mark_lone_commas(text)
    text = _mark_statement(text)
    return _mark_conditionals(text) if " else " in text else text


def _mark_lone_commas(text: str) -> str:
    for end, start in pairs(text).items():
        lone = text[end - 1] == "," and loosest(text[start + 1 : end])[0] != COMMA
        if lone and text[start] == ("[" if is_trailer(text, start) else "("):
            text = text[: end - 1] + LONE_COMMA + text[end:]
    return text


def _optional(text: str) -> str:
    """An expression in optional parentheses, unless it has some that it needs."""
    if text[0] != "(" or groups(text)[0][1] != len(text) - 1:
        return OPEN + text + CLOSE
    inner = text[1:-1]
    needed = not inner or inner[-1] == LONE_COMMA or loosest(inner)[0] >= COMMA
    if not needed and (":=" in flat(inner) or inner.startswith("yield")):
        raise Unusual
    return text if needed else _optional(inner)


def _target(text: str) -> str:
    if text[0] == "(":
        if groups(text)[0][1] != len(text) - 1 or text[-2] == LONE_COMMA:
            raise Unusual
        text = text[1:-1]
    return OPEN + text + CLOSE


def _mark_statement(text: str) -> str:
    word, _, rest = text.partition(" ")
    if word == "return":
        return f"return {_optional(rest)}" if rest else text
    if word == "from":
        module, _, names = text.partition(" import ")
        return (
            f"{module} import {OPEN}{names.strip('()').replace(LONE_COMMA, ',')}{CLOSE}"
        )
    if word in ("raise", "await", "import", "class") or text[0] == "@":
        return text
    if is_definition(text):
        stub = " ..." if text.endswith(": ...") else ""
        return _mark_definition(text.removesuffix(stub)) + stub
    outer = flat(text)
    if word == "assert":
        cut = outer.find(", ")
        parts = [rest] if cut < 0 else [text[len("assert ") : cut], text[cut + 2 :]]
        return "assert " + ", ".join(map(_optional, parts))
    if text.endswith(":"):
        return _mark_header(text)
    if word in ("del", "global", "nonlocal", "yield") or "lambda" in outer:
        raise Unusual
    cuts = list(_ASSIGNMENT.finditer(outer))
    if not cuts:
        return text
    marked = text[: cuts[0].start()]
    if "," in outer[: cuts[0].start()] or marked[0] in "([":
        marked = _target(marked)
    ends = [cut.start() for cut in cuts[1:]] + [len(text)]
    for sign, end in zip(cuts, ends, strict=True):
        marked += sign[0] + _optional(text[sign.end() : end])
    return marked


def _mark_header(text: str) -> str:
    if header := _HEADER.match(text):
        subject, rest = text[header.end() : -1], ""
        if header[0] == "except ":
            subject, word, name = subject.partition(" as ")
            rest = word + name
        elif header[0].endswith("with ") and subject[0] == "(":
            raise Unusual
        return f"{header[0]}{_optional(subject)}{rest}:"
    if loop := re.fullmatch(r"((?:async )?for )(.+?) in (.+):", text):
        return f"{loop[1]}{_target(loop[2])} in {_optional(loop[3])}:"
    if text.startswith("match ") and " else " not in text:
        return text
    if text.startswith("case ") and " | " in flat(text) and " if " not in text:
        return f"case {_optional(text[5:-1])}:"
    raise Unusual


def _mark_definition(text: str) -> str:
    start, end = groups(text)[0]
    if text[start] != "(" or not text.endswith(":"):
        raise Unusual
    parameters, result = text[start + 1 : end], text[end + 1 : -1]
    if " | " in parameters:
        unions = re.finditer(r"(?<=: )[^,=]* \| [^,=]*[^,= ]", flat(parameters))
        for union in reversed(list(unions)):
            parameters = _enclosed(parameters, union.start(), union.end())
    if result:
        result = " -> " + _optional(result.removeprefix(" -> "))
    return f"{text[: start + 1]}{parameters}){result}:"


def _enclosed(text: str, start: int, end: int) -> str:
    return text[:start] + OPEN + text[start:end] + CLOSE + text[end:]


def _mark_conditionals(text: str, bracket: str = "") -> str:
    """Gives each `a if b else c` optional parentheses, unless it fills a pair."""
    for start, end in reversed(groups(text)):
        if " else " in (inner := text[start + 1 : end]):
            text = (
                text[: start + 1] + _mark_conditionals(inner, text[start]) + text[end:]
            )
    outer = flat(text)
    for part in reversed(list(re.finditer(rf"[^, ][^,{LONE_COMMA}]*", outer))):
        value = re.split(r" (?:async )?for ", part[0], maxsplit=1)[0]
        if part[0].count(" else ") != value.count(" else ") or (
            " else " in value and (not bracket or value.count(": ") > 1)
        ):
            raise Unusual
        if " else " not in value:
            continue
        label = _LABEL.match(value)
        start, end = part.start() + (label.end() if label else 0), part.start() + len(
            value
        )
        if " if " not in outer[start:end]:
            raise Unusual
        starts = [start] + [
            m.end() for m in re.compile(" else ").finditer(outer, start, end)
        ][:-1]
        if bracket in ("(", OPEN) and (start, end) == (0, len(outer)):
            del starts[0]
        for start in reversed(starts):
            text, end = _enclosed(text, start, end), end + 2
    return text
