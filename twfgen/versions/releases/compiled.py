"""The Python of one design, without any choice of version, as a release takes it."""

from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain

from twfgen import ir
from twfgen.emit.output import Files, OutputFile, Ownership
from twfgen.emit.project.support import runtime_modules, support_files
from twfgen.emit.python.activities import activity_method
from twfgen.emit.python.calls import Calls
from twfgen.emit.python.files import code_files
from twfgen.emit.python.names import Names
from twfgen.emit.release_facts import ReleaseFacts
from twfgen.emit.support_folder import SUPPORT, located
from twfgen.versions.diff.expressions import LateFields
from twfgen.versions.diff.steps import section_of
from twfgen.versions.releases.dependencies import Split, pieces_of, role_of
from twfgen.versions.releases.digests import (
    CodeDigests,
    Digester,
    common_digests,
    templates_digest,
)
from twfgen.versions.releases.manifest import ActivityMethod, WorkflowClass, module_path

ReadFile = Callable[[str], str | None]
"""The text of one of the project's Python files, by its path."""


def helper_keys(system: ir.System) -> dict[ir.Signature, str]:
    """Keys that are the same after an edit. One function serves all with one key."""
    bodies = [(x.signature, s) for x in system.workflows for s in ir.scopes_of(x)]
    operations = [each for service in system.services for each in service.operations]
    bodies += ((x.signature, x.scope) for x in system.activities if x.scope)
    bodies += ((x.signature, x.scope) for x in operations if x.scope)
    callers = {
        call.helper: caller.key
        for caller, scope in bodies
        for call in ir.find(ir.CallHelper, scope)
    }
    keys = {}
    for helper in system.helpers:
        signature = helper.signature
        names = [each.name for each in signature.parameters]
        if helper.kind in ("name", "prose"):
            key = f"{callers.get(signature)}:{signature.name}({', '.join(names)})"
        else:
            key = f"{signature.package}:{signature.name}/{len(names)}"
        keys[signature] = key
    return keys


def released_functions(
    system: ir.System, helper_names: Mapping[str, str]
) -> dict[ir.Signature, str]:
    """The functions that a release's `helper_names` gives the helpers of a design."""
    keys = helper_keys(system).items()
    return {helper: helper_names[key] for helper, key in keys if key in helper_names}


def _self_contained(activity: ir.ActivityDef) -> ir.ActivityDef:
    scope = activity.scope
    if scope is None or not any(ir.find(ir.Named, scope)):
        return activity
    return replace(activity, scope=ir.spelled_out(scope))


class CompiledCode:
    """Workflows are known by their keys, and modules by names within the package."""

    def __init__(
        self,
        names: Names,
        late: LateFields,
        read: ReadFile,
        left_out: Container[str] = (),
        split: Split | None = None,
    ) -> None:
        self.split = split or cache(pieces_of)
        """A release digests and then freezes the same modules, and parses them once."""
        self.names, self.read, self._left_out = names, read, left_out
        self._settings, self._late = names.settings, late
        self.templates = templates_digest(self._settings.templates)
        self._digester = Digester(self._settings.package, self._generated, self.split)
        self._workflows = {each.signature.key: each for each in names.system.workflows}
        self.digests = cache(self._digests)

    def workflow(self, key: str) -> WorkflowClass:
        names, workflow = self.names, self._workflows[key]
        module = names.workflow_module(workflow.signature)
        return WorkflowClass(
            module.removeprefix(f"{self._settings.package}."),
            names.class_of(workflow.signature),
            {section_of(x.signature): names.of(x.signature) for x in workflow.handlers},
        )

    def support_used_by(self, keys: Collection[str]) -> dict[str, list[str]]:
        """The digests of it for each workflow. The others need not be compiled."""
        code, others = self, self._workflows.keys() - keys
        # A module that the user has taken over may import any other.
        if others and not self._settings.take_over:
            code = CompiledCode(self.names, self._late, self.read, others, self.split)
        return {key: sorted(chain(*code.digests(key).support.values())) for key in keys}

    def _digests(self, key: str) -> CodeDigests:
        return self._digester.digests_of(self.workflow(key).module, self._common)

    @cached_property
    def _common(self) -> CodeDigests:
        package = self._settings.package
        every = (f"{package}.{located(each)}" for each in runtime_modules())
        files = support_files(self._settings, every).items()
        return common_digests(self.templates, (self._text(*each) for each in files))

    def is_built_like(self, released: CodeDigests) -> bool:
        """By the same compiler, on the same support. It takes no compiling to tell."""
        return self._common == released._replace(own="", support={})

    def compiles_to(self, key: str, released: CodeDigests) -> bool:
        return key in self._workflows and self.digests(key).own == released.own

    def methods(self) -> dict[str, ActivityMethod]:
        """They may outlive the design's consts, so they have those spelled out."""
        calls = Calls(self.names, self._late)
        return {
            each.signature.key: ActivityMethod(
                self.names.of(each.signature),
                "\n".join(activity_method(calls, _self_contained(each))),
            )
            for each in self.names.system.activities
            if each.is_in_python
        }

    def helper_names(self) -> dict[str, str]:
        keys = helper_keys(self.names.system)
        return {key: self.names.of(helper) for helper, key in keys.items()}

    @cached_property
    def files(self) -> Files:
        facts = ReleaseFacts(late_fields=self._late)
        files = code_files(self.names, facts, self._left_out)
        imported = (name for each in files.values() for name in each.imports)
        return files | support_files(self._settings, imported)

    def _generated(self, module: str) -> str | None:
        """As twfgen would write it, unless the user has taken it over."""
        path = module_path(self._settings, module)
        if (file := self.files.get(path)) is None:
            return None
        if file.ownership is Ownership.MERGED:
            return file.text if role_of(module) == "models" else None
        return self._text(path, file)

    def _text(self, path: str, file: OutputFile) -> str | None:
        return self.read(path) if self._settings.is_taken_over(path) else file.text

    def deployed(self, module: str) -> str | None:
        """As a worker would import it."""
        path = module_path(self._settings, module)
        if file := self.files.get(path):
            is_users = file.ownership is Ownership.MERGED
            return self.read(path) if is_users else self._generated(module)
        # Some support is imported only by the user's models.
        return self.read(path) if module.startswith(f"{SUPPORT}.") else None
