"""The generated docs pages and diagrams."""

import json
import re
import shlex

import pytest
from deployed import Deployed

from twfgen.emit.docs import markup


def page(project, name):
    return (project.root / "docs" / name).read_text(encoding="utf-8")


def diagram(text):
    return re.search(r"```mermaid\n(.*?)```", text, re.S)[1]


def arrows(text):
    """Each arrow as the labels of its start, of itself and of its end."""
    chart = diagram(text)

    def plain(label):
        return re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)

    nodes = {n: plain(label) for n, label in re.findall(r'(n\d+)[\[({]+"(.*)"', chart)}
    found = re.findall(r'(n\d+) -\.?->(?:\|"(.*)"\|)? (n\d+)', chart)
    return {(nodes[start], plain(label), nodes[end]) for start, label, end in found}


def test_a_flow_has_exactly_the_designs_paths(tmp_path):
    design = """
    workflow Poll(mode: string, items: []int):
        for:
            activity Look() -> seen
            if (seen):
                break
            switch (mode):
                case "hot":
                    continue
                case "off":
                    close fail("off")
            await timer(1m)
        await all:
            activity Look()
            for (item in items):
                await timer(2m)

    activity Look() -> (bool):
        return look()
    """
    assert arrows(page(Deployed(tmp_path, "p", design), "poll.md")) == {
        ("Poll", "", "repeat"),
        ("repeat", "", "Look() → seen"),
        ("Look() → seen", "", "seen?"),
        ("seen?", "yes", "all at once"),
        ("seen?", "no", "switch mode"),
        ("switch mode", '"hot"', "repeat"),
        ("switch mode", '"off"', 'fail("off")'),
        ("switch mode", "else", "await timer(1m)"),
        ("await timer(1m)", "", "repeat"),
        ("all at once", "", "Look()"),
        ("all at once", "", "for (item in items)"),
        ("for (item in items)", "each", "await timer(2m)"),
        ("await timer(2m)", "", "every pass done"),
        ("every pass done", "", "all done"),
        ("Look()", "", "all done"),
        ("all done", "", "complete"),
    }


def test_a_handler_that_calls_something_is_drawn_by_itself(tmp_path):
    project = Deployed.sample(tmp_path, "library")
    _, handler = page(project, "desk/loan.md").split("### On update `Expedite`")
    assert {end for _, _, end in arrows(handler)} == {
        "nexus depot-stacks depot.Stacks.Hurry(shelfmark)",
        'return "hurrying"',
    }
    assert "### On" not in page(project, "desk/card.md")


def test_the_sagas_page_gives_timeouts_retries_and_compensations(tmp_path):
    text = page(Deployed.sample(tmp_path, "payment"), "payment.md")
    for row in [
        "| activity | `Capture` | start to close 10s "
        "| 20 attempts, after 250ms, ×2, up to 10s | `Refund` |",
        "| compensation | `Refund` | start to close 10s "
        "| 5 attempts, after 1s, ×2, up to 1m, then unlimited |  |",
        "| query | `Stage` | `Step` |",
    ]:
        assert row in text.splitlines()
    assert ("Authorise(order.id) → code", "undo", "VoidAuthorisation") in arrows(text)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("publishing", [("worker catalogue", "EncodeTrack", "worker encoder")]),
        (
            "library",
            [
                ("endpoint depot-stacks", "", "worker porters"),
                ("worker librarians", "Fetch<br>Hurry", "endpoint depot-stacks"),
            ],
        ),
    ],
)
def test_the_topology_follows_calls_and_links_every_page(tmp_path, sample, expected):
    text = page(Deployed.sample(tmp_path, sample), "topology.md")
    found = [(a.split("<br>")[0], b, c.split("<br>")[0]) for a, b, c in arrows(text)]
    assert sorted(found) == expected
    docs = tmp_path / "docs"
    linked = {docs / link for link in re.findall(r"\]\((.*?)\)", text)}
    assert linked == set(docs.rglob("*.md")) - {docs / "topology.md"}


def test_design_text_stays_text(tmp_path):
    design = """
    # <b>bold</b> [a](b) *c*
    # ```
    # 1. no list
    workflow Topology():
        # either | or
        signal Say(text: string):
            pass

        activity Note("<i>`x`</i> #quot; direction LR $$x$$ fa:fa-bug")

    activity Note(text: string):
        note(text)
    """
    text = page(Deployed(tmp_path, "p", design), "topology_.md")
    assert "\\<b\\>bold\\</b\\> \\[a\\](b) \\*c\\*\n\\`\\`\\`\n1\\. no list\n" in text
    assert "| either \\| or |" in text
    assert not re.search(r"<i>|`|#quot;|direction LR|\$\$|fa:", diagram(text))
    written = 'Note("<i>`x`</i> #quot; direction LR $$x$$ fa:fa-bug")'
    assert ("Topology", "", written) in arrows(text)


def test_code_spans_hold_backticks_and_bars():
    assert markup.table(["A"], [[markup.code("a``|b")]]).endswith("| ``` a``\\|b ``` |")


def test_a_huge_workflow_stays_within_what_mermaid_draws(tmp_path):
    steps = "".join(f"    if (n > {i}):\n        await timer(1s)\n" for i in range(400))
    design = f"workflow Long(n: int):\n{steps}"
    chart = diagram(page(Deployed(tmp_path, "p", design), "long.md"))
    assert chart.count("-->") < 500 and len(chart) < 50_000
    assert "onwards" in chart


def test_switches_of_many_cases_stay_within_what_mermaid_draws(tmp_path):
    cases = "".join(f"        case {i}:\n            pass\n" for i in range(300))
    design = "workflow Wide(n: int):\n" + f"    switch (n):\n{cases}" * 2
    chart = diagram(page(Deployed(tmp_path, "p", design), "wide.md"))
    assert 100 < chart.count("-->") < 500


def test_workers_that_do_not_fit_the_topology_are_counted(tmp_path):
    workers = "".join(f"worker w{i}:\n    workflow Nap\n" for i in range(160))
    places = "".join(
        f'    worker w{i}\n        options:\n            task_queue: "q{i}"\n'
        for i in range(160)
    )
    design = f"workflow Nap():\n    await timer(1s)\n{workers}namespace n:\n{places}"
    chart = diagram(page(Deployed(tmp_path, "p", design), "topology.md"))
    assert chart.count(":::activity") == 150
    assert "and 10 more" in chart


def test_a_page_shows_the_declarations_and_directives(tmp_path):
    design = """
    enum Tier: free, paid

    record Plan:
        # What | they pay for.
        tier: Tier = "paid"
        id: uuid
        note: string?
        addons: Addons

    type Addons = []string

    config region: string

    # twfgen: invariant seats >= 0
    # twfgen: schedule nightly "0 3 * * *" Account(null)
    workflow Account(plan: Plan?):
        # twfgen: serial
        update Resize(n: int):
            if (n < 0):
                raise Negative{n}
            # twfgen: local
            activity Note(region)
            seats = n
        seats = 0
        upsert_search_attributes({Seats: seats})
        # twfgen: finally Note("closed")
        activity Note("opened")
        # twfgen: limit 3
        await all:
            for (n in range(5)):
                # twfgen: catch problem Busy
                activity Note("beat")

    activity Note(text: string):
        pass
    """
    text = page(Deployed(tmp_path, "p", design), "account.md")
    assert {
        ('Note("opened")', "finally", "Note"),
        ('Note("opened")', "", "all, 3 at once"),
        ("for (n in range(5))", "each", 'Note("beat")<br>on failure: problem (Busy)'),
    } <= arrows(text)
    assert arrows(text.partition("### On update")[2]) >= {
        ("Resize, in its turn", "", "n < 0?"),
        ("n < 0?", "yes", "raise Negative{n}"),
        ("n < 0?", "no", "Note(region)<br>local"),
    }
    for expected in [
        "| Invariant | `seats >= 0` |",
        "| Schedule | `nightly`, at `0 3 * * *` in UTC |",
        "| Config | `region` |",
        "| serial update | `Resize` | `n: int` | `Negative{n}` |",
        r"| `Plan.tier` | `Tier` | `paid` | What \| they pay for. |",
        "| `Plan.id` | `uuid` | refused |",
        "| `Plan.addons` | `Addons` | empty |",
        "| local activity | `Note` |",
        '"tier": "free", "id": "00000000-0000-4000-8000-000000000001"',
        "`Seats` IS NOT NULL",
        "python -m p schedules apply",
    ]:
        assert expected in text


def test_a_page_spells_defaults_as_the_design_does(tmp_path):
    design = """
    record Plan:
        renews: bool = true
        grace: duration = 90m
        note: string = ""
        tags: []string = ["new"]

    workflow Account(plan: Plan):
        await timer(plan.grace)
    """
    rows = page(Deployed(tmp_path, "p", design), "account.md").splitlines()
    assert [row.split(" | ")[2] for row in rows if row.startswith("| `Plan.")] == [
        "`true` |",
        "`1h30m` |",
        '`""` |',
        '`["new"]` |',
    ]


def test_a_page_opens_with_what_the_classs_docstring_says(tmp_path):
    design = """
    # =======
    # Made with twfgen: do read on.
    # =======
    workflow Nap():  # Briefly.
        await timer(1s)
    """
    text = page(Deployed(tmp_path, "p", design), "nap.md")
    assert "# Nap\n\nMade with twfgen: do read on.\nBriefly.\n\n" in text


def started_with(project, name):
    (line,) = re.findall(r"ID=\$\((.*)\)", page(project, name))
    return json.loads(shlex.split(line)[-1])


def test_a_sample_leaves_deep_lists_empty(tmp_path):
    design = "".join(
        f"record Level{n}:\n    left: []Level{n + 1}\n    right: []Level{n + 1}\n"
        for n in range(9)
    )
    design += "record Level9:\n    id: int\nworkflow Climb(top: Level0):\n    pass\n"
    sample = {"left": [], "right": []}
    for _ in range(3):
        sample = {"left": [sample], "right": [sample]}
    assert started_with(Deployed(tmp_path, "p", design), "climb.md") == sample


def test_a_sample_map_has_a_key_of_its_type(tmp_path):
    design = """
    enum Tier: free, paid

    record Prices:
        byTier: map[Tier]int
        bySeats: map[int]int

    workflow Quote(prices: Prices):
        pass
    """
    sample = started_with(Deployed(tmp_path, "p", design), "quote.md")
    assert sample == {"byTier": {"free": 1}, "bySeats": {"1": 1}}
