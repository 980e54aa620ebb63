"""`twfgen release`, `amend` and `retire`."""

from collections.abc import Callable, Sequence

from twfgen.commands.running import AnyPath, Designs, as_paths, command
from twfgen.project.disk.folder import Folder
from twfgen.project.releases import amend as amending
from twfgen.project.releases import release as releasing
from twfgen.project.releases.last_scaffold import LastScaffold
from twfgen.project.result import Result


def release(out: AnyPath = ".") -> Result:
    """Mark what was last scaffolded in a project as deployed."""
    return _on_scaffolded(out, releasing.release)


def amend(
    number: int, design: Designs, out: AnyPath = ".", *, copy: bool = False
) -> Result:
    """Let a fix reach the runs of a release. `design` is an edited copy of its design.

    With `copy`, only write that release's design to `design`, to be edited.
    """
    paths = as_paths(design)
    if copy:
        return _on_scaffolded(out, lambda p: amending.copy_design(p, number, paths[0]))
    return _on_scaffolded(out, lambda project: amending.amend(project, number, paths))


def retire(
    number: int,
    out: AnyPath = ".",
    *,
    namespaces: Sequence[str] = (),
    force: bool = False,
) -> Result:
    """Drop a release. Without `force`, only if the server says that no run needs it."""
    # It brings in asyncio, which would slow the start of the other commands.
    from twfgen.project.releases import retire as retiring

    return _on_scaffolded(
        out, lambda project: retiring.retire(project, number, namespaces, force)
    )


def _on_scaffolded(out: AnyPath, action: Callable[[LastScaffold], None]) -> Result:
    with command() as (result, diagnostics):
        folder = Folder(out)
        with folder.exclusively():
            action(LastScaffold(folder, result, diagnostics))
    return result
