"""Random edits to a design."""

import re

from hypothesis import strategies as st

from randomized.generator.choices import Choices

_SWAPS = [
    (r" < ", " >= "),
    (r" > ", " <= "),
    (r" == ", " != "),
    (r" \+ ", " - "),
    (r" and ", " or "),
    (r"\btrue\b", "false"),
    (r'"red"', '"blue"'),
    (r'"blue"', '"red"'),
    (r"(?<![\w.\"-])\d+(?![\w.\"])", "4"),
    (r"\b\d+[smhd]\b", "9m"),
    (r"\.size\b", ".size / 2"),
    (r"\btotal\b(?! =)", "lap"),
    (r"\bn\b(?![:=])", "total"),
    (r"^(\s*)((?:workflow|nexus) [^>]*)$", r"\1detach \2"),
    (r"close complete\(.*\)", 'close fail("no")'),
    (r"\bsorted\(", "reversed("),
    (r"\[1:\]", "[:1]"),
    (r" // ", " % "),
    (r"\bStatus\.paid\b", "Status.open"),
    (r"\bLocked\b", "Shut"),
    (r"\bSTEP\b", "2"),
    (r"\bwidth\b", "2"),
    (r"raise .*", "pass"),
]
_ELSEWHERE = [
    (r"const STEP = 2", "const STEP = 1"),
    (r"const PRIMES = \[", "const PRIMES = [7, "),
    (r"const PAUSE = ", "const PAUSE = 2 * "),
    (r'= "eu"', '= "us"'),
    (r"config width: int = STEP", "const width = 2"),
    (r"const PAUSE = ", "config PAUSE: duration = "),
    (r"enum Status: ", "enum Status: lost, "),
    (r'Status = "open"', 'Status = "paid"'),
    (r"(record \w+:\n)", r"\1    added: int?\n"),
    (r"(record \w+:\n)", r"\1    added: int = 4\n"),
    (r"record Item:\n(    .*\n)+", ""),
    (r"(?<=: int) = \w+\)", " = 50)"),
    (r" *# twfgen: (serial|local|external|limit|invariant|schedule|finally).*\n", ""),
    (r"twfgen: limit .*", "twfgen: limit 3"),
    (r"twfgen: when .*", "twfgen: when total >= 0"),
    (r"twfgen: finally", "twfgen: compensate"),
    (r"twfgen: compensate", "twfgen: finally"),
    (r"(twfgen: catch \w+) .*", r"\1"),
    (r"(twfgen: catch \w+)\n", r"\1 Gone\n"),
    (r"(?m)^(    )(?=(signal|update) \w+\(.*:$)", r"\1# twfgen: serial\n\1"),
    (r"(?m)^( +)(?=await all:)", r"\1# twfgen: limit 1\n\1"),
    (r"(?m)^( *)(?=activity \w+\()", r"\1# twfgen: local\n\1"),
    (
        r"(?m)^(    update \w+\(.*:\n)",
        r"\1        if (total >= 0):\n            raise Shut\n",
    ),
]
"""Edits to declarations, directives and headers."""
_NEW_STEPS = ['activity Count("new", 1)', "await timer(3s)", "fresh = uuid()"]
_NEW_STEPS += ["upsert_memo({fresh: 1})", "upsert_search_attributes({HowMany: 1})"]
_NEW_STEPS += ['console.log("new")']
_NOT_A_STATEMENT = re.compile(
    r"\s*(#|state:|condition |el(se|if)|case |id:|(signal|query|update) \w+\(.*:$)"
)


@st.composite
def edits(draw, text):
    """The design with one edit. It may not be a valid design."""
    choose, lines = Choices(draw), text.split("\n")
    matches = [found for e in _ELSEWHERE if (found := _matches(e, text))]
    if choose.chance(0.4):
        found, replacement = choose.pick(choose.pick(matches))
        return text[: found.start()] + found.expand(replacement) + text[found.end() :]
    start = choose.pick(_statements(lines))
    end = start + 1
    pad = _indent(lines[start])
    while _indent(lines[end]) > pad or lines[end].startswith(
        (f"{pad}else", f"{pad}elif")
    ):
        end += 1
    name = choose.pick(list(_EDITS))
    new = _EDITS[name](lines[start:end], pad, choose.pick(_NEW_STEPS), choose)
    if name == "swap" and _indent(lines[end]) == pad and not lines[end].endswith(":"):
        new, end = [lines[end], *new], end + 1
    result = "\n".join([*lines[:start], *new, *lines[end:]])
    if name == "rename":
        result = re.sub(
            rf"\b{choose.pick(['n', 'm', 'xs', 'total'])}\b", "other", result
        )
    return result


def _matches(edit, text):
    pattern, replacement = edit
    return [(found, replacement) for found in re.finditer(pattern, text)]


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


def _deeper(block):
    return [f"    {line}" for line in block]


def _retouched(block, choose):
    edits = [
        (number, changed)
        for number, line in enumerate(block)
        for pattern, replacement in _SWAPS
        if (changed := re.sub(pattern, replacement, line, count=1)) != line
    ]
    number, changed = choose.pick(edits or [(0, block[0])])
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
        f"retouch {n}": lambda block, pad, step, choose: _retouched(block, choose)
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
    "patched replace": lambda block, pad, step, choose: [
        pad + _PATCHED,
        *_deeper([pad + step, *_retouched(block, choose)]),
        f"{pad}else:",
        *_deeper(block),
    ],
}
