"""A Nexus endpoint, which is the same to every stage."""

from twfgen.node import node


@node
class EndpointDef:
    name: str
    namespace: str
    task_queue: str
    allowed_callers: tuple[str, ...] | None = None
