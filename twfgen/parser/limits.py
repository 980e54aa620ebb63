"""How large a design may be. docs/limits.md gives the reasons."""

FILE_BYTES = 8 * 1024 * 1024
FILE_LINES = 250_000
LINE_CHARACTERS = 100_000
BRACKETS = 32
BLOCKS = 40
LOOPS = 12
BRANCHES = 500
"""`elif`s and cases, summed over the enclosing statements: Python nests each one."""
EXPRESSION_DEPTH = 32
CHAINED_OPERATORS = 160
NUMBER_DIGITS = 100
