"""Whether a definition that the user has changed still fits the design."""

import ast
import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from twfgen.hashing import digest
from twfgen.project.merging.python_file import (
    Function,
    PyDefinition,
    bases_of,
    is_enum,
    is_text,
    last_name,
)


class _Type(NamedTuple):
    name: str
    items: tuple[frozenset["_Type"], ...] = ()
    is_str_enum: bool = False


_Union = frozenset[_Type]
_ANY, _NONE = _Type("Any"), _Type("None")
_SAME_ON_THE_WIRE = {
    **dict.fromkeys(["List", "Sequence", "MutableSequence"], "list"),
    **dict.fromkeys(["Dict", "Mapping", "MutableMapping"], "dict"),
    "Tuple": "tuple",
    "AwareDatetime": "datetime",
    "object": "Any",
}
_BUILT_IN = {"bool", "bytes", "dict", "float", "int", "list", "str", "tuple", "None"}
_NO_STR_ENUMS = {"BaseModel", "Enum", "IntEnum", "Record"}
_FIELD_MAKERS = ("Field", "wire")


def terms(definition: PyDefinition) -> list[str]:
    """What the design gives a definition, for the lock file: any default, and its types."""
    return [*_default_term(definition), *_slots(definition)]


def _default_term(definition: PyDefinition) -> list[str]:
    """None for a field that defaults to None, as each inferred one does."""
    if definition.kind != "field":
        return []
    default = default_of(definition)
    text = ast.unparse(default) if default else ""
    return [] if text == "None" else [f"={digest(text)[:8] if text else ''}"]


def default_of(field: PyDefinition) -> ast.expr | None:
    """None if it is required."""
    value: ast.expr | None = getattr(field.statement, "value", None)
    if not (isinstance(value, ast.Call) and last_name(value.func) in _FIELD_MAKERS):
        return value
    given = {each.arg: each.value for each in value.keywords}
    if factory := given.get("default_factory"):
        empty = {"list": ast.List([]), "dict": ast.Dict([], [])}
        return getattr(factory, "body", None) or empty.get(last_name(factory), factory)
    is_wire = last_name(value.func) == "wire"
    default = given.get("default") or next(iter(value.args[is_wire:]), None)
    if isinstance(default, ast.Constant) and default.value is ...:
        return None
    return default or (ast.Constant(None) if is_wire else None)


def takes_none(field: PyDefinition) -> bool:
    return any(not {_NONE, _ANY}.isdisjoint(_union(x)) for x in _annotations(field))


def nodes_of_type(definition: PyDefinition) -> Iterator[ast.AST]:
    """All that is in a field's annotation, or in an alias's value."""
    for each in (
        _annotations(definition) if definition.kind in ("field", "value") else ()
    ):
        if annotation := _unquoted(each):
            yield from ast.walk(annotation)


def type_names(definition: PyDefinition) -> set[str]:
    return set(map(last_name, nodes_of_type(definition)))


def _slots(definition: PyDefinition) -> list[str]:
    return [_spelled(annotation) for annotation in _annotations(definition)]


def _spelled(annotation: ast.expr | None) -> str:
    # Most are this simple, and `unparse` is slow.
    match annotation:
        case None:
            return "Any"
        case ast.Name(name):
            return name
        case ast.BinOp(ast.Name(name), ast.BitOr(), ast.Constant(None)):
            return f"{name}|None"
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple([kind, *_])):
            return _spelled(kind)
    return ast.unparse(annotation).replace(" ", "")


def fits(
    mine: PyDefinition,
    wanted: PyDefinition,
    agreed: Sequence[str] | None,
    model_names: Collection[str],
    models: Callable[[], Mapping[str, PyDefinition]],
) -> bool:
    """The user's types stand for as long as the design's are the `agreed` ones.

    `models` gives the definitions of the project's types, by name.
    """
    if isinstance(mine.statement, Function) and isinstance(wanted.statement, Function):
        if mine.statement.args.vararg:
            return True
        if not _same_parameters(mine, wanted):
            return False
    elif wanted.kind == "value" and mine.kind == "class":
        # A class of the user's can stand for anything but a list or a map.
        return agreed == _slots(wanted) or "[" not in "".join(_slots(wanted))
    elif mine.kind == wanted.kind == "class":
        is_wrong = (
            _NO_STR_ENUMS.intersection(bases_of(mine))
            if is_enum(wanted)
            else is_enum(mine)
        )
        return not is_wrong
    elif mine.kind != wanted.kind or wanted.kind == "docstring":
        return True
    elif wanted.kind == "field" and not _has_its_terms(mine, wanted, agreed):
        return False
    now = _slots(wanted)
    before: list[str | None] = [None] * len(now)
    if agreed:
        before = [*agreed[:-1], *before][: len(now) - 1] + [agreed[-1]]
    if before == now:
        return True
    *my_inputs, my_last = (_unaliased(_union(x), models()) for x in _annotations(mine))
    *inputs, last = (_unaliased(_union(x), models()) for x in _annotations(wanted))
    if wanted.kind == "field":
        my_last, last = my_last - {_NONE}, last - {_NONE}
    # Each is the user's type, then what flows and what must take it.
    flows = [(m, w, m) for m, w in zip(my_inputs, inputs, strict=False)]
    is_result = isinstance(wanted.statement, Function)
    flows.append((my_last, my_last, last) if is_result else (my_last, last, my_last))
    return all(
        _takes(target, source)
        or old == new
        or (agreed is None and (_takes(source, target) or _is_own(own, model_names)))
        for (own, source, target), old, new in zip(flows, before, now, strict=True)
    )


def _has_its_terms(
    mine: PyDefinition, wanted: PyDefinition, agreed: Sequence[str] | None
) -> bool:
    """Whether a field is null, required and defaulted as the design now needs."""
    if _NONE in _union(*_annotations(mine)) and not takes_none(wanted):
        return False
    is_member = wanted.owner is not None and is_enum(wanted.owner)
    was = [each for each in agreed or () if each.startswith("=")]
    is_unchanged = was == _default_term(wanted) and not is_member
    return is_unchanged or _default_term(mine) == _default_term(wanted)


def is_never_run(mine: PyDefinition, wanted: PyDefinition) -> bool:
    """A plain call of a coroutine or generator function runs none of its body."""
    return (
        wanted.kind == "function"
        and _is_lazy(mine.statement)
        and not _is_lazy(wanted.statement)
    )


def _is_lazy(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        return _yields(statement)
    return isinstance(statement, ast.AsyncFunctionDef)


def _yields(code: ast.AST) -> bool:
    return any(
        isinstance(each, ast.Yield | ast.YieldFrom) or _yields(each)
        for each in ast.iter_child_nodes(code)
        if not isinstance(each, Function | ast.Lambda | ast.ClassDef)
    )


def line_to_write(mine: PyDefinition | None, wanted: PyDefinition) -> str:
    """The design's signature, under the user's own name and choice of `async`."""
    if not isinstance(wanted.statement, Function):
        line = ast.unparse(wanted.statement).partition("\n")[0]
        return line if '"' in line else line.replace("'", '"')
    source = mine if mine and isinstance(mine.statement, Function) else wanted
    assert isinstance(source.statement, Function)
    arguments = copy.copy(wanted.statement.args)
    if wanted.owner and not _has_receiver(source):
        arguments.args = arguments.args[1:]
    returns = wanted.statement.returns
    is_async = isinstance(source.statement, ast.AsyncFunctionDef)
    parameters = ast.unparse(arguments).replace("=", " = ")
    return (
        f"{'async ' * is_async}def {source.name}({parameters})"
        f"{f' -> {ast.unparse(returns)}' if returns else ''}:"
    )


def _has_receiver(definition: PyDefinition) -> bool:
    decorators = getattr(definition.statement, "decorator_list", [])
    return bool(definition.owner) and "staticmethod" not in map(last_name, decorators)


def _parameters(definition: PyDefinition) -> list[ast.arg]:
    assert isinstance(definition.statement, Function)
    arguments = definition.statement.args
    return [*arguments.posonlyargs, *arguments.args][_has_receiver(definition) :]


def _same_parameters(mine: PyDefinition, wanted: PyDefinition) -> bool:
    """Calls go by position, so names are free unless they show a change of order."""
    assert isinstance(mine.statement, Function)
    my_names = [each.arg for each in _parameters(mine)]
    names = [each.arg for each in _parameters(wanted)]
    # The SDK decodes an activity's arguments by type only if their number is right.
    optional = 0 if wanted.kind == "activity" else len(mine.statement.args.defaults)
    return 0 <= len(my_names) - len(names) <= optional and all(
        my_name == name or my_name not in names
        for my_name, name in zip(my_names, names, strict=False)
    )


def _annotations(definition: PyDefinition) -> list[ast.expr | None]:
    statement = definition.statement
    if isinstance(statement, Function):
        parameters = _parameters(definition)
        return [*(each.annotation for each in parameters), statement.returns]
    annotation = getattr(statement, "annotation", None)
    if definition.kind == "value":
        is_alias = annotation is None or last_name(annotation) == "TypeAlias"
        return [getattr(statement, "value", None) if is_alias else None]
    return [annotation] if definition.kind == "field" else []


def _unquoted(annotation: ast.expr | None) -> ast.expr | None:
    if not is_text(annotation):
        return annotation
    try:
        return ast.parse(str(annotation.value), mode="eval").body
    except SyntaxError:
        return None


def _union(annotation: ast.expr | None) -> _Union:
    annotation = _unquoted(annotation)
    if isinstance(annotation, ast.BinOp):
        return _union(annotation.left) | _union(annotation.right)
    if isinstance(annotation, ast.Constant):
        return frozenset([_NONE if annotation.value is None else _ANY])
    items: list[_Union] = []
    if isinstance(annotation, ast.Subscript):
        listed = getattr(annotation.slice, "elts", [annotation.slice])
        annotation, items = annotation.value, [_union(item) for item in listed]
    name = last_name(annotation) if annotation else ""
    if name in ("Optional", "Union"):
        return frozenset([_NONE] * (name == "Optional")).union(*items)
    if name in ("Annotated", "LateField") and items:
        return items[0]
    return frozenset([_Type(_SAME_ON_THE_WIRE.get(name, name) or "Any", tuple(items))])


def _unaliased(
    union: _Union, models: Mapping[str, PyDefinition], within: tuple[str, ...] = ()
) -> _Union:
    """An alias of `Any` stays, since the user may put any type of theirs behind it."""
    found: set[_Type] = set()
    for each in union:
        named = None if each.name in within else models.get(each.name)
        is_alias = named is not None and named.kind == "value"
        if named and is_alias and _ANY not in (aliased := _union(*_annotations(named))):
            found |= _unaliased(aliased, models, (*within, each.name))
        else:
            items = tuple(_unaliased(item, models, within) for item in each.items)
            is_str_enum = named is not None and "StrEnum" in bases_of(named)
            found.add(_Type(each.name, items, is_str_enum))
    return frozenset(found)


def _takes(target: _Union, source: _Union) -> bool:
    def takes(wide: _Type, narrow: _Type) -> bool:
        is_widened = (wide.name, narrow.name) == ("float", "int")
        is_widened |= wide.name == "str" and narrow.is_str_enum
        is_same = wide.name == narrow.name or is_widened
        return is_same and all(map(_takes, wide.items, narrow.items))

    return _ANY in target | source or all(
        any(takes(wide, narrow) for wide in target) for narrow in source
    )


def _is_own(union: _Union, model_names: Collection[str]) -> bool:
    return any(
        (each.name not in _BUILT_IN and each.name not in model_names)
        or any(_is_own(item, model_names) for item in each.items)
        for each in union
    )
