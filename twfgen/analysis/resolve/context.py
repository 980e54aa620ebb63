"""What the passes that build a Design share."""

from dataclasses import field

from twfgen.analysis.design import Design, Options
from twfgen.analysis.resolve.modules import ModuleFiles
from twfgen.analysis.resolve.symbols import Symbols
from twfgen.diagnostics import Diagnostics
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.settings import Settings

Origin = s.Workflow | s.Operation
"""Where a statement runs: in a workflow, handlers included, or in a Nexus handler."""


@node
class Resolution:
    design: Design
    symbols: Symbols
    modules: ModuleFiles
    settings: Settings
    diagnostics: Diagnostics
    is_whole: bool
    """False if a syntax error lost a definition, which may be the one that is missed."""
    origins: dict[s.Call | s.Send, Origin] = field(default_factory=dict)

    def effective_options(self, call: s.Call) -> Options:
        site = self.design.calls[call]
        return {**self.design.options[site.callee], **site.options}

    def is_external(self, definition: s.Definition) -> bool:
        return definition in self.symbols.stand_ins
