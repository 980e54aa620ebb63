"""The commands for operating a workflow and its workers."""

import json
import shlex
from collections.abc import Iterable

from twfgen.analysis.design import Deployment
from twfgen.analysis.program import Program
from twfgen.analysis.resolve.name_patterns import PARAMETER
from twfgen.emit.markup import fenced, one_line
from twfgen.emit.names import Names
from twfgen.emit.placement import Home, worker_deployment
from twfgen.language.types import Type
from twfgen.parser import syntax as s

_RUN = '--workflow-id "$ID"'
_SAMPLES: dict[str, object] = {
    **dict.fromkeys(["int", "number", "float"], 1),
    **dict.fromkeys(["bool", "flag"], True),
    "decimal": "1.00",
    "duration": "PT5S",
    "time": "2030-01-01T09:00:00Z",
    "bytes": "AAAA",
    "null": None,
}
_DEEPEST_RECORD = 3


def _sample(program: Program, type_: Type, within: tuple[str, ...] = ()) -> object:
    if type_.name:
        if type_.name in within or len(within) > _DEEPEST_RECORD:
            return None
        within = (*within, type_.name)
    type_ = program.shape(type_)
    if type_.kind == "record":
        named = program.named.get(type_.name)
        fields = named.fields if named else {}
        return {name: _sample(program, each, within) for name, each in fields.items()}
    if type_.kind not in ("list", "map", "tuple"):
        return _SAMPLES.get(type_.kind, "sample")
    items = [_sample(program, item, within) for item in type_.items]
    if type_.kind == "tuple":
        return items
    items = [item for item in items if item is not None]
    return items if type_.kind == "list" else dict(zip(["key"], items, strict=False))


def _word(text: str) -> str:
    """One word of shell, in which each `{param}` is the shell variable of that name."""
    parts = PARAMETER.split(one_line(text))
    return "".join(
        f'"${part}"' if position % 2 else shlex.quote(part)
        for position, part in enumerate(parts)
        if part
    )


def _parameters(templates: Iterable[str | None]) -> list[str]:
    return sorted({name for t in templates for name in PARAMETER.findall(t or "")})


def _param_flags(*templates: str | None) -> str:
    return "".join(f' --param {name}="${name}"' for name in _parameters(templates))


def _setting_up(namespace: str | None, *others: str | None) -> list[str]:
    return [
        *(f"{name}=sample" for name in _parameters([namespace, *others])),
        f"export TEMPORAL_NAMESPACE={_word(namespace or 'default')}",
    ]


def worker_command(names: Names, deployment: Deployment) -> str:
    package = names.settings.package
    flags = _param_flags(deployment.namespace, deployment.task_queue)
    if worker_deployment(package, deployment):
        flags += ' --build-id "$BUILD"'
    return f"python -m {package} worker {shlex.quote(deployment.name)}{flags}"


def ramp(names: Names, deployment: Deployment, name: str) -> str:
    command = "temporal worker deployment"
    target = f'--deployment-name {name} --build-id "$BUILD"'
    return fenced(
        "sh",
        [
            *_setting_up(deployment.namespace, deployment.task_queue),
            "# Start the new build beside the old one. It gets no work yet.",
            "BUILD=$(git rev-parse --short HEAD)",
            f"{worker_command(names, deployment)} &",
            "# Once it polls, give it a tenth of the new runs. Skip this for a first build.",
            f"{command} set-ramping-version {target} --percentage 10 --yes",
            "# Give it all of them. With an older build's ID, this rolls back.",
            f"{command} set-current-version {target} --yes",
            "# Stop the workers of an old build when this shows it as drained.",
            f"{command} describe --name {name}",
        ],
    )


class Runbook:
    def __init__(self, names: Names, workflow: s.Workflow, home: Home) -> None:
        self.names, self.workflow, self.home = names, workflow, home

    def _inputs(self, routine: s.Routine, flag: str = "") -> str:
        program = self.names.program
        samples = (
            _sample(program, program.types[parameter])
            for parameter in self.names.declared(routine)
        )
        return "".join(f" {flag}{shlex.quote(json.dumps(each))}" for each in samples)

    def starting(self, command_name: str | None) -> str:
        namespace, queue, _ = self.home
        lines = _setting_up(namespace, queue)
        if command_name:
            start = f"python -m {self.names.settings.package} start {command_name}"
            start += self._inputs(self.workflow) + _param_flags(namespace, queue)
            lines.append(f'ID=$({start}{"" if queue else " --task-queue QUEUE"})')
        return fenced("sh", lines)

    def messaging(self) -> str:
        verbs = {"signal": "signal", "query": "query", "update": "update execute"}
        return fenced(
            "sh",
            (
                f"temporal workflow {verbs[handler.kind]} {_RUN} --name {handler.name}"
                + self._inputs(handler, "--input ")
                for handler in self.workflow.handlers
            ),
        )

    def inspecting(self) -> str:
        running = f'WorkflowType="{self.workflow.name}" AND ExecutionStatus="Running"'
        history = f"{self.names.settings.tests_dir}/histories"
        lines = [
            "# The open runs.",
            f"temporal workflow list --query {shlex.quote(running)}",
            "# Pending activities, with their attempts and last failure.",
            f"temporal workflow describe {_RUN}",
            f"# Its history. Saved under {one_line(history)}, the tests replay it.",
            f"temporal workflow show {_RUN} --output json",
        ]
        if self.home.task_queue:
            queue = _word(self.home.task_queue)
            lines.append("# If nothing moves: is a worker polling?")
            lines.append(f"temporal task-queue describe --task-queue {queue}")
        return fenced("sh", lines)

    def stopping(self, compensates: bool) -> str:
        undone = ", after its compensations" if compensates else ""
        left = " No compensation runs." if compensates else ""
        again = " Compensated steps are not redone." if compensates else ""
        return fenced(
            "sh",
            [
                f"# End the run{undone}.",
                f"temporal workflow cancel {_RUN}",
                f"# End it at once, with no worker needed.{left}",
                f'temporal workflow terminate {_RUN} --reason "why"',
                f"# Go on from its last workflow task, as a new run.{again}",
                f'temporal workflow reset {_RUN} --type LastWorkflowTask --reason "why"',
            ],
        )
