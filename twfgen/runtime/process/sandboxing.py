"""Keeps the sandbox from importing for every run what cannot gain by it.

A generated workflow's module holds no state and none of the user's code, so it is
imported once. Its runs stay in the sandbox, and so does whatever they call.

Any other workflow's module is imported anew, and with it each package above it. Passing
those packages through would pass that module through too, and end its isolation. The
sandbox gets a copy of each loaded package instead.
"""

import sys
from collections.abc import Iterable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from temporalio import workflow
from temporalio.worker.workflow_sandbox import (
    SandboxedWorkflowRunner,
    SandboxRestrictions,
)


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


def runner_importing_once(workflows: Iterable[type]) -> SandboxedWorkflowRunner:
    modules = (each.__module__ for each in workflows)
    return SandboxedWorkflowRunner(
        SandboxRestrictions.default.with_passthrough_modules(*modules)
    )


def load_packages_once(workflows: Iterable[type]) -> None:
    for each in workflows:
        name = each.__module__
        while name := name.rpartition(".")[0]:
            _loaded.by_name[name] = sys.modules[name]
    if _loaded.by_name and _loaded not in sys.meta_path:
        sys.meta_path.insert(0, _loaded)
