"""Writes docs/reference.md from the tables and docstrings that the compiler itself uses."""

import argparse
import ast
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from importlib import import_module
from itertools import chain, groupby
from pathlib import Path

import click

from tools.docstrings import (
    Member,
    about,
    class_named,
    described_names,
    members,
    one_line,
    statements_of,
)
from twfgen import api, cli
from twfgen.codes.table import codes
from twfgen.commands.types import InferredTypes
from twfgen.diagnostics import Diagnostic, Position
from twfgen.language import options
from twfgen.language.built_ins.table import GROUPS
from twfgen.language.types import SCALARS
from twfgen.parser import limits
from twfgen.parser.directives import DIRECTIVES
from twfgen.project import config
from twfgen.project.merging.stubs import Stub
from twfgen.runtime.process.commands import argument_parser
from twfgen.runtime.process.starting import StartOptions
from twfgen.scenarios.verify.findings import Finding
from twfgen.scenarios.verify.search import Coverage
from twfgen.settings import RETRY_PROFILES, Settings
from twfgen.versions.diff.findings import Verdict
from twfgen.versions.diff.report import Difference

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
_FIXTURES = (
    {
        "Scenario": "temporal",
        "Run": "run",
        "Call": "call",
        "Timer": "timer",
        "Update": "update",
    },
    {"LiveProject": "live"},
)
"""The classes that a test uses, each with the name that tests give it."""
_NOT_FOR_USERS = {
    *("check_nothing_unexpected", "close", "recording", "step", "story"),
    *("as_action", "sources", "with_sample"),
}
_RUN_LIMITS = {
    "limits": (
        *("HISTORY_EVENTS", "HISTORY_BYTES", "PAYLOAD_BYTES"),
        *("_TASK_BYTES", "_NAME_BYTES", "MOST_PENDING"),
    ),
    "waiting": ("PASSES_AT_ONCE",),
    "detaching": ("_MOST_OPEN",),
    "next_run": ("MEMO_BYTES",),
    "upserts": ("_ATTRIBUTE_BYTES",),
}
_RESULTS = {
    api.Result: "every function but `diff`",
    InferredTypes: "`types`",
    api.Verification: "`verify`",
    Difference: "`diff`",
}
_PARTS = (Diagnostic, Position, Stub, api.Bounds, Finding, Coverage, Verdict)


def _table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    columns = heading.split(", ")
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    head = f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|"
    return "\n".join([head, *(f"| {line} |" for line in lines)])


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _commands() -> Iterator[str]:
    jobs, flags = [], []
    for name, command in cli.main.commands.items():
        context = click.Context(command)
        usage = " ".join(["twfgen", name, *command.collect_usage_pieces(context)[1:]])
        # The examples are left to `--help`.
        jobs.append((f"`{usage}`", one_line((command.help or "").split("\b")[0])))
        for parameter in command.params:
            record = parameter.get_help_record(context)
            if record and isinstance(parameter, click.Option):
                flags.append((f"`{name}`", f"`{record[0]}`", one_line(record[1])))
    yield _table("Command, Job", jobs)
    yield _table("Command, Option, Effect", flags)


def _directives() -> Iterator[str]:
    yield "Each is a comment, `# twfgen: ...`, on a line of its own."
    rows = ((f"`{e.form}`", e.place, e.meaning) for e in DIRECTIVES.values())
    yield _table("Directive, Above, Meaning", rows)


def _type_spellings() -> Iterator[str]:
    yield "Other names for the [built-in types](types.md#on-the-wire)."
    names = defaultdict(list)
    for name, meant in SCALARS.items():
        names[meant].append(name)
    rows = ((f"`{e[0]}`", _as_code(e[1:])) for e in names.values() if e[1:])
    yield _table("Type, Other spellings", rows)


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


def _source(pattern: str) -> list[ast.stmt]:
    return statements_of(_PACKAGE.glob(pattern))


def _run_limits() -> Iterator[str]:
    yield (
        "What generated code [keeps within](failures.md#the-servers-limits). "
        "The first three are [settings](#settings)."
    )
    rows = []
    for module, names in _RUN_LIMITS.items():
        values = vars(import_module(f"twfgen.runtime.workflow.{module}"))
        texts = dict(described_names(_source(f"runtime/workflow/{module}.py")))
        rows += [(_amount(values[name]), texts[name]) for name in names]
    yield _table("Limit, Meaning", rows)


def _amount(limit: int | dict[str, int]) -> str:
    if isinstance(limit, dict):
        return ", ".join(f"{most:,} {kind}" for kind, most in limit.items())
    return f"{limit:,}"


def _make_targets() -> Iterator[str]:
    makefile = (_PACKAGE / "templates/Makefile.j2").read_text("utf-8")
    found = re.findall(r"((?:^# .*\n)+)([\w-]+): ?(?!=)", makefile, re.MULTILINE)
    rows = ((f"`make {name}`", one_line(text.replace("#", ""))) for text, name in found)
    yield _table("Command, Job", rows)


def _flag(action: argparse.Action) -> str:
    value = action.metavar or action.dest.upper()
    if action.choices:
        value = "|".join(action.choices)
    if action.option_strings:
        return action.option_strings[0] + f" {value}" * (action.nargs != 0)
    return f"[{value}...]" if action.nargs == "*" else f"{value}"


def _worker_process() -> Iterator[str]:
    yield "`[$NAME]` is the environment variable that gives an option its default."
    # argparse has no public way to list what a parser takes.
    [commands] = (
        each
        for each in argument_parser()._actions
        if isinstance(each, argparse._SubParsersAction)
    )
    jobs, taken_by = [], defaultdict(list)
    for command in commands._choices_actions:
        _, *actions = commands.choices[command.dest]._actions
        places = [_flag(each) for each in actions if not each.option_strings]
        jobs.append((f"`{' '.join([command.dest, *places])}`", command.help or ""))
        for each in actions:
            if each.option_strings:
                taken_by[f"`{_flag(each)}`", each.help or ""].append(command.dest)
    yield _table("`python -m PACKAGE`, Job", jobs)
    rows = ((flag, _as_code(by), text) for (flag, text), by in taken_by.items())
    yield _table("Option, Of, Effect", rows)


def _member_table(heading: str, found: Iterable[Member]) -> str:
    return _table(heading, ((f"`{each.usage}`", each.about) for each in found))


def _shown(definition: ast.ClassDef, owner: str) -> Iterator[Member]:
    found = members(definition.body, f"{owner}.")
    return (each for name, each in found.items() if name not in _NOT_FOR_USERS)


def _hooks() -> Iterator[str]:
    yield "The functions of a project's `app.py`."
    # The template happens to parse as Python.
    hooks = members(_source("templates/app.py.j2"))
    yield _member_table("Hook, Job", hooks.values())


def _for_own_code() -> Iterator[str]:
    source = _source("runtime/process/*.py")
    factory = members(class_named("Deployment", source).body, "main_worker.")
    functions = members(source)
    found = [factory["worker"], factory["added_to"], functions["idempotency_key"]]
    yield _member_table("Call, Job", found)


def _client() -> Iterator[str]:
    source = _source("runtime/process/starting.py")
    for name in ("Start", "Run"):
        definition = class_named(name, source)
        yield f"`{name}`: {about(definition)}"
        yield _member_table("Call, Job", _shown(definition, name.lower()))
    yield f"The `options` are {_as_code(StartOptions.__annotations__)}."


def _test_fixtures() -> Iterator[str]:
    source = _source("runtime/testing/**/*.py")
    for owners in _FIXTURES:
        found = (_shown(class_named(name, source), e) for name, e in owners.items())
        yield _member_table("Call, Notes", chain(*found))


def _python_api() -> Iterator[str]:
    yield one_line(api.__doc__)
    offered = (getattr(api, name) for name in api.__all__)
    files = {Path(inspect.getfile(each)) for each in offered}
    functions = members(statements_of(files), "api.")
    names = (name for name in api.__all__ if name in functions)
    yield _member_table("Call, Job", map(functions.__getitem__, names))
    for result, of in _RESULTS.items():
        module = statements_of([Path(inspect.getfile(result))])
        definition = class_named(result.__name__, module)
        yield f"### The result of {of}"
        yield about(definition)
        yield _member_table("Member, Notes", _shown(definition, "result"))
    yield "### Their parts"
    rows = ((f"`{e.__name__}`", _as_code(_fields(e))) for e in _PARTS)
    yield _table("Class, Fields", rows)


def _fields(part: type) -> list[str]:
    computed = (name for name, e in vars(part).items() if isinstance(e, property))
    return [e for e in (*part.__annotations__, *computed) if e not in _NOT_FOR_USERS]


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
    "Type spellings": _type_spellings,
    "Built-ins": _built_ins,
    "Options": _options,
    "Settings": _settings,
    "Size limits": _size_limits,
    "Limits of a run": _run_limits,
    "Make targets": _make_targets,
    "Worker process": _worker_process,
    "Hooks": _hooks,
    "For your own code": _for_own_code,
    "Client": _client,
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
        parts += [f"## {title}", *filter(None, section())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
