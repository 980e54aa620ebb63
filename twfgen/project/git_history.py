"""Tells a generated file that git has merged from one that someone has edited.

Such a file matches no hash in the lock, so git is asked for what each branch had.
"""

import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from twfgen.project.disk import lock
from twfgen.project.disk.conflicts import sides_of
from twfgen.project.disk.errors import ProjectError
from twfgen.project.disk.folder import Folder, as_text
from twfgen.project.disk.recognition import is_recorded

# What is being merged or has just been, in case one side's lock was taken whole.
_MERGED_COMMITS = (
    ("HEAD", "MERGE_HEAD"),
    ("HEAD", "REBASE_HEAD"),
    ("HEAD", "CHERRY_PICK_HEAD"),
    ("HEAD^1", "HEAD^2"),
)
_MOST_COMMITS = 200
_SECONDS_FOR_GIT = 60


class Branches:
    def __init__(self, folder: Folder, recorded: lock.Lock) -> None:
        self._folder, self._recorded = folder, recorded

    def explain(self, path: str, found: str, wanted: str | None) -> bool:
        """Whether all that is in the file came from versions that twfgen wrote."""
        sides = sides_of(found)
        if sides and all(
            side == wanted or is_recorded(path, side, self._recorded) for side in sides
        ):
            return True
        texts = list(sides or [found])
        own = self._versions(path)
        # git follows a renamed file, and merges the other branch's changes into it.
        return bool(own) and (
            _is_blend(texts, own)
            or any(_is_blend(texts, own | other) for other in self._vanished)
        )

    @cached_property
    def _known(self) -> lock.Lock:
        known = lock.Lock()
        known.add_all(self._recorded)
        for commits in _MERGED_COMMITS:
            texts = list(self._show(f"{each}:./{lock.NAME}" for each in commits))
            for text in texts if len(texts) == len(commits) else ():
                try:
                    known.add_all(lock.Lock.parse(text, lock.NAME))
                except ProjectError:
                    continue
        return known

    @cached_property
    def _vanished(self) -> list[set[str]]:
        gone = (path for path in self._known.paths() if not self._folder.exists(path))
        return [self._versions(path) for path in gone]

    def _versions(self, path: str) -> set[str]:
        """The texts that the file has had in git, and that a lock vouches for."""
        if not self._known.hashes(path, lock.GENERATED):
            return set()
        log = self._git(
            *("rev-list", "--all", "--reflog", "--full-history"),
            *(f"--max-count={_MOST_COMMITS}", "--", f":(literal){path}"),
        )
        texts = set(self._show(f"{commit}:./{path}" for commit in log.decode().split()))
        return {t for t in texts if is_recorded(path, t, self._known)}

    def _show(self, names: Iterable[str]) -> Iterator[str]:
        """The text of each of these files that git has."""
        asked = "".join(f"{name}\n" for name in names).encode(errors="replace")
        output = self._git("cat-file", "--batch=%(objectsize)", given=asked)
        while output:
            size, _, output = output.partition(b"\n")
            if size.isdigit():
                yield as_text(output[: int(size)])
                output = output[int(size) + 1 :]

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        """Nothing, where there is no git or no repository."""
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self._folder.root,
                input=given,
                capture_output=True,
                timeout=_SECONDS_FOR_GIT,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return b""


def _is_blend(texts: Sequence[str], versions: set[str]) -> bool:
    """A merge adds no line of its own, and keeps each line that both branches have.

    Only lines that occur once are held to that, and to their order, as each branch
    may have removed another of a repeated line.
    """
    if len(versions) < 2:
        return False
    lines = [version.splitlines() for version in versions]
    counts = [Counter(each) for each in lines]
    shared = {line for line in counts[0] if all(c[line] == 1 for c in counts)}
    orders = [[line for line in each if line in shared] for each in lines]
    most = sum(counts, Counter[str]())
    for text in texts:
        found = text.splitlines()
        order = [line for line in found if line in shared]
        is_reordered = order != orders[0] and all(o == orders[0] for o in orders)
        if Counter(found) - most or (is_reordered and len(texts) == 1):
            return False
    return shared <= {line for text in texts for line in text.splitlines()}
