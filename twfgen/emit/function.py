"""The lines of a function: blocks, comments, assignments and nested functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from twfgen.analysis import types as t
from twfgen.analysis.program import Variable
from twfgen.analysis.sharing import Sharing
from twfgen.analysis.types import Type
from twfgen.emit import literals
from twfgen.emit.calls import Calls
from twfgen.emit.code import ATOM, Code, call, coerced, empty_value, fits
from twfgen.emit.expressions import Expressions, describe
from twfgen.emit.names import Names, snake
from twfgen.emit.variables import Frame, Locals
from twfgen.parser import syntax as s

INDENT = "    "
_SELF_EVIDENT = ("string", "bool", "int", "decimal", "duration", "time", "record")


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def suite(lines: Sequence[str]) -> list[str]:
    """Lines under a header, with `pass` if they hold no statement."""
    has_code = any(line and not line.startswith("#") for line in lines)
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    return indented([*lines[:end], *([] if has_code else ["pass"])])


def function(header: str, lines: Sequence[str], docs: Sequence[str] = ()) -> list[str]:
    """A top-level function or a method, not yet indented as one."""
    body = suite(lines[1:] if lines and not lines[0] and not docs else lines)
    return [
        header,
        *(literals.docstring(docs, INDENT).split("\n") if docs else ()),
        *body,
    ]


def documentation(notes: s.Notes) -> list[str]:
    """A definition's comments, without the rules drawn around them."""
    lines = (*notes.above, *filter(None, [notes.beside]))
    kept = [line for line in lines if not line.strip() or line.strip("=-#*~ ")]
    return kept if any(map(literals.printable, kept)) else []


def _is_set_first(variable: Variable) -> bool:
    """Whether a local gets a value at the top of its function."""
    return not variable.is_state and bool(
        variable.read_unassigned or variable.parameter or variable.starts_as
    )


class FunctionWriter:
    def __init__(
        self,
        names: Names,
        calls: Calls,
        routine: s.Routine,
        sharing: Sharing,
        state: Mapping[Variable, str],
    ) -> None:
        self.names, self.program, self.calls = names, names.program, calls
        self.design, self.types = names.program.design, names.program.types
        self.routine, self.sharing = routine, sharing
        self.package = self.design.package_of[routine]
        self.locals = Locals(names, routine, state, calls.origins(self.package))
        self.frames = [Frame(declared=set(self.locals.parameters.values()))]
        self.frame = self.frames[0]
        self.declares_state = False
        self._assigned_within: set[str] = set()
        self.closes_over_a_loop = False
        in_workflow = isinstance(routine, (s.Workflow, s.Handler))
        self.expressions = Expressions(names, sharing, self.variable, in_workflow)
        self.presence = self.expressions.presence

    def line(self, text: str) -> None:
        self.frame.lines.append(text)
        if "await " in text:
            self.presence.forget_state()

    def comments(self, lines: Sequence[str]) -> None:
        self.frame.lines += map(literals.comment, lines)

    def captured(self, write: Callable[[], None]) -> list[str]:
        outer, self.frame.lines = self.frame.lines, []
        write()
        lines, self.frame.lines = self.frame.lines, outer
        return lines

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        outer, self.frame.lines = self.frame.lines, []
        with self.presence.scope():
            yield
        self.frame.lines = [*outer, header, *suite(self.frame.lines)]

    def variable(self, variable: Variable) -> str:
        self.frame.used[variable] = None
        return self.locals[variable]

    def annotation(self, variable: Variable) -> str:
        return self.names.annotation(self.types[variable])

    def _is_mine(self, variable: Variable) -> bool:
        """Whether the current function, and not one around it, holds a variable."""
        if variable.is_state:
            return self.declares_state
        if variable.pass_of:
            return variable.pass_of is self.frame.branch
        return len(self.frames) == 1

    def _needs_declaring(self, variable: Variable) -> bool:
        name = self.locals[variable]
        if not self._is_mine(variable) or name in self.frame.declared:
            return False
        if _is_set_first(variable):
            return False
        self.frame.declared.add(name)
        return True

    def _written(self, variable: Variable) -> str:
        self.frame.written.add(variable)
        self.presence.known.pop(variable, None)
        return self.variable(variable)

    def check_once(self, expressions: Iterable[s.Expression]) -> None:
        """Check a record for null ahead of a statement that would do so several times."""
        for name in self.presence.looked_into_twice(expressions):
            variable, value = (
                self.variable_at(name),
                self.expressions.present(name).text,
            )
            wanted = snake(name.name)
            wanted = (
                f"the_{wanted}" if self.locals.is_taken(wanted, variable) else wanted
            )
            local = self.locals.temporary(wanted, variable)
            kind = f": {self.names.annotation(self.types[variable].present())}"
            self.line(f"{local}{kind * (local not in self.frame.declared)} = {value}")
            self.frame.declared.add(local)
            self.presence.known[variable] = local

    def target(self, variable: Variable, given: Type | None = None) -> str:
        """A variable about to be assigned where no annotation can stand."""
        name = self._written(variable)
        if self._needs_declaring(variable) and given != self.types[variable]:
            self.line(f"{name}: {self.annotation(variable)}")
        return name

    def set_variable(
        self, variable: Variable, code: Code, given: Type, is_exact: bool = False
    ) -> None:
        """`is_exact` says that mypy will see just the given type in the code."""
        wanted = self.types[variable]
        name = self._written(variable)
        code = coerced(self.names, code, given, wanted, variable.name)
        if self._needs_declaring(variable):
            is_plain = wanted.kind in _SELF_EVIDENT and not wanted.null
            if not (given == wanted and (is_exact or is_plain)):
                name += f": {self.annotation(variable)}"
        self.line(f"{name} = {code.text}")
        self.after_assigning(variable)

    def after_assigning(self, variable: Variable) -> None:
        """For what else depends on a variable being assigned."""

    def place_type(self, place: s.Expression) -> Type:
        if isinstance(place, s.Name):
            return self.types[self.program.variables[place]]
        assert isinstance(place, (s.Field, s.Index))
        holder = self.expressions.shape(place.base)
        if isinstance(place, s.Field) and holder.name in self.program.named:
            return (
                self.program.named[holder.name].fields.get(place.name, t.ANY).or_null()
            )
        is_held = holder.kind == "map" or (holder.kind, type(place)) == (
            "list",
            s.Index,
        )
        return holder.item if is_held else t.ANY

    def assign(self, place: s.Expression, value: s.Expression) -> None:
        expressions, wanted = self.expressions, self.place_type(place)
        code = expressions.to(value, wanted, keep=True)
        given = self.types[value]
        is_as_given = not wanted.items and fits(self.program, given, wanted)
        self.store(place, code, given if is_as_given else wanted)

    def store(
        self, place: s.Expression, code: Code, given: Type, is_exact: bool = False
    ) -> None:
        if isinstance(place, s.Name):
            self.set_variable(self.program.variables[place], code, given, is_exact)
            return
        assert isinstance(place, (s.Field, s.Index))
        expressions, wanted = self.expressions, self.place_type(place)
        value = coerced(self.names, code, given, wanted, describe(place)).text
        holder, name = expressions.shape(place.base), expressions.named(place.base)
        base = expressions.present(place.base).at_least(ATOM)
        if isinstance(place, s.Field):
            key = literals.string(place.name)
            if expressions.has_field(place):
                self.line(
                    f"{base}.{self.names.field(holder.name, place.name)} = {value}"
                )
                return
        elif holder.kind == "list":
            index = expressions.to(place.index, t.INT).text
            key = call("position_in", base, index, name).text
        else:
            as_key = expressions.text if holder.kind == "map" else expressions.present
            key = as_key(place.index).text
        if holder.kind == "map" or (
            holder.kind == "list" and isinstance(place, s.Index)
        ):
            self.line(f"{base}[{key}] = {value}")
            return
        if value.startswith("await "):
            # The holder is read after the wait, since a handler may replace it.
            value = self.held_in("result", value, given)
        self.line(
            call("set_part", expressions.value(place.base).text, key, value, name).text
        )

    def held_in(self, wanted: str, value: str, type_: Type) -> str:
        name = self.locals.temporary(wanted, self.names.annotation(type_))
        self.line(f"{name} = {value}")
        return name

    def is_kept(self, place: s.Expression) -> bool:
        """Whether anything can see what is bound to a place."""
        if not isinstance(place, s.Name):
            return True
        variable = self.program.variables[place]
        return variable.is_read or variable.is_state

    def bind(self, places: Sequence[s.Expression], value: str, given: Type) -> bool:
        """Bind one result, or several. False if nothing wants any, and none is written."""
        parts = given.items if given.kind == "tuple" else (given,)
        parts = () if given.kind == "null" else parts
        kept = {i: place for i, place in enumerate(places) if self.is_kept(place)}
        real = {i: place for i, place in kept.items() if i < len(parts)}
        if not real:
            if kept and value.startswith("await "):
                self.line(value)
        elif len(parts) == 1:
            self.store(real[0], Code(value), given, is_exact=True)
        elif not given.null and all(self.takes(p, parts[i]) for i, p in real.items()):
            variables = {i: self.variable_at(place) for i, place in real.items()}
            targets = [
                self.target(variables[i], part) if i in variables else "_"
                for i, part in enumerate(parts)
            ]
            self.line(f"{', '.join(targets)} = {value}")
            for variable in variables.values():
                self.after_assigning(variable)
        else:
            whole = self.held_in("results", value, given)
            for i, place in real.items():
                self.store(place, Code(f"{whole}[{i}]"), parts[i], is_exact=True)
        for i in kept.keys() - real.keys():
            self.store(kept[i], Code("None"), t.NULL)
        return bool(kept)

    def variable_at(self, place: s.Expression) -> Variable:
        assert isinstance(place, s.Name)
        return self.program.variables[place]

    def takes(self, place: s.Expression, given: Type) -> bool:
        """Whether a place is a variable that holds such a value as it is."""
        return isinstance(place, s.Name) and fits(
            self.program, given, self.place_type(place)
        )

    def initial_value(self, variable: Variable) -> str:
        type_ = self.types[variable]
        if variable.parameter:
            given = Code(self.locals.parameters[variable.parameter])
            declared = self.types[variable.parameter]
            return coerced(self.names, given, declared, type_, variable.name).text
        if variable.starts_as:
            return self.copy_of(variable.starts_as, type_).text
        return (
            "None" if variable.starts_null else empty_value(self.program.shape(type_))
        )

    def copy_of(self, variable: Variable, wanted: Type) -> Code:
        code, given = Code(self.variable(variable)), self.types[variable]
        if self.sharing.needs_copy(given):
            code = call("deepcopy", code.text)
        return coerced(self.names, code, given, wanted, variable.name)

    def finished(self) -> list[str]:
        """The current function's lines, after the first values of its variables."""
        first: dict[str, str] = {}
        for variable in list(self.frame.used):
            if _is_set_first(variable) and self._is_mine(variable):
                name = self.locals[variable]
                if name not in self.locals.parameters.values():
                    value = self.initial_value(variable)
                    first[name] = f"{name}: {self.annotation(variable)} = {value}"
        return [*first.values(), *self.frame.lines]

    @contextmanager
    def nested(
        self,
        start: str,
        parameters: Sequence[str],
        result: str,
        branch: s.Statement | None = None,
    ) -> Iterator[None]:
        """Write a function inside the current one. `start` is its header up to `(`."""
        outer, inner = self.frame, Frame(branch=branch)
        self.frames.append(inner)
        self.frame = inner
        known, self.presence.known = self.presence.known, {}
        yield
        self.presence.known = known
        lines = self.finished()
        borrowed = [v for v in inner.used if not (v.is_state or self._is_mine(v))]
        self.frames.pop()
        self.frame = outer
        shared = {self.target(v): None for v in borrowed if v in inner.written}
        read = [self.variable(v) for v in borrowed]
        self.closes_over_a_loop |= bool(read) and any(f.loops for f in self.frames)
        # ruff finds no binding for a name that only other inner functions assign.
        shared |= {name: None for name in read if name in self._assigned_within}
        self._assigned_within.update(shared)
        if shared:
            lines.insert(0, f"nonlocal {', '.join(shared)}")
        outer.lines += [
            *([] if outer.lines[-1:] == [""] else [""]),
            *function(f"{start}({', '.join(parameters)}) -> {result}:", lines),
            "",
        ]
