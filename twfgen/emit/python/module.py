"""A whole Python file, with the imports that its body needs."""

from collections.abc import Collection, Mapping, Sequence

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.imports import (
    RESERVED,
    UNRESERVED,
    ImportSource,
    bare_names,
    import_groups,
)
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.names import Names
from twfgen.emit.source import DO_NOT_EDIT, render
from twfgen.emit.support_folder import SUPPORT

_DATE = UNRESERVED["date"]


class PythonModule:
    """A Python file being written, which imports whatever its body uses bare.

    That is models, reserved names and `origins`, where None stands for a name that the
    file defines itself. Any other import gets a name that hides no class of the design
    and nothing that is `taken`.
    """

    def __init__(
        self,
        names: Names,
        origins: Mapping[str, ImportSource | None] = {},
        taken: Collection[str] = (),
    ) -> None:
        self.names, self.origins, self._taken = names, dict(origins), taken

    def imported(self, origin: ImportSource, wanted: str) -> str:
        name = self.names.free(wanted, self._taken)
        if self.origins.setdefault(name, origin) != origin:
            return self.imported(origin, f"{name}_")
        return name

    def use(self, name: str) -> str:
        """What this file calls a name of the runtime, or of a library."""
        return self.imported(UNRESERVED[name], name)

    def submodule(self, package: str | None, module: str) -> str:
        """`shop.billing.client` as `billing_client`."""
        dotted = self.names.module(package, module)
        parent, _, name = dotted.rpartition(".")
        inside = dotted.removeprefix(f"{self.names.settings.package}.")
        wanted = "_".join(part for part in inside.split(".") if part != SUPPORT)
        if wanted == "helpers":
            return self.unique(parent, name)
        return self.imported(ImportSource(parent, name), wanted)

    def unique(self, module: str, name: str) -> str:
        """Something that `Names` has kept this very name for."""
        if name in self._taken:
            return self.imported(ImportSource(module, name), name)
        self.origins[name] = ImportSource(module, name)
        return name

    def data_converter(self) -> str:
        is_iso = self.names.settings.durations == "iso8601"
        return self.use(f"{'pydantic' if is_iso else 'nanosecond'}_data_converter")

    def spelled(self, value: ir.Expression) -> str:
        """A value that reads no variable, with each const spelled out."""
        return Speller(self.names, str)(ir.spelled_out(value))

    def render(self, template: str, /, **values: object) -> str:
        return render(self.names.settings, template, use=self.use, **values)

    def _imports(self, body: str, sandboxed: bool) -> dict[str, ImportSource]:
        imports = {}
        for name in bare_names(body):
            usual = self.names.origins.get(name) or RESERVED.get(name)
            if origin := self.origins.get(name, usual):
                module = ".dates" if sandboxed and origin == _DATE else origin.module
                if module.startswith("."):
                    module = self.names.module(None, f"_{module[1:]}")
                imports[name] = ImportSource(module, origin.name)
        return imports

    def file(
        self,
        summary: Sequence[str],
        body: str,
        ownership: Ownership = Ownership.GENERATED,
        *,
        sandboxed: bool = False,
        lazy_annotations: bool = False,
    ) -> OutputFile:
        """The whole file. The formatter will put the blank lines around definitions."""
        imports = self._imports(body, sandboxed)
        standard, others, own = import_groups(imports, self.names.settings.package)
        if sandboxed and own:
            passed_through = "with workflow.unsafe.imports_passed_through():"
            own = [passed_through, *(f"    {line}" for line in own)]
        future = ["from __future__ import annotations"] if lazy_annotations else []
        if ownership is Ownership.GENERATED:
            summary = [*summary, "", DO_NOT_EDIT]
        groups = [[literals.docstring(summary)], future, standard, others, own]
        parts = [*map("\n".join, groups), body.strip("\n")]
        dotted = {module for module, _ in imports.values()}
        dotted |= {f"{module}.{name}" for module, name in imports.values() if name}
        text = "\n\n".join(filter(None, parts)) + "\n"
        return OutputFile(text, ownership, imports=frozenset(dotted))
