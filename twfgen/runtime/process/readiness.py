"""Whether the user's code is fit to run: stubs filled in, signatures as designed."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin, get_type_hints

from .deploying import Deployment
from .implementations import Function, routine_of
from .samples import alternatives

_MODULE_PREFIX = re.compile(r"\b(?:\w+\.)+")


def is_unfilled(function: Function) -> bool:
    """Whether its source calls `unfilled`."""
    written = inspect.unwrap(function)
    if "unfilled" not in getattr(written, "__globals__", ()):
        return False
    try:
        source = inspect.getsource(written)
        # A method's source is indented, which only a block allows.
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError):
        return False
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(isinstance(each, ast.Name) and each.id == "unfilled" for each in calls)


def _place(function: Function) -> str:
    try:
        _, line = inspect.getsourcelines(function)
        return f"{inspect.getfile(inspect.unwrap(function))}:{line}"
    except (OSError, TypeError):
        return function.__module__


def unfilled_stubs(
    deployment: Deployment, activities: Mapping[str, Function]
) -> Iterator[str]:
    for name in deployment.declarations:
        if is_unfilled(function := activities[name]):
            yield f"{_place(function)}: activity {name} is an unfilled stub"
    for module, names in deployment.helpers.items():
        for name in names:
            if (helper := getattr(module, name, None)) and is_unfilled(helper):
                yield f"{_place(helper)}: helper {name} is an unfilled stub"


def wrong_signatures(
    deployment: Deployment, activities: Mapping[str, Function]
) -> Iterator[str]:
    for name, declared in deployment.declarations.items():
        if fault := _disagreement(activities[name], declared):
            signature = inspect.signature(declared, eval_str=True)
            designed = _MODULE_PREFIX.sub("", str(signature))
            yield (
                f"{_place(activities[name])}: activity {name} {fault}; "
                f"the design has {declared.__name__}{designed}"
            )
    for module, counts in deployment.helpers.items():
        for name, count in counts.items():
            if not hasattr(module, name):
                yield f"{module.__file__}: helper {name} is missing"
            elif not _takes(helper := getattr(module, name), count):
                yield f"{_place(helper)}: helper {name} must take {count} argument(s)"


def _takes(function: Function, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass  # Some built-ins have no signature to read.
    return True


def _disagreement(function: Function, declared: Function) -> str | None:
    written = inspect.signature(function).parameters
    if any(each.kind is each.VAR_POSITIONAL for each in written.values()):
        return None
    designed = list(inspect.signature(declared).parameters)[1:]
    if not _takes(function, len(designed)):
        return f"takes {len(written)} parameter(s), not {len(designed)}"
    hints = get_type_hints(routine_of(function))
    wanted = get_type_hints(declared)
    for name, designed_name in zip(written, designed, strict=False):
        if not _fits(wanted[designed_name], hints.get(name, Any)):
            return f"has another type for {name}"
    if wanted["return"] is type(None) or _fits(
        hints.get("return", Any), wanted["return"]
    ):
        return None
    return "has another result type"


def _fits(sent: Any, received: Any) -> bool:
    """Whether some value could be both. A narrower type than the design's is fine."""
    senders, receivers = alternatives(sent), alternatives(received)
    if len(senders) > 1 and len(receivers) > 1:
        senders = [each for each in senders if each is not type(None)]
    return any(_same_shape(a, b) for a in senders for b in receivers)


def _same_shape(sent: Any, received: Any) -> bool:
    a, b = _class_of(sent), _class_of(received)
    if Any in (a, b) or not (inspect.isclass(a) and inspect.isclass(b)):
        return True
    if (a, b) == (int, float):
        return True
    if (a is bool) != (b is bool) and int in (a, b):
        return False
    if a.__module__ == "builtins" and hasattr(b, "__total__"):
        return a is dict
    if not (a in b.__mro__ or b in a.__mro__ or _is_abstract_base(a, b)):
        return False
    if Literal in (get_origin(sent), get_origin(received)):
        return True
    return all(map(_fits, get_args(sent), get_args(received)))


def _is_abstract_base(a: type, b: type) -> bool:
    """`Sequence` for `list`, or `Mapping` for `dict`, either way round."""
    return any(
        base.__module__ == "collections.abc" and issubclass(other, base)
        for base, other in ((a, b), (b, a))
    )


def _class_of(annotation: Any) -> Any:
    origin = get_origin(annotation)
    return type(get_args(annotation)[0]) if origin is Literal else origin or annotation
