"""The one generator of random designs, as Hypothesis strategies.

`designs.designs` is the way in. To teach it a statement, add one function marked
`@statement` to statements.py, calls.py or concurrency.py.
"""
