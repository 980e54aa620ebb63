"""What a command found and did."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Self

from twfgen.diagnostics import Diagnostic
from twfgen.project.disk.folder import as_text
from twfgen.project.disk.transaction import Change
from twfgen.project.merging.stubs import Stub


class Result:
    """What a command found and did. Paths are from the project's root."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        """Errors, warnings and hints, in the order of their places."""
        self.sources: dict[str, list[str]] = {}
        """The lines of the files that the diagnostics point into."""
        self.root: str | None = None
        """The project's folder; None unless the changes could be worked out."""
        self.changes: list[Change] = []
        self.written = False
        """Whether the changes were made."""
        self.kept: list[str] = []
        """The files that hold the user's own code."""
        self.backups: list[str] = []
        """The copies that `force` made."""
        self.stubs: list[Stub] = []
        """What is left to fill in."""
        self.notes: list[str] = []
        """About the design, such as the branches that no generated test reaches."""
        self.advice: list[str] = []
        """About setting the project up."""
        self.next_command = ""

    @property
    def ok(self) -> bool:
        """No errors, and no change left unmade."""
        has_errors = any(each.severity == "error" for each in self.diagnostics)
        return not has_errors and (self.written or not self.changes)

    @property
    def created(self) -> list[str]:
        new = (each.path for each in self.changes if each.before is None)
        return [path for path in new if path not in self.backups]

    @property
    def updated(self) -> list[str]:
        return [c.path for c in self.changes if None not in (c.before, c.after)]

    @property
    def removed(self) -> list[str]:
        return [each.path for each in self.changes if each.after is None]

    def diff(self) -> str:
        """The changes as a unified diff."""
        return "".join(line for each in self.changes for line in _diff(each))

    def with_sample(self, earlier: list[Change]) -> Self:
        """Counts the files of the sample that a new project was started from."""
        paths = {each.path for each in earlier}
        self.changes = earlier + [c for c in self.changes if c.path not in paths]
        self.kept = []
        designs = [path for path in sorted(paths) if path.endswith(".twf")]
        self.advice.append(
            f"After you edit {' or '.join(designs)}, run `make generate`."
        )
        return self


def _diff(change: Change) -> Iterator[str]:
    old = "/dev/null" if change.before is None else f"a/{change.path}"
    new = "/dev/null" if change.after is None else f"b/{change.path}"
    return unified_diff(_lines(change.before), _lines(change.after), old, new)


def _lines(content: bytes | None) -> list[str]:
    lines = as_text(content).removesuffix("\n").split("\n") if content else []
    return [f"{line}\n" for line in lines]
