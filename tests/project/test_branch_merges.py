"""After git has merged two branches, one plain scaffold settles the project."""

import subprocess

import pytest
from scratch_project import ScratchProject, codes

from twfgen import api
from twfgen.project.disk.folder import Folder


def part(name):
    """A workflow with an activity, a record and a helper of its own."""
    return (
        f"workflow {name}(order: {name}Order) -> (int):\n"
        f"    activity Make{name}(order.size)\n"
        "    close complete(limit)\n\n"
        f"activity Make{name}(size: int):\n    make(size)\n"
    )


class Repository(ScratchProject):
    def __init__(self, folder):
        super().__init__(folder)
        self.design = self.root / "design"
        self.design.mkdir(parents=True)
        self.git("init", "-b", "main")
        self.add("Base")
        self.git("branch", "other")

    def git(self, *arguments):
        settings = ["user.name=test", "user.email=test@example.com", "core.editor=true"]
        return subprocess.run(
            ["git", *(word for each in settings for word in ("-c", each)), *arguments],
            cwd=self.root,
            capture_output=True,
            text=True,
        )

    def scaffold(self, design=None, **options):
        return api.scaffold(self.design, self.root, package="cafe", **options)

    def add(self, name, text=None):
        (self.design / f"{name}.twf").write_text(text or part(name))
        self.generate()
        self.commit()

    def commit(self):
        self.git("add", "-A")
        assert self.git("commit", "-m", "step").returncode == 0

    def on(self, branch):
        assert self.git("checkout", branch).returncode == 0
        return self

    def sources(self):
        found = self.files().items()
        return {path: text for path, text in found if not path.startswith(".git/")}

    def assert_settled(self):
        self.generate()
        assert not [p for p, text in self.sources().items() if b"<<<<" in (text or b"")]
        self.run("ruff", "check", "--no-cache")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        ["merge", "other"],
        ["-c", "merge.conflictStyle=diff3", "merge", "other"],
        ["merge", "--squash", "other"],
        ["rebase", "other"],
        ["cherry-pick", "other"],
    ],
    ids=" ".join,
)
def test_both_branches_add_to_the_design(repo, command):
    repo.on("other").add("Affogato")
    repo.on("main").add("Americano")
    assert repo.git(*command).returncode == 1
    assert "<<<<" in repo.read("activities.py") and "<<<<" in repo.read("workers.py")
    repo.assert_settled()
    assert repo.read("activities.py").count("@activity.defn") == 3
    assert repo.read("helpers.py").count("def limit") == 3
    repo.run("pytest", "-q", "-p", "no:cacheprovider", "--collect-only")


STEPS = "workflow Base():\n" + "".join(f"    await timer({n}s)\n" for n in range(1, 10))


def change_both_ends(repo):
    repo.add("Base", STEPS)
    repo.git("branch", "-f", "other")
    repo.on("other").add("Base", STEPS.replace("(1s)", "(11s)"))
    repo.on("main").add("Base", STEPS.replace("(9s)", "(19s)"))


@pytest.mark.parametrize(
    "lock", ["left in conflict", "--ours", "--theirs", "committed"]
)
def test_both_branches_change_one_workflow(repo, lock):
    change_both_ends(repo)
    repo.git("merge", "other")
    if lock != "left in conflict":
        repo.git("checkout", lock.replace("committed", "--ours"), "twfgen.lock")
    if lock == "committed":
        repo.commit()
    (repo.design / "Base.twf").write_text(STEPS.replace("(5s)", "(15s)"))
    repo.assert_settled()
    assert "seconds=15" in repo.read("workflows/base.py")


def test_one_branch_renames_what_the_other_changes(repo):
    repo.add("Base", STEPS)
    repo.git("branch", "-f", "other")
    repo.on("other").add("Base", STEPS.replace("Base", "Brew"))
    repo.on("main").add("Base", STEPS.replace("(9s)", "(19s)"))
    repo.git("merge", "other")
    repo.assert_settled()
    assert "seconds=19" in repo.read("workflows/brew.py")
    assert not (repo.package / "workflows" / "base.py").exists()


@pytest.mark.parametrize("when", ["on a branch", "after the merge"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("seconds=5", "seconds=55"), ("@workflow.run\n    ", "")],
    ids=["changed", "deleted"],
)
def test_a_hand_edit_is_not_mistaken_for_the_merge(repo, when, old, new):
    change_both_ends(repo)
    if when == "on a branch":
        repo.replace("workflows/base.py", old, new)
        repo.commit()
    repo.git("merge", "other")
    if when == "after the merge":
        repo.replace("workflows/base.py", old, new)
    before = repo.sources()
    assert codes(repo.scaffold()) == ["HAND_EDITED"]
    assert repo.sources() == before


def test_what_i_wrote_on_either_branch_is_kept(repo):
    for branch, name in (("other", "Latte"), ("main", "Lungo")):
        repo.on(branch).add(name)
        repo.fill_in(
            "activities.py", f"make_{name.lower()}", f"print({name!r}, os.sep)"
        )
        repo.replace("activities.py", "from temporalio", "import os\n\nfrom temporalio")
        heading = f"class {name}Order(Record):\n"
        repo.replace("models.py", heading, f"{heading}    note: str = {name!r}\n")
        repo.commit()
    assert repo.git("merge", "other").returncode == 1
    repo.assert_settled()
    for name in ("Latte", "Lungo"):
        assert repr(name) in repo.source_of("activities.py", f"make_{name.lower()}")
        assert repr(name) in repo.source_of("models.py", f"{name}Order")


@pytest.mark.parametrize("author", ["main", "other"])
def test_a_helper_written_on_one_branch_stays_with_its_workflow(repo, author):
    names = {"other": "Latte", "main": "Lungo"}
    for branch, name in names.items():
        repo.on(branch).add(name)
        if branch == author:
            repo.fill_in("helpers.py", "limit_2", "return 7")
            repo.commit()
    repo.git("merge", "other")
    repo.assert_settled()
    for branch, name in names.items():
        uses_it = "helpers.limit_2(" in repo.read(f"workflows/{name.lower()}.py")
        assert uses_it == (branch == author)


def test_two_versions_of_my_code_are_mine_to_settle(repo):
    for branch in ("other", "main"):
        repo.on(branch).fill_in("activities.py", "make_base", f"print({branch!r})")
        repo.commit()
    repo.git("merge", "other")
    before = repo.sources()
    assert codes(repo.scaffold(force=True)) == ["MERGE_CONFLICT"]
    assert repo.sources() == before


def test_a_line_of_mine_that_is_no_definition_is_never_dropped(repo):
    for branch in ("other", "main"):
        repo.on(branch).append("activities.py", f"\n\nprint({branch!r})\n")
        repo.commit()
    repo.git("merge", "other")
    assert codes(repo.scaffold()) == ["MERGE_CONFLICT"]


def test_a_stub_that_both_branches_added_does_not_hide_mine(repo):
    shared = "\nactivity Rinse():\n    rinse()\n"
    repo.add("Middle")
    repo.git("branch", "-f", "other")
    repo.on("other").add("A", part("Affogato") + shared)
    repo.fill_in("activities.py", "rinse", "print('mine')")
    repo.commit()
    repo.on("main").add("Z", part("Zebra") + shared)
    repo.git("merge", "other")
    (repo.design / "Z.twf").write_text(part("Zebra"))
    repo.assert_settled()
    assert repo.read("activities.py").count("def rinse") == 1
    assert "print('mine')" in repo.read("activities.py")


def test_reviews_fold_support_away_but_show_workflows(repo):
    def is_folded(path):
        return (
            "set" in repo.git("check-attr", "linguist-generated", path).stdout.split()
        )

    assert is_folded("src/cafe/_twf/calls.py") and is_folded("src/cafe/a/_twf/calls.py")
    assert is_folded("tests/histories/release-1/a.json")
    assert not is_folded("src/cafe/workflows/base.py")


def test_one_branch_retires_a_release_while_the_other_makes_one(repo):
    for seconds in ("11s", "12s"):
        repo.add("Base", STEPS.replace("(1s)", f"({seconds})"))
        assert api.release(repo.root).ok
        repo.commit()
    repo.git("branch", "-f", "other")
    assert api.retire(1, repo.on("other").root, force=True).ok
    repo.commit()
    repo.on("main").add("Base", STEPS)
    assert api.release(repo.root).ok
    repo.commit()
    repo.git("merge", "other")
    repo.assert_settled()
    assert Folder(repo.root).read_lock().releases() == [2, 3]
