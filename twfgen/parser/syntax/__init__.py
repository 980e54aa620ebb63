"""Syntax nodes. No node appears twice in a tree, so each can key a table of facts.

`Expression`, `Statement` and `Definition` are closed unions. A node's first line gives
the fields that have no default; the lines under it fill in the rest.
"""

# ruff: noqa: F403
from twfgen.parser.syntax.definitions import *
from twfgen.parser.syntax.expressions import *
from twfgen.parser.syntax.statements import *
