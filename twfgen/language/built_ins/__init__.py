"""The one table of built-in functions. It drives typing, emitting, evaluating and docs."""

# ruff: noqa: F403
from twfgen.language.built_ins.intrinsics import *
from twfgen.language.built_ins.rows import *
from twfgen.language.built_ins.table import *
