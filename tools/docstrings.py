"""Reads signatures and docstrings from Python source, for the reference."""

import ast
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Member(NamedTuple):
    usage: str
    """As a caller writes it, without annotations."""
    about: str


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def about(definition: ast.ClassDef | _Function) -> str:
    return one_line(ast.get_docstring(definition))


def statements_of(paths: Iterable[Path]) -> list[ast.stmt]:
    modules = (ast.parse(path.read_text("utf-8")) for path in sorted(paths))
    return [statement for module in modules for statement in module.body]


def class_named(name: str, body: Iterable[ast.stmt]) -> ast.ClassDef:
    [found] = (e for e in body if isinstance(e, ast.ClassDef) and e.name == name)
    return found


def described_names(body: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each name or attribute that is assigned and then has a docstring, with that."""
    for statement, following in pairwise(body):
        match statement, following:
            case (
                ast.Assign(targets=[target]) | ast.AnnAssign(target=target),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                yield ast.unparse(target).removeprefix("self."), one_line(text)


def members(body: list[ast.stmt], owner: str = "") -> dict[str, Member]:
    """The public functions, and the attributes that have a docstring.

    Of a function's overloads, the last is taken.
    """
    functions = [each for each in body if isinstance(each, _Function)]
    setting_up = [e for each in functions if each.name == "__init__" for e in each.body]
    found = {
        name: Member(f"{owner}{name}", text)
        for name, text in described_names([*body, *setting_up])
    }
    for function in functions:
        found[function.name] = Member(_usage(function, owner), about(function))
    return {name: each for name, each in found.items() if not name.startswith("_")}


def _usage(function: _Function, owner: str) -> str:
    if "property" in map(ast.unparse, function.decorator_list):
        return f"{owner}{function.name}"
    for parameter in ast.walk(function.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    given = ast.unparse(function.args).removeprefix("self").removeprefix(", ")
    is_awaited = isinstance(function, ast.AsyncFunctionDef) and bool(owner)
    return f"{'await ' * is_awaited}{owner}{function.name}({given})"
