"""`calls.py`, with a typed wrapper for each way that a design calls something, and
`ids.py`, with a function for each ID scheme and each task queue that arguments fill."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import call, list_of, string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.expressions import LateFields, Speller
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import OWN_MODULES, Names, NameSupply, snake
from twfgen.emit.python.options import Context, option_keywords
from twfgen.language.options import KEYS
from twfgen.settings import RETRY_PROFILES

Way = Literal[
    "run", "start", "detach", "undo", "signal", "request", "request_detached", "send"
]
BY_A_CLIENT = ("request", "request_detached", "send")
"""The ways of a sync Nexus operation."""


class _Form(NamedTuple):
    """What a wrapper calls, the type of its options, and the types of the parameters
    that come before the callee's."""

    function: str
    options: str = ""
    leading: Mapping[str, str] = {}


_REQUEST = {"request": "OperationRequest"}
_FORMS = {
    "activity": _Form("run_activity", "ActivityOptions"),
    "workflow": _Form("{way}_child", "ChildOptions"),
    "operation": _Form("{way}_operation", "NexusOptions", {"endpoint": "str"}),
    "signal": _Form("signal_workflow", "", {"target": "SignalTarget"}),
    "request": _Form("{request}.execute", "ClientOptions", _REQUEST),
    "request_detached": _Form("{request}.detach", "ClientOptions", _REQUEST),
    "send": _Form(
        "{request}.signal",
        "",
        _REQUEST | {"workflow_id": "str", "run_id": "str | None"},
    ),
}
"""By the way of the call, or else by the kind of its callee."""

_OPTION_NAMES = {"memo", "cancellation_type", "id", "is_local"}
_OPTION_NAMES |= {each.keyword for each in KEYS.values()}
_CONTEXTS: dict[str, Context] = {"workflow": "child", "operation": "nexus"}


def _context(callee: ir.Signature, way: Way) -> Context:
    return "client" if way in BY_A_CLIENT else _CONTEXTS.get(callee.kind, "activity")


def _queue_function(names: Names, callee: ir.Signature) -> str:
    """The function in `ids.py` that fills a callee's default task queue."""
    return f"{names.of(callee)}{'_activity' * (callee.kind == 'activity')}_queue"


def default_keywords(
    names: Names, callee: ir.Signature, context: Context, ids: str = "ids"
) -> dict[str, str]:
    """A callee's ID and default options, where its parameters are in scope."""

    def filled(function: str) -> str:
        return call(f"{ids}.{function}", *names.parameters(callee))

    own = {"id": filled(names.of(callee))} if callee.id_scheme else {}
    return own | option_keywords(
        callee.options, context, lambda _: filled(_queue_function(names, callee))
    )


def has_close_timeout(options: Mapping[str, object]) -> bool:
    return "start_to_close_timeout" in options or "schedule_to_close_timeout" in options


def _own_modules(names: Names, package: str) -> dict[str, ImportSource]:
    return {
        name: ImportSource(names.module(package, module))
        for name, module in OWN_MODULES.items()
    }


class Calls:
    """Wrappers are written as bodies ask for them, beside the callee's models."""

    def __init__(self, names: Names, late: LateFields = ()) -> None:
        self.names, self.late = names, late
        packages = [each.name for each in names.system.packages]
        self._profiles = {**RETRY_PROFILES, **names.settings.retry_profiles}
        self._wrappers: dict[tuple[ir.Signature, Way], str] = {}
        self._texts: dict[str, list[str]] = {each: [] for each in packages}
        self._policies: dict[str, dict[str, str]] = {each: {} for each in packages}
        self._spaces = {package: NameSupply() for package in packages}
        self.origins = {each: _own_modules(names, each) for each in packages}
        """By package, the modules that its bodies so far may name."""
        self._default_timeout = literals.duration(names.settings.activity_timeout)

    def alias(self, module: str, package: str, within: str) -> str:
        """What a body in the package `within` calls a package's `calls` or `ids`."""
        if package == within:
            return module
        name = self.names.module_aliases[package, module]
        self.origins[within][name] = self.origins[package][module]
        return name

    def wrapper(self, callee: ir.Signature, way: Way, within: str) -> str:
        package = callee.package
        if (callee, way) not in self._wrappers:
            is_child = callee.kind == "workflow" and way in ("run", "start", "detach")
            prefixes = way * (way != "run"), "child" * is_child
            words = *prefixes, callee.owner, callee.name
            wanted = "_".join(map(snake, filter(None, words)))
            name = self._wrappers[callee, way] = self._spaces[package].claim(wanted)
            self._texts[package].append(self._write(name, callee, way))
        return f"{self.alias('calls', package, within)}.{self._wrappers[callee, way]}"

    def keywords(
        self,
        callee: ir.Signature,
        options: ir.Options,
        way: Way,
        within: str,
        spell: Callable[[ir.Format], str],
    ) -> dict[str, str]:
        """A call's own options."""
        keywords = option_keywords(options, _context(callee, way), spell)
        if "retry_policy" in keywords:
            keywords["retry_policy"] = f"calls.{self._policy(options, within)}"
        return keywords

    def _policy(self, options: ir.Options, within: str) -> str:
        """The constant for a retry policy, named after its profile or its limit."""
        policy, named = options["retry_policy"], self._policies[within]
        assert isinstance(policy, Mapping)
        [value] = option_keywords({"retry_policy": policy}, "activity").values()
        if value not in named:
            limit = policy.get("maximum_attempts")
            times = "once" if limit == 1 else f"{limit} times"
            profiles = (name for name, each in self._profiles.items() if each == policy)
            words = next(profiles, times if limit else "without limit")
            if kinds := policy.get("non_retryable_error_types"):
                assert isinstance(kinds, tuple)
                words += f" unless {'final' if kinds[2:] else ' or '.join(kinds)}"
            named[value] = self._spaces[within].claim(snake(f"retry {words}")).upper()
        return named[value]

    def calls_module(self, package: str) -> OutputFile | None:
        """Whole only once every body has been written."""
        parts = [f"{name} = {value}" for value, name in self._policies[package].items()]
        parts += self._texts[package]
        summary = ["Typed calls, each with its callee's ID scheme and default options."]
        own = dict.fromkeys(self._policies[package].values())
        module = PythonModule(self.names, own | {"ids": self.origins[package]["ids"]})
        return module.file(summary, "\n".join(parts)) if parts else None

    def ids_module(self, package: ir.PackageDef) -> OutputFile | None:
        callees = [each.signature for each in package.workflows + package.activities]
        callees += (e for e in package.externals if e.kind in ("workflow", "activity"))
        body = "\n".join(text for each in callees for text in self._id_functions(each))
        summary = [
            "Workflow IDs and task queues, as every caller and starter spells them."
        ]
        return PythonModule(self.names).file(summary, body) if body else None

    def _id_functions(self, callee: ir.Signature) -> Iterator[str]:
        names, queue = self.names, callee.options.get("task_queue")
        if callee.id_scheme:
            yield self._id_function(names.of(callee), callee, callee.id_scheme)
        if isinstance(queue, ir.Format):
            yield self._id_function(_queue_function(names, callee), callee, queue)

    def _id_function(self, name: str, callee: ir.Signature, template: ir.Format) -> str:
        names = self.names
        spell = Speller(names, names.parameter_variables(callee).__getitem__, self.late)
        header = call(f"def {name}", *names.signature(callee))
        return f"{header} -> str:\n    return {spell(template)}"

    def _defaults(self, callee: ir.Signature, way: Way) -> dict[str, str]:
        if callee.kind == "operation":
            return {}
        defaults = default_keywords(self.names, callee, _context(callee, way))
        options = callee.options
        if callee.kind == "activity" and not has_close_timeout(defaults):
            defaults = {"start_to_close_timeout": self._default_timeout, **defaults}
        if way == "undo":
            options = {"retry_policy": self._profiles["standard"], **options}
        if "retry_policy" in options:
            defaults["retry_policy"] = self._policy(options, callee.package)
        return defaults

    def _write(self, name: str, callee: ir.Signature, way: Way) -> str:
        names, arguments = self.names, self.names.parameters(callee)
        function, options, leading = _FORMS.get(way) or _FORMS[callee.kind]
        claim = NameSupply(arguments).claim
        own = {each: claim(each) for each in leading}
        given = [own[each] for each in leading if each != "request"]
        if callee.kind == "operation" and way not in BY_A_CLIENT:
            given += [string(callee.owner), string(callee.name), self._input(callee)]
        else:
            given += [string(callee.name), list_of(arguments)]
        has_result = way in ("run", "start", "request")
        result = names.annotation(callee.result) if has_result else "None"
        given += [result] * has_result
        parameters = [f"{own[each]}: {kind}" for each, kind in leading.items()]
        parameters += names.signature(callee)
        if options:
            if _OPTION_NAMES.intersection([*own.values(), *arguments]):
                parameters.append("/")
            parameters.append(f"**call_options: Unpack[{options}]")
            defaults = self._defaults(callee, way)
            entries = "".join(f'"{key}": {value}, ' for key, value in defaults.items())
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
        made = call(f"await {function.format(way=way, **own)}", *given)
        if is_checked:
            value, label = claim("result"), string(f"the result of {callee.name}")
            made = f"{value} = {made}\n    return need({value}, {label})"
        elif result != "None":
            made = f"return {made}"
        return f"async {header} -> {result}:\n    {made}"

    def _input(self, operation: ir.Signature) -> str:
        given = self.names.parameters(operation)
        if len(given) < 2:
            return given[0] if given else "None"
        pairs = zip(operation.parameters, given, strict=True)
        return self.names.record(operation.input.name, {e.name: n for e, n in pairs})
