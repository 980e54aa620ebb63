"""What the design leaves vague. This file is yours: twfgen only adds what is missing.

Workflows call these again at every replay, so they must be deterministic: no I/O,
and `workflow.now()` or `workflow.random()` in place of the standard library's.
"""

from payment._twf.failures import unfilled
from payment.models import Order, Step, Step2


def step(order: Order, stage: Step | None) -> Step2:
    """The value of `Step`."""
    raise unfilled("step")
