"""Stops a scaffold that would silently leave a helper of the user's uncalled."""

import re
from collections.abc import Collection, Iterator
from itertools import product

from twfgen.analysis.program import Program
from twfgen.analysis.scopes.free_names import path_of
from twfgen.diagnostics import Diagnostics, Position
from twfgen.emit.python.names import Names, snake
from twfgen.node import find, walk
from twfgen.parser import syntax as s
from twfgen.project.disk.folder import as_text
from twfgen.project.disk.lock import UNKNOWN
from twfgen.project.disk.migration import helper_callers
from twfgen.project.merging.helpers_file import HelpersFile
from twfgen.project.merging.user_code import UserCode

_CONSENT = re.compile(r"#\s*twfgen: replaced[ \t]+(.*)")
_WORDS_IN_A_NAME = 6
"""As 0.1.0 named the helper for a piece of prose."""

_Uses = dict[str, Position]
"""By the name that a helper for it would have, where the design first has something."""


def report_displaced_helpers(
    program: Program, names: Names, code: UserCode, diagnostics: Diagnostics
) -> None:
    for package in names.system.packages:
        path = names.path(names.module(package.name, "helpers"))
        home = code.settle(path)
        text = as_text(code.content(home) or b"")
        if not text:
            continue
        owners = [
            each
            for each, its in program.design.package_of.items()
            if its.name == package.name and isinstance(each, s.Workflow | s.Service)
        ]
        built_ins = _built_in_calls(program, owners)
        in_use = {names.of(each.signature) for each in package.helpers}
        callers = helper_callers(code.recorded, path)
        mentioned = set(re.findall(r"\w+", text))
        # 0.1.0 had one function for the calls that are built in now and those that are not.
        suspects = {
            x for x in mentioned - in_use if _find(x, built_ins)
        } | callers.keys()
        suspects -= set(re.findall(r"\w+", " ".join(_CONSENT.findall(text))))
        if not suspects:
            continue
        file = HelpersFile(package, names, code, {})
        own = code.parsed(home).defined_names | code.recorded.definitions(path).keys()
        for name in sorted(suspects & file.written & own):
            phrases = _phrases(owners, () if name in in_use else callers.get(name, ()))
            if at := _find(name, built_ins):
                cause = "this calls a built-in"
                keeping = "give it a name that is not built in, here and there"
            elif at := _find(name, phrases):
                cause = "twfgen now translates this line itself"
                keeping = f"write a call of `{name}(...)` here"
            else:
                continue
            diagnostics.error(
                at,
                "HELPER_DISPLACED",
                f"{cause}, so your `{name}` in {code.folder.shown(home)} would not be called",
                f"to keep your helper, {keeping}; to do without it, "
                f"add the comment `# twfgen: replaced {name}` to that file",
            )


def _find(function: str, uses: _Uses) -> Position | None:
    """A name that Python reserves got a `_`, and one that was taken a number."""
    return uses.get(function) or uses.get(re.sub(r"_\d*$", "", function))


def _built_in_calls(program: Program, owners: list[s.Workflow | s.Service]) -> _Uses:
    found: _Uses = {}
    for call in find(s.Apply, *owners):
        if call in program.built_ins:
            for name in _spellings(call.function):
                found.setdefault(snake(name), call.at)
    return found


def _spellings(function: s.Expression) -> Iterator[str]:
    """`strings.ToLower` was known by its path, and a method by its own name."""
    if path := path_of(function):
        yield path
    if isinstance(function, s.Field):
        yield function.name


def _phrases(owners: list[s.Workflow | s.Service], callers: Collection[str]) -> _Uses:
    """Each run of words in the callers' lines, since any may once have been prose."""
    found: _Uses = {}
    known_as = {x: x.name if isinstance(x, s.Workflow) else UNKNOWN for x in owners}
    for line in walk(*(each for each in owners if known_as[each] in callers)):
        if isinstance(line, s.Statement | s.Case | s.Directive):
            words = re.findall(r"\w+", line.text)
            for start, length in product(range(len(words)), range(_WORDS_IN_A_NAME)):
                phrase = " ".join(words[start : start + length + 1])
                name = "_".join(snake(phrase).split("_")[:_WORDS_IN_A_NAME])
                found.setdefault(name, line.at)
    return found
