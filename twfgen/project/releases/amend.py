"""Lets a fix reach the runs of an older release, by freezing that release anew."""

import os
from collections.abc import Sequence
from pathlib import Path

from twfgen import ir
from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Position
from twfgen.ir.lowering.system import lower
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder
from twfgen.project.disk.transaction import Change, apply
from twfgen.project.releases import store
from twfgen.project.releases.freezing import Freezer
from twfgen.project.releases.generation import python_names
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.project.releases.replay import replay_faults
from twfgen.project.releases.snapshot import MARK, SUFFIX, copy_of
from twfgen.versions.diff.comparison import Comparison, described_after
from twfgen.versions.diff.findings import Effect
from twfgen.versions.releases.compiled import CompiledCode, released_functions
from twfgen.versions.releases.dependencies import PythonModule
from twfgen.versions.releases.manifest import FrozenWorkflow, Release, module_path
from twfgen.versions.releases.versioning import Versioning

_CODE = "CANNOT_AMEND"


def copy_design(project: LastScaffold, number: int, to: str) -> None:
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


def amend(project: LastScaffold, number: int, designs: Sequence[str]) -> None:
    release, diagnostics = project.live_release(number, _CODE), project.diagnostics
    now = project.compared_with(project.releases)
    program = analyse([Path(each) for each in designs], project.settings, diagnostics)
    if now is None or diagnostics.has_errors:
        return
    amendment = _Amendment(project, release, now, lower(program))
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
        self,
        project: LastScaffold,
        release: Release,
        now: Versioning,
        system: ir.System,
    ) -> None:
        self._project, self._old, self._files = project, release, system.files
        self._design = copy_of(system.files, project.diagnostics.sources)
        self._description = described_after([release.description], system)
        self._comparison = Comparison(release.description, self._description, system)
        self._signatures = {x.signature.key: x.signature for x in system.workflows}
        self._planned: dict[str, bytes | None] = {}
        """The files that are about to change."""
        known = now.designed.helper_names() | release.helper_names
        names = python_names(
            project.folder,
            system,
            project.settings,
            project.releases,
            released_functions(system, known),
        )
        self._code = CompiledCode(names, self._description.late_fields, self._read)
        self._require_harmless()
        self._served: list[str] = []
        """The workflows whose runs get their code from this release."""
        if not project.diagnostics.has_errors:
            self._find_served(now)
        self.is_recompiled = False
        """Whether the new code differs in more than the edit, as twfgen has changed."""

    def _read(self, path: str) -> str | None:
        folder = self._project.folder
        return store.as_python(folder, path, self._planned.get(path, folder.read(path)))

    def _refuse(self, at: Position, message: str, remedy: str) -> None:
        self._project.diagnostics.error(at, _CODE, message, remedy)

    def _require_harmless(self) -> None:
        start = Position(self._files[0], 1, 1)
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
        for key, workflow in self._signatures.items():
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
                        self._signatures[each.key].at,
                        f"runs on version {version} of {lineage.name} get their code from "
                        + ("the design" if is_current else f"release {last}"),
                        (
                            "make the change there"
                            if is_current
                            else f"amend release {last}"
                        ),
                    )

    def release(self, workflows: dict[str, FrozenWorkflow]) -> Release:
        return self._old._replace(
            workflows=workflows,
            methods=self._code.methods(),
            helper_names=self._code.helper_names(),
            description=self._description,
            design=self._design,
        )

    def among(self, amended: Release) -> list[Release]:
        return [amended if x is self._old else x for x in self._project.releases]

    def frozen(
        self, planned: dict[str, bytes | None]
    ) -> tuple[dict[str, FrozenWorkflow], dict[str, str]]:
        """`planned` has the files that are about to change.

        With no edit at all, it takes up the present models in every workflow.
        """
        self._planned, code, old = planned, self._code, self._old.workflows
        freezer = Freezer(self._project.settings.package, code.deployed)
        edited = [key for key in self._served if self._comparison.findings(key)]
        workflows = dict(old)
        for key in edited or self._served:
            was, now = old[key].digests, code.digests(key)
            if now.compiler != was.compiler or not now.runs_on_the_support_of(was):
                self.is_recompiled = True
            children = sorted(self._description.workflows[key].children & old.keys())
            workflows[key] = old[key]._replace(
                class_name=code.class_name(key),
                handlers=code.handlers(key),
                children={
                    self._signatures[each].name: old[each].marker for each in children
                },
                code=freezer.freeze(code.home(key)),
                digests=now,
            )
            self._require_helpers(workflows[key])
        return workflows, freezer.texts

    def _require_helpers(self, frozen: FrozenWorkflow) -> None:
        folder = self._project.folder
        for module, called in frozen.code.helpers.items():
            path = module_path(self._project.settings, module)
            written = PythonModule(
                module, (folder.read(path) or b"").decode("utf-8-sig")
            ).binders
            for name in sorted(called.keys() - written.keys()):
                message = (
                    f"the amended design calls the helper `{name}`, which is not here"
                )
                remedy = f"write it first, with {called[name]} parameter(s)"
                raise ProjectError(folder.shown(path), _CODE, message, remedy)


def _require_replay(
    project: LastScaffold, number: int, changes: Sequence[Change], is_recompiled: bool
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
