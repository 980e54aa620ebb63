"""The Python names of one function's variables, and what is declared so far."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import field

from twfgen.analysis.program import Variable
from twfgen.emit.names import Names, Namespace, snake
from twfgen.node import node
from twfgen.parser import syntax as s
from twfgen.parser.walk import statements


@node
class Frame:
    """A function being written: a routine's own, or a branch or pass inside it."""

    lines: list[str] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    used: dict[Variable, None] = field(default_factory=dict)
    written: set[Variable] = field(default_factory=set)
    loops: int = 0
    branch: s.Statement | None = None
    """The branch or fan-out whose own variables it holds."""


def _depths_of_branches(body: s.Block) -> Counter[s.Statement]:
    """How many `await all` blocks are around each statement."""
    blocks = (each for each in statements(body) if isinstance(each, s.AwaitAll))
    return Counter(inner for block in blocks for inner in statements(block.body))


class Locals:
    def __init__(
        self,
        names: Names,
        routine: s.Routine,
        state: Mapping[Variable, str],
        reserved: Iterable[str],
    ) -> None:
        self._names, self._state = names, state
        types = names.program.types
        self.parameters = dict(
            zip(names.declared(routine), names.parameters(routine), strict=True)
        )
        self._space = Namespace([*self.parameters.values(), *reserved])
        self._given: dict[tuple[object, ...], str] = {
            (parameter.name, names.annotation(types[parameter]), 0): name
            for parameter, name in self.parameters.items()
        }
        self._of: dict[Variable, str] = {}
        self.plurals: set[Variable] = set()
        self._depths = _depths_of_branches(routine.body)

    def __getitem__(self, variable: Variable) -> str:
        """Variables of one name and type share a Python name, as they read."""
        if variable.is_state:
            return f"self.{self._state[variable]}"
        if variable not in self._of:
            annotation = self._names.annotation(self._names.program.types[variable])
            depth = self._depths[variable.pass_of] if variable.pass_of else 0
            key: tuple[object, ...] = variable.name, annotation, depth
            has_a_first_value = variable.read_unassigned or variable.starts_as
            if has_a_first_value and not variable.parameter:
                # That value must not be another's leftover.
                key += (variable,)
            name = snake(variable.name)
            outer = variable.shows_in or variable.starts_as
            if outer and not outer.is_state and outer.pass_of is not variable.pass_of:
                name = f"own_{name}"
            if variable in self.plurals:
                name = f"all_{name}" if name.endswith("s") else f"{name}s"
            if not (variable.is_read or (variable.parameter and key in self._given)):
                self._of[variable] = self.temporary(f"_{name}", *key)
            else:
                if key not in self._given:
                    self._given[key] = self._space.claim(name)
                self._of[variable] = self._given[key]
        return self._of[variable]

    def temporary(self, wanted: str, *kind: object) -> str:
        """A name of our own, which is used again for a value of the same kind."""
        key = None, wanted, *kind
        if key not in self._given:
            self._given[key] = self._space.claim(wanted)
        return self._given[key]

    def is_taken(self, wanted: str, *kind: object) -> bool:
        """Whether `temporary` would have to number this name."""
        return wanted in self._space and (None, wanted, *kind) not in self._given

    def fresh(self, wanted: str) -> str:
        return self._space.claim(wanted)
