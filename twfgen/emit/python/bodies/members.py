"""The attributes of a workflow's class: its state, and the support that it needs."""

from functools import cached_property
from typing import Literal

from twfgen import ir
from twfgen.emit.literals import dict_of, string
from twfgen.emit.python.names import IN_CLASSES, Names, NameSupply, snake

Support = Literal["set_up", "ending", "compensations", "backlog", "turns"]


class Members:
    def __init__(self, names: Names, workflow: ir.WorkflowDef) -> None:
        self._names, self.workflow, handlers = names, workflow, workflow.handlers
        self._space = NameSupply((names.of(e.signature) for e in handlers), IN_CLASSES)
        self.state = {var: self._space.claim(snake(var.name)) for var in workflow.state}
        self.queues = {
            each.signature: self._claim(f"{snake(each.signature.name)}_arrivals")
            for each in handlers
            if each.arrival
        }
        self.used: dict[Support, str] = {}
        self.closes_over_a_loop = False
        self.attribute_keys: dict[str, str] = {}
        """The module's constant for each search attribute that it sets."""
        if self.queues and workflow.continues_as_new:
            # Even a run that drops its arrivals may be handed some.
            self.support("backlog")

    @cached_property
    def conditions(self) -> dict[str, tuple[str, ir.Named]]:
        """The property for each condition that has a `when`, by the design's name."""
        found = ir.find(ir.Named, *ir.scopes_of(self.workflow))
        properties = {}
        for key, each in {e.name: e for e in found if e.kind == "condition"}.items():
            wanted = f"is_{snake(key)}" if snake(key) in self._space else snake(key)
            properties[key] = self._space.claim(wanted), each
        return properties

    def _claim(self, name: str) -> str:
        return f"self.{self._space.claim(name)}"

    def attribute_key(self, name: str) -> str:
        keys = self.attribute_keys
        if name not in keys:
            keys[name] = self._names.free(f"{snake(name).upper()}_KEY", keys.values())
        return keys[name]

    def support(self, name: Support) -> str:
        """`__init__` will make it."""
        if name not in self.used:
            self.used[name] = self._claim(name)
        return self.used[name]

    def making(self) -> list[str]:
        """The lines of `__init__` that make the queues, and the support in use."""
        annotation, lines, backlog = self._names.annotation, [], {}
        for handler, queue in self.queues.items():
            kind = annotation(ir.result_of(ir.Message(handler)))
            lines.append(f"{queue} = Arrivals[{kind}]()")
            backlog[string(handler.name)] = f"({queue}, {kind})"
        result, used = annotation(self.workflow.signature.result), self.used
        made: dict[Support, str] = {
            "set_up": "SetUpPhase()",
            "ending": f"RunEnding[{result}]({used.get('set_up', '')})",
            "compensations": "Compensations()",
            "backlog": f"Backlog({dict_of(backlog)})",
        }
        if "turns" in used:
            made["turns"] = f"{self._names.use('SerialTurns')}()"
        return lines + [f"{used[name]} = {made[name]}" for name in made if name in used]
