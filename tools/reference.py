"""Writes docs/reference.md from the tables and docstrings that the compiler itself uses."""

import ast
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from pathlib import Path

import click

from twfgen import api, cli
from twfgen.codes.table import codes
from twfgen.language import options
from twfgen.language.built_ins.table import GROUPS
from twfgen.parser import limits
from twfgen.parser.directives import DIRECTIVES
from twfgen.project import config
from twfgen.settings import RETRY_PROFILES, Settings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
_PACKAGE = Path(api.__file__).parent

_PLACES = {
    "detached": "detached child",
    "client": "client start",
    "defaults": "workflow defaults",
    "nexus": "Nexus call",
    "handler": "signal, update",
}
_KINDS = {
    "text": "string",
    "queue": "string",
    "count": "whole number",
    "texts": "list of strings",
}
_FIXTURES = {
    "scenario.py": {
        "Scenario": "temporal",
        "Run": "run",
        "Call": "call",
        "Timer": "timer",
        "Update": "update",
    },
    "live/fixture.py": {"LiveProject": "live"},
}
"""The classes that a test uses, by module, each with the name that tests give it."""
_FOR_THE_HARNESS = {"check_nothing_unexpected", "close", "recording", "step", "story"}


def _table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    columns = heading.split(", ")
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    head = f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|"
    return "\n".join([head, *(f"| {line} |" for line in lines)])


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _commands() -> Iterator[str]:
    about, flags = [], []
    for name, command in cli.main.commands.items():
        context = click.Context(command)
        usage = " ".join(["twfgen", name, *command.collect_usage_pieces(context)[1:]])
        # The examples are left to `--help`.
        about.append((f"`{usage}`", _one_line((command.help or "").split("\b")[0])))
        for parameter in command.params:
            record = parameter.get_help_record(context)
            if record and isinstance(parameter, click.Option):
                flags.append((f"`{name}`", f"`{record[0]}`", _one_line(record[1])))
    yield _table("Command, Job", about)
    yield _table("Command, Option, Effect", flags)


def _directives() -> Iterator[str]:
    yield "Each is a comment, `# twfgen: ...`, on a line of its own."
    rows = ((f"`{e.form}`", e.place, e.meaning) for e in DIRECTIVES.values())
    yield _table("Directive, Above, Meaning", rows)


def _built_ins() -> Iterator[str]:
    yield "`name?` is an optional argument."
    for title, rows in GROUPS.items():
        yield f"### {title}"
        yield _table(
            "Call, Meaning, Other spellings",
            ((f"`{e.usage}`", e.description, _as_code(e.spellings)) for e in rows),
        )


def _option_value(key: options.Key) -> str:
    value = _as_code(key.choices) or _KINDS.get(key.kind, key.kind)
    unit = " bytes" if key.kind == "text" else ""
    if key.most != options.INT32:
        return f"{value}, {key.least:g} to {key.most:,}{unit}"
    return f"{value}, at least {key.least:g}" if key.least else value


def _option_row(key: options.Key) -> tuple[str, ...]:
    def places(contexts: Iterable[str]) -> str:
        return ", ".join(_PLACES.get(each, each) for each in contexts)

    note = key.note
    if key.tolerated:
        note = f"ignored with a warning ({places(key.tolerated)}): {note}"
    keyword = key.keyword and f"`{key.keyword}`"
    return f"`{key.name}`", _option_value(key), places(key.contexts), keyword, note


def _options() -> Iterator[str]:
    yield "The keys of [`options:` and `default_options:`](topology.md#options)."
    heading = "Key, Value, Where, Keyword in Python, Note"
    yield _table(heading, map(_option_row, options.KEYS.values()))
    renamed = ((f"`{old}`", f"`{new}`") for old, new in options.RENAMED.items())
    yield _table("Older key, Read with a warning as", renamed)


def _toml(value: object) -> str:
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():g}s"
    return f"`{value:_}`" if isinstance(value, int) else f"`{json.dumps(value)}`"


def _settings() -> Iterator[str]:
    yield "The keys of `[tool.twfgen]` in `pyproject.toml`. Paths are from its folder."
    rows = (
        (f"`{name}`", rule.default or _toml(getattr(Settings(), name)), rule.meaning)
        for name, rule in config.KEYS.items()
    )
    yield _table("Key, Default, Meaning", rows)
    yield "### Retry profiles"
    yield "The keys of `[tool.twfgen.retry_profiles.NAME]`, and the built-in profiles."
    yield _table(
        f"Key, Value, {_as_code(RETRY_PROFILES)}",
        (
            [f"`{key}`", rule.meaning]
            + [_toml(e[key]) if key in e else "" for e in RETRY_PROFILES.values()]
            for key, rule in config.RETRY_KEYS.items()
        ),
    )


def _size_limits() -> Iterator[str]:
    yield (
        "These bound twfgen's time and memory, and keep its output within what Python "
        "compiles. Past one, a design gets `LIMIT_EXCEEDED`. A line includes those that "
        "its brackets span, branches are summed over the enclosing statements, and a level "
        "of nesting counts as five operators. A design may have any number of files."
    )
    found = (each for each in vars(limits).values() if isinstance(each, limits.Limit))
    rows = ((each.problem, f"{each.most:,}", each.remedy) for each in found)
    yield _table("Message, Limit, Remedy", rows)


def _definitions(module: str) -> list[ast.stmt]:
    return ast.parse((_PACKAGE / module).read_text("utf-8")).body


def _calls(owner: str, body: Iterable[ast.stmt]) -> dict[str, tuple[str, str]]:
    """Each public function as it is called, with its docstring. The last overload wins."""
    calls = {}
    for function in body:
        if isinstance(function, ast.FunctionDef) and not function.name.startswith("_"):
            for parameter in ast.walk(function.args):
                if isinstance(parameter, ast.arg):
                    parameter.annotation = None
            given = ast.unparse(function.args).removeprefix("self").removeprefix(", ")
            usage = f"`{owner}.{function.name}({given})`"
            calls[function.name] = usage, _one_line(ast.get_docstring(function))
    return calls


def _test_fixtures() -> Iterator[str]:
    for module, owners in _FIXTURES.items():
        rows = (
            row
            for each in _definitions(f"runtime/testing/{module}")
            if isinstance(each, ast.ClassDef) and each.name in owners
            for name, row in _calls(owners[each.name], each.body).items()
            if name not in _FOR_THE_HARNESS
        )
        yield _table("Call, Notes", rows)


def _python_api() -> Iterator[str]:
    modules = sorted((_PACKAGE / "commands").glob("*.py"))
    found = (each for path in modules for each in _definitions(f"commands/{path.name}"))
    calls = _calls("api", found)
    yield _table("Call, Job", (calls[name] for name in calls if name in api.__all__))


def _diagnostics() -> Iterator[str]:
    yield "`twfgen explain CODE` adds an example, for a code about a design."
    for title, group in groupby(codes().values(), lambda each: each.group):
        yield f"### {title}"
        rows = (
            (f"`{e.name}`", ", ".join(e.severities), "yes" * e.allow, e.cause, e.remedy)
            for e in group
        )
        yield _table("Code, Severity, `allow`, Cause, Remedy", rows)


_SECTIONS = {
    "Commands": _commands,
    "Directives": _directives,
    "Built-ins": _built_ins,
    "Options": _options,
    "Settings": _settings,
    "Size limits": _size_limits,
    "Test fixtures": _test_fixtures,
    "Python API": _python_api,
    "Diagnostics": _diagnostics,
}


def reference() -> str:
    links = (f"[{title}](#{title.lower().replace(' ', '-')})" for title in _SECTIONS)
    parts = [
        "# Reference",
        "<!-- Written by `make golden`, from the tables that tools/reference.py names. -->",
        " · ".join(links),
    ]
    for title, section in _SECTIONS.items():
        parts += [f"## {title}", *section()]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
