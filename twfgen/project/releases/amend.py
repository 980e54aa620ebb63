"""Lets a fix reach the runs of an older release, by freezing that release anew."""

import os
from collections.abc import Sequence
from pathlib import Path

from twfgen.analysis.analyse import analyse
from twfgen.analysis.program import Program
from twfgen.diagnostics import Position
from twfgen.emit.names import Names
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change, apply
from twfgen.project.releases import store
from twfgen.project.releases.last_scaffold import Scaffolded
from twfgen.project.releases.replay import replay_faults
from twfgen.project.releases.snapshot import MARK, SUFFIX, copy_of
from twfgen.project.releases.store import Frozen, Release
from twfgen.versions.diff.comparison import Comparison, described_after
from twfgen.versions.diff.description import key_of
from twfgen.versions.diff.findings import Effect
from twfgen.versions.releases.compiled import Compiled, handlers_of
from twfgen.versions.releases.dependencies import Module
from twfgen.versions.releases.retention import hole_key
from twfgen.versions.releases.versioning import Versioning

_CODE = "CANNOT_AMEND"


def copy_design(project: Scaffolded, number: int, to: str) -> None:
    """Writes a release's design out, to be edited."""
    design = project.live_release(number, _CODE).design
    files = {name.removesuffix(SUFFIX): text for name, text in design.items()}
    top = to
    if to.endswith(".twf") and len(files) == 1:
        top, name = os.path.split(to)
        files = dict.fromkeys([name], *files.values())
    if os.path.lexists(to) or (to.endswith(".twf") and top == to):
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


def amend(project: Scaffolded, number: int, designs: Sequence[str]) -> None:
    release, diagnostics = project.live_release(number, _CODE), project.diagnostics
    now = project.compared_with(project.releases)
    program = analyse([Path(each) for each in designs], project.settings, diagnostics)
    if now is None or diagnostics.has_errors:
        return
    amendment = _Amendment(project, release, now, program)
    if diagnostics.has_errors:
        return
    # The user's models gain what the amended design reads, before they are frozen.
    described = amendment.release(release.workflows)
    if not project.change(amendment.among(described), {}, check=True):
        return
    planned = {each.path: each.after for each in project.result.changes}
    project.result.root, project.result.changes = None, []
    workflows, texts = amendment.frozen(planned)
    if workflows == release.workflows:
        project.result.notes.append(f"This changes nothing in release {number}.")
        return
    releases = amendment.among(amendment.release(workflows))
    if not project.change(releases, texts, check=True):
        return
    changes, project.result.root = project.result.changes, None
    project.result.changes = []
    _require_replay(project, number, changes, amendment.is_recompiled)
    if not diagnostics.has_errors and project.change(releases, texts):
        names = [key for key in workflows if workflows[key] != release.workflows[key]]
        project.result.notes.append(
            f"Amended {', '.join(names)} in release {number}. Commit it, and deploy that."
        )


class _Amendment:
    """Making one reports whatever makes the edit unfit."""

    def __init__(
        self, project: Scaffolded, release: Release, now: Versioning, program: Program
    ) -> None:
        self._project, self._old, self._program = project, release, program
        self._design = copy_of(program.design.files, project.diagnostics.sources)
        self._description = described_after([release.description], program)
        functions = now.designed.helper_names() | release.helper_names
        for hole in program.holes:
            hole.python_name = functions.get(hole_key(program, hole), "")
        self._compiled = Compiled(Names(program, project.settings), project.folder)
        self._comparison = Comparison(release.description, self._description, program)
        self._nodes = {key_of(program, w): w for w in program.design.workflows}
        self._require_harmless()
        self._served: list[str] = []
        """The workflows whose runs get their code from this release."""
        if not project.diagnostics.has_errors:
            self._find_served(now)
        self.is_recompiled = False
        """Whether the new code differs in more than the edit, as twfgen has changed."""

    def _refuse(self, at: Position, message: str, remedy: str) -> None:
        self._project.diagnostics.error(at, _CODE, message, remedy)

    def _require_harmless(self) -> None:
        start = Position(self._program.design.files[0], 1, 1)
        remedy = (
            f"start from the design of release {self._old.number}, which --copy writes; "
            'change only options, queries, updates and what `if (patched("id")):` guards'
        )
        for verdict in self._comparison.verdicts():
            for each in verdict.findings:
                if each.effect > Effect.HARMLESS:
                    at = each.new[0].at if each.new else start
                    message = f"{verdict.kind} {verdict.name}: {each.message}"
                    self._refuse(at, message, remedy)
        for key, workflow in self._nodes.items():
            if key not in self._old.description.workflows:
                message = f"release {self._old.number} has no workflow {key}"
                self._refuse(
                    workflow.at, message, "an amendment cannot add or move one"
                )

    def _find_served(self, now: Versioning) -> None:
        for lineage in now.lineages:
            for each in lineage.appearances:
                if each.past.number != self._old.number:
                    continue
                version = each.frozen.version
                if each in lineage.frozen:
                    self._served.append(each.key)
                elif self._comparison.findings(each.key):
                    last = lineage.releases_of(version)[-1]
                    is_current = lineage.present and version == lineage.version
                    self._refuse(
                        self._nodes[each.key].at,
                        f"runs on version {version} of {lineage.name} get their code from "
                        + ("the design" if is_current else f"release {last}"),
                        (
                            "make the change there"
                            if is_current
                            else f"amend release {last}"
                        ),
                    )

    def release(self, workflows: dict[str, Frozen]) -> Release:
        return self._old._replace(
            workflows=workflows,
            methods=self._compiled.methods(),
            helper_names=self._compiled.helper_names(),
            description=self._description,
            design=self._design,
        )

    def among(self, amended: Release) -> list[Release]:
        return [amended if x is self._old else x for x in self._project.releases]

    def frozen(
        self, planned: dict[str, bytes | None]
    ) -> tuple[dict[str, Frozen], dict[str, str]]:
        """`planned` has the files that are about to change.

        With no edit at all, it takes up the present models in every workflow.
        """
        folder, old = self._project.folder, self._old.workflows
        freezer = self._compiled.freezer(lambda p: planned.get(p, folder.read(p)))
        edited = [key for key in self._served if self._comparison.findings(key)]
        workflows = dict(old)
        for key in edited or self._served:
            node, was = self._nodes[key], old[key].digests
            digests = self._compiled.digests(node)
            if digests.compiler != was.compiler or not digests.runs_on_the_support_of(
                was
            ):
                self.is_recompiled = True
            children = sorted(self._description.workflows[key].children & old.keys())
            workflows[key] = old[key]._replace(
                class_name=self._compiled.names.class_of(node),
                handlers=handlers_of(self._compiled.names, node),
                children={
                    self._nodes[each].name: old[each].marker for each in children
                },
                code=self._compiled.freeze(freezer, node),
                digests=digests,
            )
            self._require_helpers(workflows[key])
        return workflows, freezer.texts

    def _require_helpers(self, frozen: Frozen) -> None:
        folder = self._project.folder
        for module, called in frozen.code.helpers.items():
            path = store.module_path(self._project.settings, module)
            written = Module(
                module, (folder.read(path) or b"").decode("utf-8-sig")
            ).binders
            for name in sorted(called.keys() - written.keys()):
                message = (
                    f"the amended design calls the helper `{name}`, which is not here"
                )
                remedy = f"write it first, with {called[name]} parameter(s)"
                raise ProjectError(folder.shown(path), _CODE, message, remedy)


def _require_replay(
    project: Scaffolded, number: int, changes: Sequence[Change], is_recompiled: bool
) -> None:
    top = project.histories(f"release-{number}")
    shown = project.folder.shown(top)
    if any(each.endswith(".json") for each in store.files_under(project.folder, top)):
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
