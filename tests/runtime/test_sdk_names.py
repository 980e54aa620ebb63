"""Support code keeps to the SDK's public names, but for one module of the harness."""

import importlib
import re
import sys
from pathlib import Path

import pytest
from temporalio import workflow

from twfgen.runtime.testing import sdk_internals

RUNTIME = Path(sdk_internals.__file__).parent.parent
PRIVATE = re.compile(
    r"__temporal_|\b_defn\b|temporalio\.(bridge|\w+\._|_)|all_tasks|tb_frame|walk_tb"
    r"|\.__class__ =|^import dis$",
    re.MULTILINE,
)


@workflow.defn(name="On the wire")
class InPython:
    @workflow.run
    async def run(self) -> None: ...


def test_one_module_holds_every_private_name():
    using = [p.name for p in RUNTIME.rglob("*.py") if PRIVATE.search(p.read_text())]
    assert using == ["sdk_internals.py"]


def test_the_sdk_still_keeps_a_workflows_name_where_the_harness_looks():
    assert sdk_internals.wire_name(InPython) == "On the wire"


def test_an_sdk_that_has_moved_its_internals_is_named_as_the_cause(monkeypatch):
    monkeypatch.setitem(sys.modules, "temporalio.bridge.proto.nexus", None)
    with pytest.raises(ImportError, match="has changed internals"):
        importlib.reload(sdk_internals)
