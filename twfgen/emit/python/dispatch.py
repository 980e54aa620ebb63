"""The part of a released workflow's module that chooses each run's version."""

from collections.abc import Mapping, Sequence

from twfgen import ir
from twfgen.emit import source
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.lines import function, indented
from twfgen.emit.python.names import Names, snake
from twfgen.emit.release_facts import VersionArm

_FORWARDING = {"signal": "await", "query": "return", "update": "return await"}


def dropped_workflow_module(
    names: Names, workflow: str, class_name: str, arms: Sequence[VersionArm]
) -> OutputFile:
    dispatch = Dispatch(names, workflow, class_name, arms)
    summary = [f"The {workflow} workflow, which only releases still have."]
    body = "\n".join(dispatch.lines({}, {}))
    return source.python_file(names, summary, body, dispatch.origins, sandboxed=True)


class Dispatch:
    """`arms` has the newest first. A workflow that was never released has none."""

    def __init__(
        self, names: Names, workflow: str, class_name: str, arms: Sequence[VersionArm]
    ) -> None:
        self._names, self._workflow, self._class = names, workflow, class_name
        self._arms = arms
        self._taken = {method for arm in arms for method in arm.handlers.values()}
        self.origins: dict[str, ImportSource] = {}
        self._forwards = any(arm.frozen or arm.number > 1 for arm in arms)
        """Whether the registered class only forwards, to a class for each version."""
        self._design_class = self._free(f"Current{class_name}")
        self._table = self._free("VERSIONS")

    def heading(self) -> list[str]:
        """Of the design's class."""
        if self._forwards:
            return [f"class {self._design_class}:"]
        return [*self._choice(), *self._registered_heading()]

    def opening(self) -> list[str]:
        """The first lines of that class's `__init__`, if it takes no arguments."""
        return ["self._pinned = _pin()"] if self._arms and not self._forwards else []

    def decorators(self) -> list[str]:
        """If it does, they may be a newer version's, and are not to be checked yet."""
        if not self.opening():
            return []
        return [f"@{self._support('pinned_first')}(_pin)"]

    def _registered_heading(self) -> list[str]:
        name = string(self._workflow)
        return [
            f"@workflow.defn(name={name}, failure_exception_types=[BadPayload])",
            f"class {self._class}:",
        ]

    def _free(self, name: str) -> str:
        while name in self._taken or name in self._names.classes:
            name += "_"
        return name

    def _support(self, name: str) -> str:
        local = self._free(name)
        self.origins[local] = ImportSource(self._names.module(None, "_versions"), name)
        return local

    def _code(self, arm: VersionArm) -> str:
        if arm.frozen is None:
            return self._design_class
        alias = self._free(f"version_{arm.number}")
        self.origins[alias] = ImportSource(arm.frozen.module)
        return f"{alias}.{arm.frozen.name}"

    def lines(
        self, attributes: Mapping[ir.Var, str], decorators: Mapping[str, str]
    ) -> list[str]:
        """They follow the design's class, whose handlers have these decorators."""
        if not self._forwards:
            return []
        state = {
            name: self._names.annotation(each.type) for each, name in attributes.items()
        }
        return ["", *self._choice(), *self._registered_class(state, decorators)]

    def _choice(self) -> list[str]:
        if not self._arms:
            return []
        version = self._support("Version")
        entries = ", ".join(f"{version}({self._entry(arm)})" for arm in self._arms)
        return [
            f"MINIMUM_VERSION = {self._arms[-1].number}",
            f"CURRENT_VERSION = {self._arms[0].number}",
            f"{self._table} = [{entries}]",
            "",
            "",
            *self._pin(version),
            "",
            "",
        ]

    def _entry(self, arm: VersionArm) -> str:
        arguments = [str(arm.number), string(arm.marker)]
        if self._forwards:
            arguments.append(self._code(arm))
        tables = {"handlers": self._forwards and arm.handlers, "children": arm.children}
        for keyword, table in tables.items():
            if table:
                pairs = (f"{string(key)}: {string(table[key])}" for key in table)
                arguments.append(f"{keyword}={{{', '.join(pairs)}}}")
        return ", ".join([*arguments, *["has_silent_runs=True"] * arm.has_silent_runs])

    def _pin(self, version: str) -> list[str]:
        candidates = self._support("open_to_this_run")
        body = [
            f"for version in {candidates}({self._table}):",
            "    if workflow.patched(version.marker):",
            "        return version",
        ]
        if self._arms[-1].number == 1:
            body += [
                "# A run with no marker began before the first release added one.",
                "# Replay stops a run that has a marker from elsewhere.",
                f"return {self._table}[-1]",
            ]
        else:
            body.append(f"return {self._support('UNKNOWN')}")
        docs = ["A run records one marker as it starts, and keeps that version."]
        return function(f"def _pin() -> {version}:", body, docs)

    def _registered_class(
        self, state: Mapping[str, str], decorators: Mapping[str, str]
    ) -> list[str]:
        newest = self._code(self._arms[0])
        run = self._support("VersionedRun")
        members = [
            ['"""Passes each run, and all that is sent to it, to its own version."""'],
            self._forwarder(
                "@workflow.init",
                f"{newest}.run",
                "def __init__",
                f"self._pinned = {run}({self._table}, _pin, sent)",
            ),
            *self._handlers(state, decorators),
            self._forwarder(
                "@workflow.run",
                f"{newest}.run",
                "async def run",
                "return await self._pinned.run()",
            ),
        ]
        if state:
            declared = [f"{name}: {kind}" for name, kind in state.items()]
            members.insert(1, ["# What a validator can read.", *declared])
        lines = [line for member in members for line in (*indented(member), "")]
        return [*self._registered_heading(), *lines]

    def _handlers(
        self, state: Mapping[str, str], decorators: Mapping[str, str]
    ) -> list[list[str]]:
        methods: dict[str, list[str]] = {}
        taken = set(state)
        for arm in self._arms:
            for handler, method in arm.handlers.items():
                if handler in methods:
                    continue
                kind, _, name = handler.partition(" ")
                own = method
                while own in taken:
                    own = f"{kind}_{snake(own)}"
                taken.add(own)
                call = f"self._pinned.{kind}({string(name)}, sent)"
                methods[handler] = self._forwarder(
                    decorators.get(handler, f"@workflow.{kind}(name={string(name)})"),
                    f"{self._code(arm)}.{method}",
                    f"def {own}" if kind == "query" else f"async def {own}",
                    f"{_FORWARDING[kind]} {call}",
                )
        return list(methods.values())

    def _forwarder(self, role: str, like: str, start: str, line: str) -> list[str]:
        result = "object" if line.startswith("return") else "None"
        return [
            role,
            f"@{self._support('undecoded')}({like})",
            *function(f"{start}(self, *sent: object) -> {result}:", [line]),
        ]
