"""What a module imports, and how often a function checks a value for null."""

import sys

import pytest
from deployed import Deployed
from harness import Project

from twfgen import ir
from twfgen.diagnostics import Position
from twfgen.emit.imports import bare_names
from twfgen.emit.python.bodies import function
from twfgen.language.types import INT


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("a.b(c, d=e)[f].g", {"a", "c", "e", "f"}),
        ("a = b == -c if not d else {e: f}", {*"abcdef", "if", "not", "else"}),
        ('a("b # c", \'d "\')  # e', {"a"}),
        ('"""a\n"b" \\""" c"""\nd', {"d"}),
    ],
)
def test_bare_names_are_not_attributes_keywords_or_text(code, names):
    assert bare_names(code) - {""} == names


def test_a_parameter_does_not_hide_the_function_that_encodes_bytes(tmp_path):
    design = """
    nexus service Files:
        sync Wrap(forPayload: bytes) -> ([]bytes):
            close complete([forPayload])
    """
    text = (Deployed(tmp_path, "p", design).root / "src/p/services.py").read_text()
    assert "import for_payload as for_payload_\n" in text
    assert "for_payload_([for_payload])" in text


def test_a_store_reads_its_variable_only_if_the_value_does():
    origin, var = ir.Origin(Position("", 1, 1), ""), ir.Var("count", INT)
    place = ir.load(var)
    for value, reads in [(ir.Const(INT, 1), set()), (ir.Negate(INT, place), {var})]:
        effects = ir.effects_of(ir.Store(origin, place, value))
        assert (effects.reads, effects.stores) == (reads, {var})


def calls_to_rewrite(folder, steps, monkeypatch):
    """How many Python calls it takes to thin out the checks of so many results."""
    body = "".join(
        f"    activity Step({n}) -> r{n}\n    activity Step(r{n}.size + r{n}.size)\n"
        for n in range(steps)
    )
    design = f"workflow Long():\n{body}activity Step(n: int) -> (Box):\n    step(n)\n"
    checked_once, calls = function.checked_once, []

    def counted(*given):
        sys.setprofile(lambda _, event, __: calls.append(event))
        try:
            return checked_once(*given)
        finally:
            sys.setprofile(None)

    with monkeypatch.context() as patch:
        patch.setattr(function, "checked_once", counted)
        text = (
            Deployed(folder, "p", design).root / "src/p/workflows/long.py"
        ).read_text()
    assert text.count("need(") == steps
    return calls.count("call")


def test_a_value_is_forgotten_after_its_last_check(tmp_path, monkeypatch):
    few = calls_to_rewrite(tmp_path / "few", 10, monkeypatch)
    assert 0 < calls_to_rewrite(tmp_path / "many", 50, monkeypatch) < 6 * few


PACKAGES = {
    "twf.mod": "module example.org/shop\n",
    "order/order.twf": """package order

activity Count(ids: []string) -> (int):
    return count(ids)
""",
    "desk/desk.twf": """package desk

import "example.org/shop/order"

workflow Tally(orderIds: []string, orderCalls: int) -> (int):
    activity order.Count(orderIds) -> total
    close complete(total + orderCalls)
""",
}


def test_a_parameter_may_be_named_like_another_packages_module(tmp_path):
    for path, text in PACKAGES.items():
        file = tmp_path / "design" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    with Project(tmp_path / "project") as project:
        project.scaffold(tmp_path / "design")
        text = (project.source / "desk/workflows/tally.py").read_text()
        assert "as order_ids" not in text
        assert "await order_calls_.count(order_ids)" in text
        project.assert_tidy()
