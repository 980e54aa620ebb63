"""Reads the design of a command that names no project."""

from pathlib import Path

from twfgen.analysis.analyse import analyse
from twfgen.analysis.program import Program
from twfgen.commands.running import Designs, as_paths
from twfgen.diagnostics import Diagnostics
from twfgen.project.config import Config, find_project
from twfgen.project.disk import lock
from twfgen.project.disk.folder import Folder
from twfgen.settings import Settings


def analysed(designs: Designs, diagnostics: Diagnostics) -> Program:
    """By the settings of the project that holds the design, if one does."""
    given, root = as_paths(designs), project_of(designs)
    settings = Settings()
    if root or not given:
        config = Config(Folder(root or "."), diagnostics)
        given = config.designs(given)
        settings = config.settings(given, lock.Lock())
    return analyse([Path(each) for each in given], settings, diagnostics)


def project_of(designs: Designs) -> str | None:
    given = as_paths(designs)
    return (find_project(given[0]) if given else None) or find_project()
