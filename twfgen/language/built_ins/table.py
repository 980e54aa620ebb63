"""The built-ins that a design can call, and their spellings.

One that has `evaluate` needs only its row, and a function in `runtime/` if Python's
own would merely retry the task, or quote a value, where the run must fail.
"""

from twfgen.language.built_ins.collection_rows import LIST_ROWS, MAP_ROWS, TEXT_ROWS
from twfgen.language.built_ins.number_rows import NUMBER_ROWS
from twfgen.language.built_ins.rows import BuiltIn
from twfgen.language.built_ins.run_rows import RUN_ROWS

GROUPS = {
    "Text": TEXT_ROWS,
    "Lists": LIST_ROWS,
    "Maps": MAP_ROWS,
    "Numbers and conversions": NUMBER_ROWS,
    "The run": RUN_ROWS,
}
"""The rows, under the manual's headings."""

BUILT_INS = {row.name: row for rows in GROUPS.values() for row in rows}

_OTHER_SPELLINGS = {
    name: row
    for row in BUILT_INS.values()
    for spelling in row.spellings
    for name in (spelling, spelling.rpartition(".")[2])
}


def function_spelled(path: str) -> BuiltIn | None:
    """The row that `path(...)` names: `lower`, `strings.ToLower` or `workflow.now`."""
    name = path.removeprefix("workflow.")
    return BUILT_INS.get(name) or _OTHER_SPELLINGS.get(name)


def method_spelled(name: str) -> BuiltIn | None:
    """The row that `value.name(...)` names, with the value as its first argument."""
    row = function_spelled(name)
    return row if row and row.is_method and row.parameters else None
