"""The intermediate representation: all that the later stages know of a design."""

# ruff: noqa: F403
from twfgen.ir.definitions import *
from twfgen.ir.effects import *
from twfgen.ir.expressions import *
from twfgen.ir.node import *
from twfgen.ir.statements import *
from twfgen.ir.traversal import *
