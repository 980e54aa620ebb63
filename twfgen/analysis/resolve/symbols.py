"""What each package declares, and what a possibly qualified name refers to."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from twfgen.analysis.design import Design
from twfgen.analysis.resolve.packages import Unit
from twfgen.diagnostics import Diagnostics, Position, did_you_mean
from twfgen.parser import syntax as s

D = TypeVar("D", bound=s.Definition)

_KINDS: dict[type, str] = {
    s.Workflow: "workflow",
    s.Activity: "activity",
    s.Service: "nexus service",
    s.Worker: "worker",
    s.Namespace: "namespace",
}


def first_of_each_name(
    definitions: Iterable[D], kind: str, diagnostics: Diagnostics
) -> dict[str, D]:
    named: dict[str, D] = {}
    for definition in definitions:
        first = named.setdefault(definition.name, definition)
        if first is not definition:
            diagnostics.error(
                definition.at,
                f"DUPLICATE_{kind.upper().replace(' ', '_')}",
                f"{kind} `{definition.name}` is already declared at {first.at}",
                "rename or remove one of them",
            )
    return named


class Symbols:
    def __init__(
        self, units: Sequence[Unit], design: Design, diagnostics: Diagnostics
    ) -> None:
        self.units = units
        self.stand_ins: set[s.Definition] = set()
        self._design = design
        self._diagnostics = diagnostics
        self._externals: dict[tuple[Unit, str, type, str], s.Definition] = {}
        self._tables: dict[tuple[Unit, type], dict[str, s.Definition]] = {}
        for unit in units:
            definitions = [each for file in unit.files for each in file.definitions]
            for kind, word in _KINDS.items():
                of_kind = (each for each in definitions if isinstance(each, kind))
                self._tables[unit, kind] = first_of_each_name(
                    of_kind, word, diagnostics
                )

    def declared(self, unit: Unit, kind: type[D]) -> list[D]:
        table = self._tables[unit, kind]
        return [each for each in table.values() if isinstance(each, kind)]

    def declares(self, unit: Unit, kind: type[D], name: str) -> bool:
        return name in self._tables[unit, kind] or _is_broken(unit, name)

    def find(
        self,
        unit: Unit,
        kind: type[D],
        qualifier: str | None,
        name: str,
        at: Position,
        code: str,
        *,
        stand_in: bool = True,
    ) -> D | None:
        """The definition, or a stand-in for an external one. Failures are reported."""
        home = self._package(unit, qualifier, at)
        found: s.Definition | None = None
        if isinstance(home, Unit):
            found = self._tables[home, kind].get(name)
            if found is None and not _is_broken(home, name):
                where = f" in package `{qualifier}`" if qualifier else ""
                self._diagnostics.error(
                    at,
                    code,
                    f"there is no {_KINDS[kind]} `{name}`{where}",
                    self._remedy(home, kind, name),
                )
        elif home is not None and stand_in:
            found = self._externals.get((unit, home, kind, name))
            if found is None:
                found = self._stand_in(unit, kind, name, at)
                self._externals[unit, home, kind, name] = found
        return found if isinstance(found, kind) else None

    def signal_of(self, workflow: s.Workflow, send: s.Send) -> s.Handler | None:
        for handler in workflow.handlers:
            if handler.kind == "signal" and handler.name == send.name:
                return handler
        if workflow not in self.stand_ins:
            return None
        handler = s.Handler(send.at, send.name, kind="signal")
        workflow.handlers += (handler,)
        self._adopt(handler, workflow)
        return handler

    def operation_of(self, service: s.Service, call: s.Call) -> s.Operation | None:
        for operation in service.operations:
            if operation.name == call.name:
                return operation
        if service not in self.stand_ins:
            return None
        operation = s.Operation(call.at, call.name)
        service.operations += (operation,)
        self._design.service_of[operation] = service
        self._adopt(operation, service)
        return operation

    def _adopt(self, member: s.Routine, owner: s.Definition) -> None:
        self.stand_ins.add(member)
        self._design.package_of[member] = self._design.package_of[owner]
        self._design.options[member] = {}

    def _stand_in(
        self, unit: Unit, kind: type, name: str, at: Position
    ) -> s.Definition:
        made: s.Service | s.Workflow | s.Activity
        if kind is s.Service:
            made = s.Service(at, name)
        else:
            routine = s.Workflow if kind is s.Workflow else s.Activity
            made = routine(at, name)
            self._design.options[made] = {}
        self.stand_ins.add(made)
        self._design.package_of[made] = unit.package
        unit.package.externals.append(made)
        return made

    def _package(
        self, unit: Unit, qualifier: str | None, at: Position
    ) -> Unit | str | None:
        if qualifier in unit.imports:
            unit.imports[qualifier].is_used = True
            return unit.imports[qualifier].target
        if qualifier is None or qualifier == unit.clause:
            return unit
        path = next(
            (
                other.path or qualifier
                for other in self.units
                if other.clause == qualifier
            ),
            f"path/to/{qualifier}",
        )
        self._diagnostics.error(
            at,
            "QUALIFIED_REF_WITHOUT_IMPORT",
            f"package `{qualifier}` is not imported",
            did_you_mean(qualifier, unit.imports) or f'add `import "{path}"`',
        )
        return None

    def _remedy(self, home: Unit, kind: type, name: str) -> str:
        for other, word in _KINDS.items():
            if name in self._tables[home, other]:
                return f"did you mean `{word} {name}`?"
        for unit in self.units:
            if unit.clause and name in self._tables[unit, kind]:
                return f"did you mean `{unit.clause}.{name}`?"
        close = did_you_mean(name, self._tables[home, kind])
        return close or f"declare `{_KINDS[kind]} {name}`"


def _is_broken(unit: Unit, name: str) -> bool:
    return any(name in file.broken for file in unit.files)
