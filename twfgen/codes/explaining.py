"""What `twfgen explain` says of a code.

In an example, a comment names the codes that its line gets, and `# file: PATH` begins
another file.
"""

import re
import textwrap
from pathlib import Path

from twfgen.codes.table import Code

_WIDTH = 88


def examples() -> dict[str, str]:
    paths = sorted(Path(__file__).with_name("examples").glob("*.txt"))
    return {path.stem: path.read_text("utf-8") for path in paths}


def split_marks(line: str) -> tuple[str, list[str]]:
    """A line of an example, and the codes that it gets."""
    found = re.fullmatch(r"(.*)  # ([A-Z_ ]+)", line)
    return (found[1], found[2].split()) if found else (line, [])


def explanation(code: Code) -> str:
    heading = f"{code.name}: {' or '.join(code.severities) or 'only for `allow`'}"
    parts = [heading, _paragraph(code.cause), _paragraph(f"Remedy: {code.remedy}")]
    if code.allow:
        # Where the code has a milder form, its errors cannot be allowed.
        mild = [each for each in code.severities if each != "error"]
        what = f"the {' or '.join(mild)}" if mild else "it"
        parts.append(f"To accept {what}, write above the line:")
        parts.append(f"    # twfgen: allow {code.name}")
    if example := _example(code.name):
        parts += ["From an example:", textwrap.indent(example, "    ")]
    return "\n\n".join(parts)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def _example(name: str) -> str:
    """The first paragraph of an example that shows the code."""
    for paragraph in "\n".join(examples().values()).split("\n\n"):
        lines = paragraph.splitlines()
        if any(name in split_marks(line)[1] for line in lines):
            return "\n".join(_pointing(line, name) for line in lines)
    return ""


def _pointing(line: str, name: str) -> str:
    text, marks = split_marks(line)
    return f"{text}  # <- {name}" if name in marks else line
