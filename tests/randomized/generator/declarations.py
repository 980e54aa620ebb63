"""Declared types, consts and configs. A design gets those that it names."""

import re

DECLARED_TYPES = ["Status", "Order"]
CONSTS = {
    "int": ["STEP", "TWICE"],
    "string": ["GREETING"],
    "decimal": ["RATE"],
    "[]int": ["PRIMES"],
    "map[string]int": ["PRICES"],
    "Status": ["FIRST"],
    "date": ["EPOCH"],
    "duration": ["PAUSE"],
}
CONFIGS = {"int": "width", "string": "region", "decimal": "margin", "Status": "tier"}
DEFAULTS = {
    "int": ["3", "STEP"],
    "string": ['"yew"', "GREETING"],
    "decimal": ["1.50", "RATE"],
    "Status": ['"paid"', "Status.on_hold"],
    "date": ['"2031-02-28"'],
    "[]int": ["[]"],
}
"""For a parameter. The first needs no declaration."""

# Each names only those below it.
_DECLARATIONS = {
    "Item": """\
record Item:
    size: int
    label: string
    tags: []int
    price: decimal?
    ok: bool = false
    share?: float""",
    "Order": """\
record Order:
    id: uuid
    placed: date
    count: int
    # Where it has got to.
    status: Status = "open"
    sku: Sku = GREETING
    cost: decimal = 1.50
    remark: string?
    spare: int?
    codes: []int
    parent: Order?""",
    "Sku": "type Sku = string",
    "width": "config width: int = STEP",
    "region": 'config region: string = "eu"',
    "margin": "config margin: decimal",
    "tier": "config tier: Status = Status.open",
    "TWICE": "const TWICE = STEP * 2",
    "STEP": "const STEP = 2",
    "GREETING": 'const GREETING = " Hi,there"',
    "RATE": "const RATE: decimal = 0.25",
    "PRIMES": "const PRIMES = [5, 2, 3]",
    "PRICES": 'const PRICES = {"red": 7, "ash": 8}',
    "FIRST": "const FIRST = Status.open",
    "EPOCH": 'const EPOCH: date = "2030-02-27"',
    "PAUSE": "const PAUSE = 90s",
    "Status": 'enum Status: open, paid, "on-hold"',
}
DECLARED_NAMES = list(_DECLARATIONS)


def declarations_for(text, declares_item):
    found = []
    for name, declaration in _DECLARATIONS.items():
        is_named = re.search(rf"\b{name}\b", " ".join([text, *found]))
        if is_named and (declares_item or name != "Item"):
            found.append(declaration)
    return found
