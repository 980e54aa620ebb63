"""Random edits of the workflows in a design from `random_designs`."""

import re

_SWAPS = [
    (r" < ", " >= "),
    (r" > ", " <= "),
    (r" == ", " != "),
    (r" \+ ", " - "),
    (r" and ", " or "),
    (r"\btrue\b", "false"),
    (r'"red"', '"blue"'),
    (r'"green"', '"red"'),
    (r"(?<![\w.\"-])\d+(?![\w.\"])", "4"),
    (r"\b\d+[smhd]\b", "9m"),
    (r"\.size\b", ".size / 2"),
    (r"\bs0\b(?! =)", "s1"),
    (r"\bp0\b(?!:)", "p1"),
    (r"^(\s*)((?:workflow|nexus) [^>]*)$", r"\1detach \2"),
    (r"close complete\(.*\)", 'close fail("no")'),
]
_NOT_A_STATEMENT = re.compile(
    r"\s*(#|state:|condition |el(se|if)|case |id:|(signal|query|update) \w+\(.*:$)"
)


def edited(text, random):
    """The design with one edit, and that edit's name. It may not be a valid design."""
    lines = text.split("\n")
    start = random.choice(_statements(lines))
    end = start + 1
    pad = _indent(lines[start])
    while _indent(lines[end]) > pad or lines[end].startswith(
        (f"{pad}else", f"{pad}elif")
    ):
        end += 1
    name = random.choice(list(_EDITS))
    new = _EDITS[name](lines[start:end], pad, _new_step(text, random), random)
    if name == "swap" and _indent(lines[end]) == pad and not lines[end].endswith(":"):
        new, end = [lines[end], *new], end + 1
    result = "\n".join([*lines[:start], *new, *lines[end:]])
    if name == "rename":
        result = re.sub(
            rf"\b{random.choice(['v1', 'v2', 's0', 'p0'])}\b", "other", result
        )
    return result, name


def _indent(line):
    return line[: len(line) - len(line.lstrip())]


def _statements(lines):
    """The lines that begin a statement in a workflow's body or handlers."""
    found, headers = [], []
    for number, line in enumerate(lines):
        del headers[len(_indent(line)) // 4 :]
        in_workflow = headers and headers[0].startswith("workflow ")
        is_statement = in_workflow and headers[-1] not in ("state:", "await one:")
        if is_statement and not _NOT_A_STATEMENT.match(line):
            found += [number] * (not lines[number - 1].lstrip().startswith("#"))
        headers.append(line.strip())
    return found


def _new_step(text, random):
    name, parameters = random.choice(
        re.findall(r"^activity (\w+)\((.*?)\)", text, re.M)
    )
    nulls = ", ".join(["null"] * parameters.count(":"))
    return random.choice(
        [f"activity {name}({nulls})", "await timer(3s)", "fresh = uuid()"]
    )


def _deeper(block):
    return [f"    {line}" for line in block]


def _retouched(block, random):
    edits = [
        (number, changed)
        for number, line in enumerate(block)
        for pattern, replacement in _SWAPS
        if (changed := re.sub(pattern, replacement, line, count=1)) != line
    ]
    number, changed = random.choice(edits or [(0, block[0])])
    return [*block[:number], changed, *block[number + 1 :]]


def _with_options(block, pad):
    if len(block) > 1 or not block[0].lstrip().startswith("activity "):
        return [f"{pad}# A remark.", *block]
    return [*block, f"{pad}    options:", f"{pad}        start_to_close_timeout: 9s"]


_PATCHED = 'if (patched("fix")):'
_EDITS = {
    "add": lambda block, pad, step, _: [pad + step, *block],
    "remove": lambda block, pad, step, _: [f"{pad}pass"],
    "repeat": lambda block, pad, step, _: block * 2,
    "swap": lambda block, pad, step, _: block,
    "rename": lambda block, pad, step, _: block,
    "guard": lambda block, pad, step, _: [
        f'{pad}if (workflow.id == ""):',
        *_deeper(block),
    ],
    "options": lambda block, pad, step, _: _with_options(block, pad),
    **{
        f"retouch {n}": lambda block, pad, step, random: _retouched(block, random)
        for n in range(6)
    },
    "patched add": lambda block, pad, step, _: [
        pad + _PATCHED,
        f"{pad}    {step}",
        *block,
    ],
    "patched remove": lambda block, pad, step, _: [
        f'{pad}if (not patched("fix")):',
        *_deeper(block),
    ],
    "patched replace": lambda block, pad, step, random: [
        pad + _PATCHED,
        *_deeper([pad + step, *_retouched(block, random)]),
        f"{pad}else:",
        *_deeper(block),
    ],
}
