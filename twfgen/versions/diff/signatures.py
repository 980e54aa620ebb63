"""Whether the callers of one design can call the definitions of another."""

from collections.abc import Iterator

from twfgen.versions.diff.description import Contract
from twfgen.versions.diff.findings import DiffFinding, Effect, Quote
from twfgen.versions.diff.payloads import TypeMatch, retyped


def compare_signatures(
    old: Contract, new: Contract, types: TypeMatch
) -> Iterator[DiffFinding]:
    """A workflow's findings include those of the handlers that it keeps."""
    kept = [(x, new.handlers[k]) for k, x in old.handlers.items() if k in new.handlers]
    for was, now in [(old, new), *kept]:
        for finding in _signature(was, now, types):
            yield finding._replace(old=(_quote(was),), new=(_quote(now),))


def _signature(old: Contract, new: Contract, types: TypeMatch) -> Iterator[DiffFinding]:
    if why := _declared_change(old, new, types):
        yield DiffFinding(Effect.BREAKS_PAYLOADS, f"{new.kind} `{new.name}` {why}")
        return
    for gained in new.parameters[len(old.parameters) :]:
        message = f"{new.kind} `{new.name}` gains the optional `{gained.name}`"
        # An older worker would refuse the argument, so it must not get the run.
        is_called = new.kind in ("activity", "operation")
        effect = Effect.HARMLESS if is_called else Effect.CHANGES_DATA
        yield DiffFinding(effect, message)
    pairs = list(zip(old.parameters, new.parameters, strict=False))
    for was, now in pairs[old.required :]:
        if was.default != now.default:
            message = f"the default of `{now.name}` of `{new.name}` changes"
            yield DiffFinding(Effect.CHANGES_DATA, message)
    places = [(f"`{b.name}` of `{new.name}`", a.type, b.type) for a, b in pairs]
    places.append((f"the result of `{new.name}`", old.result, new.result))
    for place, before, after in places:
        if fault := types.fault(before, after):
            yield retyped(fault, place, before, after)


def _declared_change(old: Contract, new: Contract, types: TypeMatch) -> str:
    was, now = old.parameters, new.parameters
    old_names, new_names = ([each.name for each in side] for side in (was, now))
    if len(now) < len(was):
        return "loses a parameter"
    if new.required > old.required:
        return "needs an argument that old callers do not send"
    if any(
        name in old_names and old_names.index(name) != position
        for position, name in enumerate(new_names)
    ):
        return "changes the order of its parameters"
    if new.kind == "operation" and len(now) > 1:
        if len(was) < 2:
            return "now takes its parameters as the fields of one record"
        if old_names != new_names[: len(was)]:
            return "changes the names of its parameters, which travel as fields"
    if any(
        a.declared
        and b.declared not in ("", a.declared, f"{a.declared}?")
        and not types.is_respelled(a.type, b.type)
        for a, b in zip(was, now, strict=False)
    ):
        return "changes the type of a parameter"
    is_same = old.declared_results in ((), new.declared_results)
    if not (is_same or types.is_respelled(old.result, new.result)):
        return "changes its results"
    return ""


def _quote(each: Contract) -> Quote:
    listed = (
        p.name
        + f": {p.declared}" * bool(p.declared)
        + f" = {p.default}" * bool(p.default)
        for p in each.parameters
    )
    results = ", ".join(each.declared_results)
    returns = f" -> ({results})" if results else ""
    return Quote(each.at, f"{each.kind} {each.name}({', '.join(listed)}){returns}")
