"""What the passes that build a Design share."""

from dataclasses import field

from twfgen.analysis.design import Design, Options, Package
from twfgen.analysis.resolve.modules import ModuleFiles
from twfgen.diagnostics import Diagnostics, Position
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.settings import Settings

Origin = s.Workflow | s.Operation
"""Where a statement runs: in a workflow, handlers included, or in a Nexus handler."""
Handlers = dict[tuple[str, str], s.Handler]
"""By kind and name."""


@node
class Resolution:
    design: Design
    modules: ModuleFiles
    settings: Settings
    diagnostics: Diagnostics
    is_whole: bool
    """False if a syntax error lost a definition, which may be the one that is missed."""
    origins: dict[s.Call | s.Send, Origin] = field(default_factory=dict)
    unused_imports: dict[tuple[Package, str], Position] = field(default_factory=dict)
    stand_ins: set[s.Definition] = field(default_factory=set)
    externals: dict[tuple[Package, str, type, str], s.Definition] = field(
        default_factory=dict
    )
    """The stand-ins, by the package that uses them, import path, kind and name."""
    callers_queues: dict[s.Routine, s.Template] = field(default_factory=dict)
    """A default queue with a hole that is no parameter is filled in by each caller."""
    _handlers: dict[Origin, Handlers] = field(default_factory=dict)
    _operations: dict[s.Service, dict[str, s.Operation]] = field(default_factory=dict)

    def enter(self, definition: s.Definition, package: Package) -> None:
        self.design.package_of[definition] = package
        if isinstance(definition, s.Routine):
            self.design.options[definition] = {}
            self.design.parameters[definition] = definition.parameters

    def enter_stand_in(self, definition: s.Definition, package: Package) -> None:
        self.enter(definition, package)
        self.stand_ins.add(definition)

    def handlers_of(self, owner: Origin) -> Handlers:
        """The first of each kind and name. A stand-in's are added as they are met."""
        if owner not in self._handlers:
            named = self._handlers[owner] = {}
            for each in owner.handlers if isinstance(owner, s.Workflow) else ():
                named.setdefault((each.kind, each.name), each)
        return self._handlers[owner]

    def operations_of(self, service: s.Service) -> dict[str, s.Operation]:
        """The first of each name. A stand-in's are added as they are met."""
        if service not in self._operations:
            named = self._operations[service] = {}
            for each in service.operations:
                named.setdefault(each.name, each)
        return self._operations[service]

    def is_lost(self, name: str) -> bool:
        """Whether a syntax error took away something of this name."""
        files = (file for package in self.design.packages for file in package.files)
        return not self.is_whole and any(name in file.broken for file in files)

    def effective_options(self, call: s.Call) -> Options:
        site = self.design.calls[call]
        return {**self.design.options[site.callee], **site.options}
