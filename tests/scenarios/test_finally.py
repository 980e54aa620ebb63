"""After a `finally` call fails, the interpreter takes the same steps as the runtime."""

from unittest.mock import Mock

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.ir.lowering.system import lower
from twfgen.scenarios.interpreter.driver import COMPLETE, FAIL, Driver, Ending
from twfgen.scenarios.interpreter.lifecycle import play
from twfgen.scenarios.interpreter.requests import Hosting
from twfgen.scenarios.interpreter.run import Run
from twfgen.scenarios.interpreter.script import Script
from twfgen.scenarios.interpreter.values import Samples, current
from twfgen.settings import Settings

DESIGN = """
workflow Guarded():
    signal Poke():
        activity Work("poke")
    # twfgen: finally Undo("unlock")
    activity Work("lock")
    # twfgen: compensate Undo("refund")
    activity Work("charge")
    # twfgen: finally Undo("close")
    activity Work("last")

activity Work(name: string):
    do it

activity Undo(name: string):
    default_options:
        retry_policy:
            maximum_attempts: 1
    undo it
"""


def undoing_guarded(folder, pokes_during=None):
    """Fails `Undo("close")`. Gives what ran together after the last step, and the end."""
    (path := folder / "d.twf").write_text(DESIGN)
    system = lower(analyse([path], Settings(), Diagnostics()))
    [workflow] = system.workflows
    pokes = [workflow.handlers[0].signature]
    running = []

    def next_event(run):
        pending = {current(e.step.values[0]): e for e in run.requests.pending.values()}
        if pokes_during in pending and pokes:
            return pokes.pop()
        if not pending:
            return None
        running.append(sorted(pending))
        # The handler's call is the slowest.
        name = min(pending, key="poke".__eq__)
        return Ending(pending[name].serial, FAIL if name == "close" else COMPLETE)

    run = Run(workflow, Hosting(system), Script(Samples(system, {})), Mock(Driver))
    play(run, None, next_event)
    return running[running.index(["last"]) + 1 :], run.outcome


def test_the_other_compensations_run_too(tmp_path):
    running, outcome = undoing_guarded(tmp_path)
    assert running == [["close"], ["unlock"], ["refund"]]
    assert (outcome.kind, outcome.options) == ("failed", {"not_undone": ["Undo"]})


def test_they_wait_for_a_handler_that_began_meanwhile(tmp_path):
    running, _ = undoing_guarded(tmp_path, pokes_during="unlock")
    assert running == [["close"], ["poke", "unlock"], ["poke"], ["refund"]]
