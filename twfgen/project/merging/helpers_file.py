"""A package's helpers.py as the user has it, and the parameters that it fixes.

The IR offers a helper all that is in scope, and a new stub takes only some of that. A
function that the user has written goes on getting the values that it takes.
"""

from collections.abc import Mapping

from twfgen import ir
from twfgen.emit.python.names import Names
from twfgen.project.merging.python_file import Function, is_docstring
from twfgen.project.merging.stubs import stubs_in
from twfgen.project.merging.user_code import UserCode

Frozen = Mapping[tuple[str, str], int]
"""The number of arguments of each helper that released code calls, by the name of its
TWF package and its own."""


class HelpersFile:
    def __init__(
        self, package: ir.PackageDef, names: Names, code: UserCode, frozen: Frozen
    ) -> None:
        path = names.path(names.module(package.name, "helpers"))
        self.package, self.names, self._code = package, names, code
        self._home, self._entries = code.settle(path), code.recorded.parts(path)
        self.places = code.recorded.places(path)
        self.frozen = {f: n for (p, f), n in frozen.items() if p == package.name}
        file = code.parsed(self._home)
        self.present = file.defined_names | {each.binds for each in file.imports}
        stubs = stubs_in(self._home, code.content(self._home))
        self.written = self.present - {e.name for e in stubs if self._is_bare(e.name)}

    def function(self, name: str) -> Function | None:
        """It may be imported from another of the user's modules."""
        found = self._code.resolve(self._home, name)
        statement = found.definition.statement if found else None
        return statement if isinstance(statement, Function) else None

    def positions(self, name: str, helper: ir.HelperDef) -> tuple[int, ...]:
        """Which of the values on offer the function of this name would be given."""
        is_fixed = name in self.written or name in self.frozen
        if not is_fixed or helper.kind not in ("name", "prose"):
            return helper.needed
        offered, function = self.names.parameters(helper.signature), self.function(name)
        count = self.frozen.get(name)
        if function and not function.args.vararg:
            taken = _taken(function, offered)
            if set(taken) <= set(offered) and count in (None, len(taken)):
                return tuple(map(offered.index, taken))
            count = len(taken) if count is None else count
        # Its parameters have other names, so only their number says what they are.
        if count is None and name in self._entries:
            _hash, *types = self._entries[name][0].split()
            count = len(types) - 1
        return tuple(range(count)) if count == len(offered) else helper.needed

    def _is_bare(self, name: str) -> bool:
        """Whether a function holds nothing but the statement that says it is a stub."""
        function = self.function(name)
        return not function or sum(not is_docstring(s) for s in function.body) == 1


def _taken(function: Function, offered: tuple[str, ...]) -> list[str]:
    """Its parameters, less the optional ones that the user has added."""
    taken = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    required = len(taken) - len(function.args.defaults)
    while len(taken) > required and taken[-1] not in offered:
        taken.pop()
    return taken
