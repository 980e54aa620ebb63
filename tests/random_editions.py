"""Editions of a parent and its child, whose every run has a known outcome."""

from dataclasses import dataclass, replace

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

    def edited(self, random):
        """Another edition, and the kind of edit that made it."""
        kind = random.choice(["type", "type", "signature", "pair", "child", "parent"])
        if kind == "type":
            fields, index = list(self.fields), random.randrange(len(FIELDS))
            fields[index] = random.choice(
                sorted({UNREAD, JOINED, TYPED} - {fields[index]})
            )
            return replace(self, fields=tuple(fields)), kind
        lacking = sorted({"Order", "Next", "Hold", "Kid"} - self.gained)
        if kind == "signature" and lacking:
            return replace(self, gained=self.gained | {random.choice(lacking)}), kind
        if kind == "pair":
            return replace(self, child_signals=not self.child_signals), kind
        if kind == "child":
            return replace(self, child_tag=random.randrange(10**6)), kind
        tag, pauses = random.randrange(10**6), random.random() < 0.5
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


def parcel_from(random):
    """Unless it is worded, it holds numbers where a later edition may want strings."""
    worded = random.random() < 0.5
    values = {name: random.randrange(100) for name in FIELDS}
    fields = {name: f"w{n}" if worded else n for name, n in values.items()}
    return {"town": random.choice(["Ayr", "Ely"]), "worded": worded, **fields}
