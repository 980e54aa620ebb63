"""Random edits of random designs: `diff` is never too hopeful, and versions protect."""

import shutil
from collections import Counter

from hypothesis import strategies as st
from replaying import mismatches, record, workflow_of

from randomized.generator.designs import designs, numbered
from randomized.generator.edits import edits
from randomized.generator.vocabulary import Dialect
from randomized.sampling import batches, check_together
from twfgen import api
from twfgen.versions.diff.findings import Effect

ROUNDS, SPARE_EDITS = 2, 4


@st.composite
def edited_designs(draw):
    """A design, and more edits of it than are needed, since some will be refused."""
    design = draw(designs(Dialect.WHOLE))
    return design, [draw(edits(design)) for _ in range(ROUNDS + SPARE_EDITS)]


def releasable(edited, old, new, number):
    """Writes in turn each edit that a release can take, and yields its effects."""
    for text in edited:
        new.write_text(numbered(text, number))
        difference = api.diff(old, new)
        effects = {verdict.name: verdict.effect for verdict in difference.verdicts}
        breaks_payloads = Effect.BREAKS_PAYLOADS in effects.values()
        is_refused = difference.diagnostics or breaks_payloads
        if new.read_text() != old.read_text() and not is_refused:
            yield effects
    shutil.copy(old, new)


@batches(4)
def test_old_histories_replay_after_edits(batch, tmp_path_factory):
    tally = check_together(
        replay_after_edits, edited_designs(), batch, tmp_path_factory
    )
    print(dict(tally))
    assert tally["edits"]
    # The check can fail: without a release, renaming the activities breaks histories.
    assert tally["broken on purpose"]


def replay_after_edits(examples, folder):
    old, new, plain, released = (folder / name for name in ("old", "new", "a", "b"))
    old.mkdir()
    new.mkdir()
    rounds = []
    for number, (design, edited) in enumerate(examples):
        name = f"{number}.twf"
        (old / name).write_text(numbered(design, number))
        rounds.append(releasable(edited, old / name, new / name, number))
    assert api.scaffold(old, plain, package="app").ok
    histories = {path: workflow_of(path) for path in record(plain)}
    shutil.copytree(plain, released)
    assert api.release(released).ok
    tally = Counter()
    for _ in range(ROUNDS):
        effects = {}
        for each in rounds:
            if (found := next(each, None)) is not None:
                effects |= found
                worst = max(found.values(), default=Effect.HARMLESS)
                tally.update(["edits", worst.label])
        for project in (plain, released):
            result = api.scaffold(new, project, package="app")
            assert result.ok, result.diagnostics
        breaking = {name for name in effects if effects[name] >= Effect.BREAKS_REPLAY}
        promised = [path for path, name in histories.items() if name not in breaking]
        assert not mismatches(plain, promised)
        assert not mismatches(released, histories)
        tally["replays without a release"] += len(promised)
        tally["replays with one"] += len(histories)

    for path in old.iterdir():
        (new / path.name).write_text(path.read_text().replace("Count", "Recount"))
    assert api.scaffold(new, plain, package="app").ok
    tally["broken on purpose"] = len(mismatches(plain, list(histories)[:40]))
    return tally
