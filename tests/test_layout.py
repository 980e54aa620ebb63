"""lay_out against black itself."""

import ast
import random
import subprocess
import sys
from pathlib import Path

import black
import pytest

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.emit import layout
from twfgen.emit.layout import lay_out
from twfgen.emit.transition import emit_program
from twfgen.settings import Settings

SAMPLES = sorted(Path(__file__).parent.parent.glob("samples/*/"))
MODE = black.Mode(target_versions={black.TargetVersion.PY311})
ONE_LINE = black.Mode(target_versions={black.TargetVersion.PY311}, line_length=10**6)


class Writer:
    """Random Python of the kinds that the emitters write."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def name(self):
        return "n" * self.random.choice([1, 3, 5, 8, 12, 12, 20, 30, 45])

    def string(self):
        letters = self.random.choice(["abc ", "abc ", "a(,#: if", "é水"])
        size = self.random.choice([0, 4, 10, 25, 50, 75, 90])
        return '"' + "".join(self.random.choices(letters, k=size)) + '"'

    def several(self, write, least=0):
        return ", ".join(write() for _ in range(self.random.randint(least, 3)))

    def call(self, depth):
        plain = self.several(lambda: self.value(depth - 1))
        named = [
            f"{self.name()}{n}={self.value(depth - 1)}"
            for n in range(self.random.randint(0, 2))
        ]
        function = self.random.choice([self.name(), f"self.{self.name()}"])
        return f"{function}({', '.join(filter(None, [plain, *named]))})"

    def operand(self, depth):
        if depth <= 0:
            return self.random.choice([self.name, self.name, self.string])()
        name, below = self.name, depth - 1

        def value():
            return self.value(below)

        forms = [
            name,
            self.string,
            lambda: f"{name()}.{name()}",
            lambda: self.call(depth),
            lambda: self.call(depth),
            lambda: f"await {self.call(depth)}",
            lambda: f"{self.call(below)}.{name()}",
            lambda: f"{self.call(below)}.{name()}({self.several(value)})",
            lambda: f"{name()}[{self.operand(below)}]",
            lambda: f"[{self.several(value)}]",
            lambda: f"({value()},)",
            lambda: f"({value()}, {self.several(value, 1)})",
            lambda: "{" + self.several(lambda: f"{self.string()}: {value()}") + "}",
            lambda: f"[{value()} for {name()} in {self.call(below)} if {name()}]",
            lambda: f"{name()}(lambda: {value()})",
            lambda: f"({self.operand(below)} or {self.operand(below)})",
        ]
        return self.random.choice(forms)()

    def value(self, depth):
        text = self.operand(depth)
        while self.random.random() < 0.2:
            operator = self.random.choice(
                ["+", "-", "*", "==", "<", "and", "or", "in"] + ["is not"]
            )
            text += f" {operator} {self.operand(depth - 1)}"
        if self.random.random() < 0.05:
            text += f" if {self.operand(depth - 1)} else {self.value(depth - 1)}"
        return text

    def type(self):
        name = self.name
        return self.random.choice(
            [name(), f"list[{name()}]", f"{name()} | None", f"dict[str, {name()}]"]
        )

    def statement(self):
        name, depth = self.name, self.random.randint(0, 2)
        value, call = self.value(depth), self.call(depth)
        parameters = ", ".join(
            f"{name()}{n}: {self.type()}" + " = None" * (n > 1)
            for n in range(self.random.randint(0, 3))
        )
        return self.random.choice(
            [
                call,
                f"await {call}",
                f"{name()} = {value}",
                f"self.{name()} = await {call}",
                f"{name()}[{name()}] = {value}",
                f"{name()}, {name()} = {value}",
                f"{name()}: {self.type()} = {value}",
                f"{name()}: {self.type()}",
                f"{name()} += {value}",
                f"return {value}",
                f"raise {call} from {name()}",
                f"assert {value} == {self.operand(depth)}",
                f"assert {value}, {self.string()}",
                f"if {value}:\n    pass",
                f"if x:\n    pass\nelif not {value}:\n    pass",
                f"while {value}:\n    pass",
                f"for {name()} in {self.operand(depth)}:\n    pass",
                f"async with {call} as {name()}:\n    pass",
                f"async def {name()}({parameters}) -> {self.type()}:\n    pass",
                f"def {name()}({parameters}) -> {self.type()}: ...",
                f"match {self.operand(depth)}:\n    case _:\n        pass",
                f"match x:\n    case {self.string()} | {self.string()}:\n        pass",
                f"@{call}\ndef f():\n    pass",
                f"class {name()}({self.several(name, 1)}):\n    pass",
                f"from {name()}.{name()} import {self.several(name, 1)}",
            ]
        )

    def program(self):
        depth = self.random.randint(0, 4)
        lines = ["    " * level + "if x:" for level in range(depth)]
        lines += ["    " * depth + line for line in self.statement().split("\n")]
        return black.format_str("\n".join(lines) + "\n", mode=ONE_LINE)


def assert_settled(source):
    result = lay_out(source)
    assert black.format_str(result, mode=MODE) == result
    assert ast.dump(ast.parse(result)) == ast.dump(ast.parse(source))
    return result


@pytest.mark.parametrize("batch", range(4))
def test_random_statements_are_left_alone_by_black(batch, monkeypatch):
    handed_over = []
    through_black = layout._through_black
    monkeypatch.setattr(
        layout,
        "_through_black",
        lambda *arguments: handed_over.append(arguments) or through_black(*arguments),
    )
    for seed in range(batch * 100, batch * 100 + 100):
        result = assert_settled(Writer(seed).program())
        assert lay_out(result) == result
    assert len(handed_over) < 5


LONG = "a_rather_long_name_" * 3


@pytest.mark.parametrize(
    "source",
    [
        f"x = {LONG} ** {LONG}.b(1)\n",
        f"f = lambda a: {LONG} + {LONG}\n",
        f"x = f({LONG}, {LONG})  # noqa: B008\n",
        f"x = f({LONG}, {LONG})  # type: ignore[misc]\n",
        f"x = [\n    # why\n    f({LONG}, {LONG}),\n]\n",
        f"x = [  # why\n    f({LONG}, {LONG}),\n]\n",
        f"x = [\n    f({LONG}, {LONG}),\n]\n",
        "x = f(\n    a\n)\n",
        f'def f():\n    """Text (\n\n    {LONG}({LONG}, a,)\n    """\n',
        f"match x:\n    case A({LONG}, {LONG}):\n        pass\n",
        f"try:\n    pass\nexcept ({LONG}, {LONG}) as error:\n    pass\n",
        f"if x:\n    pass\nelse:  # {LONG} {LONG}\n    pass\n",
        f'x = f("{"🙂" * 41}", b)\n',
        f'x = f("{"é" * 60}", b)\n',
        f"x = f({'水' * 42}, b)\n",
        f'x = f(\'"""\', {LONG}, {LONG})\ny = f({LONG}, {LONG})\n',
    ],
)
def test_odd_statements(source):
    assert_settled(source)


def test_a_comment_that_does_not_fit_moves_above_its_statement():
    assert lay_out(f"if x:\n    y = f(a)  # {LONG} {LONG}\n") == (
        f"if x:\n    # {LONG} {LONG}\n    y = f(a)\n"
    )


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_the_samples_need_no_help_from_black(sample, monkeypatch):
    monkeypatch.setattr(layout, "_through_black", lambda text, _: pytest.fail(text))
    layout._lay_out_statement.cache_clear()
    assert emit_program(analyse([sample], Settings(), Diagnostics()), Settings())


def test_common_statements_do_not_import_black():
    source = f'x = await f({LONG}, b=["é水", {LONG}])  # note\n'
    script = (
        "import sys; from twfgen.emit.layout import lay_out;"
        f"assert lay_out({source!a}).count('\\n') > 2; assert 'black' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
