"""Breaks the samples' generated workflows, one fault at a time, and counts how many of
the faults their generated tests catch. Run `python -m tools.mutation [DESIGN...]`."""

import ast
import copy
import importlib
import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from twfgen import api

SAMPLES = Path(__file__).parent.parent / "samples"
TARGET = 0.95
PACKAGE = "mutated"

_FLIPS: dict[type[ast.cmpop], list[type[ast.cmpop]]] = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
}
_CALLS = (
    "calls.",
    "workflow.sleep",
    "durable_sleep",
    "timer_case",
    "self.compensations.add",
)
_ENDINGS = ("as_failure", "continue_as_new")

# A slightly different value of the same type, so that no type check does the catching.
_NUDGE = """
def _nudged(value):
    import copy, dataclasses, datetime
    if value is None or isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value + "x"
    if isinstance(value, (list, tuple)):
        return type(value)([*value[:-1], _nudged(value[-1])]) if value else [None]
    if isinstance(value, dict):
        return {key: _nudged(item) for key, item in value.items()} or {"x": 1}
    if hasattr(value, "model_copy"):
        name, item = next(((n, i) for n, i in value if i is not None), ("x", 1))
        return value.model_copy(update={name: _nudged(item)})
    if hasattr(value, "maximum_attempts"):
        return dataclasses.replace(value, maximum_attempts=value.maximum_attempts + 1)
    if hasattr(value, "total_seconds") or hasattr(value, "tzinfo"):
        return value + datetime.timedelta(seconds=1)
    return value + 1 if hasattr(value, "real") else value
"""


class Mutant(NamedTuple):
    kind: str
    line: int
    was: str
    source: str


def _is_call(node: ast.AST, prefixes: tuple[str, ...] = _CALLS) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).startswith(prefixes)


def _makes_a_call(statement: ast.stmt) -> bool:
    is_simple = isinstance(statement, (ast.Expr, ast.Assign, ast.AnnAssign))
    return is_simple and any(map(_is_call, ast.walk(statement)))


def _is_a_step(statement: ast.stmt) -> bool:
    """A call that the next line waits for, unlike a race's case or a compensation."""
    return _makes_a_call(statement) and any(
        isinstance(node, ast.Await) for node in ast.walk(statement)
    )


def _nudged(value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("_nudged", ast.Load()), [value], [])


def _replacements(node: ast.AST) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """A kind of fault, the node to blame, and new values for fields of `node`."""
    for field in ("body", "orelse"):
        found = getattr(node, field, None)
        block: list[Any] = found if isinstance(found, list) else []
        for at, statement in enumerate(block):
            before, after = block[:at], block[at + 1 :]
            if _makes_a_call(statement):
                dropped = copy.copy(statement)
                dropped.value = ast.Constant(None)
                yield "drop a call", statement, {field: [*before, dropped, *after]}
            if after and _is_a_step(statement) and _is_a_step(after[0]):
                swapped = [*before, after[0], statement, *after[1:]]
                yield "swap two calls", statement, {field: swapped}
    if isinstance(node, ast.Compare):
        for flipped in _FLIPS[type(node.ops[0])]:
            yield "flip a comparison", node, {"ops": [flipped(), *node.ops[1:]]}
    elif isinstance(node, ast.If) and not isinstance(node.test, ast.Compare):
        yield "flip a comparison", node.test, {
            "test": ast.UnaryOp(ast.Not(), node.test)
        }
    elif (
        isinstance(node, ast.Return)
        and node.value
        and not _is_call(node.value, ("self.",))
    ):
        yield "change a result", node, {"value": _nudged(node.value)}
    elif isinstance(node, ast.Call):
        yield from _changed_arguments(node)


def _changed_arguments(call: ast.Call) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    is_ending = ast.unparse(call.func).endswith(_ENDINGS)
    if not is_ending and not _is_call(call):
        return
    kind = "change a result" if is_ending else "change an argument"
    for at, argument in enumerate(call.args):
        if not ast.unparse(argument).startswith(
            ("calls.", "self.run", "parent_workflow", "workflow.get")
        ):
            yield kind, argument, {
                "args": [*call.args[:at], _nudged(argument), *call.args[at + 1 :]]
            }
    for at, keyword in enumerate(call.keywords):
        changed = ast.keyword(keyword.arg, _nudged(keyword.value))
        yield kind, keyword, {
            "keywords": [*call.keywords[:at], changed, *call.keywords[at + 1 :]]
        }


def mutants(source: str) -> Iterator[Mutant]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for kind, blamed, fields in list(_replacements(node)):
            saved = {name: getattr(node, name) for name in fields}
            vars(node).update(fields)
            mutated = ast.unparse(tree) + _NUDGE
            vars(node).update(saved)
            yield Mutant(kind, blamed.lineno, ast.unparse(blamed), mutated)


@contextmanager
def _importable(root: Path) -> Iterator[None]:
    folders = [str(root / "src"), str(root / "tests")]
    sys.path[:0] = folders
    try:
        yield
    finally:
        del sys.path[: len(folders)]
        for name in [
            n for n in sys.modules if n.split(".")[0] in (PACKAGE, "generated")
        ]:
            del sys.modules[name]


def _tests_by_file(root: Path) -> Iterator[tuple[Path, list[Callable[[Any], None]]]]:
    for path in sorted((root / "tests" / "generated").glob("test_*.py")):
        members = vars(importlib.import_module(f"generated.{path.stem}"))
        tests = [test for name, test in members.items() if name.startswith("test_")]
        for member in members.values():
            if isinstance(member, type) and ".workflows." in member.__module__:
                yield Path(str(sys.modules[member.__module__].__file__)), tests


def verdicts(design: Path) -> Iterator[tuple[Path, Mutant, bool]]:
    """Whether each mutant is caught. The sandbox reads a workflow's file for every
    run, so one server and one set of workers serve them all."""
    with tempfile.TemporaryDirectory() as folder, _importable(root := Path(folder)):
        if not api.scaffold(design, root, package=PACKAGE).ok:
            raise SystemExit(f"{design} does not scaffold")
        importlib.invalidate_caches()
        harness = {
            name: importlib.import_module(f"generated.{name}")
            for name in (
                "conftest",
                "harness.driver",
                "harness.scenario",
                "harness.session",
            )
        }
        vars(harness["harness.driver"])["DEADLINE"] = timedelta(seconds=5)
        project = harness["conftest"].project()

        def run(tests: list[Callable[[Any], None]]) -> None:
            for test in tests:
                with closing(harness["harness.scenario"].Scenario(session)) as temporal:
                    test(temporal)

        with closing(harness["harness.session"].Session(project)) as session:
            for path, tests in _tests_by_file(root):
                run(tests)
                original = path.read_text(encoding="utf-8")
                for mutant in mutants(original):
                    path.write_text(mutant.source, encoding="utf-8")
                    try:
                        run(tests)
                    except Exception:
                        yield path.relative_to(root), mutant, True
                    else:
                        yield path.relative_to(root), mutant, False
                path.write_text(original, encoding="utf-8")
                # Were the server or a worker broken by now, every mutant would seem caught.
                run(tests)


def main(designs: list[Path]) -> int:
    sys.dont_write_bytecode = True
    logging.disable()
    made: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for design in designs:
        for path, mutant, is_caught in verdicts(design):
            made[mutant.kind] += 1
            caught[mutant.kind] += is_caught
            if not is_caught:
                where = f"{design} {path.name}:{mutant.line}"
                print(f"survived: {where}: {mutant.kind}: {mutant.was}")
    for kind in sorted(made):
        print(f"{kind:20} {caught[kind]:4} of {made[kind]}")
    share = caught.total() / made.total()
    print(
        f"{'all':20} {caught.total():4} of {made.total()} ({share:.1%}; the target is {TARGET:.0%})"
    )
    return share < TARGET


if __name__ == "__main__":
    every = [*SAMPLES.glob("*/*.twf"), *SAMPLES.glob("*/design")]
    sys.exit(main([*map(Path, sys.argv[1:])] or sorted(every)))
