"""What the parser makes of each construct, and of each fault."""

import os
import subprocess
import sys
import textwrap
from datetime import timedelta
from decimal import Decimal

import pytest

from twfgen.diagnostics import Diagnostics
from twfgen.language.comments import Comments
from twfgen.node import find
from twfgen.parser import grammar, limits, walk
from twfgen.parser import syntax as s
from twfgen.parser.machines import machines
from twfgen.parser.parse import parse_file, parse_text


def read(text):
    diagnostics = Diagnostics()
    file = parse_text(textwrap.dedent(text).lstrip("\n"), "d.twf", diagnostics)
    return file, [(d.severity, d.code, d.at.line) for d in diagnostics.in_order()]


def definitions(text):
    file, found = read(text)
    assert found == []
    return file.definitions


def under(header, text):
    return header + "\n" + textwrap.indent(textwrap.dedent(text).strip("\n"), "    ")


def body(text, header="workflow W():"):
    return definitions(under(header, text))[0].body


def show(value):
    """An expression or a target, with every operation in parentheses."""
    match value:
        case s.Name():
            return value.name
        case s.Constant():
            return repr(value.value)
        case s.Prose():
            return f"<{value.text}>"
        case s.Field():
            return f"{show(value.base)}{'?' * value.is_optional}.{value.name}"
        case s.Slice():
            ends = (show(e) if e else "" for e in (value.start, value.stop, value.step))
            return f"{show(value.base)}[{':'.join(ends)}]"
        case s.Ternary():
            return (
                f"({show(value.test)} ? {show(value.then)} : {show(value.otherwise)})"
            )
        case s.Comprehension():
            made = show(filter(None, [value.key, value.value]))
            return f"<{made}{''.join(map(show, value.clauses))}>"
        case s.ForClause():
            tests = "".join(f" if {show(each)}" for each in value.tests)
            return f" for {show(value.names)} in {show(value.items)}{tests}"
        case s.Index():
            return f"{show(value.base)}[{show(value.index)}]"
        case s.Unary():
            return f"({value.operator} {show(value.operand)})"
        case s.Binary():
            return f"({show(value.left)} {value.operator} {show(value.right)})"
        case s.Apply():
            return f"{show(value.function)}({show(value.arguments)})"
        case s.ListOf():
            return f"[{show(value.items)}]"
        case s.MapOf():
            return (
                "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.entries) + "}"
            )
        case s.Construct():
            fields = ", ".join(f"{k}: {show(v)}" for k, v in value.fields.items())
            return f"{value.type_name}{{{fields}}}"
        case s.Template():
            return "|".join(p if isinstance(p, str) else show(p) for p in value.parts)
        case s.Argument():
            return (f"{value.name}=" if value.name else "") + show(value.value)
    return ", ".join(map(show, value))


def test_every_rule_of_the_grammar_has_a_builder():
    for rule in machines().parser.rules:
        is_inlined = rule.options.expand1 or rule.origin.name.startswith("_")
        if rule.alias or not is_inlined:
            assert callable(grammar.builder(rule.alias or rule.origin.name))


def test_every_keyword_and_symbol_of_the_grammar_is_one_token():
    for text in machines().terminals:
        (token,) = grammar.tokenize(f" {text} ", "d.twf", 1)
        kind = "NAME" if text.isidentifier() else text
        assert (token.kind, token.text, token.at.column) == (kind, text, 2)


def test_the_parser_is_cached_with_the_bytecode_and_survives_damage(tmp_path):
    def parse(**environment):
        script = (
            "from twfgen.parser.grammar import *;"
            "print(parse('lone_expression', tokenize('a+3', '', 1)).right.value)"
        )
        folders = {
            "PYTHONPYCACHEPREFIX": str(tmp_path / "code"),
            "TMPDIR": str(tmp_path),
        }
        environment = {**os.environ, **folders, **environment}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True
        )
        assert (done.stdout.strip(), done.stderr) == (b"3", b"")
        return list(tmp_path.rglob("*.pickle"))

    assert parse(PYTHONDONTWRITEBYTECODE="1") == []
    (cached,) = parse(PYTHONDONTWRITEBYTECODE="")
    assert cached.is_relative_to(tmp_path / "code")
    written = cached.stat().st_mtime_ns
    assert parse(PYTHONDONTWRITEBYTECODE="") == [cached]
    assert cached.stat().st_mtime_ns == written
    cached.write_bytes(cached.read_bytes()[:1000])
    assert parse(PYTHONDONTWRITEBYTECODE="") == [cached]
    assert cached.stat().st_size > 1000


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a + b * -c % 2", "(a + ((b * (- c)) % 2))"),
        ("a - b - c", "((a - b) - c)"),
        ("not a == b or c && !d", "((not (a == b)) or (c and (not d)))"),
        ("!a == b", "((not a) == b)"),
        ("a<-1", "(a < (- 1))"),
        ("a--b", "(a - (- b))"),
        ("0 < n <= 9", "((0 < n) and (n <= 9))"),
        ("a not in [] and b in c", "((a not in []) and (b in c))"),
        ("a is not nil", "(a != None)"),
        ("[True, false, None, 1_000, 007]", "[True, False, None, 1000, 7]"),
        ("status.complete + state.in.not", "(status.complete + state.in.not)"),
        ("workflow.now() >= from", "(workflow.now() >= from)"),
        ("NUMBER + STRING + NAME", "((NUMBER + STRING) + NAME)"),
        ("f(a, count: 1, b=2,)[0].c", "f(a, count=1, b=2)[0].c"),
        (
            'R{p, s.id, "no " + x, 2, ok: 1}',
            "R{p: p, id: s.id, message: ('no ' + x), value: 2, ok: 1}",
        ),
        ("R{a.id, b.id}", "R{id: a.id, id2: b.id}"),
        ("pkg.R{}", "R{}"),
        ('{a: 1, "b c": [2]}', "{'a': 1, 'b c': [2]}"),
        ("[]Item{a, b}", "[a, b]"),
        ("map[string]int{}", "{}"),
        (r'"say \"hi\" \\ # no comment"', repr('say "hi" \\ # no comment')),
        ("'it' + größe", "('it' + größe)"),
        ("the owner's best guess # it's vague", "<the owner's best guess>"),
        ("a or b ? c : d ? e : f", "((a or b) ? c : (d ? e : f))"),
        ("a if b else c if d else e", "(b ? a : (d ? c : e))"),
        ("f(k: a ? b : c, {k: a ? b : c})", "f(k=(a ? b : c), {'k': (a ? b : c)})"),
        ("a if it rains", "<a if it rains>"),
        ("a - 1 ?? b ?? 0 > 5", "((((a - 1) ?? b) ?? 0) > 5)"),
        ("a?.b.c?.d()", "a?.b.c?.d()"),
        ("-a ** -b ** 2 // 3", "((- (a ** (- (b ** 2)))) // 3)"),
        ("[a[:], a[1:], a[:-1]]", "[a[::], a[1::], a[:(- 1):]]"),
        ("[a[::2], a[i:j:k], a[i::]]", "[a[::2], a[i:j:k], a[i::]]"),
        ("[x for x in xs if x if y]", "<x for x in xs if x if y>"),
        (
            "[a if b else c for (a, b) in x[0] for c in a]",
            "<(b ? a : c) for a, b in x[0] for c in a>",
        ),
        ("{k: v for k, v in m}", "<k, v for k, v in m>"),
        ("all(x > 2 for x in xs)", "all(<(x > 2) for x in xs>)"),
        ("record + enum + type + raise", "(((record + enum) + type) + raise)"),
        ("R{a: 1, b: to be decided}", "R{a: 1, b: <to be decided>}"),
        ("[\n  1,  # one\n\n2]", "[1, 2]"),
    ],
)
def test_expressions(written, meant):
    assert show(body(f"x = {written}")[0].value) == meant


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("0.1", Decimal("0.1")),
        ("500ms", timedelta(milliseconds=500)),
        ("1.5h", timedelta(minutes=90)),
        ("1h30m", timedelta(minutes=90)),
        ("2d", timedelta(days=2)),
    ],
)
def test_numbers_are_exact(written, value):
    assert body(f"x = {written}")[0].value.value == value


@pytest.mark.parametrize(
    ("written", "targets", "value"),
    [
        ("n++", "n", "(n + 1)"),
        ("a.b[0] *= 1 + 2", "a.b[0]", "(a.b[0] * (1 + 2))"),
        ("n //= 2", "n", "(n // 2)"),
        ("n **= 2", "n", "(n ** 2)"),
        ("n ??= 2", "n", "(n ?? 2)"),
        ("raise = 2", "raise", "2"),
        ("n := 1", "n", "1"),
        ("n: int = 1", "n", "1"),
        ("a, b = f()", "a, b", "f()"),
        ("(a, b) = 1, 2", "a, b", "[1, 2]"),
        ("n += one for each guest", "n", "(n + <one for each guest>)"),
    ],
)
def test_assignments(written, targets, value):
    (assign,) = body(written)
    assert (show(assign.targets), show(assign.value)) == (targets, value)
    nodes = [n for e in (*assign.targets, assign.value) for n in walk.subexpressions(e)]
    assert len(nodes) == len(set(nodes))


def test_lines_of_one_shape_have_their_own_nodes_and_positions():
    first, again, other = body("a = f(b)\na = f(b)\ntotal  =  count(items)")
    assert [show(each.value) for each in (again, other)] == ["f(b)", "count(items)"]
    names = list(find(s.Name, first, again, other))
    assert len(set(names)) == 9
    assert [name.at[1:] for name in names[2::3]] == [(2, 11), (3, 11), (4, 21)]


@pytest.mark.parametrize("callee", ["close", "activity", "activity if"])
def test_a_compensation_may_be_named_like_a_keyword_and_take_prose(callee):
    (call,) = body(f"# twfgen: compensate {callee}(the file)\nactivity Open()")
    undo = call.directives[0].value
    assert (undo.name, show(undo.arguments)) == (callee.split()[-1], "<the file>")


def test_prose_is_kept_wherever_it_stands():
    line, branch, loop, call, wait, close = body("""
        tell the customer (politely)
        if (the order is large) and cheap:
            pass
        for (item in whatever is left):
            ...
        activity Ship(order, to: the nearest depot, a, b or c?) -> parcel
        await timer(until next Monday, 9 o'clock)
        close fail(out of stock)
        """)
    assert show(line.value) == "<tell the customer (politely)>"
    assert show(branch.condition) == "<(the order is large) and cheap>"
    assert show([loop.item, loop.items]) == "item, <whatever is left>"
    assert show(call.target.arguments) == "order, to=<the nearest depot>, a, <b or c?>"
    assert show(wait.target.duration) == "<until next Monday, 9 o'clock>"
    assert show(close.arguments) == "<out of stock>"


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("[]Item", "list[Item]"),
        ("Item[][]", "list[list[Item]]"),
        ("list[list[int]]", "list[list[int]]"),
        ("List<Item>", "list[Item]"),
        ("map[string][]*Item", "map[list[Item]]"),
        ("map[string, int]", "map[int]"),
        ("shop.Order?", "Order"),
        ("**Order", "Order"),
        ("time.Duration", "duration"),
        ("[]byte", "bytes"),
        ("interface{}", "any"),
    ],
)
def test_types(written, name):
    def spelled(type_):
        return type_.name + "".join(f"[{spelled(a)}]" for a in type_.arguments)

    (activity,) = definitions(
        f"activity A(condition: {written}, b) -> ({written}, int):"
    )
    assert spelled(activity.parameters[0].type) == name
    assert activity.parameters[1].type is None
    assert [spelled(result) for result in activity.results] == [name, "int"]


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("for:", None),
        ("for ():", None),
        ("while true:", None),
        ("while n < 3:", "(n < 3)"),
        ("for (a not in b):", "(a not in b)"),
        ("for (a.b in c):", "(a.b in c)"),
        ("for x in a or b:", "x, (a or b)"),
        ("for each x in xs:", "x, xs"),
        ("for each (k, v) in m:", "k, v, m"),
        ("for (k, v in the map):", "k, v, <the map>"),
        ("for (each not in xs):", "(each not in xs)"),
        ("for (each in xs):", "each, xs"),
        ("for (k, v in m):", "k, v, m"),
        ("for (k, v) in m:", "k, v, m"),
    ],
)
def test_loops(header, meant):
    (loop,) = body(f"{header}\n    break")
    if isinstance(loop, s.Loop):
        assert (loop.condition and show(loop.condition)) == meant
    else:
        assert show(filter(None, [loop.key, loop.item, loop.items])) == meant


def test_branches():
    first, switch = body("""
        if a:
            return 1, 2
        elif b:
            return (1, 2)
        else if (c):
            return [1, 2]
        else:
            return
        switch (n):
            case 1, 2:
            default:
                pass()
        """)
    (second,) = first.otherwise
    (third,) = second.otherwise
    blocks = first.then, second.then, third.then, third.otherwise
    assert [show(block[0].values) for block in blocks] == ["1, 2", "1, 2", "[1, 2]", ""]
    assert [show(case.values) for case in switch.cases] == ["1, 2", ""]


def test_calls_and_waits():
    promise, race, detached, send = body("""
        promise p <- nexus shard-{org}-2d pkg.Service.Op(a)
            options:
                task_queue: "q-{job.kind}"
                retry_policy:
                    non_retryable_error_types: ["A"]
        await one:
            p -> (a, item.result):
            activity pkg.Do() -> r:
                options:
                    task_queue: "{not a path}"
                r = 1
            await all:
                await signal Go
        detach workflow Later()
        signal pkg.Other.Poke(1)
            id: "other-{a.id}"
            run_id: a.run
        """)
    call = promise.target
    assert (call.qualifier, call.service, call.name) == ("pkg", "Service", "Op")
    assert show(call.endpoint) == "shard-|org|-2d"
    assert show(call.options[0].value) == "q-|job.kind"
    assert show(call.options[1].value[0].value) == "['A']"
    named, called, joined = race.cases
    assert show(named.bindings) == "a, item.result"
    assert show(called.target.options[0].value) == "'{not a path}'"
    assert len(called.body) == 1
    assert joined.target.body[0].target.name == "Go"
    assert detached.target.detached
    assert (send.qualifier, send.head.name, send.name) == ("pkg", "Other", "Poke")
    assert show([send.address, send.run_id]) == "other-|a.id, a.run"


def test_the_walk_reaches_every_node_once():
    (workflow,) = definitions("""
        workflow W(a: int = 1):
            signal S():
                b = R{k: {"x": c}}
            await one:
                # twfgen: compensate Undo(d)
                activity A(named: e) -> f:
                    options:
                        task_queue: "q-{g}"
                    pass
                await all:
                    await timer(h)
        """)
    names = [name.name for name in find(s.Name, workflow)]
    assert sorted(names) == list("bcdefgh")
    kinds = [type(each) for each in walk.statements(workflow.body)]
    assert kinds == [s.AwaitOne, s.Case, s.Pass, s.Case, s.AwaitAll, s.Await]


def test_a_whole_file():
    file, found = read("""
        package shop
        import pay "example.org/payments"

        workflow Order(id: string):
        \tid_scheme: "order-{id}"
        \tdefault_options:
        \t\tworkflow_run_timeout: 1h
        \tstate:
        \t\tcondition paid
        \tupdate Pay(amount):
        \t\toptions:
        \t\t\tdescription: "Pays"
        \t\tset paid
        \tawait paid

        nexus service Orders:
          async Place workflow Order
          sync Peek(id: string) -> (string):
            return id

        @sdk(go, "cmd/main.go")
        # Also in Java.
        @sdk(java)
        worker orders:
            nexus service pay.Cards

        namespace shop-{org}:
            nexus endpoint shop-{org}-in
        """)
    assert found == []
    assert (file.package.name, file.imports[0].alias) == ("shop", "pay")
    order, service, worker, namespace = file.definitions
    assert show(order.id_scheme) == "order-|id"
    parts = (
        order.options,
        order.state,
        order.handlers,
        order.handlers[0].options,
        order.body,
    )
    assert [len(part) for part in parts] == [1] * 5
    assert service.operations[0].workflow.name == "Order"
    assert [sdk[1:] for sdk in worker.sdks] == [("go", "cmd/main.go"), ("java", None)]
    assert (worker.entries[0].qualifier, worker.entries[0].name) == ("pay", "Cards")
    assert (namespace.name, namespace.instances[0].name) == (
        "shop-{org}",
        "shop-{org}-in",
    )


def test_comments_go_to_the_nearest_statement():
    (workflow,) = definitions("""
        # About the file.

        # --- A section ---

        # About W.
        workflow W():  # beside W
            # above state
            state:
                n = 0
            if (n):  # beside if
                activity A()
                    options:
                        task_queue: "q"  # on an option
                # ends then

            # above else
            else:
                # nothing to do

            # above close
            close complete
            # ends W
        """)
    assert workflow.notes[:2] == (("About W.",), "beside W")
    assert workflow.state[0].notes.above == ("above state",)
    branch, close = workflow.body
    assert branch.notes.beside == "beside if"
    assert branch.then[0].notes == Comments(("on an option",), None, ("ends then",))
    assert branch.otherwise[0].notes.above == ("above else", "nothing to do")
    assert close.notes == Comments(("above close",), None, ("ends W",), gap=True)


def test_an_activity_may_hold_anything():
    (activity,) = definitions(r"""
        activity A():
          default_options:
            heartbeat_timeout: 5s
          # first
          try:
            close the file  # at last
          if it rains
          else:
          query = match("\d+")
          await fetch(query)
          break
        """)
    assert activity.pseudocode[:3] == (
        "# first",
        "try:",
        "    close the file  # at last",
    )
    kinds = [type(statement.value) for statement in activity.body]
    assert kinds == [s.Prose] * 3 + [s.Apply] + [s.Prose] * 2


def test_an_activity_of_comments_alone_is_not_a_pass():
    (activity,) = definitions("activity A():\n    # Ring the bank.\n")
    assert (activity.body, activity.pseudocode) == ((), ("# Ring the bank.",))


def test_directives():
    (call,) = body("""
        # twfgen: compensate Release(order.id)
        # Holds the stock.
        # twfgen: catch problem
        # twfgen: retry limited  # the stock service is slow
        activity Hold(order)
        """)
    compensate, catch, retry = call.directives
    assert (compensate.value.name, show(compensate.value.arguments)) == (
        "Release",
        "order.id",
    )
    assert (catch.value.name.name, retry.value.name) == ("problem", "limited")
    assert catch.value.at[1:] == (4, 21)
    assert call.notes.above == ("Holds the stock.",)


def test_the_arguments_of_directives():
    (workflow,) = definitions("""
        # twfgen: invariant n  >=  0
        # twfgen: invariant n < 9
        # twfgen: schedule every-day "@daily" W(1), zone: "UTC", overlap=skip
        workflow W(n):
            await one:
                # twfgen: limit n * 2
                await all:
                    # twfgen: catch problem Declined, "card.expired"
                    # twfgen: local
                    activity A()
        """)
    low, high, schedule = workflow.directives
    assert (low.text, show(high.value)) == ("n >= 0", "(n < 9)")
    assert (schedule.value.name, schedule.value.cron) == ("every-day", "@daily")
    assert [show(each.value) for each in schedule.value.options] == ["'UTC'", "'skip'"]
    fan_out = workflow.body[0].cases[0].target
    assert show(s.directive(fan_out, "limit").value) == "(n * 2)"
    catch, local = fan_out.body[0].directives
    assert (catch.value.kinds, local.value) == (("Declined", "card.expired"), None)


@pytest.mark.parametrize(
    ("written", "raised"),
    [
        ("Refused", "Refused"),
        (
            "Refused{reason, why: to be decided}",
            "Refused{reason: reason, why: <to be decided>}",
        ),
        ('Refused("no", code: 2)', "Refused{message: 'no', code: 2}"),
        ('"no " + reason', "('no ' + reason)"),
        ("reason", "reason"),
    ],
)
def test_raise_fails_the_call_or_else_the_run(written, raised):
    (workflow,) = definitions(f"""
        workflow W(reason):
            update U():
                raise {written}
            query Q():
                raise {written}
            raise {written}
        """)
    lines = [each.body[0] for each in workflow.routines]
    assert [type(each) for each in lines] == [s.Close, s.RaiseError, s.RaiseError]
    assert {show(each.arguments) for each in lines} == {raised}
    assert lines[0].kind == "fail"


@pytest.mark.parametrize("header", ["workflow W(pay):", "activity A(pay):"])
@pytest.mark.parametrize(
    "line",
    [
        "raise",
        "raise alarm",
        "raise pay by 3",
        "raise pay * 2",
        "raise An alert",
        "a?.b = 1",
    ],
)
def test_other_lines_stay_prose(header, line):
    assert show(body(line, header)[0].value) == f"<{line}>"


DECLARATIONS = """\
enum Status: open,
    # Since Monday.
    paid, "on-hold",
    true
type Skus = []string
# What was bought.
record Order:
    type: Status = "open"  # Where it stands.
    "content-type"?: string
const LIMIT: int = 2 * 3
config region: string
"""


@pytest.mark.parametrize(
    "text",
    [
        DECLARATIONS,
        "\ufeff" + DECLARATIONS.replace("\n", " \t\r\n").replace("    ", "\t").rstrip(),
    ],
    ids=["clean", "untidy"],
)
def test_declarations(text):
    diagnostics = Diagnostics()
    status, skus, order, limit, region = parse_text(
        text, "d.types", diagnostics
    ).definitions
    assert diagnostics.in_order() == []
    assert status.values == ("open", "paid", "on-hold", "true")
    assert status.notes.above == ('paid, "on-hold": Since Monday.',)
    assert skus.type == s.TypeName("list", (s.TypeName("string"),))
    kind, content = order.fields
    assert (order.notes.above, kind.notes.beside) == (
        ("What was bought.",),
        "Where it stands.",
    )
    assert (kind.name, kind.type.name, show(kind.value)) == ("type", "Status", "'open'")
    assert (content.name, content.type.optional) == ("content-type", True)
    assert (limit.kind, limit.type.name, show(limit.value)) == (
        "const",
        "int",
        "(2 * 3)",
    )
    assert (region.kind, region.value) == ("config", None)


def test_reading_resumes_at_the_next_declaration():
    text = "const A = [1,\nrecord B\nenum C: c\nactivity D():\ntype E = int\n"
    diagnostics = Diagnostics()
    file = parse_text(text, "d.types", diagnostics)
    assert [each.at.line for each in diagnostics.in_order()] == [1, 2, 4]
    assert [each.name for each in file.definitions] == ["C", "E"]


def test_allow_silences_one_line():
    _, found = read(under("workflow W():", "# twfgen: allow SYNTAX\none = 1\nall = 2"))
    assert found == [("warning", "SYNTAX", 4)]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("activity Ship", "SYNTAX", 2),
        ("activity Ship() -> 1", "SYNTAX", 2),
        ("promise p <- activity A() -> r", "SYNTAX", 2),
        ("detach workflow A() -> r", "SYNTAX", 2),
        ("detach activity A()", "SYNTAX", 2),
        ("close succeed", "SYNTAX", 2),
        ("set x to 1", "SYNTAX", 2),
        ("if (a)\n    pass", "SYNTAX", 2),
        ("if (a):\npass", "SYNTAX", 2),
        ("else:\n    pass", "SYNTAX", 2),
        ("try:\n    pass", "SYNTAX", 2),
        ("x = 1\n    y = 2", "SYNTAX", 3),
        ("x = 1\nsignal Late():\n    pass", "SYNTAX", 3),
        ("activity A()\noptions:\n    task_queue: 'q'", "SYNTAX", 3),
        ("activity A()\n    options:\n        task_queue: a + b", "SYNTAX", 4),
        ("condition early", "SYNTAX", 2),
        ("state:\n    await timer(1s)", "SYNTAX", 3),
        ("query Q() -> (int):\n    activity A()", "SYNTAX", 3),
        ("await one:\n    x = 1", "SYNTAX", 3),
        ("switch (a):\n    else:\n    case 1:", "SYNTAX", 4),
        ('x = "open', "LEX", 2),
        ("x = f(1,\ny = 2", "LEX", 2),
        ("if (a):\n    x = 1\n  y = 2", "LEX", 4),
        ("if (a):\n    x = 1\n\ty = 2", "LEX", 4),
        ("x = 1\n\u00a0y = 2", "LEX", 3),
        ("break", "LOOP_CONTROL_MISPLACED", 2),
        ("for:\n    await all:\n        continue", "LOOP_CONTROL_MISPLACED", 4),
        ('x = 1\nid_scheme: "a"', "ID_SCHEME_MISPLACED", 3),
        ('id_scheme: "a"\nid_scheme: "b"', "ID_SCHEME_MISPLACED", 3),
        ('id_scheme: "{a}"', "ID_SCHEME_MALFORMED", 2),
        ('id_scheme: "x{a}{a}"', "ID_SCHEME_MALFORMED", 2),
        ('id_scheme: "x-{b}"', "ID_SCHEME_MALFORMED", 2),
        ('signal W.S()\n    id: "{a}"', "ID_VALUE_MALFORMED", 3),
        ("signal W.S()\n    id: f(a)", "ID_VALUE_MALFORMED", 3),
        ('workflow W()\n    id: "x"', "ID_AT_START", 3),
        ("signal W.S() id: a", "ADDRESS_MISPLACED", 2),
        ("signal W.S()\n    run_id: a", "ADDRESS_MISPLACED", 3),
        ("signal W.S()\n    id: parent\n    run_id: a", "ADDRESS_MISPLACED", 4),
        ("activity A()\n    id: a", "ADDRESS_MISPLACED", 3),
        ("@sdk(go)\npass", "ANNOTATION_MISPLACED", 2),
        ("# twfgen: catch e\nx = 1", "DIRECTIVE_MISPLACED", 2),
        ("# twfgen: catch e\npromise p <- activity A()", "DIRECTIVE_MISPLACED", 2),
        ("activity A()  # twfgen: catch e", "DIRECTIVE_MISPLACED", 2),
        ("activity A()\n# twfgen: retry limited", "DIRECTIVE_MISPLACED", 3),
        ("# twfgen: compensate Undo\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: compensate workflow U()\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: retry\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: allow HOEL\npass", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: catch A, B\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: finally\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: finally U()\npass", "DIRECTIVE_MISPLACED", 2),
        (
            "# twfgen: finally U()\n# twfgen: finally V()\nactivity A()",
            "DIRECTIVE_MISPLACED",
            3,
        ),
        (
            "# twfgen: compensate U()\n# twfgen: compensate V()\nactivity A()",
            "DIRECTIVE_MISPLACED",
            3,
        ),
        ("# twfgen: limit 0\nawait all:\n    pass", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: limit -1\nawait all:\n    pass", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: limit a few\nawait all:\n    pass", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: limit 2\nfor:\n    pass", "DIRECTIVE_MISPLACED", 2),
        ("# twfgen: local\nworkflow W()", "DIRECTIVE_MISPLACED", 2),
        ("# twfgen: local yes\nactivity A()", "DIRECTIVE_MALFORMED", 2),
        ("# twfgen: external\nactivity A()", "DIRECTIVE_MISPLACED", 2),
        ("# twfgen: serial\nquery Q():\n    pass", "DIRECTIVE_MISPLACED", 2),
        ("# twfgen: invariant a\npass", "DIRECTIVE_MISPLACED", 2),
        ("state:\n    # twfgen: when\n    condition c", "DIRECTIVE_MALFORMED", 3),
        ("state:\n    # twfgen: when a\n    b = 1", "DIRECTIVE_MISPLACED", 3),
        ("state:\n    raise Early", "SYNTAX", 3),
        ("signal S():\n    raise Late", "RAISE_MISPLACED", 3),
        ("# twfgen: cach e\nactivity A()", "DIRECTIVE_MALFORMED", 2),
    ],
)
def test_faults_in_a_workflow(text, code, line):
    assert read(under("workflow W(a):", text))[1] == [("error", code, line)]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("nexus Gate Service.Op(a)", "SYNTAX", 1),
        ("  workflow W():\n    pass", "SYNTAX", 1),
        ("activity A():\n    await timer(1s)", "SYNTAX", 2),
        ('activity A():\nimport "a/b"', "SYNTAX", 2),
        ('import "a/b"\npackage c', "SYNTAX", 2),
        ("enum E:", "SYNTAX", 1),
        ("enum E: a, on-hold", "SYNTAX", 1),
        ('enum E: ""', "SYNTAX", 1),
        ('enum E: a\n    "a"', "DUPLICATE_VALUE", 2),
        ("record R:\n    a", "SYNTAX", 2),
        ("record R:\n    a: int\n        b: int", "SYNTAX", 3),
        ("type T", "SYNTAX", 1),
        ("const C = about ten", "SYNTAX", 1),
        ('config c = "eu"', "SYNTAX", 1),
        ("# twfgen: schedule n W()\nworkflow W():", "DIRECTIVE_MALFORMED", 1),
        ("@owner(us)\nworker w:", "UNKNOWN_ANNOTATION", 1),
        ("@sdk(go)\n\nworker w:", "ANNOTATION_MISPLACED", 1),
        ("@sdk(go)\nactivity A():", "ANNOTATION_MISPLACED", 1),
        ("@sdk(cobol)\nworker w:", "UNKNOWN_SDK", 1),
        ("@sdk\nworker w:", "UNKNOWN_SDK", 1),
        ("@sdk(go)\n@sdk(go)\nworker w:", "DUPLICATE_SDK", 2),
        ('@sdk(go, "/main.go")\nworker w:', "INVALID_IMPL_PATH", 1),
    ],
)
def test_faults_in_a_file(text, code, line):
    diagnostics = Diagnostics()
    parse_text(text, "d.twf", diagnostics)
    assert [(d.code, d.at.line) for d in diagnostics.in_order()] == [(code, line)]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("await detach workflow W()", "DETACH_AWAITED"),
        ("timer(5m)", "SYNTAX"),
        ("update the ledger", "SYNTAX"),
        ("activty Ship(order) -> parcel", "SYNTAX"),
        (r'x = "C:\temp\"', "LEX"),
    ],
)
def test_forms_that_only_older_releases_accept(text, code):
    file, found = read(under("workflow W():", text))
    assert found == [("warning", code, 2)]
    assert len(file.definitions[0].body) == 1


def test_a_result_may_be_assigned():
    call, wait, now = body("a = activity A(1)\nb := await p\nc = workflow.now()")
    assert (call.target.name, show(call.bindings)) == ("A", "a")
    assert (wait.target.name, show(wait.bindings)) == ("p", "b")
    assert show(now.value) == "workflow.now()"


def test_habits_that_the_reference_parser_lets_through():
    file, found = read("""
        workflow W(a?: int, ...rest):
            signal Go:
                pass
            await signal Paid(amount)
            switch (a):
                case 1:
                    break
            close fail "no " + amount
        """)
    assert found == [
        ("warning", "UNREADABLE_TYPE", 1),
        ("warning", "LOOP_CONTROL_MISPLACED", 7),
    ]
    (workflow,) = file.definitions
    assert [parameter.name for parameter in workflow.parameters] == ["a", "rest"]
    assert workflow.handlers[0].parameters == ()
    wait, switch, close = workflow.body
    assert show(wait.bindings) == "amount"
    assert isinstance(switch.cases[0].body[0], s.Pass)
    assert show(close.arguments) == "('no ' + amount)"


def test_reading_resumes_at_the_next_definition():
    file, found = read("""
        workflow One(:
            pass
        stray words
        workflow Two():
            close
        workflw Three():
            pass
        activity Four():
            pass
        """)
    assert found == [("error", "LEX", 1), ("error", "SYNTAX", 5)]
    assert [each.name for each in file.definitions] == ["Four"]
    assert file.broken == {"One", "Two", "Three"}


def nested(header, depth):
    lines = ["    " * level + header for level in range(depth)]
    return "\n".join([*lines, "    " * depth + "pass"])


@pytest.mark.parametrize(
    ("write", "limit"),
    [
        (lambda n: "x = " + "(" * n + "1" + ")" * n, limits.BRACKETS),
        (lambda n: "x = a" + ".b" * n, limits.EXPRESSION_DEPTH),
        (lambda n: "x = " + "not " * n + "a", limits.EXPRESSION_DEPTH),
        (lambda n: "x = a" + " + a" * n, limits.CHAINED_OPERATORS),
        (lambda n: "x = a" + " ** a" * n, limits.EXPRESSION_DEPTH),
        (lambda n: "x = " + "a ? b : " * n + "c", limits.EXPRESSION_DEPTH),
        (lambda n: "x = [a for a in b" + ".c" * (n - 1) + "]", limits.EXPRESSION_DEPTH),
        (lambda n: "x = [a" + " for a in b" * n + "]", limits.LOOPS),
        (lambda n: "x = " + "9" * n, limits.NUMBER_DIGITS),
        (lambda n: 'x = "' + "a" * (n - 10) + '"', limits.LINE_CHARACTERS),
        (lambda n: nested("if (a):", n - 1), limits.BLOCKS),
        (lambda n: nested("for:", n), limits.LOOPS),
        (lambda n: "if a:\n    pass\n" + "elif a:\n    pass\n" * n, limits.BRANCHES),
        (lambda n: "switch a:\n" + "    case 1:\n" * n, limits.BRANCHES),
    ],
)
def test_limits(write, limit):
    assert read(under("workflow W():", write(limit.most)))[1] == []
    _, found = read(under("workflow W():", write(limit.most + 1)))
    assert [code for _, code, _ in found] == ["LIMIT_EXCEEDED"]


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (None, "FILE_UNREADABLE", "No such file"),
        ("workflow W():".encode("utf-16"), "FILE_UNREADABLE", "UTF-16"),
        ("workflow W():".encode("utf-16-le"), "FILE_UNREADABLE", "UTF-16"),
        ("\n# café".encode("cp1252"), "FILE_UNREADABLE", "0xE9"),
        (b"\x89PNG\r\n", "FILE_UNREADABLE", "binary"),
        (b"#" * (limits.FILE_BYTES.most + 1), "LIMIT_EXCEEDED", "too many bytes"),
        (b"\n" * (limits.FILE_LINES.most + 1), "LIMIT_EXCEEDED", "too many lines"),
    ],
    ids=["missing", "utf-16", "utf-16-le", "cp1252", "binary", "huge", "long"],
)
def test_files_that_are_no_design(tmp_path, data, code, cause):
    path = tmp_path / "d.twf"
    if data is not None:
        path.write_bytes(data)
    diagnostics = Diagnostics()
    assert parse_file(path, "d.twf", diagnostics).definitions == ()
    (found,) = diagnostics.in_order()
    assert found.code == code
    assert cause in found.message
