"""Runs the LALR tables that lark made from grammar.lark."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from twfgen.diagnostics import Position
from twfgen.parser.tokens import Token

with open(os.path.join(os.path.dirname(__file__), "tables.json"), "rb") as _file:
    _TABLES = json.load(_file)
_STATES: list[dict[str, int]] = _TABLES["states"]
_END = "$END"
_DESCRIBED = {
    _END: "the end of the line",
    "<": "`<-`",
    "NAME": "a name",
    "DEPLOYMENT_NAME": "a name of letters, digits, `-` and `{holes}`",
    "STRING": "a quoted string",
}


class Mismatch(Exception):
    """The line is not what the start symbol describes."""

    def __init__(self, at: Position, message: str) -> None:
        super().__init__(message)
        self.at = at
        self.message = message


class Parser:
    """Calls `builder.<alias>(position, *children)` for each rule that matches."""

    def __init__(self, builder: object, file: str) -> None:
        self._file = file
        self._rules = [
            (makes, length, alias and getattr(builder, alias), kept)
            for makes, length, alias, kept in _TABLES["rules"]
        ]

    def parse(
        self,
        start: str,
        tokens: Sequence[Token],
        inspect: Callable[[object], None] | None = None,
    ) -> Any:
        """The node for the tokens. `inspect` sees each node as it is built."""
        rows, rules, file, new = _STATES, self._rules, self._file, tuple.__new__
        state, final = _TABLES["starts"][start]
        states = [state]
        values: list[Any] = []
        firsts: list[Token] = []
        _, text, line, column = tokens[-1]
        for token in (*tokens, (_END, _END, line, column + len(text))):
            kind, text, _, _ = token
            keyword = text if kind == "NAME" and text not in _NO_KEYWORDS else kind
            while True:
                row = rows[state]
                # Nothing shifts to state 0, so no action is false.
                action = row.get(keyword) or row.get(kind)
                if action is None:
                    if kind == _END and state == final:
                        return values[0]
                    raise self._mismatch(token, row)
                if action > 0:
                    break
                makes, length, build, kept = rules[~action]
                if build is not None:
                    base = len(values) - length
                    first = firsts[base]
                    value = values[base] = build(
                        new(Position, (file, first[2], first[3])),
                        *[values[base + index] for index in kept],
                    )
                    if inspect is not None:
                        inspect(value)
                elif length > 1:
                    values[-length] = values[kept[0] - length]
                if length > 1:
                    del values[1 - length :], firsts[1 - length :], states[1 - length :]
                state = states[-1] = rows[states[-2]][makes]
            state = action
            states.append(state)
            values.append(text)
            firsts.append(token)
        raise AssertionError("the end of the line is never shifted")

    def _mismatch(self, token: Token, row: dict[str, int]) -> Mismatch:
        kind, text, line, column = token
        expected = [
            _DESCRIBED.get(symbol, f"`{symbol}`")
            for symbol in row
            if not (symbol.startswith("<") and symbol.endswith(">"))
        ]
        found = _DESCRIBED[_END] if kind == _END else f"`{text[:40]}`"
        if kind == _END and ":" in row:
            message = "expected `:` at the end of the line"
        elif 0 < len(expected) <= 4 and "or" not in row:
            message = f"expected {' or '.join(expected)}, found {found}"
        else:
            message = (
                "the line ends too soon" if kind == _END else f"unexpected {found}"
            )
        return Mismatch(Position(self._file, line, column), message)


_NO_KEYWORDS = frozenset(
    ("NUMBER", "DURATION", "STRING", "DEPLOYMENT_NAME", "PROSE", "_EACH_IN")
)
"""Names that a design may use, and that the tables use for kinds of token."""
