"""The one authority for Python names, module paths and annotations."""

import keyword
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.imports import RESERVED, UNRESERVED, ImportSource
from twfgen.emit.support_folder import located
from twfgen.language.types import PROBLEM, Type
from twfgen.settings import Settings

_BUILT_IN_TYPES = ("bool", "bytes", "dict", "float", "int", "list", "str", "tuple")
_PYTHON = frozenset([*keyword.kwlist, *_BUILT_IN_TYPES, "self"])
OWN_MODULES = {"calls": "_calls", "helpers": "helpers", "ids": "_ids"}
"""Those of its own package, by what a body calls them."""
_EVERYWHERE = _PYTHON | {*RESERVED, *OWN_MODULES}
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
_IMPORTED_TYPES = {"uuid": "UUID", "date": "date"}
_MADE_BY_A_CALL = ("uuid", "date", "time")
_IN_RELEASED_WORKFLOWS = ("MINIMUM_VERSION", "CURRENT_VERSION")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_A_WORD = re.compile(r"[^A-Za-z0-9]+")
_LONGEST_PROSE_NAME = 6
_MOST_NAMES_REMEMBERED = 20_000


@lru_cache(maxsize=_MOST_NAMES_REMEMBERED)
def snake(name: str) -> str:
    """`GetURL` gives `get_url`. The result never starts with `_` or a digit."""
    words = _NOT_A_WORD.sub("_", _WORD_START.sub("_", name)).strip("_").lower()
    return f"n{words}" if words[:1].isdigit() else words or "unnamed"


def pascal(name: str) -> str:
    words = "".join(word[:1].upper() + word[1:] for word in _NOT_A_WORD.split(name))
    return f"N{words}" if words[:1].isdigit() else words or "Unnamed"


def helper_name(helper: ir.HelperDef) -> str:
    """What a helper's function is called, unless that name is taken."""
    name = snake(helper.signature.name)
    if helper.kind == "prose":
        return "_".join(name.split("_")[:_LONGEST_PROSE_NAME])
    return name


def _routines_of(package: ir.PackageDef) -> Iterator[ir.Signature]:
    yield from package.externals
    yield from (each.signature for each in package.workflows + package.activities)
    yield from (e.signature for each in package.workflows for e in each.handlers)
    yield from (e.signature for each in package.services for e in each.operations)
    yield from (each.signature for each in package.helpers)


def _constants_of(
    system: ir.System, package: ir.PackageDef
) -> dict[str | ir.Param, ir.ValueDef]:
    """Its consts, and the defaults that take a call to make, which linters want named."""
    found: dict[str | ir.Param, ir.ValueDef] = {e.name: e for e in package.constants}
    for routine in _routines_of(package):
        for each in routine.parameters:
            if each.default and system.shape(each.type).kind in _MADE_BY_A_CALL:
                name, value = f"{routine.name} {each.name} default", each.default
                found[each] = ir.ValueDef(
                    name, value.type, value, routine.at, ir.Comments()
                )
    return found


T = TypeVar("T")


class NameSupply:
    """Hands out names that differ from each other and from reserved ones."""

    def __init__(
        self, taken: Iterable[str] = (), reserved: Iterable[str] = _IN_FUNCTIONS
    ) -> None:
        self._taken = set(taken)
        self._reserved = frozenset(reserved)
        self._next_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or name in self._reserved

    def has_given(self, name: str) -> bool:
        return name in self._taken

    def claim(self, wanted: str, suffix: str = "_") -> str:
        """`wanted`; with `suffix` if that is reserved; numbered if that is taken."""
        stem = name = wanted + suffix if wanted in self._reserved else wanted
        while name in self._taken or name in self._reserved:
            number = self._next_number[stem] = self._next_number.get(stem, 1) + 1
            name = f"{wanted}{'_' if wanted.islower() else ''}{number}"
        self._taken.add(name)
        return name


class Names:
    """Python names for everything in a design that more than one file mentions.

    `helper_names` are those that a release, or the user's own code, has already fixed.
    """

    def __init__(
        self,
        system: ir.System,
        settings: Settings,
        helper_names: Mapping[ir.Signature, str] = {},
    ) -> None:
        self.system, self.settings = system, settings
        self._taken = {each.signature: each.needed for each in system.helpers}
        self._modules: dict[str | None, str] = {None: settings.package}
        self._of: dict[ir.Signature, str] = {}
        self._classes: dict[ir.Signature | ir.ServiceDef, str] = {}
        self._parameters: dict[ir.Signature, tuple[str, ...]] = {}
        self._signatures: dict[ir.Signature, tuple[str, ...]] = {}
        self._fields: dict[str, dict[str, str]] = {}
        self._types = {PROBLEM.name: "CaughtFailure"}
        self.origins: dict[str, ImportSource] = {}
        """Of what any file may use bare: models, consts, and what `use` has named."""
        self.constants = {e.name: _constants_of(system, e) for e in system.packages}
        """By package, and then by a const's name or by the parameter whose default it is."""
        has_constants = bool(self.constants.get(""))
        subpackages = NameSupply(reserved=[*_MODULES, *["constants"] * has_constants])
        for package in system.packages:
            folder = [subpackages.claim(snake(package.name))] if package.name else []
            self._modules[package.name] = self.module(None, *folder)
        self._class_names = NameSupply(reserved=_CLASSES)
        """Models, workflows and services share this, so any module can import any."""
        for name, named in system.types.items():
            model = self._types[name] = self._class_names.claim(pascal(name), "Model")
            home = self.module(named.package, "models")
            self.origins[model] = ImportSource(home, model)
        for package in system.packages:
            self._name_definitions(package, helper_names)
        self._constants: dict[tuple[str, str | ir.Param], str] = {}
        self._name_constants()

    def _name_constants(self) -> None:
        defined: dict[tuple[str, str | ir.Param], str] = {}
        for package, constants in self.constants.items():
            space = NameSupply(reserved=())
            for own, each in constants.items():
                defined[package, own] = self.free(space.claim(snake(each.name)).upper())
        uses = Counter([*defined.values(), *_IN_RELEASED_WORKFLOWS])
        for key, name in defined.items():
            wanted = name if uses[name] == 1 else f"{snake(key[0] or 'the')}_{name}"
            local = self._constants[key] = self._class_names.claim(wanted.upper())
            self.origins[local] = ImportSource(self.module(key[0], "constants"), name)

    def _name_definitions(
        self, package: ir.PackageDef, fixed: Mapping[ir.Signature, str]
    ) -> None:
        spaces = {"activity": NameSupply(), "workflow": NameSupply()}
        defined = [each.signature for each in package.activities + package.workflows]
        for each in (*defined, *package.externals):
            if each.kind in spaces:
                self._of[each] = spaces[each.kind].claim(snake(each.name))
        for workflow in package.workflows:
            self._name_class(workflow.signature, "Workflow")
            state = {snake(each.name) for each in workflow.state}
            self._name_methods([each.signature for each in workflow.handlers], state)
        for service in package.services:
            self._name_class(service, "Service")
            self._name_methods([each.signature for each in service.operations], set())
        functions = NameSupply()
        for helper in sorted(package.helpers, key=lambda h: h.signature not in fixed):
            wanted = fixed.get(helper.signature) or helper_name(helper)
            self._of[helper.signature] = functions.claim(wanted)

    def _name_class(self, owner: ir.Signature | ir.ServiceDef, suffix: str) -> None:
        name = pascal(owner.name)
        taken = name in self._class_names
        self._classes[owner] = self._class_names.claim(name + suffix if taken else name)

    def _name_methods(self, members: Iterable[ir.Signature], state: set[str]) -> None:
        methods = NameSupply(reserved=IN_CLASSES)
        for member in members:
            name = snake(member.name)
            if member.kind != "operation" and (name in state or name in methods):
                name = f"get_{name}" if member.kind == "query" else f"on_{name}"
            self._of[member] = methods.claim(name)

    def module(self, package: str | None, *parts: str) -> str:
        """A dotted module name in a TWF package, or at the project's top for None."""
        return ".".join((self._modules[package], *map(located, parts)))

    def path(self, module: str) -> str:
        return f"{self.settings.source_dir}/{module.replace('.', '/')}.py"

    def of(self, definition: ir.Signature) -> str:
        """The method of an activity, handler or operation; a helper's function; a
        workflow's module, which is unique among its package's workflows."""
        return self._of[definition]

    def class_of(self, owner: ir.Signature | ir.ServiceDef) -> str:
        return self._classes[owner]

    def handler_class(self, service: ir.ServiceDef) -> str:
        """The class that implements a service; `class_of` gives its contract."""
        return self.free(f"{self._classes[service]}Handler")

    def free(self, name: str, taken: Container[str] = ()) -> str:
        """The name, made to differ from those taken and from every class."""
        while name in self._class_names or name in taken:
            name += "_"
        return name

    def use(self, name: str) -> str:
        """What any code calls a name that gives way to those of the design."""
        local, origin = name, UNRESERVED[name]
        if name == "date" and name in self._own_names:
            local = "Date"
        local = self.free(local, self._own_names if local.islower() else ())
        if origin.module != "builtins" or local != name:
            self.origins[local] = origin
        return local

    @cached_property
    def _own_names(self) -> set[str]:
        """Those of the design's fields, routines and variables."""
        system = self.system
        routines = [e for each in system.packages for e in _routines_of(each)]
        names = {each.name for each in routines}
        names.update(each.name for routine in routines for each in routine.parameters)
        names.update(var.name for each in system.workflows for var in each.state)
        names.update(key for each in system.types.values() for key in each.fields)
        for node in ir.walk(*system.scopes):
            if isinstance(node, ir.Scope | ir.Clause):
                names.update(var.name for var in node.variables)
            elif isinstance(node, ir.Named) and node.kind == "condition":
                names.add(node.name)
        return {*map(snake, names), *self._of.values()}

    @cached_property
    def module_aliases(self) -> dict[tuple[str, str], str]:
        """What other packages call each package's `calls` and `ids`."""
        packages = [each.name for each in self.system.packages]
        return {
            (package, module): self.free(
                f"{self.module(package).rpartition('.')[2]}_{module}", self._own_names
            )
            for package in (packages if packages[1:] else ())
            for module in ("calls", "ids")
        }

    @cached_property
    def reserved_in_bodies(self) -> frozenset[str]:
        return _IN_FUNCTIONS.union(self.module_aliases.values())

    def constant(self, package: str, name: str | ir.Param) -> str:
        """What other modules call a const."""
        return self._constants[package, name]

    def constant_at_home(self, package: str, name: str | ir.Param) -> str:
        return str(self.origins[self.constant(package, name)].name)

    def workflow_module(self, workflow: ir.Signature) -> str:
        return self.module(workflow.package, "workflows", self._of[workflow])

    def parameters(self, owner: ir.Signature) -> tuple[str, ...]:
        if owner not in self._parameters:
            space = NameSupply()
            names = (space.claim(snake(each.name)) for each in owner.parameters)
            self._parameters[owner] = tuple(names)
        return self._parameters[owner]

    def parameter_variables(self, owner: ir.Signature) -> dict[ir.Var, str]:
        pairs = zip(owner.parameters, self.parameters(owner), strict=True)
        return {each.var: name for each, name in pairs}

    def signature(self, owner: ir.Signature) -> tuple[str, ...]:
        """`name: Type` for each parameter, with the defaults of the trailing ones."""
        if owner not in self._signatures:
            pairs = zip(self.parameters(owner), owner.parameters, strict=True)
            declared = [self._declared(owner, name, each) for name, each in pairs]
            self._signatures[owner] = tuple(self.taken_by(owner, declared))
        return self._signatures[owner]

    def _declared(self, owner: ir.Signature, name: str, parameter: ir.Param) -> str:
        typed, given = f"{name}: {self.annotation(parameter.type)}", parameter.default
        if not parameter.may_be_omitted:
            return typed
        default = self.literal(given.value, given.type) if given else "None"
        return f"{typed} = {self._constants.get((owner.package, parameter), default)}"

    def taken_by(self, callee: ir.Signature, offered: Sequence[T]) -> list[T]:
        """Of one item for each parameter, those that the Python function takes."""
        taken = self._taken.get(callee)
        return list(offered) if taken is None else [offered[n] for n in taken]

    def model(self, type_name: str) -> str:
        return self._types[type_name]

    def field(self, type_name: str, wire_name: str) -> str:
        if type_name == PROBLEM.name:
            return wire_name
        if type_name not in self._fields:
            self._fields[type_name] = self._name_fields(type_name)
        return self._fields[type_name][wire_name]

    def record(self, type_name: str, fields: Mapping[str, str]) -> str:
        """Python that makes one, from that of each field by its wire name."""
        given = (f"{self.field(type_name, key)}={fields[key]}" for key in fields)
        return literals.call(self.model(type_name), *given)

    def members(self, enum: str) -> dict[str, str]:
        """The name of each of an enum's values. In capitals, it hides nothing of `str`."""
        if enum not in self._fields:
            space, values = NameSupply(reserved=()), self.system.types[enum].values
            self._fields[enum] = {e: space.claim(snake(e)).upper() for e in values}
        return self._fields[enum]

    def literal(self, value: Any, type_: Type) -> str:
        """Plain data, such as a Const holds, as a value of that type."""
        shape = self.system.shape(type_)
        item = shape.item if shape.items else shape
        match value, shape.kind:
            case list() | tuple(), _:
                return literals.list_of(self.literal(each, item) for each in value)
            case dict(), _:
                return literals.dict_of(
                    {literals.string(k): self.literal(value[k], item) for k in value}
                )
            case str(), "enum":
                return f"{self.model(shape.name)}.{self.members(shape.name)[value]}"
            case str(), "uuid":
                return literals.call(self.use("UUID"), literals.string(value))
            case str(), "date" | "time":
                kind = self.use("date") if shape.kind == "date" else "datetime"
                return literals.call(f"{kind}.fromisoformat", literals.string(value))
        return literals.constant(value)

    def _name_fields(self, type_name: str) -> dict[str, str]:
        space = NameSupply(reserved=_IN_MODELS)
        names = {}
        # A field that is already spelled as Python spells it keeps its name.
        fields = self.system.types[type_name].fields
        for wire_name in sorted(fields, key=lambda name: snake(name) != name):
            prefix = "the_" if _PYDANTIC_MEMBER.match(snake(wire_name)) else ""
            names[wire_name] = space.claim(prefix + snake(wire_name))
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
        elif kind in _IMPORTED_TYPES:
            text = self.use(_IMPORTED_TYPES[kind])
        else:
            text = _SCALARS.get(kind, kind)
        return f"{text} | None" if type_.null and kind not in ("any", "null") else text
