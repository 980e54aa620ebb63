"""What is frozen of the Python that a user may write."""

import ast

import pytest

from twfgen.project.releases.freezing import Freezer

WORKFLOW = "from p.models import Order\nrun = Order\n# The end.\n"
MODELS = """\
import os, sys
try: from p.base import Base
except ImportError: Base = object
# In grams.
class Line(Base): weight = os.sep
class Order(Base): lines: "list[Line]"
class Unused: flag = sys.flags
Order.rebuild()
"""


@pytest.mark.parametrize("extra", ["", "a = 1; b = 2\n"], ids=["plain", "semicolon"])
def test_a_workflow_takes_only_what_it_uses_of_the_models(extra):
    freezer = Freezer("p", {"workflows.ship": WORKFLOW, "models": MODELS + extra}.get)
    code = freezer.freeze("workflows.ship")
    (name,) = code.modules - {code.module}
    assert freezer.texts[code.module].endswith(WORKFLOW.replace("p.models", f".{name}"))
    models = freezer.texts[name]
    kept = [ast.unparse(each).split("\n")[0] for each in ast.parse(models).body]
    assert kept == [
        "import os",
        "try:",
        "class Line(Base):",
        "class Order(Base):",
        "Order.rebuild()",
    ]
    assert "    from ..base import Base\n" in models
    assert extra or "# In grams.\nclass Line" in models
