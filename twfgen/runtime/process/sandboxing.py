"""Spares runs the work of the sandbox wherever it protects nothing.

A generated workflow's module holds no state and none of the user's code, so it is
imported once. Its runs stay in the sandbox if they can reach any code of the user's.

Any other workflow's module is imported anew, and with it each package above it. Passing
those packages through would pass that module through too, and end its isolation. The
sandbox gets a copy of each loaded package instead.
"""

import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from temporalio import workflow
from temporalio.converter import DataConverter
from temporalio.worker import (
    UnsandboxedWorkflowRunner,
    WorkflowInstance,
    WorkflowInstanceDetails,
)
from temporalio.worker.workflow_sandbox import (
    SandboxedWorkflowRunner,
    SandboxRestrictions,
)

from .authorship import reaches_users_code


class _LoadedPackages(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.by_name: dict[str, ModuleType] = {}

    def find_spec(
        self,
        fullname: str,
        path: Sequence[str] | None,
        target: ModuleType | None = None,
    ) -> ModuleSpec | None:
        if fullname in self.by_name and workflow.unsafe.in_sandbox():
            return ModuleSpec(fullname, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, value in list(vars(self.by_name[module.__name__]).items()):
            # The sandbox decides for itself how each submodule is imported.
            submodule = f"{module.__name__}.{name}"
            if not (isinstance(value, ModuleType) and value.__name__ == submodule):
                setattr(module, name, value)


_loaded = _LoadedPackages()


@dataclass(frozen=True)
class _SandboxWhereNeeded(SandboxedWorkflowRunner):
    wholly_generated: Collection[type] = ()

    def create_instance(self, det: WorkflowInstanceDetails) -> WorkflowInstance:
        # The user's validators come as an interceptor too.
        if det.defn.cls in self.wholly_generated and not det.interceptor_classes:
            return UnsandboxedWorkflowRunner().create_instance(det)
        return super().create_instance(det)


def runner_for(
    generated: Collection[type], converter: DataConverter, is_customised: bool
) -> SandboxedWorkflowRunner:
    """With `is_customised`, a file that says it is generated may be the user's."""
    modules = (each.__module__ for each in generated)
    restrictions = SandboxRestrictions.default.with_passthrough_modules(*modules)
    converting = converter.payload_converter_class, converter.failure_converter_class
    homes = (each.__module__ for each in (type(converter), *converting))
    if is_customised or reaches_users_code(*homes):
        return SandboxedWorkflowRunner(restrictions)
    exempt = {each for each in generated if not reaches_users_code(each.__module__)}
    return _SandboxWhereNeeded(restrictions, wholly_generated=exempt)


def load_packages_once(workflows: Iterable[type]) -> None:
    for each in workflows:
        name = each.__module__
        while name := name.rpartition(".")[0]:
            _loaded.by_name[name] = sys.modules[name]
    if _loaded.by_name and _loaded not in sys.meta_path:
        sys.meta_path.insert(0, _loaded)
