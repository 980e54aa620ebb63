"""The names that random designs use. They are few, so that they are used again."""

from enum import IntEnum
from typing import NamedTuple


class Dialect(IntEnum):
    """Each holds those before it."""

    EVALUATED = 0
    """Valid designs of one workflow, Main, that the reference evaluator can run."""
    WHOLE = 1
    """Valid designs in the whole language."""
    CARELESS = 2
    """Designs that mostly parse, with little regard for types or sense."""


UNEVALUATED_TYPES = ["float", "bool", "duration"]
VARIABLES = {
    "int": ["n", "m", "k"],
    "string": ["s"],
    "decimal": ["d"],
    "[]int": ["xs", "ys"],
    "Item": ["r", "q"],
    "[]Item": ["items"],
    "float": ["f"],
    "bool": ["flag"],
    "duration": ["delay"],
    "map[string]int": ["counts"],
    "[]string": ["words"],
    "int?": ["maybe"],
    "Status": ["status"],
    "Order": ["o"],
    "uuid": ["key"],
    "date": ["day"],
}
TYPE_OF = {name: kind for kind, names in VARIABLES.items() for name in names}


class Callee(NamedTuple):
    """Its first parameter is a tag, which tells its calls apart."""

    keyword: str
    takes: str
    gives: str | None


CALLEES = {
    "Count": Callee("activity", "int", "int"),
    "Name": Callee("activity", "string", "string"),
    "Pay": Callee("activity", "decimal", "decimal"),
    "Sort": Callee("activity", "[]int", "[]int"),
    "Fetch": Callee("activity", "Item", "Item"),
    "Store": Callee("activity", "[]Item", None),
    "Weigh": Callee("activity", "float", "float"),
    "Check": Callee("activity", "bool", "bool"),
    "Plan": Callee("activity", "duration", "duration"),
    "Tally": Callee("activity", "map[string]int", "map[string]int"),
    "Spell": Callee("activity", "[]string", "[]string"),
    "Probe": Callee("activity", "int?", "int?"),
    "Judge": Callee("activity", "Status", "Status"),
    "Ship": Callee("activity", "Order", "Order"),
    "Mint": Callee("activity", "uuid", "uuid"),
    "Defer": Callee("activity", "date", "date"),
    "Show": Callee("activity", "any", None),
    "Book": Callee("activity", "int", "int"),
    "Undo": Callee("activity", "any", None),
    "Child": Callee("workflow", "int", "int"),
    "Trip": Callee("workflow", "int", "int"),
    "Gate Desk.Ask": Callee("nexus", "int", "int"),
    "Gate Desk.Later": Callee("nexus", "int", "int"),
}
ERRORS = ["Refused", "Gone"]
"""The types of the errors that callees raise."""
COMPENSATED = ("Book", "Trip")
OPERATIONS = [name for name, each in CALLEES.items() if each.keyword == "nexus"]


class Message(NamedTuple):
    keyword: str
    name: str
    types: tuple[str, ...]


# What a careless design may put in the place of any name, field or type.
ODD_NAMES = ["n", "r", "items", "total", "order", "self", "class", "len", "calls"]
ODD_NAMES += ["None_", "größe", "_", "run", "o", "STEP", "width", "date"]
ODD_FIELDS = ["id", "size", "total", "lines", "ok", "length", "from", "model_config"]
ODD_FIELDS += ["copy", "_x", "trackingId", "status", "parent", "count", "details"]
ODD_TYPES = [*VARIABLES, "time", "bytes", "any", "list[[]Order]", "None"]
ODD_TYPES += ["Sku", "Order?", "list[Status?]", "truthy", "number", "int = 1.5"]
