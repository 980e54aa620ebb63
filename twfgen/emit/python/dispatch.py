"""The part of a released workflow's module that chooses each run's version."""

from collections.abc import Mapping, Sequence

from twfgen.emit.imports import ImportSource
from twfgen.emit.literals import call, dict_of, keywords, string
from twfgen.emit.output import OutputFile
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, snake
from twfgen.emit.release_facts import VersionArm


def dropped_workflow_module(
    names: Names, workflow: str, class_name: str, arms: Sequence[VersionArm]
) -> OutputFile:
    dispatch = Dispatch(names, {}, class_name, arms)
    summary = [f"The {workflow} workflow, which only releases still have."]
    body = dispatch.forwarding(workflow, {}, {})
    return dispatch.module.file(summary, body, sandboxed=True)


class Dispatch:
    """`arms` has the newest first. A workflow that was never released has none."""

    def __init__(
        self,
        names: Names,
        origins: Mapping[str, ImportSource],
        class_name: str,
        arms: Sequence[VersionArm],
    ) -> None:
        self._class, self._arms = class_name, arms
        methods = {method for arm in arms for method in arm.handlers.values()}
        self.module = PythonModule(names, origins, methods)
        self.forwards = any(arm.frozen or arm.number > 1 for arm in arms)
        """Whether the registered class only forwards, to a class for each version."""
        self.design_class = names.free(f"Current{class_name}")
        self._table = names.free("VERSIONS")

    def _code(self, arm: VersionArm) -> str:
        if arm.frozen is None:
            return self.design_class
        module, name = arm.frozen
        return f"{self.module.imported(ImportSource(module), f'version_{arm.number}')}.{name}"

    def choice(self) -> str:
        """The table of versions, and the function that pins a run to one."""
        return self.module.render(
            "versions/choice.py.j2",
            oldest=self._arms[-1].number,
            newest=self._arms[0].number,
            table=self._table,
            versions=", ".join(map(self._version, self._arms)),
        )

    def _version(self, arm: VersionArm) -> str:
        given = [str(arm.number), string(arm.marker)]
        given += [self._code(arm)] if self.forwards else []
        options = {
            "handlers": _texts(arm.handlers) if self.forwards else None,
            "children": _texts(arm.children),
            "has_silent_runs": "True" if arm.has_silent_runs else None,
        }
        return call(self.module.use("Version"), *given, *keywords(options))

    def forwarding(
        self, workflow: str, state: Mapping[str, str], decorators: Mapping[str, str]
    ) -> str:
        """The registered class, from the attributes and decorators of the design's."""
        handlers, taken = {}, set(state)
        for arm in self._arms:
            for handler, method in arm.handlers.items():
                if handler in handlers:
                    continue
                (kind, name), own = handler.split(" ", 1), method
                while own in taken:
                    own = f"{kind}_{snake(own)}"
                taken.add(own)
                plain = f"@workflow.{kind}(name={string(name)})"
                handlers[handler] = {
                    "kind": kind,
                    "name": string(name),
                    "method": own,
                    "decorator": decorators.get(handler, plain),
                    "like": f"{self._code(arm)}.{method}",
                }
        return self.module.render(
            "versions/forwarding.py.j2",
            choice=self.choice(),
            name=string(workflow),
            class_name=self._class,
            newest=self._code(self._arms[0]),
            table=self._table,
            state=state,
            handlers=handlers.values(),
        )


def _texts(table: Mapping[str, str]) -> str | None:
    return dict_of({string(k): string(table[k]) for k in table}) if table else None
