"""What the resolver makes of a design. twfgen/codes/ has an example per code."""

import textwrap
from datetime import timedelta
from decimal import Decimal

import pytest

from twfgen.analysis.resolution import resolve
from twfgen.analysis.resolve.cron import cron_fault
from twfgen.diagnostics import Diagnostics
from twfgen.language.name_patterns import family_shape, overlaps
from twfgen.parser import syntax as s
from twfgen.settings import Settings


@pytest.fixture
def read(tmp_path):
    def read(design, **settings):
        files = design if isinstance(design, dict) else {"design.twf": design}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        diagnostics = Diagnostics()
        resolved = resolve([tmp_path], Settings(**settings), diagnostics)
        return resolved, [(each.code, each.at.line) for each in diagnostics.in_order()]

    return read


def hosted(design):
    return {
        each.task_queue: [d.name for d in (*each.workflows, *each.activities)]
        for each in design.deployments
    }


def test_arguments_bind_by_position_and_by_name(read):
    design, found = read("""
        workflow Bake(flour, salt):
            activity Mix(wet: 2, dry: 1)
            activity Mix(wet: 2, 1)
            activity Mix(1)
            activity Mix(1, 2, salt)
            activity Mix(1, 2, speed: 9)

        activity Mix(dry: int, wet: int):
            stir(dry, wet)
        """)
    (mix,) = design.activities
    assert [each.name for each in design.parameters[mix]] == [
        "dry",
        "wet",
        "salt",
        "speed",
    ]
    given = [
        [each and getattr(each, "value", "salt") for each in site.arguments]
        for site in design.calls.values()
    ]
    assert given == [
        [1, 2, None, None],
        [1, 2, None, None],
        [1, None, None, None],
        [1, 2, "salt", None],
        [1, 2, None, 9],
    ]
    assert found == [("ARGUMENT_COUNT", line) for line in (4, 5, 6)]


def test_an_extra_parameter_takes_no_name_that_the_callee_uses(read):
    design, _ = read("""
        workflow Outer(total: int):
            workflow Inner(total)

        workflow Inner():
            total = 1
        """)
    assert [each.name for each in design.parameters[design.workflows[1]]] == ["total2"]


def test_a_promise_lasts_to_the_end_of_its_block_and_handlers_see_the_last(read):
    design, found = read("""
        workflow Wait(early: bool):
            signal Skip():
                await bell
            promise bell <- timer(1s)
            if (early):
                await bell
                promise bell <- timer(2s)
                promise horn <- timer(3s)
                await bell
            await bell
            await horn
            promise bell <- timer(4s)
        """)
    lines = {name.at.line: promise.at.line for name, promise in design.awaited.items()}
    assert lines == {3: 12, 6: 4, 9: 7, 10: 4}
    assert found == [("UNDEFINED_PROMISE_OR_CONDITION", 11)]


def test_directives_become_options_and_calls(read):
    slow = {"initial_interval": timedelta(hours=1)}
    design, found = read(
        """
        workflow Trip():
            # twfgen: compensate Refund()
            # twfgen: retry slow
            activity Book()

        activity Book():
            book()

        activity Refund():
            refund()
        """,
        retry_profiles={"slow": slow},
    )
    sites = {call.name: site for call, site in design.calls.items()}
    assert not found
    assert sites["Book"].options == {"retry_policy": slow}
    assert [design.calls[e] for e in sites["Book"].compensations] == [sites["Refund"]]
    assert sites["Refund"].options["retry_policy"]["maximum_attempts"] == 5


def test_only_a_sync_body_that_needs_a_workflow_gets_one(read):
    design, found = read("""
        nexus service Bar:
            sync Pour(n: int) -> (int):
                await timer(1s)
                close complete(n)
            sync Ring(n: int) -> (int):
                detach workflow BarPour()
                close complete(n)

        workflow BarPour():
            pass
        """)
    assert not found
    assert {o.name: w.name for o, w in design.backing.items()} == {"Pour": "BarPour2"}
    assert hosted(design) == {"app": ["BarPour", "BarPour2"]}


def test_workers_without_a_namespace_still_reach_each_other(read):
    design, found = read("""
        workflow Paint():
            activity Sand()
            activity Coat()

        activity Sand():
            sand()

        activity Coat():
            coat()

        worker boss:
            workflow Paint

        worker hand:
            activity Sand
        """)
    assert found == [("UNCOVERED_ACTIVITY", 8)]
    assert hosted(design) == {
        "app-boss": ["Paint"],
        "app-hand": ["Sand"],
        "app": ["Coat"],
    }
    queues = [design.options[each]["task_queue"] for each in design.activities]
    assert queues == ["app-hand", "app"]


def test_a_queue_that_a_call_names_is_served_in_a_design_without_workers(read):
    design, _ = read("""
        workflow Office(job: Job):
            workflow Print(job)
                options:
                    task_queue: "printer-{job.device}"

        workflow Print(job: Job):
            activity Spool()

        activity Spool():
            spool()
        """)
    assert hosted(design)["printer-{device}"] == ["Print", "Spool"]


def test_packages_that_share_names_are_kept_apart(read):
    tax = "package tax\n\nactivity Rate():\n    look()\n"
    design, found = read(
        {
            "twf.mod": "module example.org/m\n",
            "tax/a.twf": tax,
            "tax/v2/a.twf": tax,
            "shop/a.twf": """
                package shop

                import "example.org/m/tax"
                import next "example.org/m/tax/v2"

                workflow Sell():
                    activity tax.Rate()
                    activity next.Rate()
                """,
        }
    )
    assert not found
    homes = [design.package_of[site.callee].name for site in design.calls.values()]
    assert homes == ["tax", "tax_v2"]
    assert list(hosted(design)) == ["app-shop", "app-tax", "app-tax_v2"]


def test_without_a_module_an_import_goes_by_its_last_element(read):
    design, found = read(
        {
            "anywhere/a.twf": "package tax\n\nactivity Rate():\n    look()\n",
            "b.twf": """
                import "any.org/at/all/tax/v3"
                import "any.org/bank"

                workflow Sell(sum: int):
                    activity tax.Rate()
                    activity bank.Pay(sum, 2)
                """,
        }
    )
    assert found == [("UNRESOLVED_IMPORT", 2)]
    rate, pay = (site.callee for site in design.calls.values())
    assert rate in design.activities and design.packages[0].externals == [pay]
    assert [each.name for each in pay.parameters] == ["sum", "value"]


def test_a_folder_is_read_without_its_hidden_and_test_files(read):
    broken = "workflow (:"
    hidden = dict.fromkeys(
        [".git/a.twf", "_old/a.twf", "testdata/a.twf", "a.txt"], broken
    )
    design, found = read({"deep/er/a.twf": "workflow Nap():\n    pass\n", **hidden})
    assert (len(design.workflows), found) == (1, [])


def test_a_definition_lost_to_a_syntax_error_causes_no_other_error(read):
    _, found = read("""
        workflow Ring():
            activity Dial()
            nexus desk Desk.Ask()

        activity Dial(:
            dial()

        nexus service Desk:
            sync Ask() -> (int):
                close complete(1)

        namespace town:
            nexus endpoint desk
            what is this
        """)
    assert {code for code, _ in found} <= {"SYNTAX", "LEX"}


@pytest.mark.parametrize(
    ("one", "other", "collide"),
    [
        ("a-{x}", "a-b-{y}", True),
        ("a-{x}", "b-{x}", False),
        ("a-{x}-in", "a-{x}-out", False),
        ("{x}-in", "a-{y}", True),
        ("a-{x}-b", "a-1-b", True),
        ("a-{x}-b", "a--b", False),
        ("a-{x}", "a-", False),
        ("a", "ab", False),
    ],
)
def test_names_with_holes_that_can_collide(one, other, collide):
    for pair in ((one, other), (other, one)):
        assert (
            bool([*overlaps([(family_shape(each), each) for each in pair])]) == collide
        )


def plain(literal):
    match literal:
        case s.ListOf():
            return list(map(plain, literal.items))
        case s.MapOf():
            return {plain(key): plain(value) for key, value in literal.entries}
        case s.Construct():
            return {name: plain(value) for name, value in literal.fields.items()}
    return literal and literal.value


WAITS = "workflow Wait():\n    await timer(1s)\n"


def test_a_design_brings_the_types_of_its_name_and_a_folder_brings_all(tmp_path):
    for name, text in {
        "a.twf": WAITS,
        "a.types": "type A = int",
        "b.types": "type B = int",
    }.items():
        (tmp_path / name).write_text(text)
    for path, types, files in (
        (tmp_path / "a.twf", ["A"], 2),
        (tmp_path, ["A", "B"], 3),
    ):
        design = resolve([path], Settings(), Diagnostics())
        assert (list(design.types), len(design.files)) == (types, files)


def test_types_files_join_the_package_of_their_folder(read):
    design, found = read(
        {
            "twf.mod": "module example.org/shop",
            "rates/all.types": "const VAT = 25",
            "till/money.types": 'import "example.org/shop/rates"\nconst DUE = rates.VAT + 100',
            "till/till.twf": "package till\nworkflow Pay(n: int = DUE):\n    pass",
        }
    )
    assert found == []
    assert {each.name: list(each.constants) for each in design.packages} == {
        "rates": ["VAT"],
        "till": ["DUE"],
    }
    assert design.workflows[0].parameters[0].default.value == 125


def test_a_types_file_must_say_which_of_two_packages_it_is_in(read):
    files = {"a.twf": "package a\n" + WAITS, "b.twf": "package b\n" + WAITS}
    design, found = read({**files, "b.types": "const N = 1"})
    assert (found, list(design.packages[1].constants)) == ([], ["N"])
    assert read({"c.types": "const N = 1"})[1] == [("PACKAGE_CLAUSE_CONFLICT", 1)]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("Status = Status.on_hold", "on-hold"),
        ("Status = open", "open"),
        ("int = -TWICE ** 2 // 5", -8),
        ("Wait = TWICE", timedelta(seconds=6)),
        ("duration = 5m * BASE", timedelta(minutes=15)),
        ('decimal = decimal("0.10")', Decimal("0.10")),
        ('string = "{BASE} {other.text}"', "3 {other.text}"),
        ("map[string][]Status = {a: [open]}", {"a": ["open"]}),
        ("Point = Point{x: BASE}", {"x": 3}),
    ],
)
def test_defaults_become_literals(read, written, value):
    design, found = read(f"""
        const TWICE = BASE * 2
        const BASE = 3
        enum Status: open, "on-hold"
        type Wait = duration
        record Point:
            x: int
        config it: {written}
        """)
    assert found == []
    assert plain(design.configs["it"].value) == value
    assert [each.name for each in design.constants] == ["BASE", "TWICE"]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("const A = 1\nconst A = 2", "DUPLICATE_DECLARATION", 2),
        ("const A = 1\nconfig A: int", "DUPLICATE_DECLARATION", 2),
        ("enum A: a\nconst A = 1", "DUPLICATE_DECLARATION", 2),
        ("type uuid = string", "INVALID_NAME", 1),
        ("record List:", "INVALID_NAME", 1),
        ("const null = 1", "INVALID_NAME", 1),
        ('const A = B\nconst B = "{A}"', "CIRCULAR_DECLARATION", 1),
        ("type A = []B\ntype B = A?", "CIRCULAR_DECLARATION", 1),
        ("record A:\n    b: B\ntype B = A", "CIRCULAR_DECLARATION", 1),
        ("const A = 0\nconst B = 1 / A", "BAD_CONSTANT", 2),
        ("config a: int\nconfig b: int = a", "BAD_DEFAULT", 2),
        ("record A:\n    at: time = now()", "BAD_DEFAULT", 2),
        ("config a: int = 9 ** 9 ** 9", "BAD_DEFAULT", 1),
        ('config a: decimal = decimal("1e999999999")', "BAD_DEFAULT", 1),
        ("const A = [1]\nactivity B(c: []int = A):\n    go()", "BAD_DEFAULT", 2),
        ("activity B(c: int = SOME):\n    go()", "UNREADABLE_TYPE", 1),
        ("enum A: a\nactivity B(c: A = A.b):\n    go()", "UNKNOWN_ENUM_VALUE", 2),
        ("record Line:\nrecord A:\n    b: []Lien", "UNKNOWN_TYPE", 3),
        ("record Line:\nactivity A(b: Lien):\n    go()", "UNKNOWN_TYPE", 2),
        ("const A = (\nconfig b: int = A", "LEX", 1),
    ],
)
def test_faults_in_declarations(read, text, code, line):
    assert read(text)[1] == [(code, line)]


def test_an_empty_const_is_the_same_default_as_an_empty_list(read):
    design, found = read("""
        const NONE = []

        # twfgen: external
        activity Tag(named: []int = NONE, written: []int = []):
            pass

        workflow Sweep():
            activity Tag()
        """)
    (site,) = design.calls.values()
    assert found == []
    assert [type(each) for each in site.arguments] == [s.ListOf, s.ListOf]


def test_declared_and_inferred_types_mix(read):
    _, found = read("""
        record Cart:
            card: Card
            next: Cart?
            parts: []Cart

        activity Pay(card: Card, id: CartId):
            pay()
        """)
    assert found == []


def test_a_catch_does_not_retry_what_it_names(read):
    design, found = read("""
        workflow Pay():
            # twfgen: catch problem Declined, TimeoutError
            activity Charge()
            promise refund <- activity Refund()
            # twfgen: catch problem Expired, Gone
            await refund
            # twfgen: catch problem Declined
            workflow Pay()

        activity Charge():
            charge()

        activity Refund():
            default_options:
                retry_policy:
                    maximum_attempts: 9
                    non_retryable_error_types: ["Gone"]
            refund()
        """)
    charge, refund, child = (
        site.options.get("retry_policy") for site in design.calls.values()
    )
    timeouts = "TemporalTimeout:StartToClose", "TemporalTimeout:Heartbeat"
    assert charge == {
        "non_retryable_error_types": ("Declined", "TimeoutError", *timeouts)
    }
    assert refund == {
        "maximum_attempts": 9,
        "non_retryable_error_types": ("Gone", "Expired"),
    }
    assert (child, found) == (None, [])


def test_cancel_takes_a_promise_that_is_in_scope(read):
    design, found = read("""
        workflow Hedge(order):
            if (order):
                promise slow <- timer(1h)
                cancel(slow)
                slow.cancel()
            cancel(order)
            cancel(slow)
        """)
    assert [name.at.line for name in design.awaited] == [4, 5]
    assert found == [("UNDEFINED_PROMISE_OR_CONDITION", 7)]


def test_a_local_activity_follows_its_caller(read):
    design, found = read(
        """
        workflow Near():
            # twfgen: local
            # twfgen: finally Tidy()
            activity Look()
        workflow Far():
            activity Look()
        activity Look():
            look()
        # twfgen: local
        activity Tidy():
            tidy()
        worker near:
            workflow Near
        worker far:
            workflow Far
        worker eyes:
            activity Look
            activity Tidy
        """,
        package="p",
    )
    tidy, local, remote = design.calls.values()
    assert [(e.is_local, e.is_finally) for e in (tidy, local)] == [
        (True, True),
        (True, False),
    ]
    assert hosted(design)["p-near"] == ["Near", "Tidy", "Look"]
    assert (design.options[local.callee], local.options) == ({}, {})
    assert (remote.options, found) == ({"task_queue": "p-eyes"}, [])


def test_what_a_local_activity_cannot_take(read):
    _, found = read("""
        workflow Near():
            # twfgen: local
            activity Look()
                options:
                    task_queue: "eyes"
        activity Look():
            default_options:
                heartbeat_timeout: 5s
            look()
        """)
    assert found == [("OPTION_MISPLACED", 5), ("OPTION_MISPLACED", 8)]


EXTERNAL = """
workflow Shop():
    activity Here()
    workflow There()
        options:
            task_queue: "old"
# twfgen: external
activity Here():
# twfgen: external
workflow There():
    activity Unknown()
"""


def test_no_worker_is_made_for_the_queue_of_something_external(read):
    design, found = read(EXTERNAL, package="p")
    assert (hosted(design), found) == ({"p": ["Shop", "Here"]}, [])
    assert [each.name for each in design.workflows + design.activities] == ["Shop"]
    assert set(design.packages[0].externals) == design.marked_external


def test_a_worker_lists_only_the_external_code_that_is_on_its_queue(read):
    place = (
        'namespace n:\n    worker w\n        options:\n            task_queue: "q"\n'
    )
    design = EXTERNAL + place + "worker w:\n    workflow Shop\n"
    assert read(design)[1] == [("IMPLICIT_ROUTING_MISMATCH", 2)]
    assert read(design + "    activity Here\n")[1] == []


def test_a_sync_operation_reads_a_config_in_a_workflow(read):
    design, _ = read("""
        config region: string
        nexus service Places:
            sync Ours() -> (string):
                return region
            sync Theirs(region: string) -> (string):
                return region
        """)
    assert [each.name for each in design.backing] == ["Ours"]


def scheduled(directive):
    header = "workflow Sweep(region: string, days: int = 7):"
    return f'# twfgen: schedule {directive}\n{header}\n    pass\nconst HOME = "eu"'


def test_a_schedule(read):
    design, found = read(
        scheduled('a-b "0 3 * * *" Sweep(HOME) zone: "UTC" overlap: buffer_one')
    )
    (site,) = design.schedules
    assert (site.name, site.zone, site.overlap, found) == (
        "a-b",
        "UTC",
        "BUFFER_ONE",
        [],
    )
    assert list(map(plain, site.arguments)) == ["eu", 7]


@pytest.mark.parametrize(
    "directive",
    [
        'a-{b} "@daily" Sweep("eu")',
        'a "daily" Sweep("eu")',
        'a "@daily" Other("eu")',
        'a "@daily" Sweep()',
        'a "@daily" Sweep("eu", 1, 2)',
        'a "@daily" Sweep("eu", weeks: 2)',
        'a "@daily" Sweep(region: "eu", region: "us")',
        'a "@daily" Sweep(now())',
        'a "@daily" Sweep("eu") zone: "Europe/Olso"',
        'a "CRON_TZ=Mars @daily" Sweep("eu")',
        'a "CRON_TZ=UTC @daily" Sweep("eu") zone: "Europe/Oslo"',
        'a "@daily" Sweep("eu") overlap: never',
        'a "@daily" Sweep("eu") jitter: some',
    ],
)
def test_faults_in_a_schedule(read, directive):
    assert read(scheduled(directive))[1] == [("INVALID_SCHEDULE", 1)]


def test_an_external_workflow_takes_no_schedule(read):
    _, found = read("""
        # twfgen: external
        # twfgen: schedule nightly "@daily" Sweep()
        workflow Sweep():
            pass
        """)
    assert found == [("DIRECTIVE_MISPLACED", 2)]


SOUND_CRON = [
    *[
        "0 3 * * *",
        "*/15 9-17 1,15 JAN-mar mon-FRIDAY",
        "5/10 0 * sept su",
        "0 0 * * 7",
    ],
    *["0 0 1 1 * 2031", "30 0 0 1 1 * *", "@hourly", "@every 90m", "@every 1d/1.5h"],
    *["TZ=UTC 0 3 * * * # at night", "0 0 30 2 *", "0-30/100 * * * *"],
]
FAULTY_CRON = [
    *["", "* * * *", "* * * * * * * *", "60 * * * *", "* 24 * * *", "* * 0 * *"],
    *["* * * 13 *", "* * * * 8", "* * * * * 1999", "5-1 * * * *", "*/0 * * * *"],
    *["* * ? * *", "* * L * *", "* * * ja *", "* * * * fri-mon", "1,,2 * * * *"],
    *["1-2-3 * * * *", "@reboot", "@every 500ms", "@every 1h/1h", "@every day"],
]


@pytest.mark.parametrize("text", SOUND_CRON + FAULTY_CRON)
def test_cron_texts(text):
    assert bool(cron_fault(text)) == (text in FAULTY_CRON)
