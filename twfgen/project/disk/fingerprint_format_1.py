"""The fingerprint of Python that lock files of format 1 hold. It must never change.

Nothing is recorded by it. It only recognises code that twfgen 0.1.0 wrote, which
would otherwise pass for the user's own.
"""

import re
from hashlib import sha256

_STRING_OR_COMMENT = re.compile(
    r'("""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\\n]++|\\.)*+"'
    r"|'(?:[^'\\\n]++|\\.)*+'"
    r"|#[^\n]*)",
    re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(?:(["'])|.)""")
_OPEN, _CLOSE = "\x01", "\x02"
_NOT_LAYOUT = str.maketrans(
    ' \t\n()[]{},"', "\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19'"
)
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}\n"))

_GROUPING = re.compile(r"\((?<![\w)\]]\()")
_PUNCTUATION = re.compile(r"[()\[\]{},]")
_EXPRESSION_STARTS = re.compile(
    r"(?:[\t,:(\[{]|->|(?<![=!<>])="
    r"|\b(?:assert|await|case|del|elif|else|except|for|from|if|in|match|raise|return"
    r"|while|with|yield)) *\Z"
)
_TUPLE_STARTS = {"\t", "=", "del", "for", "return", "with", "yield"}
_EXPRESSION_ENDS = re.compile(r" *(?:[\n:,)\]}]|=(?!=)|(?:as|for|in)\b)")
_WORD = re.compile(r"[\w.*]+")


def of_python(text: str) -> str:
    """For a module or an indented part of one, with `\\n` ending its lines."""
    code, comments = _set_text_apart(text)
    imports, statements = _statements(code)
    code = _without_optional_parentheses(statements).replace(" ", "").replace("\t", "")
    for closer in ")]}":
        code = code.replace("," + closer, closer)
    # Formatters join adjacent literals.
    code = code.replace(_CLOSE + _OPEN, "").replace(f"{_CLOSE}f{_OPEN}", "")
    reduced = "\n".join([*sorted(imports), code, *comments])
    return sha256(reduced.encode(errors="surrogateescape")).hexdigest()[:16]


def _set_text_apart(text: str) -> tuple[str, list[str]]:
    """The code, with nothing in its strings that looks like layout; the comments."""
    parts = _STRING_OR_COMMENT.split(text)
    comments = ["".join(part.split()) for part in parts[1::2] if part[0] == "#"]
    parts[1::2] = ["" if part[0] == "#" else _literal(part) for part in parts[1::2]]
    return "".join(parts).replace("\\\n", " "), comments


def _literal(source: str) -> str:
    is_docstring = source.startswith(('"""', "'''"))
    text = "".join(source[3:-3].split()) if is_docstring else source[1:-1]
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: found[1] or found[0], text)
    return f"{_OPEN}{text.translate(_NOT_LAYOUT)}{_CLOSE}"


def _statements(code: str) -> tuple[list[str], str]:
    """The imports in no order of names; the rest one to a line, after its depth."""
    imports, lines, indents = [], [], [-1]
    statement, open_brackets = "", 0
    shapes = (
        code.encode(errors="replace").translate(None, _ALL_BUT_BRACKETS).split(b"\n")
    )
    for line, shape in zip(code.split("\n"), shapes, strict=True):
        text = line.lstrip()
        if not text:
            continue
        if statement:
            statement += " " + text
        else:
            statement, indent = text, len(line) - len(text)
            while indent < indents[-1]:
                indents.pop()
            if indent > indents[-1]:
                indents.append(indent)
        open_brackets += _opened(shape)
        if open_brackets > 0:
            continue
        if statement.startswith(("from ", "import ")):
            words = sorted(_WORD.findall(statement))
            imports.append(f"{len(indents)} {' '.join(words)}")
        else:
            lines.append(f"{len(indents)}\t{statement}\n")
        statement = ""
    return imports, "".join(lines) + statement


def _opened(brackets: bytes) -> int:
    return sum(1 if bracket in b"([{" else -1 for bracket in brackets)


def _without_optional_parentheses(code: str) -> str:
    """Drops those around a whole expression, which come and go with the line length."""
    dropped: list[int] = []
    for opening in _GROUPING.finditer(code):
        start = opening.start()
        before = _EXPRESSION_STARTS.search(code, max(start - 10, 0), start)
        if before is None:
            continue
        end, commas = _closing(code, start)
        after = _EXPRESSION_ENDS.match(code, end + 1)
        if after is None or end == start + 1:
            continue
        if commas and (
            before[0].rstrip(" ") not in _TUPLE_STARTS or after[0][-1] in ",)]}"
        ):
            continue  # A tuple inside something else needs them.
        dropped += (start, end)
        if len(commas) > 1 and not code[commas[-1] + 1 : end].strip():
            dropped.append(commas[-1])
    cuts = [-1, *sorted(dropped), len(code)]
    return "".join([code[a + 1 : b] for a, b in zip(cuts, cuts[1:], strict=False)])


def _closing(code: str, start: int) -> tuple[int, list[int]]:
    """Where a bracket closes, and where its own commas are."""
    depth = 0
    commas: list[int] = []
    for mark in _PUNCTUATION.finditer(code, start):
        if mark[0] != ",":
            depth += 1 if mark[0] in "([{" else -1
            if not depth:
                return mark.start(), commas
        elif depth == 1:
            commas.append(mark.start())
    return len(code), commas
