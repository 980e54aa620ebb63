"""Decides at random what happens next to a run of generated code."""

from random import Random

from randomized.generator.vocabulary import CALLEES, ERRORS
from randomized.reference.traces import Event

STEPS = 40
_UUIDS = [
    "6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11",
    "0a0a0a0a-1b1b-4c2c-8d3d-4e4e4e4e4e4e",
]
_MISFITS = {
    "Status": ["lost", 1],
    "uuid": ["ash"],
    "date": ["2030-02-30"],
    "Order": ["ash", {"id": _UUIDS[0], "placed": "2030-01-01"}],
}


def random_steps(seed, workflow, execution):
    """Yields each step's events, going by what the execution is waiting for by then."""
    random = Random(seed)
    failing = random.choice([0, 0.05, 0.15, 0.3])
    chatty, crowded = random.choice([0.3, 1, 3]), random.choice([0, 0, 0.3])
    cancel_at = random.randrange(1, 12) if random.random() < 0.2 else None
    handlers = [each for each in workflow.handlers if each.kind != "query"]

    def arguments(routine):
        given = [_payload(random, _spelled(each.type)) for each in routine.parameters]
        last = routine.parameters[-1]
        is_left_out = (last.default or last.named_default) and random.random() < 0.4
        return given[:-1] if is_left_out else given

    def message():
        handler = random.choice(handlers)
        misfits = _MISFITS.get(handler.parameters[0].type.name)
        if misfits and random.random() < 0.1:
            return Event(handler.kind, handler.name, [random.choice(misfits)])
        return Event(handler.kind, handler.name, arguments(handler))

    def ending(call):
        if call.is_cancelled and random.random() < 0.5:
            return Event("stop", call.label)
        if random.random() >= failing:
            return Event(
                "finish", call.label, _payload(random, CALLEES[call.name].gives)
            )
        kind = random.choice(["fail", "fail", "outage", "timeout"])
        errors = {"fail": ERRORS, "outage": [*ERRORS, "Outage"], "timeout": [None]}
        return Event(kind, call.label, random.choice(errors[kind]))

    def anything(taken):
        options = [ending(call) for call in execution.calls]
        if execution.timers and random.random() < (0.5 if options else 1):
            first = min(execution.timers, key=lambda timer: timer.due)
            options.append(Event("fire", first.label))
        options = [each for each in options if each.subject not in taken]
        if handlers and random.random() < chatty / (chatty + 2 * len(options)):
            return [message()]
        return [random.choice(options)] if options else []

    def opening(event):
        events = [event]
        while handlers and len(events) < 3 and random.random() < 0.2:
            events.append(message())
        return events + [Event("suggest")] * (random.random() < 0.25)

    yield opening(Event("start", workflow.name, [0, *arguments(workflow)[1:]]))
    for number in range(1, STEPS):
        if execution.next_run:
            yield opening(Event("resume"))
            continue
        events = anything([])
        while len(events) < 3 and random.random() < crowded:
            events += anything([each.subject for each in events])
        if number == cancel_at:
            events = [*events[1:], Event("cancel")]
        if execution.has_ended or not events:
            return
        yield events


def _spelled(type):
    prefix = {"list": "[]", "map": "map[string]"}.get(type.name)
    return (
        prefix + type.arguments[0].name if prefix else type.name + "?" * type.optional
    )


def _payload(random, kind):
    match kind:
        case "int":
            return random.randrange(100)
        case "string":
            return random.choice(["ash", "elm", "fir", " Oak,red ", "{n}"])
        case "int?":
            return random.choice([None, 0, 7, 70])
        case "Status":
            return random.choice(["open", "paid", "on-hold"])
        case "uuid":
            return random.choice(_UUIDS)
        case "date":
            return random.choice(["2030-01-31", "2032-02-28", "2029-12-31"])
        case "Order":
            required = {"id": "uuid", "placed": "date", "count": "int", "_id": "int"}
            others = {"status": "Status", "sku": "string", "cost": "decimal"}
            others |= {"remark": "string", "spare": "int?", "codes": "[]int"}
            others |= {"parent": "Order"}
            fields = required | {
                n: e for n, e in others.items() if random.random() < 0.5
            }
            return {name: _payload(random, each) for name, each in fields.items()}
        case "map[string]int" if random.random() > 0.03:
            keys = random.sample(["red", "blue", "ash", "elm"], random.randrange(4))
            return {key: _payload(random, "int") for key in keys}
        case "decimal":
            return random.choice(["19.90", "0.10", "7", "10.500"])
        case "Item":
            return {
                "size": _payload(random, "int"),
                "label": _payload(random, "string"),
                "tags": random.sample(range(100), random.randrange(3)),
                "price": _payload(random, "decimal"),
                "_id": random.randrange(10),
            }
        case "[]int" | "[]Item" | "[]string" if random.random() > 0.03:
            size = random.choice([0, 1, 2, 2, 2, 3, 3])
            return [_payload(random, kind[2:]) for _ in range(size)]
    # No result, or the empty list of a caller that is written in Go.
    return None
