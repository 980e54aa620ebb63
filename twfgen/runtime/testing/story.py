"""Plays the events of a finding of `twfgen verify`, and looks for the fault.

Unlike a scenario, a story expects nothing on the way, so it outlasts edits to the design.
A step that the code no longer allows is left out, and a call that the story does not know
is completed. A parent and its children all run for real: the story carries their signals
and results across, each at the moment that it chooses.
"""

import inspect
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any, get_type_hints

from . import stand_ins
from .actors import Actor, Cue, Letter
from .conventions import START
from .journal import Request
from .sdk_internals import abandoned_updates, signal_handlers, wire_name
from .session import Session
from .values import as_json, deepest_cause, matches, sample_of

__tracebackhide__ = True

_FAULTS = ("MissingValue", "InvalidValue")
_MOST_ROUNDS = 25


class Story:
    """`known` names the calls and signals that the design had when the story was written."""

    def __init__(
        self, session: Session, workflows: Sequence[type], known: Collection[str]
    ) -> None:
        self.session, self._known = session, known
        self._children = {wire_name(each): each for each in workflows[1:]}
        self.now = START
        self.has_strayed = False
        """Whether a step went otherwise than it does with the fault."""
        self.actors: list[Actor] = []
        self.root = Actor(self, workflows[0])
        self.actors.append(self.root)
        self._passed_on: set[Request | Actor] = set()
        self._before_the_stall: set[Request] = set()

    def close(self) -> None:
        for actor in reversed(self.actors):
            actor.driver.close()
            actor.journal.stubs.close()

    def child(self, parent: Actor, workflow: type, older: int = 0) -> Actor:
        """One that the parent has asked for, after so many `older` ones of its kind."""
        self.catch_up()
        alike = [e for e in self.actors if (e.parent, e.workflow) == (parent, workflow)]
        if alike[older:]:
            return alike[older]
        self.has_strayed = True
        self.actors.append(absent := Actor(self, workflow))
        absent.is_stopped = True
        return absent

    def wait(self, duration: timedelta) -> None:
        """Time goes by, and nothing happens."""
        self.now += duration

    # Between the steps

    def catch_up(self) -> None:
        """Completes the calls that have been added to the design since."""
        self._end_all(
            lambda _, each: each.kind != "timer" and each.name not in self._known
        )

    def _end_all(self, is_wanted: Callable[[Actor, Request], bool]) -> None:
        for _ in range(_MOST_ROUNDS):
            played = {each.request for each in self.actors}
            wanted = (
                Cue(self, actor, request)
                for actor in self.actors
                for request in actor.pending
                if request not in played and is_wanted(actor, request)
            )
            if (cue := next(wanted, None)) is None:
                return
            cue.end()

    def pass_on(self, actor: Actor) -> None:
        """Does what the server would with the actor's new children, signals and end."""
        for request in actor.journal.requests.values():
            if request in self._passed_on:
                continue
            self._passed_on.add(request)
            if request.kind == "child" and request.name in self._children:
                self.actors.append(
                    Actor(self, self._children[request.name], actor, request)
                )
            elif request.kind == "signal" and (to := self._addressee(actor, request)):
                to.inbox.append(Letter(actor, request))
        if actor.journal.ending and actor.parent and actor not in self._passed_on:
            self._passed_on.add(actor)
            actor.parent.inbox.append(Letter(actor))
        for child in self.actors:
            if child.is_live and (parent := child.parent) and (call := child.request):
                journal = parent.journal
                if call.key in journal.asked_to_cancel or call.key in journal.delivered:
                    child.is_stopped = True
                elif not parent.is_live and call.close_policy != "ABANDON":
                    child.is_stopped = True
                    child.is_terminated = call.close_policy != "REQUEST_CANCEL"

    def _addressee(self, sender: Actor, signal: Request) -> Actor | None:
        if (id := signal.options["to"]) == stand_ins.OUTSIDER:
            return sender.parent
        for actor in reversed(self.actors):
            if id in (actor.driver.id, actor.request and actor.request.stand_in):
                return actor
        return None

    # Verdicts

    def assert_invariants_hold(self) -> None:
        """Each step has checked them, and so does whatever is still to come."""
        self.catch_up()
        for actor in self.actors:
            assert not actor.journal.problems, actor.journal.problems[0]

    def assert_not_overwritten(self, actor: Actor, variable: str, stale: Any) -> None:
        """`stale` is what these events leave in the variable if an update is lost."""
        self.catch_up()
        if not self.has_strayed:
            held = as_json(getattr(actor.journal.instance, variable))
            message = (
                f"{variable} was written from an outdated reading, and is {held!r}"
            )
            assert not matches(held, stale), message

    def assert_no_fault(self, after: Collection[str] = ()) -> None:
        """A run that is failing ends only `after` these calls have."""
        self._end_all(lambda _, request: request.name in after)
        for actor in self.actors:
            for failure in map(deepest_cause, actor.journal.refusals):
                kind = failure.application_failure_info.type
                assert kind not in _FAULTS, f"{actor} met a fault: {failure.message}"

    def assert_updates_answered(self) -> None:
        self.catch_up()
        for actor in (e for e in self.actors if e.journal.ending or e.is_terminated):
            journal, abandoned = actor.journal, abandoned_updates(actor.workflow)
            for id, name in actor.updates.items():
                is_open = (
                    id in journal.accepted and ("reply", id) not in journal.delivered
                )
                message = f"{actor} ended, and update {name} was never answered"
                assert not is_open or name in abandoned, message

    def stall(self) -> None:
        """From here on, with the fault, nothing that happens moves the runs on."""
        self._run_down()
        self._before_the_stall = {
            r for e in self.actors for r in e.journal.requests.values()
        }

    def assert_moves_on(self, *stuck: Actor) -> None:
        """One of them has ended, or has asked for something new, or still can."""
        for actor in self.actors:
            actor.take_letters()
        if not any(map(self._has_moved, stuck)):
            self._send_new_signals()
            self._run_down()
        names = " and ".join(map(str, stuck))
        assert any(map(self._has_moved, stuck)), f"nothing moves {names} on"

    def _run_down(self) -> None:
        """Ends all that a stuck run would not have running."""
        for _ in range(_MOST_ROUNDS):
            self._end_all(_is_news)
            waiting = [
                e for e in self.actors if e.is_live and (e.inbox or not e.is_started)
            ]
            if not waiting:
                return
            waiting[0].take_letters()

    def _send_new_signals(self) -> None:
        for actor in list(self.actors):
            for name, handler in signal_handlers(actor.workflow).items():
                if name not in self._known:
                    hints = get_type_hints(inspect.unwrap(handler))
                    hints.pop("return", None)
                    actor.signal(name, *map(sample_of, hints.values()))

    def _has_moved(self, actor: Actor) -> bool:
        played = {each.request for each in self.actors}
        requests = (
            *(
                e
                for e in actor.journal.requests.values()
                if e not in self._before_the_stall
            ),
            *(each for each in actor.pending if each not in played),
        )
        # A call that was added since may as well be a handler's, and so shows nothing.
        known = (e for e in requests if e.kind == "timer" or e.name in self._known)
        return not actor.is_live or any(_is_news(actor, each) for each in known)


def _is_news(actor: Actor, request: Request) -> bool:
    is_work = request.kind in ("activity", "child", "operation", "timer", "signal")
    return is_work and (request.name or request.kind) not in actor.busy_with
