"""Editions of a parent and its child, whose every run has a known outcome."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from hypothesis import strategies as st

from randomized.generator.choices import Choices

FIELDS = ("code", "zone", "size")
UNREAD, JOINED, TYPED = "unread", "joined", "typed"


@dataclass(frozen=True)
class Edition:
    parent_tag: int = 0
    child_tag: int = 0
    child_signals: bool = False
    pauses: bool = False
    fields: tuple[str, ...] = (UNREAD,) * len(FIELDS)
    gained: frozenset[str] = frozenset()
    """Of the definitions that can gain a trailing parameter."""

    def edited(self, choose):
        """Another edition, and the kind of edit that made it."""
        kind = choose.pick(["type", "type", "signature", "pair", "child", "parent"])
        if kind == "type":
            fields, index = list(self.fields), choose.index(len(FIELDS))
            fields[index] = choose.pick(
                sorted({UNREAD, JOINED, TYPED} - {fields[index]})
            )
            return replace(self, fields=tuple(fields)), kind
        lacking = sorted({"Order", "Next", "Hold", "Kid"} - self.gained)
        if kind == "signature" and lacking:
            return replace(self, gained=self.gained | {choose.pick(lacking)}), kind
        if kind == "pair":
            return replace(self, child_signals=not self.child_signals), kind
        if kind == "child":
            return replace(self, child_tag=self.child_tag + 1 + choose.index(99)), kind
        tag, pauses = self.parent_tag + 1 + choose.index(99), choose.chance(0.5)
        return replace(self, parent_tag=tag, pauses=pauses), "parent"

    def design(self):
        def gained(name, text):
            return text if name in self.gained else ""

        kid = f'workflow Kid(parcel{gained("Kid", ", 5")})'
        steps = ["await timer(10ms)"] * self.pauses + [f"{kid} -> text"]
        if self.child_signals:
            steps[-1:] = [
                f"promise kid <- {kid}",
                "await signal Done -> text",
                "await kid",
            ]
        for name, use in zip(FIELDS, self.fields, strict=True):
            if use == JOINED:
                steps += [f"text = text + parcel.{name}"]
            elif use == TYPED:
                steps += ["if (parcel.worded):", f"    activity Report(parcel.{name})"]
        said = f'"kid {self.child_tag} " + parcel.town{gained("Kid", " + bonus")}'
        ending = f"close complete({said})"
        if self.child_signals:
            ending = (
                f'signal Order.Done({said})\n        id: parent\n    close complete("")'
            )
        body = "\n    ".join(steps)
        return f"""\
workflow Order(parcel: Parcel, rounds: int{gained("Order", ", note: string?")}) -> (int):
    signal Next({gained("Next", "times: int = 3")}):
        heard = {"times" if "Next" in self.gained else 1}
    signal Done(text: string):
        pass
    heard = 0
    activity Hold(parcel{gained("Hold", ", true")}) -> held
    await signal Next
    {body}
    activity Report("order {self.parent_tag} " + held + heard + text)
    if (rounds > 1):
        close continue_as_new(parcel, rounds - 1{gained("Order", ', "again"')})
    close complete(rounds)

workflow Kid(parcel: Parcel{gained("Kid", ", bonus: int = 0")}) -> (string):
    default_options:
        workflow_task_timeout: 2s
    {ending}

activity Hold(parcel: Parcel{gained("Hold", ", firmly: bool = false")}) -> (string):
    default_options:
        start_to_close_timeout: 2s
    {gained("Hold", _FIRMLY)}return parcel.town

activity Report(text: string) -> (string):
    default_options:
        start_to_close_timeout: 2s
    return text
"""

    def report(self, parcel):
        """What a run of this edition reports last."""
        held = "firm" if "Hold" in self.gained else parcel["town"]
        heard = 3 if "Next" in self.gained else 1
        text = f"kid {self.child_tag} {parcel['town']}" + "5" * ("Kid" in self.gained)
        for name, use in zip(FIELDS, self.fields, strict=True):
            text += str(parcel[name]) * (use == JOINED)
        return f"order {self.parent_tag} {held}{heard}{text}"


_FIRMLY = 'if (firmly):\n        return "firm"\n    '


class Deployment(NamedTuple):
    edition: Edition
    edit: str
    reverts_first: bool
    is_mixed: bool
    """Whether workers of the release before it share the queue."""


@st.composite
def deployments(draw, count):
    """What follows `Edition()`. The first is mixed, and the third follows a revert."""
    choose, line, found = Choices(draw), [Edition()], []
    for step in range(count):
        reverts = len(line) > 1 and (step == 2 or choose.chance(0.2))
        if reverts:
            line.pop()
        edition, edit = line[-1].edited(choose)
        line.append(edition)
        found.append(Deployment(edition, edit, reverts, not step or choose.chance(0.6)))
    return found
