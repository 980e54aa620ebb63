"""Decides at random what happens next to a run of generated code."""

from random import Random

from randomized.generator.vocabulary import CALLEES
from randomized.reference.traces import Event

STEPS = 40


def random_steps(seed, workflow, execution):
    """Yields each step's events, going by what the execution is waiting for by then."""
    random = Random(seed)
    failing = random.choice([0, 0.05, 0.15, 0.3])
    chatty, crowded = random.choice([0.3, 1, 3]), random.choice([0, 0, 0.3])
    cancel_at = random.randrange(1, 12) if random.random() < 0.2 else None
    handlers = [each for each in workflow.handlers if each.kind != "query"]

    def arguments(routine):
        return [_payload(random, _spelled(each.type)) for each in routine.parameters]

    def message():
        handler = random.choice(handlers)
        return Event(handler.kind, handler.name, arguments(handler))

    def ending(call):
        if call.is_cancelled and random.random() < 0.5:
            return Event("stop", call.label)
        if random.random() >= failing:
            return Event(
                "finish", call.label, _payload(random, CALLEES[call.name].gives)
            )
        kind = random.choice(["fail", "fail", "outage", "timeout"])
        error = random.choice(["Refused", "Gone"]) if kind == "fail" else None
        return Event(kind, call.label, error)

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
    return f"[]{type.arguments[0].name}" if type.name == "list" else type.name


def _payload(random, kind):
    match kind:
        case "int":
            return random.randrange(100)
        case "string":
            return random.choice(["ash", "elm", "fir", "oak", "{n}"])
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
        case "[]int" | "[]Item" if random.random() > 0.03:
            size = random.choice([0, 1, 2, 2, 2, 3, 3])
            return [_payload(random, kind[2:]) for _ in range(size)]
    # No result, or the empty list of a caller that is written in Go.
    return None
