"""`twfgen new`."""

from twfgen.commands.running import AnyPath, command
from twfgen.commands.scaffold import scaffold
from twfgen.project.disk.folder import Folder
from twfgen.project.new_project import DESIGN_FOLDER, STARTER, copy_sample
from twfgen.project.result import Result


def new(
    directory: AnyPath, sample: str | None = None, *, package: str | None = None
) -> Result:
    """Start a project in an empty folder, from one of `samples()`."""
    with command() as (result, _):
        folder = Folder(directory)
        package, copied = copy_sample(folder, sample or STARTER, package)
        design = folder.shown(DESIGN_FOLDER)
        return scaffold(design, directory, package=package).with_sample(copied)
    return result
