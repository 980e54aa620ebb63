"""Lets a fix reach the runs of an older release, by freezing that release anew."""

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from twfgen import ir
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Position
from twfgen.ir.lowering.system import lower
from twfgen.parser.parse import TYPES_SUFFIX
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change, apply
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.project.releases.reading import read_python
from twfgen.project.releases.replay import replay_faults
from twfgen.project.releases.snapshot import MARK, SUFFIX, copy_of
from twfgen.project.releases.versioned import python_names
from twfgen.versions.diff.comparison import Comparison, described_after
from twfgen.versions.diff.findings import Effect
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.dependencies import bound_by
from twfgen.versions.releases.manifest import FrozenWorkflow, Release, module_path
from twfgen.versions.releases.versioning import Versioning

_CODE = "CANNOT_AMEND"
_Refusal = tuple[Position, str, str]
"""With its message and remedy."""


def copy_design(project: LastScaffold, number: int, to: str) -> None:
    """Writes a release's design out, to be edited."""
    design = project.live_release(number, _CODE).design
    files = {name.removesuffix(SUFFIX): text for name, text in design.items()}
    top, by_suffix = to, {Path(name).suffix: text for name, text in files.items()}
    is_one = len(by_suffix) == len(files) and by_suffix.keys() <= {".twf", TYPES_SUFFIX}
    taken = [to]
    if to.endswith(".twf") and is_one:
        top, name = os.path.split(to)
        files = {name.removesuffix(".twf") + x: text for x, text in by_suffix.items()}
        # One that is there already would be read with the copy.
        taken.append(to.removesuffix(".twf") + TYPES_SUFFIX)
    if any(map(os.path.lexists, taken)) or (to.endswith(".twf") and top == to):
        remedy = "name a new folder, or a new .twf file for a design of one file"
        raise ProjectError(to, _CODE, "the design cannot be copied here", remedy)
    copies = [
        Change(n, None, text.replace(MARK, "").encode()) for n, text in files.items()
    ]
    apply(Folder(top), copies)
    project.result.notes.append(
        f"Wrote the design of release {number} to {to}. Edit it, and then run the same "
        "command without --copy."
    )


def amend(project: LastScaffold, number: int, designs: Sequence[str]) -> None:
    old, notes = project.live_release(number, _CODE), project.result.notes
    now = project.compared_with(project.releases)
    program = analyse(list(map(Path, designs)), project.settings, project.diagnostics)
    project.stop_at_errors()
    system = lower(program)
    description = described_after([old.description], system)
    edit = Comparison(old.description, description, system)
    for refusals in (_harm(edit, system, number), _misplaced(edit, now, number)):
        for at, message, remedy in refusals:
            project.diagnostics.error(at, _CODE, message, remedy)
        project.stop_at_errors()

    def beside(amended: Release) -> Versioning:
        return project.compared_with(
            [amended if x is old else x for x in project.releases]
        )

    def read(path: str) -> str | None:
        return read_python(project.folder, path, planned.get(path))

    functions = released_functions(system, now.code.helper_names() | old.helper_names)
    names = python_names(project.store, system, project.releases, functions)
    code = CompiledCode(names, description.late_fields, read)
    amended = old._replace(
        methods=code.methods(),
        helper_names=code.helper_names(),
        description=description,
        design=copy_of(system.files, project.diagnostics.sources),
    )
    # The user's models gain what the amended design reads, before they are frozen.
    planned = {each.path: each.after for each in project.plan(beside(amended))}
    served = [each.key for each in now.frozen if each.release == number]
    freezer, workflows = (
        Freezer(project.settings.package, code.deployed, code.split),
        {},
    )
    # With no edit at all, it takes up the present models in every workflow.
    for key in [key for key in served if edit.findings(key)] or served:
        children = description.workflows[key].called("workflow")
        frozen = old.workflows[key]._replace(
            python=code.workflow(key),
            children={
                description.contracts["workflow"][each].name: old.workflows[each].marker
                for each in children
                if each in old.workflows
            },
            code=freezer.freeze(code.workflow(key).module),
            digests=code.digests(key),
        )
        _require_helpers(project, frozen)
        if frozen != old.workflows[key]:
            workflows[key] = frozen
    if not workflows:
        notes.append(f"This changes nothing in release {number}.")
        return
    after = beside(amended._replace(workflows=old.workflows | workflows))
    digests = [(old.workflows[key].digests, x.digests) for key, x in workflows.items()]
    is_recompiled = any(
        was.compiler != new.compiler or not new.runs_on_the_support_of(was)
        for was, new in digests
    )
    _require_replay(project, number, project.plan(after, freezer.texts), is_recompiled)
    project.change(after, freezer.texts)
    notes.append(
        f"Amended {', '.join(workflows)} in release {number}. Commit it, and deploy that."
    )


def _harm(edit: Comparison, system: ir.System, number: int) -> Iterator[_Refusal]:
    remedy = (
        f"start from the design of release {number}, which --copy writes; "
        "change only options, queries, updates, what a type admits, "
        'and what `if (patched("id")):` guards'
    )
    for verdict in edit.verdicts():
        for each in verdict.findings:
            if each.effect > Effect.HARMLESS:
                at = each.new[0].at if each.new else Position(system.files[0], 1, 1)
                yield at, f"{verdict.kind} {verdict.name}: {each.message}", remedy
    for key, workflow in edit.new.contracts["workflow"].items():
        if key not in edit.old.workflows:
            message = f"release {number} has no workflow {key}"
            yield workflow.at, message, "an amendment cannot add or move one"


def _misplaced(edit: Comparison, now: Versioning, number: int) -> Iterator[_Refusal]:
    """Each edited workflow whose runs do not get their code from this release."""
    for lineage, each in now.in_release(number):
        if each not in lineage.frozen and edit.findings(each.key):
            at, version = (
                edit.new.contracts["workflow"][each.key].at,
                each.frozen.version,
            )
            runs = f"runs on version {version} of {lineage.name} get their code from"
            if lineage.present and version == lineage.version:
                yield at, f"{runs} the design", "make the change there"
            else:
                last = lineage.of_version(version)[-1].release
                yield at, f"{runs} release {last}", f"amend release {last}"


def _require_helpers(project: LastScaffold, frozen: FrozenWorkflow) -> None:
    for module, called in frozen.code.helpers.items():
        path = module_path(project.settings, module)
        written = bound_by(ast.parse(read_python(project.folder, path) or ""))
        for name in sorted(called.keys() - written):
            message = f"the amended design calls the helper `{name}`, which is not here"
            remedy = f"write it first, with {called[name]} parameter(s)"
            raise ProjectError(project.folder.shown(path), _CODE, message, remedy)


def _require_replay(
    project: LastScaffold, number: int, changes: Sequence[Change], is_recompiled: bool
) -> None:
    """`is_recompiled` if the code differs in more than the edit, as twfgen has changed."""
    shown = project.folder.shown(project.histories(f"release-{number}"))
    if any(x.endswith(".json") for x in project.kept_histories(f"release-{number}")):
        if fault := replay_faults(project.folder, project.settings, changes, number):
            message = (
                f"the histories of release {number} do not replay, so nothing changed"
            )
            raise ProjectError(shown, _CODE, message, fault)
    elif is_recompiled:
        raise ProjectError(
            shown,
            _CODE,
            f"another twfgen compiled release {number}, and no history shows that this "
            "one's code fits its runs",
            "save some here with `temporal workflow show --output json`",
        )
    else:
        project.result.notes.append(f"Release {number} keeps no histories to replay.")
