"""The types that a design's uses give its records, and what stays a variable's own."""

import textwrap

import pytest

from twfgen import ir
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.emit.python.names import Names
from twfgen.ir.lowering.system import lower
from twfgen.language import types as t
from twfgen.language.built_ins import BUILT_INS, BuiltIn, T
from twfgen.settings import Settings

ACTIVITIES = """
activity Text(value: string):
    use(value)
activity Money(value: decimal):
    use(value)
activity Crates(value: []Crate):
    use(value)
activity Fetch() -> (Other):
    return fetch()
"""


@pytest.fixture
def analysed(tmp_path):
    def run(body):
        path, diagnostics = tmp_path / "design.twf", Diagnostics()
        lines = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        path.write_text(
            f"workflow Job(x: Input, cash: decimal):\n{lines}\n{ACTIVITIES}"
        )
        program = analyse([path], Settings(), diagnostics)
        return program, diagnostics.in_order()

    return run


@pytest.mark.parametrize(
    ("body", "field", "expected"),
    [
        ("activity Text(x.a)", "Input.a", "str"),
        ("activity Crates(x.a)", "Input.a", "list[Crate]"),
        ("y = x.a\nz = y\nactivity Text(z)", "Input.a", "str"),
        ("y = x.a < 2", "Input.a", "int | float"),
        ("y = x.a == 'open'", "Input.a", "str"),
        ("y = x.a == false", "Input.a", "bool"),
        ("y = not x.a", "Input.a", "Truthy"),
        ("if (x.a):\n    activity Text(x.a)", "Input.a", "str"),
        ("await timer(x.a)", "Input.a", "timedelta"),
        ("await timer(x.a * 2)", "Input.a", "timedelta"),
        ("await timer(x.a)\ny = now() > x.a", "Input.a", "AwareDatetime"),
        ("y = now() - x.a > 1h", "Input.a", "AwareDatetime"),
        ("y = now() > x.a and x.a - x.b > 1h", "Input.b", "AwareDatetime"),
        ("y = now() > x.a and (x.a - x.b) // 1d > 2", "Input.b", "AwareDatetime"),
        ("await timer(x.a - 5m)", "Input.a", "AwareDatetime"),
        ("await timer(x.a)\ny = x.a / 1h", "Input.a", "timedelta"),
        ("y = x.a < now() - x.max_age", "Input.a", "AwareDatetime"),
        ("y = x.a < now() - x.lastMessage", "Input.a", "timedelta"),
        ("y = x.a - x.b", "Input.a", "int | float"),
        ("y = cash - x.a", "Input.a", "Decimal"),
        ("y = cash * x.a", "Input.a", "int | float"),
        ("activity Money(x.a * x.price)", "Input.price", "Decimal"),
        ("activity Money(x.a * x.price)", "Input.a", "int | float"),
        ("x.a = [e for e in ['a', null] if e != null]", "Input.a", "list[str]"),
        ("x.a = 0", "Input.a", "int | float"),
        ("y = Out{a: 0}", "Out.a", "int"),
        ("activity Text(x.owner.email)", "InputOwner.email", "str"),
        ("for (e in x.entries):\n    activity Text(e.id)", "InputEntry.id", "str"),
        ("n = x\nfor (n != null):\n    n = n.next", "Input.next", "Input"),
        ("y = []\ny.append(cash)\nz = Out{y}", "Out.y", "list[Decimal]"),
        ("y = {}\ny['k'] = 1s\nz = Out{y}", "Out.y", "dict[str, timedelta]"),
        (
            "y = []\ny = y + x.a\nactivity Crates(x.a)\nz = Out{y}",
            "Out.y",
            "list[Crate]",
        ),
        ("y[x.a] = 1s\nz = Out{y}", "Out.y", "dict[str, timedelta]"),
        ("y = {}\ny['k'] += 1\nz = Out{y}", "Out.y", "dict[str, int | float]"),
        # Evidence that would make valid data invalid is not used.
        ("y = 'n' + x.a", "Input.a", "Any"),
        ("y = x.a < x.b", "Input.a", "Any"),
        ("y = x.a - x.b > 1h", "Input.b", "Any"),
        ("y = x.a / 1h", "Input.a", "Any"),
        ("y = x.a - 5m > 1h", "Input.a", "Any"),
        ("y = Out{a: x.a}\nz = Out{a: 'none'}", "Input.a", "Any"),
        ("y = Out{a: 1}\nz = Out{a: 'none'}", "Out.a", "Any"),
        ("activity Text(x.a)\nactivity Crates(x.a)", "Input.a", "Any"),
    ],
)
def test_a_field_takes_its_type_from_its_use(analysed, body, field, expected):
    program, _ = analysed(body)
    record, name = field.split(".")
    type_ = program.named[record].fields[name]
    assert Names(lower(program), Settings()).annotation(type_) == expected


def test_a_field_of_two_types_does_not_merge_them(analysed):
    program, _ = analysed("""
        activity Fetch() -> other
        y = [Out{a: x}, Out{a: other}, x.left, other.right]
        """)
    assert [*program.named["Input"].fields] == ["left"]
    assert [*program.named["Other"].fields] == ["right"]


@pytest.mark.parametrize(
    ("body", "aliased"),
    [
        ("activity Text(x)", "any"),
        ("for (e in x):\n    activity Text(e)", "list[string]"),
    ],
)
def test_a_type_with_no_fields_is_an_alias(analysed, body, aliased):
    assert str(analysed(body)[0].named["Input"].aliased) == aliased


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ("signal A(n: int):\n    kept = n\nawait timer(kept)", ["kept"]),
        ("update A() -> (int):\n    n = n + 1\n    return n", ["n"]),
        ("update A(x: int) -> (int):\n    y = x\n    return y\nactivity Text(x)", []),
        ("query A() -> (int):\n    y = 1\n    return y\ny = 2\nawait timer(y)", []),
        (
            "signal A():\n    for (e in [1]):\n        await timer(e)\ne = 1\nawait timer(e)",
            [],
        ),
        (
            "query A() -> (int):\n    return e\nfor (e in [1]):\n    await timer(e)",
            ["e"],
        ),
    ],
)
def test_only_what_is_shared_is_state(analysed, body, state):
    (lifecycle,) = analysed(body)[0].lifecycles.values()
    assert [variable.name for variable in lifecycle.state] == state


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("activity Text(1)", "HOLE"),
        ("activity Crates([x])", "TYPE_MISMATCH"),
        ("activity Text(x)\ny = x.a", "HOLE"),
        ("activity Money('much')", "HOLE"),
        ("activity Money('1.50')", "TYPE_MISMATCH"),
        ("y = Pair{x.a.id, x.b.id}", "FIELD_NUMBERED"),
        ("y = 'owed: {cahs}'", "UNKNOWN_PLACEHOLDER"),
        ("signal A(n: int = 1.5):\n    pass\npass", "BAD_DEFAULT"),
        ("y = cash - 'a'", "TYPE_MISMATCH"),
        ("y = cash == 'a'", "TYPE_MISMATCH"),
        ("y = cash.cents", "TYPE_MISMATCH"),
        ("query A() -> (int):\n    return 1, 2\npass", "ARGUMENT_COUNT"),
    ],
)
def test_a_mismatch_is_reported(analysed, body, code):
    assert code in [each.code for each in analysed(body)[1]]


def test_an_error_in_one_workflow_does_not_hide_the_faults_of_another(tmp_path):
    path, diagnostics = tmp_path / "design.twf", Diagnostics()
    path.write_text(
        "workflow Broken():\n    activity Missing()\n"
        "workflow Vague(total: int):\n    workflow Broken()\n    await timer(totl)\n"
    )
    analyse([path], Settings(), diagnostics)
    found = {(each.code, each.remedy) for each in diagnostics.in_order()}
    assert ("HOLE", "did you mean `total`?") in found
    assert "UNDEFINED_ACTIVITY" in {code for code, _ in found}


def test_a_row_in_the_table_types_a_new_built_in(analysed, monkeypatch):
    row = BuiltIn("seconds", "{0}.total_seconds()", (t.DURATION,), t.FLOAT)
    monkeypatch.setitem(BUILT_INS, row.name, row)
    program, found = analysed("y = Out{a: seconds(x.a)}")
    assert found == []
    assert program.named["Input"].fields == {"a": t.DURATION}
    assert program.named["Out"].fields == {"a": t.FLOAT}


@pytest.mark.parametrize(
    ("body", "result", "python"),
    [
        ("y = Out{a: last([1s])}", t.DURATION, "{0}[-1]"),
        ("y = Out{a: last('abc')}", t.STRING, "{0}[-1:]"),
        ("y = Out{a: last({k: cash})}", t.DECIMAL, "[*{0}.values()][-1]"),
        ("y = Out{a: last([1], cash)}", t.DECIMAL, "[{1}, *{0}][-1]"),
    ],
)
def test_a_generic_row_types_and_lowers_each_overload(
    analysed, monkeypatch, body, result, python
):
    row = None
    for overload in [
        BuiltIn("last", "[{1}, *{0}][-1]", (t.list_of(T), T), T),
        BuiltIn("last", "{0}[-1]", (t.list_of(T),), T),
        BuiltIn("last", "[*{0}.values()][-1]", (t.map_of(T),), T),
        BuiltIn("last", "{0}[-1:]", (t.STRING,), t.STRING),
    ]:
        row = overload._replace(otherwise=row)
    monkeypatch.setitem(BUILT_INS, "last", row)
    program, found = analysed(body)
    assert found == []
    assert program.named["Out"].fields == {"a": result}
    (call,) = ir.find(ir.CallBuiltIn, lower(program).workflows[0].scope)
    assert (call.function.python, call.type) == (python, result)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[y for n in [1]]", t.list_of(t.ANY)),
        ("{n: y for n in ['a']}", t.map_of(t.ANY)),
    ],
)
def test_a_comprehension_that_holds_its_own_result(analysed, value, expected):
    program, found = analysed(f"y = null\nfor (i in range(3)):\n    y = {value}")
    assert found == []
    (collect,) = ir.find(ir.Collect, lower(program).workflows[0].scope)
    assert collect.type == expected


@pytest.mark.parametrize("index", [1, -1])
def test_a_part_of_a_tuple_is_known_from_either_end(analysed, index):
    program, found = analysed(f"for (pair in zip([1], ['a'])):\n    y = pair[{index}]")
    assert found == []
    (part,) = ir.find(ir.Part, lower(program).workflows[0].scope)
    assert (part.kind, part.key.value, part.type) == ("item", 1, t.STRING)
