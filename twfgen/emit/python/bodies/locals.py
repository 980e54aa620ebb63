"""The Python names of one function's variables."""

import builtins
from collections.abc import Mapping
from functools import cached_property

from twfgen import ir
from twfgen.emit.python.names import OWN_MODULES, Names, NameSupply, snake
from twfgen.language.types import Type

_NOUNS = {"string": "text", "promise": "promise", "list": "list", "map": "map"}


class Locals:
    """Variables of one name and type share a Python name, as they do in the design."""

    def __init__(
        self,
        names: Names,
        signature: ir.Signature,
        scope: ir.Scope,
        read: set[ir.Var],
        state: Mapping[ir.Var, str],
    ) -> None:
        self._names, self._scope, self.read, self._state = names, scope, read, state
        self.parameters = names.parameter_variables(signature)
        taken = [*self.parameters.values(), *OWN_MODULES]
        self._space = NameSupply(taken, names.reserved_in_bodies)
        self._of = dict(self.parameters)
        self._shared: dict[tuple[object, ...], str] = {
            (var.name, names.annotation(var.type), 0): name
            for var, name in self.parameters.items()
        }
        scopes = list(ir.find(ir.Scope, scope))
        first_values = (each for inner in scopes for each in inner.first_values)
        self.preset = {ir.root_of(each.place) for each in first_values}
        """Those that get a value at the top of their function."""
        parallels = ir.find(ir.Parallel, scope) if scopes[1:] else ()
        self._depths = {var: 0 for each in scopes for var in each.variables}
        """How many `await all` blocks each variable is in."""
        for inner in ir.find(ir.Scope, *parallels):
            for var in inner.variables:
                self._depths[var] += 1

    @cached_property
    def _of_the_design(self) -> set[str]:
        clauses = ir.find(ir.Clause, self._scope)
        inner = (var for each in clauses for var in each.variables)
        return {snake(var.name) for var in (*self._depths, *inner)}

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
