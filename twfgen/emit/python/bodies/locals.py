"""The Python names of one function's variables."""

import builtins
from collections.abc import Iterable, Mapping

from twfgen import ir
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.language.types import Type

_NOUNS = {"string": "text", "promise": "promise", "list": "list", "map": "map"}


class Locals:
    """Variables of one name and type share a Python name, as they do in the design."""

    def __init__(
        self,
        names: Names,
        signature: ir.Signature,
        scope: ir.Scope,
        state: Mapping[ir.Var, str],
        reserved: Iterable[str],
    ) -> None:
        self._names, self._state = names, state
        self.parameters = names.parameter_variables(signature)
        self._space = NameSupply([*self.parameters.values(), *reserved])
        self._of = dict(self.parameters)
        self._shared: dict[tuple[object, ...], str] = {
            (var.name, names.annotation(var.type), 0): name
            for var, name in self.parameters.items()
        }
        self._depths: dict[ir.Var, int] = {}
        self.preset: set[ir.Var] = set()
        """Those that get a value at the top of their function."""
        self.read = ir.effects_of(scope).reads
        self._survey(scope)
        inner = (var for each in ir.find(ir.Clause, scope) for var in each.variables)
        self._of_the_design = {snake(var.name) for var in (*self._depths, *inner)}

    def _survey(self, scope: ir.Scope) -> None:
        pending: list[tuple[ir.Node, int]] = [(scope, 0)]
        while pending:
            node, depth = pending.pop()
            if isinstance(node, ir.Scope):
                self._depths |= dict.fromkeys(node.variables, depth)
                self.preset |= ir.effects_of(*node.first_values).stores
            depth += isinstance(node, ir.Parallel)
            if not isinstance(node, ir.Store | ir.Wait):
                pending += ((child, depth) for child in ir.children(node))

    def __getitem__(self, var: ir.Var) -> str:
        if var.is_state:
            return f"self.{self._state[var]}"
        if var not in self._of:
            is_ours = var.role == "temporary"
            self._of[var] = (
                self.for_path(var.name) if is_ours else self._for_variable(var)
            )
        return self._of[var]

    def _for_variable(self, var: ir.Var) -> str:
        key: tuple[object, ...]
        key = var.name, self._names.annotation(var.type), self._depths.get(var, 0)
        if var in self.preset:
            # Its first value must not be another's leftover.
            key += (var,)
        name = snake(var.name)
        if var.role == "results":
            name = f"all_{name}" if name.endswith("s") else f"{name}s"
        if var not in self.read:
            return self.temporary(f"_{name}", *key)
        if key not in self._shared:
            noun = f"_{_noun(var.type)}" if self._space.has_given(name) else ""
            self._shared[key] = self.fresh(name + noun)
        return self._shared[key]

    def for_path(self, path: str) -> str:
        """`hours` for `report.hours`, unless something else is called that."""
        whole = snake(path)
        for name in (snake(path.rpartition(".")[2]), whole):
            is_taken = name in self._space or name in self._of_the_design
            if not (is_taken or hasattr(builtins, name)):
                return self.fresh(name)
        return self.fresh(f"the_{whole}")

    def temporary(self, wanted: str, *kind: object) -> str:
        """A name of our own, which is used again for a value of the same kind."""
        key = None, wanted, *kind
        if key not in self._shared:
            self._shared[key] = self.fresh(wanted)
        return self._shared[key]

    def fresh(self, wanted: str) -> str:
        return self._space.claim(wanted)


def _noun(type_: Type) -> str:
    """What tells a variable from another of its name."""
    if type_.kind in ("record", "alias", "enum"):
        return snake(type_.name.rpartition(".")[2])
    return _NOUNS.get(type_.kind, "value")
