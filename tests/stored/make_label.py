"""Makes label-0.1.0.tar.xz. See README.md; twfgen 0.1.0 must be the one on the path."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

DESIGN = """\
workflow Label(name: string, price: float, sizes: []int, id: uuid, day: date) -> (string):
    text = name.lower()
    whole = round(price)
    rest = sizes[1:]
    activity Print(text, whole, rest, id, day)
    if (price > 100):
        close fail(ErrTooDear)
    close complete(pad(text))

activity Print(text: string, whole: int, rest: []int, id: uuid, day: date):
    send it to the printer
"""
BODIES = {
    "lower": "name.casefold()",
    "round": "int(price)",
    "sizes_1": "sizes[1:]",
    "err_too_dear": '"too dear"',
    "pad": "text.ljust(8)",
}


def run(folder, *command):
    subprocess.run([sys.executable, "-B", "-m", *command], cwd=folder, check=True)


with TemporaryDirectory() as temporary:
    top = Path(temporary)
    draft, released = top / "draft" / "out", top / "released" / "out"
    (draft / "design").mkdir(parents=True)
    (draft / "design" / "label.twf").write_text(DESIGN)
    run(draft, "twfgen", "scaffold", "design", ".", "--package", "label")
    helpers = draft / "src" / "label" / "helpers.py"
    text = helpers.read_text()
    for name, body in BODIES.items():
        text = text.replace(f'raise unfilled("{name}")', f"return {body}")
    helpers.write_text(text.replace("from label._failures import unfilled\n", ""))
    shutil.copytree(draft, released)
    run(released, "pytest", "-q", "-p", "no:cacheprovider", "--record")
    run(released, "twfgen", "release", ".")
    with tarfile.open(Path(__file__).parent / "label-0.1.0.tar.xz", "w:xz") as packed:
        for each in ("draft", "released"):
            packed.add(top / each, each)
