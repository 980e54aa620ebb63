"""client.py: a typed starter and a typed run for each workflow."""

from twfgen.analysis.design import Package
from twfgen.emit import literals, source
from twfgen.emit.aliases import Aliases
from twfgen.emit.imports import Origin
from twfgen.emit.names import Names, Namespace, snake
from twfgen.emit.options import option_keywords
from twfgen.emit.output import Files, OutputFile
from twfgen.emit.placement import Placement
from twfgen.parser import syntax as s

_MEMBERS_OF_RUN = ("handle", "id", "result")


def client_files(names: Names, placement: Placement) -> Files:
    files: Files = {}
    packages = names.program.design.packages
    unnamed = next((package for package in packages if not package.name), None)
    for package in [unnamed, *(each for each in packages if each.name)]:
        workflows = placement.startable(package.workflows) if package else []
        if workflows or package is unnamed:
            text = _ClientModule(names, placement, package, workflows).text()
            files[names.path(names.module(package, "client"))] = OutputFile(text)
    return files


def run_class(names: Names, workflow: s.Workflow) -> str:
    name = f"{names.class_of(workflow)}Run"
    while name in names.classes:
        name += "_"
    return name


def run_methods(workflow: s.Workflow) -> dict[s.Handler, str]:
    space, methods = Namespace(), {}
    for handler in workflow.handlers:
        name = snake(handler.name)
        methods[handler] = space.claim(f"{name}_" if name in _MEMBERS_OF_RUN else name)
    return methods


class _ClientModule:
    def __init__(
        self,
        names: Names,
        placement: Placement,
        package: Package | None,
        workflows: list[s.Workflow],
    ) -> None:
        self.names, self.placement = names, placement
        self.package, self.workflows = package, workflows
        self.functions = {names.of(workflow) for workflow in workflows}
        runs = {run_class(names, workflow) for workflow in workflows}
        self.borrowed = Aliases(names, self.functions | runs)
        self.borrowed.origins["ids"] = Origin(names.module(package, "_ids"))

    def text(self) -> str:
        at_top = self.package is None or not self.package.name
        parts = [self._connect()] if at_top else []
        for workflow in self.workflows:
            parts += [self._run(workflow), self._starter(workflow)]
        summary = ["Typed starters and runs, for code outside workflows."]
        if self.workflows:
            example = f"{self.names.of(self.workflows[0])}(...)"
            summary += [
                "",
                f"`await {example}.start(client)` gives a run, with a method for each",
                "message. There are also `execute`, `find`, `with_start` and `schedule`.",
            ]
        body = "\n\n\n".join(parts)
        return source.module(self.names, summary, body, self.borrowed.origins)

    def _connect(self) -> str:
        name = "connect"
        while name in self.functions:
            name += "_"
        return source.render(
            self.names.settings,
            "connect.py.j2",
            name=name,
            package=self.names.settings.package,
            client=self.borrowed.name("temporalio.client", "Client"),
            connect_client=self.borrowed.own("_connecting", "connect_client"),
            converter=self.borrowed.data_converter(),
            namespaces=", ".join(map(literals.string, self.placement.namespaces)),
        ).rstrip()

    def _result(self, routine: s.Routine) -> str:
        return self.names.annotation(self.names.program.results[routine])

    def _run(self, workflow: s.Workflow) -> str:
        result, base = self._result(workflow), self.borrowed.own("_starting", "Run")
        lines = [
            f"class {run_class(self.names, workflow)}({base}[{result}]):",
            f"    _result_type = {result}",
        ]
        for handler, method in run_methods(workflow).items():
            lines += ["", *self._message(handler, method)]
        return "\n".join(lines)

    def _message(self, handler: s.Handler, method: str) -> list[str]:
        is_signal = handler.kind == "signal"
        result = "None" if is_signal else self._result(handler)
        signature = ", ".join(["self", *self.names.signature(handler)])
        arguments = [literals.string(handler.name)] + ([] if is_signal else [result])
        arguments += self.names.parameters(handler)
        call = f"await self._{handler.kind}({', '.join(arguments)})"
        lines = [f"    async def {method}({signature}) -> {result}:"]
        description = self.names.program.design.options[handler].get("description")
        if isinstance(description, str) and any(map(str.isalnum, description)):
            lines.append(literals.docstring([description], " " * 8))
        return [*lines, f"        {call if result == 'None' else f'return {call}'}"]

    def _starter(self, workflow: s.Workflow) -> str:
        names, function = self.names, self.names.of(workflow)
        start, run = self.borrowed.own("_starting", "Start"), run_class(names, workflow)
        passed = ", ".join(names.parameters(workflow))
        arguments = [run, literals.string(workflow.name), f"[{passed}]"]
        keywords = {"id": f"ids.{function}({passed})"} if workflow.id_scheme else {}
        home = self.placement.home(workflow)
        if home.certain and home.task_queue:
            keywords["task_queue"] = literals.string(home.task_queue)
        keywords |= option_keywords(
            names.program.design.options[workflow],
            "client",
            lambda _: f"ids.{function}_queue({passed})",
        )
        if "task_queue" not in keywords and (hosts := self.placement.hosts(workflow)):
            queues = dict.fromkeys(literals.string(each.task_queue) for each in hosts)
            keywords["hosts"] = f"[{', '.join(queues)}]"
        arguments += [f"{key}={value}" for key, value in keywords.items()]
        signature = ", ".join(names.signature(workflow))
        return (
            f"def {function}({signature}) -> {start}[{run}]:\n"
            f"    return {start}({', '.join(arguments)})"
        )
