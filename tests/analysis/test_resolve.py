"""What the resolver makes of a design. docs/diagnostics.md has an example per code."""

import textwrap
from datetime import timedelta

import pytest

from twfgen.analysis.resolution import resolve
from twfgen.diagnostics import Diagnostics
from twfgen.language.name_patterns import family_shape, overlaps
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
    assert design.calls[sites["Book"].compensation] is sites["Refund"]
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
