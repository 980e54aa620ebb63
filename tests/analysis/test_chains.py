"""Consts and conditions that could not be worked out are refused."""

import pytest

from twfgen import api


def constants(count):
    chain = "".join(f"const A{n + 1} = max(A{n}, A{n})\n" for n in range(count))
    return (
        f"const A0 = 1\n{chain}workflow W() -> (int):\n    close complete(A{count})\n"
    )


def conditions(count):
    link = "        # twfgen: when c{0} && c{0}\n        condition c{1}\n"
    chain = "".join(link.format(n, n + 1) for n in range(count))
    return (
        f"workflow W():\n    state:\n        condition c0\n{chain}"
        f"    signal Go():\n        set c0\n    await c{count}\n"
    )


@pytest.mark.parametrize("design", [constants, conditions])
@pytest.mark.parametrize(("count", "codes"), [(5, set()), (60, {"LIMIT_EXCEEDED"})])
def test_a_doubling_chain(tmp_path, design, count, codes):
    (tmp_path / "chain.twf").write_text(design(count))
    result = api.scaffold(tmp_path / "chain.twf", tmp_path / "out", check=True)
    assert {each.code for each in result.diagnostics} == codes


@pytest.mark.parametrize("value", ['int("x")', "[1][3]", "9 ** 9 ** 9 ** 9", "min([])"])
def test_a_const_that_would_fail_on_import(tmp_path, value):
    design = tmp_path / "const.twf"
    reading = "const B = [A]\nworkflow W() -> (any):\n    close complete(B)\n"
    design.write_text(f"const FINE = [1][0]\nconst A = {value}\n{reading}")
    for result in api.check(design), api.scaffold(design, tmp_path / "out"):
        assert [(e.code, e.at.line) for e in result.diagnostics] == [
            ("BAD_CONSTANT", 2)
        ]
    assert not (tmp_path / "out").exists()
