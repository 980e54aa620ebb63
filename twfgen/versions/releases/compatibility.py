"""Reports the changes that no version could keep from open runs."""

from collections.abc import Iterator

from twfgen import ir
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.types import names_in
from twfgen.versions.diff.description import Description, types_in
from twfgen.versions.diff.findings import DiffFinding, Effect
from twfgen.versions.releases.manifest import Release
from twfgen.versions.releases.versioning import Versioning

_NEW_NAME = (
    "payloads cannot be versioned: add only trailing parameters that are optional or "
    "have defaults, or give the definition a new name"
)


def report_incompatibilities(versioning: Versioning, diagnostics: Diagnostics) -> None:
    system, reported = versioning.code.names.system, set()
    for release in reversed(versioning.releases):
        for finding, type_name in _payload_findings(versioning, release):
            effect, message, _, quotes, remedy, _ = finding
            if message in reported or effect < Effect.BREAKS_REPLAY:
                continue
            reported.add(message)
            message = f"since release {release.number}, {message}"
            at = quotes[0].at if quotes else _first_use(system, type_name)
            if effect is Effect.BREAKS_PAYLOADS:
                diagnostics.error(at, "SIGNATURE_CHANGED", message, remedy or _NEW_NAME)
            elif release is versioning.releases[-1]:
                diagnostics.warning(at, "TYPE_NARROWED", message, remedy)


def _payload_findings(
    versioning: Versioning, release: Release
) -> Iterator[tuple[DiffFinding, str]]:
    """Each with the name of the type that it is about, if any."""
    comparison, old = versioning.comparisons[release.number], release.description
    for findings in comparison.signatures.values():
        yield from ((finding, "") for finding in findings)
    for name, findings in comparison.types.findings.items():
        yield from ((finding, name) for finding in findings)
    for verdict in comparison.deployment:
        yield from ((finding, "") for finding in verdict.findings)
    gone = old.contracts["operation"].keys() - comparison.keys["operation"].keys()
    for each in (x for x in versioning.frozen if x.release == release.number):
        for key in sorted(gone.intersection(each.description.called("operation"))):
            callee, caller = (
                old.contracts["operation"][key],
                old.contracts["workflow"][each.key],
            )
            message = f"operation `{callee.name}` is gone; `{caller.name}` calls it"
            remedy = f"keep it until release {release.number} is retired"
            yield DiffFinding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), ""
    durations = versioning.code.names.settings.durations
    if durations != release.durations and _sends_durations(old):
        message = (
            "the `durations` setting has changed, and with it how durations travel"
        )
        remedy = f'keep durations = "{release.durations}"'
        yield DiffFinding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), ""


def _sends_durations(description: Description) -> bool:
    contracts = (x for each in description.contracts.values() for x in each.values())
    types = types_in(x for each in contracts for x in each.with_handlers())
    for named in description.types.values():
        types += [named.aliased] if named.aliased else named.fields.values()
    types += (each.type for each in description.configs.values())
    for type_ in types:
        types += type_.items
    return any(each.kind == "duration" for each in types)


def _first_use(system: ir.System, name: str) -> Position:
    """An inferred type has no declaration, so it is reported where it is first mentioned."""
    signatures = [each.signature for each in system.workflows]
    signatures += (each.signature for each in system.activities)
    mentions = [
        each.at
        for each in signatures
        if any(name in names_in(parameter.type) for parameter in each.parameters)
    ]
    for workflow in system.workflows:
        at = workflow.signature.at
        for node in ir.walk(*ir.scopes_of(workflow)):
            at = node.origin.at if hasattr(node, "origin") else at
            if isinstance(node, ir.Expression) and name in names_in(node.type):
                mentions.append(at)
    return min(mentions, default=signatures[0].at if signatures else Position("", 1, 1))
