"""The Python of one design, without any choice of version, as a release takes it."""

from collections.abc import Callable
from functools import cached_property

from twfgen.emit.names import Names
from twfgen.emit.output import Files, Ownership
from twfgen.emit.project.support import support_files
from twfgen.emit.python.activities import activity_method
from twfgen.emit.support_folder import SUPPORT
from twfgen.emit.transition import code_files, lowered
from twfgen.parser import syntax as s
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.releases.freezing import Freezer, FrozenCode
from twfgen.project.releases.store import module_path
from twfgen.versions.diff.description import sections_of
from twfgen.versions.diff.outline import BODY
from twfgen.versions.releases.dependencies import Modules, role_of
from twfgen.versions.releases.digests import CodeDigests, Digester
from twfgen.versions.releases.retention import hole_key


def home_of(names: Names, workflow: s.Workflow) -> str:
    return names.workflow_module(workflow).removeprefix(f"{names.settings.package}.")


def handlers_of(names: Names, workflow: s.Workflow) -> dict[str, str]:
    sections = sections_of(workflow).items()
    return {section: names.of(each) for section, each in sections if section != BODY}


def python_in(folder: Folder, path: str, content: bytes | None) -> str | None:
    """The text of a file that may be the user's, which must at least parse."""
    if content is None:
        return None
    try:
        compile(as_text(content), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        message = f"this is not valid Python: {getattr(error, 'msg', error)}"
        line = getattr(error, "lineno", 1) or 1
        raise ProjectError(
            folder.shown(path), "CANNOT_READ", message, "", line
        ) from error
    return as_text(content)


class Compiled:
    def __init__(self, names: Names, folder: Folder) -> None:
        self.names, self._folder, self._settings = names, folder, names.settings
        self._digester = Digester()
        self._modules = Modules(self._settings.package, self._generated)

    @cached_property
    def _files(self) -> Files:
        files = code_files(self.names)
        imported = (name for each in files.values() for name in each.imports)
        return files | support_files(self._settings, imported)

    def _generated(self, module: str) -> str | None:
        path = module_path(self._settings, module)
        if path not in self._files:
            return None
        is_merged = self._files[path].ownership is Ownership.MERGED
        if is_merged and role_of(module) != "models":
            return None
        if self._settings.is_taken_over(path) and not is_merged:
            return python_in(self._folder, path, self._folder.read(path))
        return self._files[path].text

    def digests(self, workflow: s.Workflow) -> CodeDigests:
        home = home_of(self.names, workflow)
        return self._digester.digests(home, self._modules.closure(home))

    def freezer(self, read: Callable[[str], bytes | None]) -> Freezer:
        """`read` gives the user's files, by path."""

        def deployed(module: str) -> str | None:
            path = module_path(self._settings, module)
            if path in self._files and self._files[path].ownership is Ownership.MERGED:
                return python_in(self._folder, path, read(path))
            if path not in self._files and module.startswith(f"{SUPPORT}."):
                # Only the user's models import it.
                return python_in(self._folder, path, read(path))
            return self._generated(module)

        return Freezer(self._settings.package, deployed)

    def freeze(self, freezer: Freezer, workflow: s.Workflow) -> FrozenCode:
        return freezer.freeze(home_of(self.names, workflow))

    def methods(self) -> dict[str, tuple[str, ...]]:
        calls = lowered(self.names)
        return {
            each.signature.key: tuple(activity_method(calls, each))
            for each in calls.names.system.activities
            if each.is_in_python
        }

    def helper_names(self) -> dict[str, str]:
        program = self.names.program
        return {hole_key(program, each): self.names.of(each) for each in program.holes}
