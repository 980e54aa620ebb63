"""`calls.py`: a typed wrapper for each way that a design calls something."""

from collections.abc import Callable, Mapping
from typing import Literal

from twfgen import ir
from twfgen.emit import literals, source
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import string
from twfgen.emit.output import Files
from twfgen.emit.python.expressions import LateFields
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.python.options import Context, option_keywords
from twfgen.language.options import KEYS
from twfgen.settings import RETRY_PROFILES

Way = Literal[
    "run", "start", "detach", "undo", "signal", "request", "request_detached", "send"
]
"""The last three are made by a sync Nexus operation, as a client."""

_OPTION_NAMES = {"memo", "cancellation_type", "id", *(e.keyword for e in KEYS.values())}
_CONTEXTS: dict[str, Context] = {"workflow": "child", "operation": "nexus"}


def queue_function(names: Names, callee: ir.Signature) -> str:
    """The function in `ids.py` that fills a callee's default task queue."""
    return f"{names.of(callee)}{'_activity' * (callee.kind == 'activity')}_queue"


def default_keywords(
    names: Names, callee: ir.Signature, context: Context, ids: str = "ids"
) -> dict[str, str]:
    """A callee's ID and default options, where its parameters are in scope."""
    arguments = ", ".join(names.parameters(callee))
    keywords = (
        {"id": f"{ids}.{names.of(callee)}({arguments})"} if callee.id_scheme else {}
    )
    return keywords | option_keywords(
        callee.options,
        context,
        lambda _: f"{ids}.{queue_function(names, callee)}({arguments})",
    )


def has_close_timeout(options: Mapping[str, object]) -> bool:
    return "start_to_close_timeout" in options or "schedule_to_close_timeout" in options


class Calls:
    """Wrappers are written as bodies ask for them, beside the callee's models."""

    def __init__(self, names: Names, late: LateFields = ()) -> None:
        self.names, self.late = names, late
        packages = [each.name for each in names.system.packages]
        self._profiles = {**RETRY_PROFILES, **names.settings.retry_profiles}
        self._wrappers: dict[tuple[ir.Signature, Way], str] = {}
        self._texts: dict[str, list[str]] = {}
        self._policies: dict[str, dict[str, str]] = {
            package: {} for package in packages
        }
        self._spaces = {package: NameSupply() for package in packages}
        self._prefixes = {e: names.module(e).rpartition(".")[2] + "_" for e in packages}

    def alias(self, module: str, package: str, within: str) -> str:
        return module if package == within else self._prefixes[package] + module

    def origins(self, within: str) -> dict[str, ImportSource]:
        """The modules that a body in this package may name."""
        origins = {"helpers": ImportSource(self.names.module(within, "helpers"))}
        for package in self._spaces:
            for module in ("calls", "ids"):
                origin = ImportSource(self.names.module(package, f"_{module}"))
                origins[self.alias(module, package, within)] = origin
        return origins

    def wrapper(self, callee: ir.Signature, way: Way, within: str) -> str:
        package = callee.package
        if (callee, way) not in self._wrappers:
            is_child = callee.kind == "workflow" and way in ("run", "start", "detach")
            words = [
                way * (way != "run"),
                "child" * is_child,
                callee.owner,
                callee.name,
            ]
            name = self._spaces[package].claim(
                "_".join(map(snake, filter(None, words)))
            )
            self._wrappers[callee, way] = name
            self._texts.setdefault(package, []).append(self._write(name, callee, way))
        return f"{self.alias('calls', package, within)}.{self._wrappers[callee, way]}"

    def keywords(
        self,
        callee: ir.Signature,
        options: ir.Options,
        is_client: bool,
        within: str,
        spell: Callable[[ir.Format], str],
    ) -> dict[str, str]:
        """A call's own options."""
        context = "client" if is_client else _CONTEXTS.get(callee.kind, "activity")
        keywords = option_keywords(options, context, spell)
        if "retry_policy" in keywords:
            keywords["retry_policy"] = f"calls.{self._policy(options, within)}"
        return keywords

    def _policy(self, options: ir.Options, within: str) -> str:
        """The constant for a retry policy, named after its profile or its limit."""
        policy, named = options["retry_policy"], self._policies[within]
        assert isinstance(policy, Mapping)
        value = option_keywords({"retry_policy": policy}, "activity", str)[
            "retry_policy"
        ]
        if value not in named:
            limit = policy.get("maximum_attempts")
            words = (
                "once" if limit == 1 else f"{limit} times" if limit else "without limit"
            )
            words = next(
                (n for n, each in self._profiles.items() if each == policy), words
            )
            named[value] = self._spaces[within].claim(snake(f"retry {words}")).upper()
            self._texts.setdefault(within, [])
        return named[value]

    def files(self) -> Files:
        names, files = self.names, {}
        summary = ["Typed calls, each with its callee's ID scheme and default options."]
        for package, wrappers in self._texts.items():
            constants = (
                f"{name} = {value}" for value, name in self._policies[package].items()
            )
            body = "\n\n\n".join(["\n".join(constants), *wrappers])
            files[names.path(names.module(package, "_calls"))] = source.python_file(
                names, summary, body, {"ids": self.origins(package)["ids"]}
            )
        return files

    def _defaults(self, callee: ir.Signature, way: Way) -> dict[str, str]:
        if callee.kind == "operation":
            return {}
        is_client = way.startswith("request")
        context = "client" if is_client else _CONTEXTS.get(callee.kind, "activity")
        defaults, options = (
            default_keywords(self.names, callee, context),
            callee.options,
        )
        if callee.kind == "activity" and not has_close_timeout(defaults):
            timeout = literals.duration(self.names.settings.activity_timeout)
            defaults = {"start_to_close_timeout": timeout, **defaults}
        if way == "undo":
            options = {"retry_policy": self._profiles["standard"], **options}
        if "retry_policy" in options:
            defaults["retry_policy"] = self._policy(options, callee.package)
        return defaults

    def _write(self, name: str, callee: ir.Signature, way: Way) -> str:
        names = self.names
        extra = NameSupply(names.parameters(callee)).claim
        given = [string(callee.name), f"[{', '.join(names.parameters(callee))}]"]
        leading: dict[str, str] = {}
        if way == "signal":
            leading, function, options = (
                {extra("target"): "SignalTarget"},
                "signal_workflow",
                "",
            )
            given = [*leading, *given]
        elif way in ("send", "request", "request_detached"):
            request = extra("request")
            method = {"send": "signal", "request": "execute"}.get(way, "detach")
            function, options = f"{request}.{method}", "ClientOptions" * (way != "send")
            if way == "send":
                leading = {extra("workflow_id"): "str", extra("run_id"): "str | None"}
            given, leading = [*leading, *given], {
                request: "OperationRequest",
                **leading,
            }
        elif callee.kind == "operation":
            leading, function, options = (
                {extra("endpoint"): "str"},
                f"{way}_operation",
                "NexusOptions",
            )
            given = [*leading, string(callee.owner), given[0], self._input(callee)]
        elif callee.kind == "activity":
            function, options = "run_activity", "ActivityOptions"
        else:
            function, options = f"{way}_child", "ChildOptions"

        has_result = way in ("run", "start", "request")
        result = names.annotation(callee.result) if has_result else "None"
        given += [result] * has_result
        parameters = [
            *(f"{k}: {kind}" for k, kind in leading.items()),
            *names.signature(callee),
        ]
        if options:
            if _OPTION_NAMES.intersection([*leading, *names.parameters(callee)]):
                parameters.append("/")
            parameters.append(f"**call_options: Unpack[{options}]")
            entries = "".join(
                f'"{k}": {v}, ' for k, v in self._defaults(callee, way).items()
            )
            given.append(f"{{{entries}**call_options}}" if entries else "call_options")
        header = f"def {name}({', '.join(parameters)})"
        if way == "undo":
            given += ["persists=True"] * ("retry_policy" not in callee.options)
            return f"{header} -> Compensation:\n    return Compensation({', '.join(given)})"
        is_checked = has_result and callee.result_is_checked
        if way == "start":
            given += ["needed=True"] * is_checked
            result, is_checked = f"ChildRun[{result}]", False
        # One that runs in a workflow counts as sync: its handler may be an older one.
        given += ["is_sync=True"] * (way == "detach" and callee.is_sync)
        made = f"await {function}({', '.join(given)})"
        if is_checked:
            value, label = extra("result"), string(f"the result of {callee.name}")
            made = f"{value} = {made}\n    return need({value}, {label})"
        elif result != "None":
            made = f"return {made}"
        return f"async {header} -> {result}:\n    {made}"

    def _input(self, operation: ir.Signature) -> str:
        names, record = self.names, operation.input.name
        given = names.parameters(operation)
        if len(given) < 2:
            return given[0] if given else "None"
        pairs = zip(operation.parameters, given, strict=True)
        entries = (f"{names.field(record, each.name)}={name}" for each, name in pairs)
        return f"{names.model(record)}({', '.join(entries)})"
