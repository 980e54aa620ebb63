"""Splits the long lines of generated Python so that black leaves it unchanged.

Importing black takes longer than a whole scaffold, and running it longer still, so it
gets only the rare statement that outline.py and splitting.py do not cover.
"""

import re
from functools import lru_cache

from twfgen.emit import outline, splitting
from twfgen.emit.literals import WIDTH

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_LONG_STRING = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""'
_LEXEME = re.compile(rf"{_LONG_STRING}|{_STRING}|#.*|[][(){{}}\n]")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}| *#.*")
_FILLER = re.compile(f'"[_{outline.WIDE}]*"')
_MAY_NEED_WORK = re.compile(r'"""|,[)\]}]|[(\[{](?:$|  #)')
_ROW_BREAK = re.compile(r"(?<=[(\[{])\n *|\n *(?=[)\]}.])|(\n *)")
_POWER = re.compile(r'[\w)\]"] ?\*\*')
_PRAGMA = re.compile(r"# (?:type|noqa|pragma|fmt|pyright|ruff)\b(?::|$)")
_SHOWN = {
    ord(outline.OPEN): None,
    ord(outline.CLOSE): None,
    ord(outline.LONE_COMMA): ",",
}

# Characters on whose width every release of black and of Unicode agrees.
_NARROW = "\x00-\u02ff\u0370-\u0482\u05d0-\u05ea\u2010-\u2027\u20a0-\u20bf\u2190-\u22ff\u2500-\u257f"
_WIDE = "\u3001-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60"


def lay_out(text: str) -> str:
    """`text` has black's spacing, quotes and blank lines, and lines of any length."""
    pieces = []
    done = following = 0
    for line in text.split("\n"):
        start, following = following, following + len(line) + 1
        if start < done or (
            len(line) <= (WIDTH if line.isascii() else WIDTH // 2)
            and not _MAY_NEED_WORK.search(line)
        ):
            continue
        end = _end_of_statement(text, start)
        pieces += [text[done:start], _lay_out_statement(text[start:end])]
        done = end
    return "".join(pieces) + text[done:]


def _end_of_statement(text: str, start: int) -> int:
    depth = 0
    for match in _LEXEME.finditer(text, start):
        lexeme = match[0]
        if lexeme in "([{":
            depth += 1
        elif lexeme in ")]}":
            depth -= 1
        elif lexeme == "\n" and depth <= 0:
            return match.start()
    return len(text)


@lru_cache(maxsize=4096)
def _lay_out_statement(statement: str) -> str:
    code = statement.lstrip(" ")
    if code.startswith("#") or ('"""' in code and _has_long_string(code)):
        return statement
    depth = (len(statement) - len(code)) // 4
    try:
        return _split(code, depth)
    except outline.Unusual:
        return _through_black(statement, depth)


def _has_long_string(code: str) -> bool:
    return any(match[0].startswith('"""') for match in _LEXEME.finditer(code))


def _split(code: str, depth: int) -> str:
    indent = "    " * depth
    strings: list[str] = []
    comments: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] in " #":
            comments.append(text.lstrip(" "))
            return ""
        strings.append(text)
        extra = _width(text) - len(text)
        if extra < 0:
            raise outline.Unusual
        return f'"{"_" * (len(text) - 2)}{outline.WIDE * extra}"'

    text = _STRING_OR_COMMENT.sub(set_aside, code)
    if comments:
        if all(_width(line) <= WIDTH for line in (indent + code).split("\n")):
            return indent + code
        if "\n" in code or code.startswith(("from ", "import ")):
            raise outline.Unusual
        if _PRAGMA.search(comments[0]):
            raise outline.Unusual
    if "\n" in text:
        text = _ROW_BREAK.sub(lambda match: " " if match[1] else "", text)
    if _width(text) != len(text) or ("**" in text and _POWER.search(text)):
        raise outline.Unusual
    rows = _rows(text, depth)
    laid_out = "\n".join(["    " * depth + text for depth, text in rows])
    laid_out = _FILLER.sub(lambda _: strings.pop(0), laid_out.translate(_SHOWN))
    # Black would tear a statement apart to keep a long comment beside it.
    return f"{indent}{comments[0]}\n{laid_out}" if comments else laid_out


def _rows(text: str, depth: int) -> list[splitting.Row]:
    """Splits until nothing changes, since black takes the commas that it adds as magic."""
    for _ in range(4):
        rows = splitting.split(splitting.Row(depth, outline.with_marks(text)))
        joined = "\n".join([row.text for row in rows]).translate(_SHOWN)
        if joined.count(",") == text.count(","):
            return rows
        text = _ROW_BREAK.sub(lambda match: " " if match[1] else "", joined)
    raise outline.Unusual


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    if re.search(f"[^{_NARROW}{_WIDE}]", text):
        from black.strings import str_width

        return str_width(text)
    return len(text) + len(re.findall(f"[{_WIDE}]", text))


_COMPANIONS = {
    "elif": ("if x:", ""),
    "else": ("if x:", ""),
    "except": ("try:", ""),
    "finally": ("try:", ""),
    "try": ("", "finally:"),
}


def _through_black(statement: str, depth: int) -> str:
    """Formats one statement, among just enough others to make it a program."""
    import black
    from black.mode import TargetVersion

    indent = "    " * depth
    word = re.split(r"\W", statement.lstrip(), maxsplit=1)[0]
    earlier, later = _COMPANIONS.get(word, ("", ""))
    before = ["    " * level + "if x:" for level in range(depth)]
    after = []
    if word == "case" and depth:
        before[-1] = indent[4:] + "match x:"
    if earlier:
        before += [indent + earlier, indent + "    pass"]
    if statement.lstrip().startswith("@"):
        after = [indent + "def x():", indent + "    pass"]
    elif _STRING_OR_COMMENT.sub("", statement).endswith(":"):
        is_match = word == "match"
        after = [indent + "    case _:"] * is_match + [
            indent + "    " * (1 + is_match) + "pass"
        ]
    if later:
        after += [indent + later, indent + "    pass"]
    mode = black.Mode(target_versions={TargetVersion.PY311})
    formatted = black.format_str("\n".join([*before, statement, *after, ""]), mode=mode)
    lines = [line for line in formatted.split("\n") if line]
    return "\n".join(lines[len(before) : len(lines) - len(after)])
