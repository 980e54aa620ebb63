"""Imports for modules in which any name might also be one of the design's."""

from collections.abc import Collection

from twfgen.emit.imports import ImportSource
from twfgen.emit.python.names import Names
from twfgen.emit.support_folder import SUPPORT


class Aliases:
    """Gives each import a name that hides nothing. `origins` is for `source.python_file`."""

    def __init__(self, names: Names, defined: Collection[str] = ()) -> None:
        self._names, self._defined = names, defined
        self._locals: dict[ImportSource, str] = {}
        self.origins: dict[str, ImportSource] = {}

    def name(self, module: str, name: str, wanted: str | None = None) -> str:
        origin = ImportSource(module, name)
        if origin not in self._locals:
            local = wanted or name
            while (
                local in self._names.classes
                or local in self._defined
                or local in self.origins
            ):
                local += "_"
            self._locals[origin], self.origins[local] = local, origin
        return self._locals[origin]

    def own(self, module: str, name: str) -> str:
        """A name from a module at the project's top."""
        return self.name(self._names.module(None, module), name)

    def submodule(self, dotted: str) -> str:
        """`shop.billing.client` as `billing_client`."""
        parent, _, name = dotted.rpartition(".")
        inside = dotted.removeprefix(f"{self._names.settings.package}.")
        wanted = "_".join(part for part in inside.split(".") if part != SUPPORT)
        if inside == "helpers":
            # Names reserves this very name for it.
            self.origins[name] = ImportSource(parent, name)
            return name
        return self.name(parent, name, wanted)

    def design_class(self, module: str, name: str) -> str:
        """A class that Names has made unique."""
        self.origins[name] = ImportSource(module, name)
        return name

    def data_converter(self) -> str:
        if self._names.settings.durations == "nanoseconds":
            return self.own("_nanoseconds", "nanosecond_data_converter")
        return self.name("temporalio.contrib.pydantic", "pydantic_data_converter")
