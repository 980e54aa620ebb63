"""Makes ferry-0.1.0.tar.xz with the twfgen that is on PYTHONPATH. See README.md."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

FIRST = """
workflow Crossing(party: Party) -> (string):
    signal Board():
        pass
    update AddBags(count: int) -> (int):
        bags = bags + count
        return bags
    query Bags() -> (int):
        return bags
    bags = 0
    # twfgen: compensate FreeLane(party.plate)
    activity HoldLane(party.plate)
    await all:
        for (person in party.people):
            activity PrintTicket(person.name) -> ticket
    # twfgen: retry limited
    # twfgen: catch problem
    activity BookCabin(party.plate)
    await signal Board
    if (problem):
        close complete("deck, " + problem.type)
    workflow Weigh(party.kilos) -> heavy
    activity Charge(party.plate, fare(party) + bags + 10)
    close complete("cabin")

workflow Weigh(kilos: int) -> (bool):
    close complete(kilos > limit)

workflow Queue(cars: int) -> (bool):
    close complete(cars > limit)

activity HoldLane(plate: string):
    hold(plate)

activity FreeLane(plate: string):
    free(plate)

activity PrintTicket(name: string) -> (string):
    return "ticket for " + name

activity BookCabin(plate: string):
    book(plate)

activity Charge(plate: string, amount: int):
    charge(plate, amount)
"""
SECOND = FIRST.replace("bags + 10", "bags + 12").replace(
    "    await signal Board\n", "    await signal Board\n    await timer(1s)\n"
)

VALIDATOR = """

def some_bags(crossing: Crossing, count: int) -> None:  # mine
    if count < 1:
        raise ValueError("no bags")
"""
NO_CABIN = """if plate == "FULL":  # mine
            raise ApplicationError("no cabin", type="Full", non_retryable=True)"""
EDITS = {
    "activities.py": [
        ('raise unfilled("HoldLane")', "idempotency_key()  # mine"),
        ('raise unfilled("FreeLane")', "idempotency_key()  # mine"),
        ('raise unfilled("BookCabin")', NO_CABIN),
        ('raise unfilled("Charge")', "CHARGES.append((plate, amount))  # mine"),
        (
            "import activity\n",
            "import activity\nfrom temporalio.exceptions import ApplicationError\n",
        ),
        (
            "from ferry._failures import unfilled\n",
            "from ferry.idempotency import idempotency_key\n\n"
            "CHARGES: list[tuple[str, int]] = []  # mine\n",
        ),
    ],
    "helpers.py": [
        ('raise unfilled("fare")', "return 40  # mine"),
        ('raise unfilled("limit")', "return 3500  # mine: kilos"),
        ('raise unfilled("limit_2")', "return 20  # mine: cars"),
        ("from ferry._failures import unfilled\n", ""),
    ],
    "models.py": [
        (
            "class Party(Record):\n",
            'class Party(Record):\n    """Who shares a car."""  # mine\n\n'
            "    pets: int = 0  # mine\n",
        ),
    ],
    "app.py": [
        ("import Validator\n", "import Validator, validator\n"),
        (
            "import Activities\n",
            "import Activities\nfrom ferry.workflows.crossing import Crossing\n",
        ),
        (
            '"""\n    return []\n\n\ndef payload',
            '"""\n    return [validator(Crossing.add_bags, some_bags)]  # mine\n\n\n'
            "def payload",
        ),
        ("WorkerConfig()", "WorkerConfig(identity=deployment.name)  # mine"),
        ('ors."""\n    return []\n', f'ors."""\n    return []\n{VALIDATOR}'),
    ],
}


def run(root, *arguments):
    command = [sys.executable, "-B", "-P", "-m", *arguments]
    subprocess.run(command, cwd=root, check=True)


def scaffold(root, design):
    (root / "design" / "ferry.twf").write_text(design.lstrip())
    run(root, "twfgen", "scaffold", "design", ".", "--package", "ferry")


def edit(root):
    for name, replacements in EDITS.items():
        path = root / "src" / "ferry" / name
        text = path.read_text()
        for old, new in replacements:
            assert text.count(old) == 1, (name, old)
            text = text.replace(old, new)
        path.write_text(text)


def release(root):
    run(root, "pytest", "-q", "--record", "-p", "no:cacheprovider")
    run(root, "twfgen", "release", ".")


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder) / "out"
    (root / "design").mkdir(parents=True)
    scaffold(root, FIRST)
    edit(root)
    release(root)
    scaffold(root, SECOND)
    release(root)
    with tarfile.open(Path(__file__).with_name("ferry-0.1.0.tar.xz"), "w:xz") as packed:
        packed.add(root, "out", filter=anonymous)
