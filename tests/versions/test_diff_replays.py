"""What `diff` calls harmless replays, also where it changes the code of the body."""

import pytest
from released import SOAK, SPIN, WAIT, finished_history, replay, wash

from twfgen import api

UPDATE = "    update Peek() -> (int):\n        return seen\n    signal Next"
ENDINGS = {
    "a promised call": (f"promise spun <- {SPIN}",),
    "a race of calls": ("await one:", f"    {SPIN}:", f"    {SOAK}:"),
    "a race won at once": (
        "await one:",
        "    signal Next:",
        "    timer(1h):",
        f"    {SPIN}:",
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_first_update_that_the_ending_waits_for(project, tmp_path, ending):
    waits = [] if "at once" in ending else [WAIT]
    old = wash(SOAK, "seen = load", *waits, *ENDINGS[ending])
    new = old.replace("    signal Next", UPDATE, 1)
    project.scaffold(old)
    history = await finished_history(project)
    for name, design in (("old.twf", old), ("new.twf", new)):
        (tmp_path / name).write_text(design)
    assert api.diff(tmp_path / "old.twf", tmp_path / "new.twf").ok
    project.scaffold(new)
    assert "handlers_finished" in (project.source / "workflows/wash.py").read_text()
    await replay(project, history)
