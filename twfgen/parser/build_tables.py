"""Compiles grammar.lark to tables.json: `python -m twfgen.parser.build_tables`.

Importing lark and analysing the grammar takes longer than a whole scaffold, so it is done
here, once, and lalr.py runs the result.
"""

import json
from pathlib import Path
from typing import Any

from lark import Lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

GRAMMAR = Path(__file__).with_name("grammar.lark")
TABLES = Path(__file__).with_name("tables.json")
STARTS = [
    "alternative",
    "annotation",
    "definition",
    "handler",
    "lone_expression",
    "lone_type",
    "lone_parameter",
    "namespace_entry",
    "operation",
    "plain_line",
    "race_case",
    "setting",
    "statement",
    "switch_case",
    "worker_entry",
]


def compile_tables() -> str:
    """The tables as JSON, numbered so that they depend on nothing but the grammar.

    A state maps a symbol to the state to shift to, or to `~n` to reduce by rule n.
    """
    lark = Lark(
        GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=STARTS,
        maybe_placeholders=False,
    )
    table = lark.parse_interactive("", STARTS[0]).parser_state.parse_conf.parse_table
    spelling = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    rules: dict[Rule, int] = {}
    order = [table.start_states[start] for start in STARTS]
    numbers = {state: number for number, state in enumerate(order)}
    states = []
    for state in order:
        row = {}
        actions = {
            spelling.get(symbol, symbol if symbol.isupper() else f"<{symbol}>"): action
            for symbol, action in table.states[state].items()
        }
        for symbol, (action, argument) in sorted(actions.items()):
            if action is not Shift:
                row[symbol] = ~rules.setdefault(argument, len(rules))
                continue
            if argument not in numbers:
                numbers[argument] = len(order)
                order.append(argument)
            row[symbol] = numbers[argument]
        states.append(row)
    starts = {
        start: [numbers[table.start_states[start]], numbers[table.end_states[start]]]
        for start in STARTS
    }
    return (
        f'{{"starts": {json.dumps(starts)},\n'
        f'"rules": {_one_a_line([_reduction(rule) for rule in rules])},\n'
        f'"states": {_one_a_line(states)}}}\n'
    )


def _reduction(rule: Rule) -> tuple[str, int, str | None, list[int]]:
    """What the rule makes, its length, its builder, and which symbols that receives."""
    kept = [
        index
        for index, symbol in enumerate(rule.expansion)
        if rule.options.keep_all_tokens or not getattr(symbol, "filter_out", False)
    ]
    if rule.alias is None and len(kept) != 1:
        raise ValueError(f"{rule} needs an alias")
    return f"<{rule.origin.name}>", len(rule.expansion), rule.alias, kept


def _one_a_line(items: list[Any]) -> str:
    lines = (json.dumps(item, separators=(",", ":")) for item in items)
    return "[\n" + ",\n".join(lines) + "\n]"


if __name__ == "__main__":
    TABLES.write_text(compile_tables(), encoding="utf-8")
