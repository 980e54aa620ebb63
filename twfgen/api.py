"""What the commands do, as functions. They report faults; they do not raise or print.

They raise the recursion limit while they run, so call them from one thread at a time.
"""

from twfgen.commands.check import check
from twfgen.commands.diff import diff
from twfgen.commands.new import new
from twfgen.commands.releases import amend, release, retire
from twfgen.commands.scaffold import scaffold
from twfgen.commands.types import types
from twfgen.commands.verify import verify
from twfgen.project.new_project import samples
from twfgen.project.result import Result
from twfgen.project.verification import Verification
from twfgen.scenarios.verify.bounds import Bounds

__all__ = [
    "Bounds",
    "Result",
    "Verification",
    "amend",
    "check",
    "diff",
    "new",
    "release",
    "retire",
    "samples",
    "scaffold",
    "types",
    "verify",
]
