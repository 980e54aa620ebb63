"""Descriptions are made from the IR's classes and fields, and releases store them."""

import json
from dataclasses import fields, is_dataclass, make_dataclass, replace
from pathlib import Path
from typing import get_args

from twfgen import ir
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.ir.lowering.system import lower
from twfgen.language.built_ins import BUILT_INS, INTRINSICS
from twfgen.settings import Settings
from twfgen.versions.diff.comparison import Comparison
from twfgen.versions.diff.description import Description, describe
from twfgen.versions.diff.findings import Effect
from twfgen.versions.releases.encoding import decoded, encoded

DESIGN = "workflow Nap():\n    await timer(1s)\n    await timer(2s)\n"
TESTS = Path(__file__).parents[1]
STORED = TESTS / "stored" / "description.json"


def described_system():
    design = TESTS / "designs" / "described.twf"
    return lower(analyse([design], Settings(), Diagnostics()))


def vocabulary():
    """Every name of twfgen's own that a description can hold."""
    words = {
        f"{kind.__name__}.{each.name}" for kind in _kinds() for each in fields(kind)
    }
    for row in (*BUILT_INS.values(), *INTRINSICS.values()):
        while row:
            words.add(f"{row.name}()")
            row = row.otherwise
    return words


def _kinds():
    classes = filter(is_dataclass, vars(ir).values())
    return {each for each in classes if issubclass(each, ir.Node)}


def test_a_stored_description_still_describes_its_design():
    stored, system = json.loads(STORED.read_text()), described_system()
    old = decoded(Description, stored["description"])
    assert Comparison(old, describe(system), system).verdicts() == []
    assert old.types["Boat"].defaults == system.types["Boat"].defaults


def test_no_name_that_a_release_may_have_stored_is_gone():
    assert set(json.loads(STORED.read_text())["vocabulary"]) - vocabulary() == set()


def test_the_stored_design_has_every_kind_of_statement_and_expression():
    scopes = (x for each in described_system().workflows for x in ir.scopes_of(each))
    kinds = {*get_args(ir.Statement), *get_args(ir.Expression)}
    assert kinds - set(map(type, ir.walk(*scopes))) == set()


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


if __name__ == "__main__":
    description = encoded(describe(described_system()), lambda file: Path(file).name)
    record = {"description": description, "vocabulary": sorted(vocabulary())}
    lines = (f"{json.dumps(key)}: {json.dumps(each)}" for key, each in record.items())
    STORED.write_text("{" + ",\n".join(lines) + "}\n")
