"""Plants faults of ordering in the samples, one at a time, and counts how many `verify`
finds, and how many the generated tests catch. Run `python -m tools.planting [--quick]`,
where `--quick` leaves the generated tests out."""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tools.planted_faults import FAULTS, Edit, Fault
from twfgen import api

SAMPLES = Path(__file__).parent.parent / "samples"
TARGET = 0.95


def designs_of(sample: Path) -> Path:
    return sample / "design" if (sample / "design").is_dir() else sample


def edited(file: str, edits: Sequence[Edit], folder: Path) -> Path:
    """A copy of the design that holds the file."""
    source = designs_of(SAMPLES / file.partition("/")[0])
    copy = Path(tempfile.mkdtemp(dir=folder), "design")
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("src", "tests", ".*"))
    text = (SAMPLES / file).read_text(encoding="utf-8").expandtabs(4)
    for edit in edits:
        text = edit(text)
    (copy / (SAMPLES / file).relative_to(source)).write_text(text, encoding="utf-8")
    return copy


def codes_found(design: Path) -> set[str]:
    result = api.verify(design)
    if not result.searches:
        raise SystemExit(result.errors())
    return {each.diagnostic.code for each in result.findings}


def is_caught_by_tests(design: Path) -> bool:
    out = design.parent / "out"
    if not api.scaffold(design, out, package="planted").ok:
        raise SystemExit(f"{design} does not scaffold")
    command = [sys.executable, "-m", "pytest", "-q", "-x"]
    return subprocess.run(command, cwd=out, capture_output=True).returncode != 0


def false_alarms(faults: Sequence[Fault], folder: Path) -> list[str]:
    """In the samples as they stand, and with each feature before its fault."""
    designs = {e.name: designs_of(e) for e in sorted(SAMPLES.iterdir()) if e.is_dir()}
    for fault in {
        tuple(each.feature): each for each in faults if each.feature
    }.values():
        name = f"{fault.file}, before number {faults.index(fault) + 1}"
        designs[name] = edited(fault.file, fault.feature, folder)
    return [name for name, design in designs.items() if codes_found(design)]


def main(with_tests: bool) -> int:
    planted, found, caught = Counter[str](), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for name in (alarms := false_alarms(FAULTS, Path(folder))):
            print(f"a finding with no fault planted: {name}")
        for number, fault in enumerate(FAULTS, 1):
            design = edited(fault.file, [*fault.feature, *fault.edits], Path(folder))
            is_found = fault.code in codes_found(design)
            if not is_found:
                print(f"missed: number {number}, {fault.file}: {fault.what}")
            for kind in (fault.code, "all"):
                planted[kind] += 1
                found[kind] += is_found
            if with_tests and is_caught_by_tests(design):
                caught.update([fault.code, "all"])
    print(f"{'':20} planted  verify" + "  tests" * with_tests)
    for kind in sorted(planted):
        by_tests = f"{caught[kind]:7}" * with_tests
        print(f"{kind:20} {planted[kind]:7} {found[kind]:7}{by_tests}")
    return bool(alarms) or found["all"] < TARGET * planted["all"]


if __name__ == "__main__":
    sys.exit(main("--quick" not in sys.argv[1:]))
