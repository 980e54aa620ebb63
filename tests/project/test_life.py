"""One project's life: the user's code stays intact, and everything stays green."""

import os
import shutil

import pytest
from scratch_project import ScratchProject, codes

from twfgen import api

REWARD = """
workflow Reward(guest: Guest) -> (Voucher):
    activity CountVisits(guest.cardId) -> visits
    if (visits < 3):
        close complete(Voucher{points: 0})
    activity Issue(guest, visits) -> code
    close complete(Voucher{code, points: bonus(visits)})

activity CountVisits(cardId: string) -> (int):
    return db.count(cardId)

activity Issue(guest: Guest, visits: int) -> (string):
    return vouchers.issue(guest)
"""
NOTIFY = "\nactivity Notify(address: string, code: string):\n    mail(address, code)\n"


@pytest.mark.skipif(
    not (
        os.environ.get("TEMPORAL_TEST_SERVER") or shutil.which("temporal-test-server")
    ),
    reason="temporal-test-server is not on PATH",
)
def test_a_project_lives_through_five_design_changes(tmp_path):
    project = ScratchProject(tmp_path)
    assert api.new(project.root, package="cafe").ok
    project.design = project.root / "design"
    reward = project.design / "reward.twf"
    mine = {}

    def change(old, new):
        assert old in reward.read_text()
        reward.write_text(reward.read_text().replace(old, new))

    def remember(module, *definitions):
        mine.update({(module, d): project.source_of(module, d) for d in definitions})

    def assert_well():
        result = project.generate()
        assert result.backups == []
        assert {key: project.source_of(*key) for key in mine} == mine
        assert "    tier: int = Field(ge=0)\n" in project.source_of(
            "models.py", "Guest"
        )
        project.run("mypy")
        project.run("ruff", "check")
        project.run("pytest", "-q")
        return result

    reward.write_text(REWARD)
    assert [s.name for s in project.generate().stubs] == [
        "CountVisits",
        "Issue",
        "bonus",
    ]
    project.fill_in("activities.py", "count_visits", "return len(card_id)  # for now")
    project.fill_in("activities.py", "issue", 'return f"{guest.card_id}-{guest.tier}"')
    project.fill_in("helpers.py", "bonus", "return 10")
    project.replace(
        "models.py", "    card_id", "    tier: int = Field(ge=0)\n    card_id"
    )
    project.replace("models.py", "from cafe", "from pydantic import Field\n\nfrom cafe")
    project.generate()
    project.run("ruff", "check", "--fix")
    project.run(
        "ruff", "format", "--line-length=70", "--config=format.quote-style='single'"
    )
    remember("activities.py", "count_visits", "issue")
    remember("helpers.py", "bonus")
    assert project.scaffold(check=True).ok

    # A new step, activity and field.
    change("-> code\n", "-> code\n    activity Notify(guest.email, code)\n")
    reward.write_text(reward.read_text() + NOTIFY)
    assert [stub.name for stub in assert_well().stubs] == ["Notify"]

    # A signal, and a new signature for the stub that is still untouched.
    change("(Voucher):\n", "(Voucher):\n    signal Claim():\n        pass\n")
    change(
        "    activity Notify(guest.email, ",
        "    await signal Claim\n    activity Notify(guest, ",
    )
    change("address: string", "address: Guest")
    assert_well()
    assert "address: Guest" in project.source_of("activities.py", "notify")

    # A new signature for an activity that is implemented.
    change("CountVisits(guest.cardId)", "CountVisits(guest.cardId, 30)")
    change("cardId: string", "cardId: string, days: int")
    (found,) = [d for d in project.scaffold().diagnostics if d.severity == "error"]
    written = project.source_of("activities.py", "count_visits").splitlines()[1].strip()
    project.replace("activities.py", written, found.remedy.removeprefix("write: "))
    remember("activities.py", "count_visits")
    assert_well()

    # An implemented activity is renamed.
    change("activity Issue", "activity Mint")
    assert "KEPT" in codes(assert_well(), "hint")

    # The workflow goes, and with it all that the user's code does not need.
    reward.unlink()
    assert assert_well().stubs == []
    assert "Voucher" not in project.read("models.py")
    assert not (project.package / "workflows" / "reward.py").exists()
