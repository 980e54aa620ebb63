"""Random edits of random designs: `diff` is never too hopeful, and versions protect.

RANDOM_EDITS=100:160:6 takes the seeds 100 to 159, and edits each in 6 ways.
"""

import os
import shutil
from collections import Counter
from random import Random

import pytest
from random_designs import design
from random_edits import edited
from replaying import mismatches, record, workflow_of

from twfgen import api
from twfgen.versions.diff.findings import Effect

FIRST, END, ROUNDS = map(int, os.environ.get("RANDOM_EDITS", "0:4:2").split(":"))
BATCH = 10


def an_edit(old, new, random):
    """Writes a valid edit that a release can take. Returns its name and its effects."""
    while True:
        text, name = edited(old.read_text(), random)
        new.write_text(text)
        difference = api.diff(old, new)
        effects = {verdict.name: verdict.effect for verdict in difference.verdicts}
        is_refused = (
            difference.diagnostics or Effect.BREAKS_PAYLOADS in effects.values()
        )
        if text != old.read_text() and not is_refused:
            return name, effects


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_old_histories_replay_after_edits(first, tmp_path):
    seeds = range(first, min(first + BATCH, END))
    old, new, plain, released = (tmp_path / name for name in ("old", "new", "a", "b"))
    old.mkdir()
    new.mkdir()
    for seed in seeds:
        (old / f"{seed}.twf").write_text(design(seed))
    assert api.scaffold(old, plain, package="app").ok
    histories = {path: workflow_of(path) for path in record(plain)}
    shutil.copytree(plain, released)
    assert api.release(released).ok
    tally = Counter()
    for round_ in range(ROUNDS):
        effects = {}
        for seed in seeds:
            random = Random(f"{seed} {round_}")
            name, found = an_edit(old / f"{seed}.twf", new / f"{seed}.twf", random)
            effects |= found
            worst = max(found.values(), default=Effect.HARMLESS)
            tally[worst.label] += 1
            tally["patched and harmless"] += (
                "patched" in name and worst is Effect.HARMLESS
            )
        for project in (plain, released):
            result = api.scaffold(new, project, package="app")
            assert result.ok, result.diagnostics
        breaking = {name for name in effects if effects[name] >= Effect.BREAKS_REPLAY}
        promised = [path for path, name in histories.items() if name not in breaking]
        assert promised
        assert not mismatches(plain, promised), round_
        assert not mismatches(released, histories), round_
        tally["replays"] += len(promised) + len(histories)
    print(dict(tally))

    # The check can fail: without a release, renaming the activities breaks histories.
    for seed in seeds:
        (new / f"{seed}.twf").write_text(design(seed).replace("Do", "Redo"))
    assert api.scaffold(new, plain, package="app").ok
    assert mismatches(plain, list(histories)[:20])
