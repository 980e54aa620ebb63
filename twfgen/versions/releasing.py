"""Makes a release of what was last scaffolded."""

from collections.abc import Iterator

from twfgen.project.errors import ProjectError
from twfgen.project.folder import as_text
from twfgen.project.transaction import Change
from twfgen.versions import store
from twfgen.versions.freezing import Modules, ungated
from twfgen.versions.lineage import module_path
from twfgen.versions.scaffolded import Scaffolded
from twfgen.versions.snapshot import MANIFEST, RELEASES
from twfgen.versions.versioning import Versioning


def release(project: Scaffolded) -> None:
    versioning, result = project.ready(), project.result
    if versioning is None:
        return
    last = project.releases[-1] if project.releases else None
    if (
        last
        and all(lineage.is_released for lineage in versioning.lineages)
        and last.design == project.design
    ):
        result.root, result.written = project.folder.root, True
        result.notes.append(f"Nothing has changed since release {last.number}.")
        return
    number = last.number + 1 if last else 1
    histories = list(_kept_histories(project, number))
    project.change([*_stored(project, versioning, number), *histories])
    result.notes.append(f"Made release {number}. Commit {RELEASES}/{number}.")
    if not histories:
        result.notes.append(
            "It keeps no histories: `pytest --record` before a release makes some."
        )


def _stored(project: Scaffolded, versioning: Versioning, number: int) -> list[Change]:
    """The manifest comes last, since it is what makes the folder a release."""
    folder, settings = project.folder, project.settings

    def deployed(module: str) -> str | None:
        """From the disk, as an earlier twfgen may have written it."""
        path = module_path(settings, module)
        if (content := folder.read(path)) is None:
            return None
        try:
            compile(as_text(content), path, "exec", dont_inherit=True)
        except SyntaxError as error:
            message = f"this is not valid Python: {error.msg}"
            line = error.lineno or 1
            raise ProjectError(
                folder.shown(path), "CANNOT_READ", message, "", line
            ) from error
        return ungated(as_text(content))

    workflows, helpers = versioning.present()
    modules = Modules(settings.package, deployed)
    needed = modules.closure(each.module for each in workflows.values())
    texts = {f"design/{name}": text for name, text in project.design.items()}
    for module in needed:
        if (text := modules.text(module)) is None:
            file, remedy = (
                folder.shown(module_path(settings, module)),
                "run `twfgen scaffold`",
            )
            raise ProjectError(file, "NOT_SCAFFOLDED", "this file is missing", remedy)
        texts[store.python_path(module)] = text
    texts[MANIFEST] = store.manifest(settings, workflows, helpers, needed)
    top = f"{RELEASES}/{number}"
    leftovers = [name for name in store.files_under(folder, top) if name not in texts]
    return [
        *(Change(f"{top}/{n}", folder.read(f"{top}/{n}"), None) for n in leftovers),
        *(
            Change(f"{top}/{name}", folder.read(f"{top}/{name}"), text.encode(), True)
            for name, text in texts.items()
        ),
    ]


def _kept_histories(project: Scaffolded, number: int) -> Iterator[Change]:
    folder = project.folder
    source, target = map(project.histories, ("unreleased", f"release-{number}"))
    for name in store.files_under(folder, source):
        content = folder.read(f"{source}/{name}")
        yield Change(f"{target}/{name}", folder.read(f"{target}/{name}"), content, True)
        yield Change(f"{source}/{name}", content, None)
