"""A kind of node that `diff` has no case for is described from its fields."""

from dataclasses import make_dataclass, replace

from twfgen import ir
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.ir.lowering.system import lower
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import describe
from twfgen.versions.diff.findings import Effect

DESIGN = "workflow Nap():\n    await timer(1s)\n    await timer(2s)\n"


def test_a_new_statement_is_compared_by_its_fields(tmp_path):
    (tmp_path / "nap.twf").write_text(DESIGN)
    system = lower(analyse([tmp_path / "nap.twf"], Settings(), Diagnostics()))
    (package,), (workflow,) = system.packages, system.workflows
    first, second = ir.find(ir.Wait, workflow.scope)

    def guarded(body, cleanup, **later):
        """A statement with two blocks, which may have gained fields that are false."""
        fields = ["origin", "body", "cleanup", *((x, bool, False) for x in later)]
        # It extends a statement only to count as one of the union.
        kind = make_dataclass("Try", fields, bases=(ir.Commit,), eq=False)
        statement = kind(first.origin, body, cleanup, **later)
        changed = replace(workflow, scope=replace(workflow.scope, body=(statement,)))
        return replace(system, packages=(replace(package, workflows=(changed,)),))

    def effects(new):
        old = describe(guarded((first,), (second,)))
        return [each.effect for each in Comparison(old, describe(new), new).verdicts()]

    assert effects(guarded((first,), (second,), is_shielded=False)) == []
    assert effects(guarded((first,), (first,))) == [Effect.CHANGES_DATA]
    assert effects(guarded((first, second), ())) == [Effect.BREAKS_REPLAY]
    shielded = guarded((first,), (second,), is_shielded=True)
    assert effects(shielded) == [Effect.BREAKS_REPLAY]
