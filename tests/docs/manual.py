"""The manual's pages, and the examples on them."""

import os
import re
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PATTERNS = ("*.md", "docs/*.md", "samples/*.md")
PAGES = sorted(p.relative_to(ROOT).as_posix() for e in _PATTERNS for p in ROOT.glob(e))
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.DOTALL | re.MULTILINE)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def is_output(language, text):
    """Whether twfgen wrote it: a session, a diagram, or Python under its file's name."""
    is_a_file = language == "python" and re.match(r"# \S+\.py\n", text)
    return bool(is_a_file) or language in ("console", "mermaid")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def sections(page):
    """The text under each second-level heading; what comes before the first is under ""."""
    start, *rest = re.split(r"^## (.*)\n", text_of(page), flags=re.MULTILINE)
    return {"": start, **dict(zip(rest[::2], rest[1::2], strict=True))}


def written(page, section=None):
    """The examples that a reader would type, in order."""
    blocks = BLOCK.findall(
        text_of(page) if section is None else sections(page)[section]
    )
    return [text for language, text in blocks if not is_output(language, text)]


def lend_environment(project, stamp=".installed"):
    """Has a Makefile use this Python, so that it installs nothing."""
    tools = project / ".venv" / "bin"
    tools.mkdir(parents=True)
    (tools / "activate").touch()
    (tools / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tools / "python").chmod(0o755)
    installed, later = tools.parent / stamp, time.time() + 3600
    installed.touch()
    os.utime(installed, (later, later))
