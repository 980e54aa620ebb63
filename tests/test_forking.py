"""The command line's use of a second core changes nothing but the time."""

import subprocess
import sys
from pathlib import Path

from twfgen import api

DESIGN = Path(__file__).parent / "designs" / "constructs"


def python(code):
    program = f"import os\nfrom twfgen import forking\nforking.allowed = True\n{code}"
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_the_command_writes_what_the_api_would(tmp_path):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "twfgen", "scaffold", DESIGN, out]
    subprocess.run(command, check=True, capture_output=True)
    assert api.scaffold(DESIGN, out, check=True, force=True).changes == []


def test_a_job_that_fails_raises_in_the_caller():
    done = python("with forking.meanwhile(lambda: 1 / 0) as result:\n    result()")
    assert done.stderr.count("ZeroDivisionError") == 1


def test_a_caller_that_fails_does_not_hang_on_a_full_pipe():
    done = python(
        "with forking.meanwhile(lambda: 'x' * 10**7):\n    raise SystemExit(3)"
    )
    assert done.returncode == 3
