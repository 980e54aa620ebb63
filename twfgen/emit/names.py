"""The one authority for Python names, module paths and annotations."""

import keyword
import re
from collections.abc import Iterable
from functools import cache

from twfgen.analysis.design import Package
from twfgen.analysis.program import Hole, Program
from twfgen.analysis.resolve.arguments import required_count
from twfgen.emit.imports import LIBRARIES, RUNTIME, Origin, exported_by
from twfgen.emit.literals import typed_literal
from twfgen.emit.support_folder import located
from twfgen.language.types import PROBLEM, Type
from twfgen.parser import syntax as s
from twfgen.settings import Settings

_PYTHON = frozenset(
    [
        *keyword.kwlist,
        "bool",
        "bytes",
        "dict",
        "float",
        "int",
        "list",
        "str",
        "tuple",
        "self",
    ]
)
_EVERYWHERE = frozenset(
    [
        *_PYTHON,
        *LIBRARIES,
        *exported_by(RUNTIME),
        *["calls", "helpers", "ids"],
    ]
)
# Built-ins that bodies call, and what wrappers and starters add to a signature.
_IN_FUNCTIONS = _EVERYWHERE | {
    *["abs", "enumerate", "len", "max", "min", "range", "sum"],
    *["call_options", "ctx", "l", "_"],
}
_IN_MODELS = _PYTHON | {
    *["datetime", "timedelta", "wire"],
    *["construct", "copy", "from_orm", "json", "parse_file", "parse_obj", "parse_raw"],
    *["schema", "schema_json", "update_forward_refs", "validate"],
    *["mro", "register"],
}
_PYDANTIC_MEMBER = re.compile(
    "model_(computed_fields|config|construct|copy|dump|extra|fields|json_schema"
    "|parametrized_name|post_init|rebuild|validate)"
)
IN_CLASSES = _EVERYWHERE | {"run"}
_CLASSES = _EVERYWHERE | {"Activities", "Exception", "I", "O"}
_MODULES = {
    *keyword.kwlist,
    *["activities", "app", "client", "helpers", "models", "releases", "services"],
    *["idempotency", "workers", "workflows"],
}

_SCALARS = {
    "string": "str",
    "number": "int | float",
    "decimal": "Decimal",
    "time": "AwareDatetime",
    "flag": "Truthy",
    "any": "Any",
    "null": "None",
}
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_A_WORD = re.compile(r"[^A-Za-z0-9]+")
_LONGEST_PROSE_NAME = 6


@cache
def snake(name: str) -> str:
    """`GetURL` gives `get_url`. The result never starts with `_` or a digit."""
    words = _NOT_A_WORD.sub("_", _WORD_START.sub("_", name)).strip("_").lower()
    return f"n{words}" if words[:1].isdigit() else words or "unnamed"


def pascal(name: str) -> str:
    words = "".join(word[:1].upper() + word[1:] for word in _NOT_A_WORD.split(name))
    return f"N{words}" if words[:1].isdigit() else words or "Unnamed"


def helper_name(hole: Hole) -> str:
    """What a hole's function is called, unless that name is taken."""
    name = snake(hole.name)
    if hole.kind == "prose":
        return "_".join(name.split("_")[:_LONGEST_PROSE_NAME])
    return name


class Namespace:
    """Hands out names that differ from each other and from reserved ones."""

    def __init__(
        self, taken: Iterable[str] = (), reserved: Iterable[str] = _IN_FUNCTIONS
    ) -> None:
        self._taken = set(taken)
        self._reserved = frozenset(reserved)
        self._next_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or name in self._reserved

    def claim(self, wanted: str, suffix: str = "_") -> str:
        """`wanted`; with `suffix` if that is reserved; numbered if that is taken."""
        stem = name = wanted + suffix if wanted in self._reserved else wanted
        while name in self:
            number = self._next_number[stem] = self._next_number.get(stem, 1) + 1
            name = f"{wanted}{'_' if wanted.islower() else ''}{number}"
        self._taken.add(name)
        return name


class Names:
    """Python names for everything in a design that more than one file mentions."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program, self.settings = program, settings
        self._modules: dict[Package | None, str] = {None: settings.package}
        self._of: dict[s.Definition | Hole, str] = {}
        self._classes: dict[s.Workflow | s.Service, str] = {}
        self._parameters: dict[s.Routine | Hole, tuple[str, ...]] = {}
        self._fields: dict[str, dict[str, str]] = {}
        self._types = {PROBLEM.name: "CaughtFailure"}
        self.origins = {
            **LIBRARIES,
            **{
                name: Origin(self.module(None, module), name)
                for name, (module, _) in exported_by(RUNTIME).items()
            },
        }
        """Names that `source.module` imports for whoever uses them."""

        subpackages = Namespace(reserved=_MODULES)
        for package in program.design.packages:
            folder = (
                f".{subpackages.claim(snake(package.name))}" if package.name else ""
            )
            self._modules[package] = settings.package + folder
        self.classes = Namespace(reserved=_CLASSES)
        """Models, workflows and services share this, so any module can import any."""
        for name, named in program.named.items():
            model = self._types[name] = self.classes.claim(pascal(name), "Model")
            self.origins[model] = Origin(self.module(named.package, "models"), model)
        for package in program.design.packages:
            self._name_definitions(package)
        self._name_holes()

    def _name_definitions(self, package: Package) -> None:
        activities, workflows = Namespace(), Namespace()
        definitions: list[s.Definition] = [*package.activities, *package.workflows]
        for definition in [*definitions, *package.services, *package.externals]:
            if isinstance(definition, s.Activity):
                self._of[definition] = activities.claim(snake(definition.name))
            elif isinstance(definition, s.Workflow):
                self._of[definition] = workflows.claim(snake(definition.name))
                self._name_class(definition, "Workflow", definition.handlers)
            elif isinstance(definition, s.Service):
                self._name_class(definition, "Service", definition.operations)

    def _name_class(
        self, owner: s.Workflow | s.Service, suffix: str, members: Iterable[s.Routine]
    ) -> None:
        name = pascal(owner.name)
        taken = name in self.classes
        self._classes[owner] = self.classes.claim(name + suffix if taken else name)
        methods = Namespace(reserved=IN_CLASSES)
        lifecycle = (
            self.program.lifecycles.get(owner)
            if isinstance(owner, s.Workflow)
            else None
        )
        state = {snake(each.name) for each in lifecycle.state} if lifecycle else set()
        for member in members:
            name = snake(member.name)
            if isinstance(member, s.Handler) and (name in state or name in methods):
                name = f"get_{name}" if member.kind == "query" else f"on_{name}"
            self._of[member] = methods.claim(name)

    def _name_holes(self) -> None:
        design = self.program.design
        functions = {package: Namespace() for package in design.packages}
        for hole in sorted(self.program.holes, key=lambda each: not each.python_name):
            self._of[hole] = functions[design.package_of[hole.owner]].claim(
                hole.python_name or helper_name(hole)
            )

    def module(self, package: Package | None, *parts: str) -> str:
        """A dotted module name in a TWF package, or at the project's top for None."""
        return ".".join((self._modules[package], *map(located, parts)))

    def path(self, module: str) -> str:
        return f"{self.settings.source_dir}/{module.replace('.', '/')}.py"

    def of(self, definition: s.Routine | Hole) -> str:
        """The method of an activity, handler or operation; a hole's function; a
        workflow's module, which is unique among its package's workflows."""
        return self._of[definition]

    def class_of(self, owner: s.Workflow | s.Service) -> str:
        return self._classes[owner]

    def handler_class(self, service: s.Service) -> str:
        """The class that implements a service; `class_of` gives its contract."""
        name = f"{self._classes[service]}Handler"
        while name in self.classes:
            name += "_"
        return name

    def workflow_module(self, workflow: s.Workflow) -> str:
        package = self.program.design.package_of[workflow]
        return self.module(package, "workflows", self._of[workflow])

    def declared(self, owner: s.Routine | Hole) -> tuple[s.Parameter, ...]:
        if isinstance(owner, Hole):
            return owner.parameters
        return self.program.design.parameters[owner]

    def parameters(self, owner: s.Routine | Hole) -> tuple[str, ...]:
        if owner not in self._parameters:
            space = Namespace()
            self._parameters[owner] = tuple(
                space.claim(snake(parameter.name)) for parameter in self.declared(owner)
            )
        return self._parameters[owner]

    def signature(self, owner: s.Routine | Hole) -> list[str]:
        """`name: Type` for each parameter, with the defaults of the trailing ones."""
        pairs = list(zip(self.parameters(owner), self.declared(owner), strict=True))
        required = len(pairs)
        if not isinstance(owner, Hole):
            required = required_count(self.program.design, owner)
        return [
            f"{name}: {self.annotation(self.program.types[parameter])}"
            + (f" = {self.default(parameter)}" if position >= required else "")
            for position, (name, parameter) in enumerate(pairs)
        ]

    def default(self, parameter: s.Parameter) -> str | None:
        """The Python for a parameter's default, if it has one that is not null."""
        if parameter.default is None or parameter.default.value is None:
            return None
        kind = self.program.shape(self.program.types[parameter]).kind
        return typed_literal(parameter.default.value, kind)

    def model(self, type_name: str) -> str:
        return self._types[type_name]

    def field(self, type_name: str, wire_name: str) -> str:
        if type_name == PROBLEM.name:
            return wire_name
        if type_name not in self._fields:
            self._fields[type_name] = self._name_fields(type_name)
        return self._fields[type_name][wire_name]

    def _name_fields(self, type_name: str) -> dict[str, str]:
        space = Namespace(reserved=_IN_MODELS)
        names = {}
        # A field that is already spelled as Python spells it keeps its name.
        for wire_name in sorted(
            self.program.named[type_name].fields, key=lambda name: snake(name) != name
        ):
            name = snake(wire_name)
            names[wire_name] = space.claim(
                f"the_{name}" if _PYDANTIC_MEMBER.match(name) else name
            )
        return names

    def annotation(self, type_: Type, *, in_json: bool = False) -> str:
        kind = type_.kind
        if type_.name and kind != "promise":
            text = self._types[type_.name]
        elif kind == "promise":
            text = f"{'ChildRun' if type_.name else 'Pending'}[{self.annotation(type_.item)}]"
        elif type_.items:
            items = ", ".join(self.annotation(i, in_json=True) for i in type_.items)
            text = f"dict[str, {items}]" if kind == "map" else f"{kind}[{items}]"
        elif kind == "duration":
            iso = self.settings.durations == "iso8601"
            text = "timedelta" if iso else "Nanoseconds"
        elif kind == "bytes" and in_json:
            text = "Base64Bytes"
        else:
            text = _SCALARS.get(kind, kind)
        return f"{text} | None" if type_.null and kind not in ("any", "null") else text
