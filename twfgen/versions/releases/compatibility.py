"""Reports the changes that no version could keep from open runs."""

from collections.abc import Iterator, Sequence

from twfgen import ir
from twfgen.diagnostics import Diagnostics, Position
from twfgen.language.types import names_in
from twfgen.settings import Settings
from twfgen.versions.diff.description import Description
from twfgen.versions.diff.findings import Effect, Finding
from twfgen.versions.releases.lineage import Lineage, Past
from twfgen.versions.releases.versioning import Versioning


def report_incompatibilities(versioning: Versioning, diagnostics: Diagnostics) -> None:
    pasts, names = versioning.pasts, versioning.designed.names
    reported: set[str] = set()
    for past in reversed(pasts):
        findings = _payload_findings(past, versioning.lineages, names.settings)
        for finding, type_name in findings:
            if finding.message in reported:
                continue
            reported.add(finding.message)
            message = f"since release {past.number}, {finding.message}"
            at = (
                finding.new[0].at
                if finding.new
                else _first_use(names.system, type_name)
            )
            if finding.effect is Effect.BREAKS_PAYLOADS:
                remedy = finding.remedy or (
                    "payloads cannot be versioned: add only trailing parameters that "
                    "are optional or have defaults, or give the definition a new name"
                )
                diagnostics.error(at, "SIGNATURE_CHANGED", message, remedy)
            elif finding.effect is Effect.BREAKS_REPLAY and past is pasts[-1]:
                diagnostics.warning(at, "TYPE_NARROWED", message, finding.remedy)


def _payload_findings(
    past: Past, lineages: Sequence[Lineage], settings: Settings
) -> Iterator[tuple[Finding, str]]:
    """Each with the name of the type that it is about, if any."""
    comparison, release = past.comparison, past.release
    for findings in comparison.signatures.values():
        yield from ((finding, "") for finding in findings)
    for name, findings in comparison.types.faults.items():
        yield from ((finding, name) for finding in findings)
    gone = release.description.operations.keys() - comparison.operations.keys()
    for caller in (x for each in lineages for x in each.frozen if x.past is past):
        for key in sorted(caller.description.operations & gone):
            name = release.description.operations[key].name
            message = (
                f"operation `{name}` is gone; `{caller.description.name}` calls it"
            )
            remedy = f"keep it until release {past.number} is retired"
            yield Finding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), ""
    if settings.durations != release.durations and _sends_durations(
        release.description
    ):
        message = (
            "the `durations` setting has changed, and with it how durations travel"
        )
        remedy = f'keep durations = "{release.durations}"'
        yield Finding(Effect.BREAKS_PAYLOADS, message, remedy=remedy), ""


def _sends_durations(description: Description) -> bool:
    types = [type_ for each in description.contracts() for type_ in each.types]
    for named in description.types.values():
        types += [named.aliased] if named.aliased else named.fields.values()
    for type_ in types:
        types += type_.items
    return any(each.kind == "duration" for each in types)


def _first_use(system: ir.System, name: str) -> Position:
    """Types have no declaration, so one is reported where it is first mentioned."""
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
