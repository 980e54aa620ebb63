"""`calls.py`: a typed wrapper for each way that a design calls something."""

from collections.abc import Mapping
from typing import Literal

from twfgen.analysis.design import Options, Package
from twfgen.analysis.directives import retry_profiles
from twfgen.analysis.options import KEYS
from twfgen.emit import literals, source
from twfgen.emit.imports import Origin
from twfgen.emit.literals import string
from twfgen.emit.names import Names, Namespace, snake
from twfgen.emit.options import option_keywords
from twfgen.emit.output import Files, OutputFile
from twfgen.parser import syntax as s

Way = Literal[
    "run", "start", "detach", "undo", "signal", "request", "request_detached", "send"
]
"""The last three are made by a sync Nexus operation, as a client."""

_OPTION_NAMES = {"memo", "cancellation_type", "id"} | {
    key.keyword for key in KEYS.values()
}


def queue_function(names: Names, callee: s.Routine) -> str:
    """The function in `ids.py` that fills a callee's default task queue."""
    kind = "_activity" if isinstance(callee, s.Activity) else ""
    return f"{names.of(callee)}{kind}_queue"


def default_keywords(
    names: Names,
    callee: s.Routine,
    context: Literal["activity", "child", "client"],
    ids: str = "ids",
) -> dict[str, str]:
    """A callee's ID and default options, where its parameters are in scope."""
    arguments = ", ".join(names.parameters(callee))
    keywords = {}
    if isinstance(callee, s.Workflow) and callee.id_scheme:
        keywords["id"] = f"{ids}.{names.of(callee)}({arguments})"
    return keywords | option_keywords(
        names.program.design.options[callee],
        context,
        lambda _: f"{ids}.{queue_function(names, callee)}({arguments})",
    )


def has_close_timeout(options: Mapping[str, object]) -> bool:
    return "start_to_close_timeout" in options or "schedule_to_close_timeout" in options


class Calls:
    """Wrappers are written as bodies ask for them, beside the callee's models."""

    def __init__(self, names: Names) -> None:
        self._names, self._program = names, names.program
        self._design = names.program.design
        self._wrappers: dict[tuple[s.Routine, Way], str] = {}
        self._texts: dict[Package, list[str]] = {}
        self._constants: dict[Package, dict[str, str]] = {}
        self._spaces = {package: Namespace() for package in self._design.packages}
        self._prefixes = {
            package: names.module(package).rpartition(".")[2] + "_"
            for package in self._design.packages
        }

    def alias(self, module: str, package: Package, within: Package) -> str:
        return module if package is within else self._prefixes[package] + module

    def origins(self, within: Package) -> dict[str, Origin]:
        """The modules that a body in this package may name."""
        origins = {"helpers": Origin(self._names.module(within, "helpers"))}
        for package in self._design.packages:
            for module in ("calls", "ids"):
                origin = Origin(self._names.module(package, f"_{module}"))
                origins[self.alias(module, package, within)] = origin
        return origins

    def wrapper(
        self, callee: s.Routine, way: Way, within: Package, of: s.Workflow | None = None
    ) -> str:
        """`of` is the workflow that a signal belongs to."""
        package = self._design.package_of[callee]
        if (callee, way) not in self._wrappers:
            owner: s.Definition | None = of
            if isinstance(callee, s.Operation):
                owner = self._design.service_of[callee]
            words = ["" if way == "run" else way, owner and owner.name, callee.name]
            name = self._spaces[package].claim(
                "_".join(map(snake, filter(None, words)))
            )
            self._wrappers[callee, way] = name
            self._texts.setdefault(package, []).append(self._write(name, callee, way))
        return f"{self.alias('calls', package, within)}.{self._wrappers[callee, way]}"

    def retry_constant(self, options: Options, within: Package) -> str | None:
        """The name of a call's retry policy, if it is one of the named profiles."""
        for profile, policy in self._names.settings.retry_profiles.items():
            if options.get("retry_policy") == policy:
                name = f"RETRY_{snake(profile).upper()}"
                keywords = option_keywords({"retry_policy": policy}, "activity", str)
                line = f"{name} = {keywords['retry_policy']}"
                if (
                    self._constants.setdefault(within, {}).setdefault(name, line)
                    == line
                ):
                    self._texts.setdefault(within, [])
                    return f"calls.{name}"
        return None

    def _body(self, package: Package) -> str:
        constants = "\n".join(self._constants.get(package, {}).values())
        return "\n\n\n".join([constants, *self._texts[package]])

    def files(self) -> Files:
        summary = ["Typed calls, each with its callee's ID scheme and default options."]
        return {
            self._names.path(self._names.module(package, "_calls")): OutputFile(
                source.module(
                    self._names,
                    summary,
                    self._body(package),
                    {"ids": self.origins(package)["ids"]},
                )
            )
            for package in self._texts
        }

    def _write(self, name: str, callee: s.Routine, way: Way) -> str:
        names = self._names
        extra = Namespace(names.parameters(callee)).claim
        result = names.annotation(self._program.results[callee])
        is_needed = callee in self._program.computed_with
        wire = [string(callee.name), f"[{', '.join(names.parameters(callee))}]"]
        leading, options, defaults = {}, "", {}
        if isinstance(callee, s.Handler):
            leading = {extra("target"): "SignalTarget"}
            if way == "send":
                leading = {extra("workflow_id"): "str", extra("run_id"): "str | None"}
            function, wire = "signal_workflow", [*leading, *wire]
            if way == "send":
                request = extra("request")
                leading = {request: "OperationRequest", **leading}
                function = f"{request}.signal"
        elif isinstance(callee, s.Operation):
            leading, options = {extra("endpoint"): "str"}, "NexusOptions"
            service = string(self._design.service_of[callee].name)
            function = f"{way}_operation"
            wire = [*leading, service, wire[0], self._input(callee)]
        elif isinstance(callee, s.Activity):
            function, options = "run_activity", "ActivityOptions"
            defaults = default_keywords(names, callee, "activity")
            if not has_close_timeout(defaults):
                timeout = literals.duration(names.settings.activity_timeout)
                defaults = {"start_to_close_timeout": timeout, **defaults}
        elif way.startswith("request"):
            request = extra("request")
            leading, options = {request: "OperationRequest"}, "ClientOptions"
            function = f"{request}.{'execute' if way == 'request' else 'detach'}"
            defaults = default_keywords(names, callee, "client")
        else:
            function, options = f"{way}_child", "ChildOptions"
            defaults = default_keywords(names, callee, "child")

        persists = way == "undo" and "retry_policy" not in defaults
        if persists:
            standard = {"retry_policy": retry_profiles(names.settings)["standard"]}
            policy = self.retry_constant(standard, self._design.package_of[callee])
            spelled = option_keywords(standard, "activity", str)["retry_policy"]
            defaults["retry_policy"] = policy.partition(".")[2] if policy else spelled
        if way in ("run", "start", "request"):
            wire.append(result)
        else:
            result, is_needed = "None", False
        parameters = [f"{key}: {kind}" for key, kind in leading.items()]
        parameters += names.signature(callee)
        if options:
            if _OPTION_NAMES.intersection([*leading, *names.parameters(callee)]):
                parameters.append("/")
            parameters.append(f"**call_options: Unpack[{options}]")
            entries = "".join(f'"{key}": {value}, ' for key, value in defaults.items())
            wire.append(f"{{{entries}**call_options}}" if entries else "call_options")
        if way == "undo":
            made = f"Compensation({', '.join(wire + ['persists=True'] * persists)})"
            return f"def {name}({', '.join(parameters)}) -> Compensation:\n    return {made}"
        if way == "start":
            wire += ["needed=True"] * is_needed
            result, is_needed = f"ChildRun[{result}]", False
        if way == "detach" and self._is_sync(callee):
            wire.append("is_sync=True")
        made = f"await {function}({', '.join(wire)})"
        if is_needed:
            value, label = extra("result"), string(f"the result of {callee.name}")
            made = f"{value} = {made}\n    return need({value}, {label})"
        elif result != "None":
            made = f"return {made}"
        return f"async def {name}({', '.join(parameters)}) -> {result}:\n    {made}"

    def _is_sync(self, callee: s.Routine) -> bool:
        """One that runs in a workflow counts: its handler may be an older one."""
        return isinstance(callee, s.Operation) and bool(callee.body)

    def _input(self, operation: s.Operation) -> str:
        names = self._names
        parameters = names.parameters(operation)
        if len(parameters) < 2:
            return parameters[0] if parameters else "None"
        record = self._program.inputs[operation].name
        entries = (
            f"{names.field(record, parameter.name)}={name}"
            for parameter, name in zip(
                names.declared(operation), parameters, strict=True
            )
        )
        return f"{names.model(record)}({', '.join(entries)})"
