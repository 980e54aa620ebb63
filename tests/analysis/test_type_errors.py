"""What declarations refuse, and the types that they and the newer expressions give."""

import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.emit.declarations import spelled
from twfgen.ir.lowering.system import lower
from twfgen.settings import Settings

DECLARATIONS = """
enum Status: open, paid, done, "on-hold"
enum Size: small, large
type Sku = string
type Code = string
type Cents = int
type Purchase = Order
type Remark = string?

record Line:
    sku: Sku
    count: int = 1
    price: decimal

record Order:
    id: uuid
    placed: date
    status: Status = "open"
    earlier: Status?
    note: Remark
    lines: []Line
    seen: []Status
    sizes: map[string]Size
    parent: Order?

const START = "open"
const SLIP = "opne"
const RATE = 0.1
config region: string = "eu"

activity Text(value: string):
    use(value)
activity Mark(status: Status):
    use(status)
activity Find(id: uuid) -> (Purchase):
    return find(id)
activity Count() -> (int):
    return count()
activity Loose() -> (Other):
    return loose()
"""
HEAD = "workflow Job(o: Order, x: Input, n: int, s: string, code: Code, cents: Cents):"
ID = "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11"


@pytest.fixture
def analysed(tmp_path):
    def run(body, more=""):
        path, diagnostics = tmp_path / "design.twf", Diagnostics()
        lines = textwrap.indent(body, "    ")
        path.write_text(f"{HEAD}\n{lines}\n{DECLARATIONS}\n{more}\n")
        program = analyse([path], Settings(), diagnostics)
        if not diagnostics.has_errors:
            lower(program)
        return program, diagnostics.in_order()

    return run


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ("y = o.line", "UNKNOWN_FIELD", "did you mean `lines`?"),
        ("y = o.parent?.plcaed", "UNKNOWN_FIELD", "did you mean `placed`?"),
        ("y = [l.cost for l in o.lines]", "UNKNOWN_FIELD", "`sku`, `count` or `price`"),
        ("o.notes = s", "UNKNOWN_FIELD", "did you mean `note`?"),
        ("activity Count() -> o.total", "UNKNOWN_FIELD", "no field `total`"),
        ("activity Find(o.id) -> p\ny = p.stauts", "UNKNOWN_FIELD", "`status`?"),
        ("y = Line{sku: s, prise: 1}", "UNKNOWN_FIELD", "did you mean `price`?"),
        ("y = Line{count: 2}", "MISSING_FIELD", "needs `sku` and `price`"),
        ("o.lines.append({sku: s})", "MISSING_FIELD", "needs `price`"),
        ("y = Line{sku: n, price: 1}", "WRONG_TYPE", "`sku` of `Line` is `Sku`"),
        ("y = Line{sku: s, price: s}", "WRONG_TYPE", "but this is `string`"),
        ("y = Line{sku: null, price: 1}", "WRONG_TYPE", "declare it as `Sku?`"),
        ("o.lines[0].count = 1.5", "WRONG_TYPE", "whole number"),
        ("o.lines[0].count = n / 2", "WRONG_TYPE", "`round`"),
        ("o.lines.append(o)", "WRONG_TYPE", "an item of `lines` is `Line`"),
        ("o.lines.extend([n])", "WRONG_TYPE", "an item of `lines` is `Line`"),
        ("o.status = Size.small", "WRONG_TYPE", "but this is `Size`"),
        ("o.note = s if n else 3", "WRONG_TYPE", "but this is `int`"),
        ("o.placed = now()", "WRONG_TYPE", "but this is `time`"),
        ("activity Count() -> o.note", "WRONG_TYPE", "but this is `int`"),
        ("y = Status{a: 1}", "WRONG_TYPE", "not a record"),
        ("o.id = 'abc'", "WRONG_TYPE", "not a `uuid`"),
        ("activity Find('abc')", "WRONG_TYPE", "not a `uuid`"),
        ("y = o.placed < '2030-02-30'", "WRONG_TYPE", "not a `date`"),
        ("y = o.placed + 30", "WRONG_TYPE", "whole days"),
        ("y = o.placed - 36h", "WRONG_TYPE", "whole days"),
        ("y = [a for a, b, c in enumerate(o.lines)]", "WRONG_TYPE", "has 2 parts"),
        (
            "# twfgen: limit s\nawait all:\n    activity Count()",
            "WRONG_TYPE",
            "`limit`",
        ),
        ("upsert_search_attributes({A: o})", "WRONG_TYPE", "cannot hold"),
        (
            "upsert_search_attributes({A: s})\nupsert_search_attributes({A: n})",
            "WRONG_TYPE",
            "one type for each name",
        ),
    ],
)
def test_what_breaks_a_declaration_is_one_error(analysed, body, code, said):
    (found,) = analysed(body)[1]
    assert (found.severity, found.code) == ("error", code)
    assert said in f"{found.message} {found.remedy}"


@pytest.mark.parametrize(
    "body",
    [
        "o.status = 'opne'",
        "o.status = SLIP",
        "o.status = 'paid' if n else 'opne'",
        "o.status = o.earlier ?? 'opne'",
        "o.seen = ['paid', 'opne']",
        "o.seen.append('opne')",
        "activity Mark('opne')",
        "y = 'opne'\nz = y\nactivity Mark(z)",
        "for (y in ['paid', 'opne']):\n    activity Mark(y)",
        "y = o.status == 'opne'",
        "y = 'opne' != o.earlier",
        "y = o.status == SLIP",
        "y = o.status in ['paid', 'opne']",
        "y = 'opne' in o.seen",
        "y = o.seen.contains('opne')",
        "y = ['paid', 'opne'].contains(o.status)",
        "o.seen.remove('opne')",
        "y = [e for e in o.seen if e == 'opne']",
        "switch (o.status):\n    case 'opne':\n        pass\n    else:\n        pass",
        "y = o.status\nif (n):\n    y = 'opne'\nz = y",
        "y = Status.paid\nif (n):\n    y = 'opne'\nactivity Text(y)",
    ],
)
def test_a_value_that_an_enum_lacks_is_an_error_wherever_they_meet(analysed, body):
    (found,) = analysed(body)[1]
    assert (found.code, found.remedy) == ("UNKNOWN_ENUM_VALUE", "did you mean `open`?")


@pytest.mark.parametrize(
    ("declaration", "code", "said"),
    [
        ("record R:\n    a: int = 'x'", "BAD_DEFAULT", "its default is `string`"),
        ("record R:\n    a: int = 1.5", "BAD_DEFAULT", "whole number"),
        ("record R:\n    a: string = null", "BAD_DEFAULT", "`string?`"),
        ("record R:\n    a: uuid = '123'", "BAD_DEFAULT", "not a `uuid`"),
        ("record R:\n    a: date = '20300131'", "BAD_DEFAULT", "not a `date`"),
        ("record R:\n    a: time = '2030-01-31T09:00'", "BAD_DEFAULT", "not a `time`"),
        ("record R:\n    a: []Size = ['smal']", "UNKNOWN_ENUM_VALUE", "`small`?"),
        ("record R:\n    a: Line = Line{sku: 'a'}", "MISSING_FIELD", "`price`"),
        ("workflow W(l: Line = {}):\n    pass", "MISSING_FIELD", "`price`"),
        (
            "record R:\n    a: int?\nworkflow W():\n    signal S(r: R = {}):\n"
            "        pass\n    await signal S",
            "BAD_DEFAULT",
            "`r ?? R{}`",
        ),
        ("const M: map[Size]int = {'smal': 1}", "UNKNOWN_ENUM_VALUE", "`small`?"),
        (
            "workflow W(m: map[Size]int):\n    m['larg'] = 1",
            "UNKNOWN_ENUM_VALUE",
            "`large`?",
        ),
        (
            "workflow W():\n    upsert_search_attributes({StartTime: now()})",
            "INVALID_NAME",
            "for itself",
        ),
        ("config port: int = 'x'", "BAD_DEFAULT", "`port` is `int`"),
        ("const TRIES: int = 1s", "WRONG_TYPE", "`TRIES` is `int`"),
        ("workflow W(d: date = '2030-13-01'):\n    pass", "BAD_DEFAULT", "`date`"),
        ("workflow W(z: Size = 'big'):\n    pass", "UNKNOWN_ENUM_VALUE", "`large`"),
        (
            '# twfgen: schedule a "0 3 * * *" W("x")\nworkflow W(n: int):\n    pass',
            "WRONG_TYPE",
            "`n` of `W` is `int`",
        ),
    ],
)
def test_a_bad_declared_value_is_one_error(analysed, declaration, code, said):
    (found,) = analysed("pass", declaration)[1]
    assert (found.severity, found.code) == ("error", code)
    assert said in f"{found.message} {found.remedy}"


@pytest.mark.parametrize(
    ("lines", "value", "expected"),
    [
        ("", "o.note", "string"),
        ("", "o.lines[-1:]", "[]Line"),
        ("", "s[1:] + s[0]", "string"),
        ("", "[l.price * l.count * RATE for l in o.lines]", "[]decimal"),
        ("", "{l.sku: l.count for l in o.lines}", "map[string]int"),
        ("", "[i for i, l in enumerate(o.lines)]", "[]int"),
        ("", "[z for k, z in o.sizes]", "[]Size"),
        ("", "[z for k, z in o.sizes.items()]", "[]Size"),
        ("", "zip(o.seen, o.lines)[0][1]", "Line"),
        ("a, b = zip(o.seen, o.lines)[0]", "a", "Status"),
        ("p = []\nif (n):\n    p = zip([s], [n])", "[a for a, b in p]", "[]string"),
        ("", "[o.parent?.placed]", "list[date?]"),
        ("", "[o.note]", "list[string?]"),
        ("", "[o.note ?? 'none']", "[]string"),
        ("", "[o.note if o.note != null else s]", "[]string"),
        ("", "[e for e in [n, null] if e]", "[]int"),
        ("", "[e.note for e in [o] if e.note != null]", "[]string"),
        (
            "",
            "{k: v for k, v in zip([s], [o.sizes[s]]) if v != null}",
            "map[string]Size",
        ),
        ("y = []\nz = o.sizes[s]\nif (z != null):\n    y.append(z)", "y", "[]Size"),
        ("", "o.earlier ?? 'open'", "Status"),
        ("", "o.earlier ?? 'none'", "string"),
        ("", "o.sizes.get(s, 'small')", "Size"),
        ("y = START\nif (n):\n    y = o.status", "y", "Status"),
        ("y = 'none'\nif (n):\n    y = o.status\nactivity Text(y)", "y", "string"),
        ("y = uuid()\nactivity Find(y)\nactivity Text(y)", "y", "uuid"),
        ("", "uuid()", "string"),
        (f"y = '{ID}'\nactivity Find(y)", "y", "uuid"),
        ("", "o.id if n else s", "string"),
        ("", "o.lines[0].sku if n else code", "string"),
        ("", "cents if n else 0.5", "number"),
        ("", "o.status + region", "string"),
        ("", "o.placed + n * 1d", "date"),
        ("", "o.placed - o.placed", "duration"),
        ("", "o.placed - now()", "duration"),
        ("", "max(o.placed, '2030-01-31')", "date"),
        ("", "o.placed if n else now()", "time"),
        ("", "n ** 2", "int"),
        ("", "2 ** n", "number"),
        ("", "n // 2", "int"),
        ("", "1h // 1m", "int"),
        ("", "round(o.lines[0].price, 2)", "decimal"),
        ("", "sorted(o.seen)", "[]Status"),
        ("", "chunks(o.lines, n)", "[][]Line"),
        ("y = []\ny.extend(o.seen)", "y", "[]Status"),
        ("# twfgen: catch problem Lost\nactivity Count()", "problem?.details", "any"),
    ],
)
def test_the_type_of_a_value(analysed, lines, value, expected):
    program, found = analysed(f"{lines}\nclose complete(Out{{a: {value}}})")
    assert found == []
    assert spelled(program.named["Out"].fields["a"]) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("activity Mark(x.a)", "Status"),
        ("activity Mark(x.a)\nactivity Text(x.a)", "Status"),
        ("y = x.a == Status.paid", "string"),
        ("o.lines = x.a", "[]Line"),
        ("y = x.a < o.placed", "date"),
        ("o.placed = x.a + 1d", "date"),
        ("y = x.a ?? 0", "number"),
        ("y = x?.a.lower()", "string"),
        ("y = [e.upper() for e in x.a[1:]]", "[]string"),
        ("y = [e.upper() for e in sorted(x.a)]", "[]string"),
        ("y = x.a.get(s, 0) + 1", "map[string]number"),
    ],
)
def test_an_inferred_field_learns_from_what_is_declared(analysed, body, expected):
    program, found = analysed(body)
    assert found == []
    assert spelled(program.named["Input"].fields["a"]) == expected


@pytest.mark.parametrize("body", ["o.status = s", "activity Loose() -> o.parent"])
def test_what_only_the_run_can_judge_goes_by_shape(analysed, body):
    (found,) = analysed(body)[1]
    assert (found.severity, found.code) == ("warning", "TYPE_MISMATCH")


@pytest.mark.parametrize(
    ("body", "may_be_null"),
    [
        ("y = p", False),
        ("last = null\nif (n):\n    last = p\ny = last == null", False),
        ("y = p == null", True),
    ],
)
def test_a_declared_result_is_null_only_if_the_design_tests_just_that(
    analysed, body, may_be_null
):
    program, _ = analysed(f"activity Find(o.id) -> p\n{body}")
    (find,) = (each for each in program.design.activities if each.name == "Find")
    assert bool(program.results[find].null) == may_be_null
    assert (find in program.computed_with) != may_be_null


def test_a_search_attribute_has_one_type_throughout(analysed):
    program, found = analysed(
        "upsert_search_attributes({A: o.status, B: n, C: o.placed, D: null, E: o.seen})",
        "workflow W():\n    upsert_search_attributes({A: null, B: 0.5, D: true})",
    )
    kept = {name: spelled(each) for name, each in program.search_attributes.items()}
    assert found == []
    assert kept == {
        "A": "string",
        "B": "float",
        "C": "time",
        "D": "bool",
        "E": "[]string",
    }
