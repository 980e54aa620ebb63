"""Which loops get UNBOUNDED_HISTORY. The line that should is marked `# !`."""

import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings

FRAME = """\
workflow W(limit: int, every: duration, items: []string):
    {options}
    signal Stop():
        stopped = true
    stopped = false
    ready = false
    n = 0
{body}

activity Check() -> (bool):
    return check()

activity Take() -> (int):
    return take()
"""
LOOPS = {
    "polls on a condition": """
        for (not ready):  # !
            await timer(30s)
            activity Check() -> ready
        """,
    "polls until a break": """
        for:  # !
            activity Check() -> ready
            if (ready):
                break
            await timer(1h)
        """,
    "polls at a pace that it is given": """
        for (not stopped):  # !
            await timer(every)
        """,
    "polls without a pause": """
        for (not ready):  # !
            activity Check() -> ready
        """,
    "polls in an inner loop": """
        for (not ready):  # !
            for (item in items):
                activity Check() -> ready
        """,
    "polls monthly": """
        for (not ready):
            await timer(30d)
            activity Check() -> ready
        """,
    "counts in its condition": """
        for (not ready and n < limit):
            activity Check() -> ready
            await timer(1s)
            n++
        """,
    "counts, or goes on": """
        for (not ready or n < 5):  # !
            activity Check() -> ready
            n++
        """,
    "counts before it leaves": """
        for:
            activity Check() -> ready
            n++
            if (ready or n >= 20):
                close complete
            await timer(1s)
        """,
    "counts down": """
        n = 10
        for (n > 0):
            n--
            await timer(1s)
        """,
    "counts too far": """
        for (n < 100000):  # !
            n++
            await timer(1s)
        """,
    "counts only some passes": """
        for (n < 3):  # !
            activity Check() -> ready
            if (ready):
                n++
        """,
    "skips its count": """
        for (n < 3):  # !
            activity Check() -> ready
            if (not ready):
                continue
            n++
        """,
    "counts on each path": """
        for (n < 3):
            activity Check() -> ready
            if (not ready):
                n++
                continue
            n += 2
        """,
    "starts its count again": """
        for (n < 3):  # !
            n++
            activity Check() -> ready
            if (ready):
                n = 0
        """,
    "adds what a call gives": """
        for (n < limit):  # !
            activity Take() -> taken
            n += taken
        """,
    "has a near deadline": """
        deadline = now() + 1h
        for (now() < deadline):
            await timer(10s)
        """,
    "has a far deadline": """
        promise deadline <- timer(30d)
        for:  # !
            await one:
                timer(10s):
                deadline:
                    break
        """,
    "backs off without a cap": """
        pause = 1s
        for (not ready):
            activity Check() -> ready
            await timer(pause)
            pause = pause * 2
        """,
    "ends when it is idle": """
        for:
            await one:
                signal Stop:
                    activity Check()
                timer(1m):
                    break
        """,
    "goes through a list": """
        for (item in items):
            await timer(1s)
        """,
    "goes through a long range": """
        for (i in range(50000)):  # !
            await timer(1s)
        """,
    "moves between states": """
        phase = "new"
        for:
            switch (phase):
                case "new":
                    activity Check()
                    phase = "open"
                case "open":
                    await signal Stop
                    phase = "done"
                case "done":
                    close complete
        """,
    "continues as new around it": """
        for (not ready):  # !
            activity Check() -> ready
        close continue_as_new(limit, every, items)
        """,
}


def warned(tmp_path, body, options=""):
    text = FRAME.format(
        options=options, body=textwrap.indent(textwrap.dedent(body), "    ")
    )
    (tmp_path / "d.twf").write_text(text)
    diagnostics = Diagnostics()
    analyse([tmp_path / "d.twf"], Settings(), diagnostics)
    assert not diagnostics.has_errors, diagnostics.in_order()
    found = [d for d in diagnostics.in_order() if d.code == "UNBOUNDED_HISTORY"]
    return [text.split("\n")[each.at.line - 1].strip() for each in found]


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_that(tmp_path, name):
    marked = [line.strip() for line in LOOPS[name].split("\n") if "# !" in line]
    assert warned(tmp_path, LOOPS[name]) == marked


@pytest.mark.parametrize(("timeout", "warnings"), [("1h", 0), ("90d", 1)])
def test_a_run_timeout_bounds_a_loop(tmp_path, timeout, warnings):
    options = f"default_options:\n        workflow_run_timeout: {timeout}"
    assert len(warned(tmp_path, LOOPS["polls on a condition"], options)) == warnings
