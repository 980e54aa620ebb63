"""A project in a temporary folder, for the tests of regeneration."""

import ast
import subprocess
import sys
import textwrap

from twfgen import api


class ScratchProject:
    def __init__(self, folder):
        self.design = folder / "cafe.twf"
        self.root = folder / "out"
        self.package = self.root / "src" / "cafe"

    def scaffold(self, design=None, **options):
        if design is not None:
            self.design.write_text(textwrap.dedent(design).lstrip("\n"))
        return api.scaffold(self.design, self.root, **options)

    def generate(self, design=None, **options):
        """Scaffolds without errors, to a state that a second run leaves alone."""
        result = self.scaffold(design, **options)
        assert result.ok, result.diagnostics
        again = self.scaffold(check=True)
        assert again.ok, (again.diagnostics, again.diff())
        return result

    def read(self, name):
        return (self.package / name).read_bytes().decode()

    def write(self, name, text):
        (self.package / name).parent.mkdir(parents=True, exist_ok=True)
        (self.package / name).write_bytes(textwrap.dedent(text).encode())

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text, text
        self.write(name, text.replace(old, new, 1))

    def append(self, name, text):
        self.write(name, self.read(name) + textwrap.dedent(text))

    def source_of(self, name, definition):
        """The lines of a class or function, with its decorators."""
        found = self._find(name, definition)
        start = min(each.lineno for each in [found, *found.decorator_list])
        return "".join(self.read(name).splitlines(True)[start - 1 : found.end_lineno])

    def fill_in(self, name, function, body):
        found, lines = self._find(name, function), self.read(name).splitlines(True)
        indented = textwrap.indent(body, " " * found.body[0].col_offset) + "\n"
        lines[found.body[0].lineno - 1 : found.end_lineno] = [indented]
        self.write(name, "".join(lines))

    def add_setting(self, line):
        path, table = self.root / "pyproject.toml", "[tool.twfgen]\n"
        path.write_text(path.read_text().replace(table, f"{table}{line}\n"))

    def files(self):
        return tree(self.root)

    def run(self, *module_and_arguments):
        done = subprocess.run(
            [sys.executable, "-B", "-m", *module_and_arguments],
            cwd=self.root,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]

    def _find(self, name, definition):
        nodes = ast.walk(ast.parse(self.read(name)))
        kinds = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
        return next(n for n in nodes if isinstance(n, kinds) and n.name == definition)


def tree(root):
    """Every file's content, and None for every folder."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None
        for path in sorted(root.rglob("*"))
    }


def codes(result, severity="error"):
    return [each.code for each in result.diagnostics if each.severity == severity]


FIRST = """
workflow Brew(order: Order) -> (Cup):
    activity Grind(order.beans) -> grounds
    workflow Rinse()
    close complete(Cup{grounds})

workflow Rinse():
    await timer(1s)

activity Grind(beans: string) -> (string):
    return grind(beans)
"""
SECOND = """
workflow Brew(order: Order) -> (Cup):
    activity Grind(order.beans) -> grounds
    activity Steam(order.milk) -> foam
    close complete(Cup{grounds, foam})

activity Grind(beans: string) -> (string):
    return grind(beans)

activity Steam(milk: Milk) -> (decimal):
    return steam(milk)
"""
