"""Bringing one file of the user's up to date, a definition at a time."""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from twfgen.diagnostics import Diagnostics
from twfgen.project.disk.lock import Entries
from twfgen.project.merging import signatures
from twfgen.project.merging.entries import untouched_start
from twfgen.project.merging.python_file import (
    SEAM,
    Edit,
    PyDefinition,
    PythonFile,
    is_enum,
    mentions,
)
from twfgen.project.merging.user_code import Located, UserCode

_INDENT = re.compile("^(?:    )+", re.MULTILINE)


class FileMerge:
    """Making one works out the edits, and leaves in `dropped` what is twfgen's and no
    longer wanted, for `drop` to remove unless the user's code needs it."""

    def __init__(
        self,
        path: str,
        wanted: PythonFile,
        generated: Entries,
        recorded: Entries,
        code: UserCode,
        diagnostics: Diagnostics,
        elsewhere: Mapping[str, Located],
        needed: Collection[str],
        models: Callable[[], Mapping[str, PyDefinition]],
    ) -> None:
        """`generated` has the entries of the definitions in `wanted`, and `elsewhere`
        the activities of all the user's modules, by key.

        `needed` has the keys of what released code calls, which stays in any case.
        `models` gives the project's types by name.
        """
        self.path, self.wanted, self.recorded = path, wanted, recorded
        self.mine, self._code, self._diagnostics = code.parsed(path), code, diagnostics
        self._elsewhere, self._models = elsewhere, models
        self._needed = {*needed, "__doc__"} if needed else set()
        self._imported = {e.binds for e in self.mine.imports if e.key not in recorded}
        self._wanted_imports = {each.binds for each in wanted.imports}
        self._model_names = self._wanted_imports | wanted.definitions.keys()
        self._has_other_bindings = "*" in self._imported or any(
            isinstance(each, ast.If | ast.Try | ast.With)
            for each in self.mine.tree.body
        )
        self.generated = generated
        self.entries = dict(self.generated)
        self.edits: list[Edit] = []
        self.dropped: list[PyDefinition] = []
        self._kept: list[tuple[Located, str]] = []
        self._starts: dict[PyDefinition, int | None] = {}
        self._removed: set[PyDefinition] = set()
        self._held: set[PyDefinition] = set()
        self._grown: set[PyDefinition] = set()
        self._follow(self.wanted.definitions, self.mine.definitions, None)
        for key, located in elsewhere.items():
            is_dropped = key in self.recorded and key not in self.entries
            if is_dropped and located.definition not in self._starts:
                self.entries[key] = self.recorded[key]
                self._kept.append((located, "you moved it"))

    def users_mentions(self) -> set[str]:
        twfgens: list[ast.AST] = [
            each.statement
            for each in self.mine.all_definitions()
            if each.kind != "class"
            and each not in self._held
            and self._start_if_untouched(each) is not None
        ]
        twfgens += [at for e, at in self.mine.imports.items() if e.key in self.recorded]
        return mentions([self.mine.tree], twfgens)

    def has_users_definitions(self) -> bool:
        definitions = self.mine.all_definitions()
        return any(self._start_if_untouched(each) is None for each in definitions)

    def drop(self, definition: PyDefinition) -> None:
        self._removed.add(definition)
        self.edits.append(Edit(definition.comments_start, definition.end, SEAM))

    def keep(self, definition: PyDefinition, reason: str = "") -> None:
        """Remembers what the design has dropped, so that it can still go later."""
        members = [m for m in definition.members.values() if m.kind != "activity"]
        for each in (definition, *members):
            self._held.add(each)
            if each.key in self.recorded:
                self.entries.setdefault(each.key, self.recorded[each.key])
        if reason:
            self._kept.append((Located(self.path, definition), reason))

    def report_kept(self, homes: Mapping[str, str]) -> None:
        """`homes` has the file that the design puts each definition in, by key."""
        for mine, reason in self._kept:
            key, at = mine.definition.key, self._code.position(mine, self._diagnostics)
            what = key.replace("@", "activity ")
            remedy = "delete it when you no longer need it"
            if key in homes:
                remedy = f"move it to {homes[key]}, in place of the one there"
            if key in homes and mine.definition.kind in ("class", "value"):
                said = f"`{what}` now belongs to another package, and yours is unused"
                self._diagnostics.error(at, "SIGNATURE_MISMATCH", said, remedy)
            else:
                said = (
                    f"the design no longer has {what} here; it is kept because {reason}"
                )
                self._diagnostics.hint(at, "KEPT", said, remedy)

    def fill_emptied_classes(self) -> None:
        for owner in self.mine.definitions.values():
            gone = {m.statement for m in owner.members.values() if m in self._removed}
            body = getattr(owner.statement, "body", [])
            is_emptied = gone and gone.issuperset(body)
            if is_emptied and owner not in self._grown | self._removed:
                filler = f"{self.mine.indent_of(body[0])}pass\n"
                self.edits.append(Edit(owner.end, owner.end, filler))
        # What ends a class comes before what follows the class.
        self.edits.sort(key=lambda edit: not edit.text.replace(SEAM, "")[:1].isspace())

    def _follow(
        self,
        wanted: Mapping[str, PyDefinition],
        mine: Mapping[str, PyDefinition],
        owner: PyDefinition | None,
    ) -> None:
        present = [mine[key] for key in wanted if key in mine and key != "__doc__"]
        end = owner.end if owner else len(self.mine.lines)
        # A new definition goes after the one before it in the design.
        at = min((each.comments_start for each in present), default=end)
        ends: dict[str, int] = {}
        for key, definition in wanted.items():
            # An alias is evaluated on import, so it must follow what it names.
            is_alias = definition.kind == "value"
            named = mentions([definition.statement]) if is_alias else ()
            earliest = max((ends.get(name, 0) for name in named), default=0)
            user = self._first_to_default_to(definition)
            if user and (key not in mine or self._moves_above(mine[key], user)):
                ends[key] = user.comments_start
                if key in mine or not self._is_present(definition, owner):
                    self._insert(definition, ends[key], owner)
            elif key in mine and self._update(mine[key], definition, earliest):
                ends[key] = mine[key].end
                at = at if key == "__doc__" else mine[key].end
            elif key in mine or not self._is_present(definition, owner):
                at = ends[key] = max(at, earliest)
                self._insert(definition, at, owner)
        names = {definition.name for definition in wanted.values()}
        for key, definition in mine.items():
            if key not in wanted and key in self.recorded:
                self._let_go(definition, definition.name in names)

    def _first_to_default_to(self, enum: PyDefinition) -> PyDefinition | None:
        """A default is evaluated on import, so its enum must stand above that class."""
        return self._defaulting.get(enum.name) if is_enum(enum) else None

    @cached_property
    def _defaulting(self) -> dict[str, PyDefinition]:
        """By each name in the design's defaults, the user's first class to need it."""
        found: dict[str, PyDefinition] = {}
        for key, mine in self.mine.definitions.items():
            wanted = self.wanted.definitions.get(key)
            members = wanted.members.values() if wanted else ()
            for name in mentions(filter(None, map(signatures.default_of, members))):
                found.setdefault(name, mine)
        return found

    def _moves_above(self, mine: PyDefinition, user: PyDefinition) -> bool:
        """Takes it away if it stands too low, unless the user has changed it."""
        start = self._start_if_untouched(mine)
        if mine.start < user.start:
            return False
        if start is not None and self._is_all_twfgens(mine):
            self.edits.append(Edit(start, mine.end, SEAM))
            return True
        at = self._code.position(Located(self.path, mine), self._diagnostics)
        said = f"`{user.name}` now has a default that needs `{mine.name}`"
        self._diagnostics.error(
            at, "SIGNATURE_MISMATCH", said, f"move this above `{user.name}`"
        )
        return False

    def _update(self, mine: PyDefinition, wanted: PyDefinition, earliest: int) -> bool:
        """Returns whether the definition stays where it is."""
        is_as_before = self.recorded.get(wanted.key) == self.generated[wanted.key]
        is_function = mine.kind == wanted.kind and mine.kind in ("activity", "function")
        if is_function and is_as_before:
            # Whoever wrote it, it stays, so its body need not be looked at.
            self._check(Located(self.path, mine), wanted)
            return True
        start = self._start_if_untouched(mine)
        if mine.kind == wanted.kind == "class":
            if start is None:
                self._check(Located(self.path, mine), wanted)
            elif not self._is_current(mine, wanted, start):
                self.edits.append(Edit(start, mine.own_end, self._text(wanted, mine)))
            self._follow(wanted.members, mine.members, mine)
        elif start is None or not self._is_all_twfgens(mine):
            self._check(Located(self.path, mine), wanted)
            self.keep(mine)
        elif earliest > start:
            self.edits.append(Edit(start, mine.end, SEAM))
            return False
        elif not self._is_current(mine, wanted, start):
            seam = SEAM if mine.kind != wanted.kind else ""
            text = self._text(wanted, mine.owner, whole=True)
            self.edits.append(Edit(start, mine.end, seam + text + seam))
        return True

    def _is_present(self, wanted: PyDefinition, owner: PyDefinition | None) -> bool:
        """Whether the user supplies, in some other way, what the file lacks."""
        if wanted.kind == "docstring":
            return True
        if wanted.key in self._elsewhere:
            self._check(self._elsewhere[wanted.key], wanted)
            return True
        was_there = wanted.key in self.recorded
        if owner is None:
            if is_enum(wanted) and wanted.name in self._imported:
                self._check_imported_enum(wanted)
            return wanted.name in self._imported or (
                self._has_other_bindings
                and (
                    self._code.binds_otherwise(self.path, wanted.name)
                    or (was_there and self._code.imports_everything_unseen(self.path))
                )
            )
        own = Located(self.path, owner)
        is_plain = self._start_if_untouched(owner) is not None
        for base in [own] if is_plain else [own, *self._code.inherited(own)]:
            if base is None:
                if was_there:
                    return True
                continue
            members = base.definition.members
            namesakes = (each for each in members.values() if each.name == wanted.name)
            same = members.get(wanted.key) or next(namesakes, None)
            if same and not (same.owner is owner and self._is_replaceable(same)):
                self._check(Located(base.path, same), wanted)
                return True
        return False

    def _check_imported_enum(self, wanted: PyDefinition) -> None:
        """Generated code names its members, and twfgen cannot add them where it is."""
        mine = self._code.resolve(self.path, wanted.name)
        if mine is None or mine.definition.kind != "class":
            return
        self._check(mine, wanted)
        present = {each.name for each in mine.definition.members.values()}
        lacking = [x for x in wanted.members.values() if x.name not in present]
        if lines := [signatures.line_to_write(None, each) for each in lacking]:
            self._diagnostics.error(
                self._code.position(mine, self._diagnostics),
                "SIGNATURE_MISMATCH",
                f"`{mine.definition.name}` lacks members that the design's enum has",
                f"add: {'; '.join(lines)}",
            )

    def _is_replaceable(self, mine: PyDefinition) -> bool:
        return mine.key not in self.entries and self._is_all_twfgens(mine)

    def _let_go(self, mine: PyDefinition, name_is_wanted: bool) -> None:
        is_holder = any(key.startswith("@") for key in mine.members)
        if is_holder:
            self._follow({}, mine.members, mine)
        if mine.key in self._needed:
            self.keep(mine)
        elif not self._is_all_twfgens(mine):
            is_news = mine.kind != "docstring" and not is_holder
            self.keep(mine, "you changed it" if is_news else "")
        elif name_is_wanted or mine.name in self._wanted_imports and not mine.owner:
            self.drop(mine)
        elif self._start_if_untouched(mine) == mine.comments_start:
            self.dropped.append(mine)
        else:
            self.keep(mine, "a comment of yours is above it")

    def _insert(
        self, wanted: PyDefinition, at: int, owner: PyDefinition | None
    ) -> None:
        if owner and owner not in self._grown:
            self._grown.add(owner)
            self._make_room(owner)
        moved = [m for m in wanted.members.values() if m.key in self._elsewhere]
        text = self._text(wanted, owner, whole=not moved)
        if moved:
            rest = [m for m in wanted.members.values() if m not in moved]
            text += "".join(SEAM + self._text(member, None) for member in rest)
            text += f"{self.mine.indent}pass\n" if text.endswith(":\n") else ""
        self.edits.append(Edit(at, at, SEAM + text + SEAM))

    def _make_room(self, owner: PyDefinition) -> None:
        """Takes away a lone `pass`, and moves a body off the class's own line."""
        assert isinstance(owner.statement, ast.ClassDef)
        first, last = owner.statement.body[0], owner.statement.body[-1]
        if self.mine.indent_of(first):
            if self.mine.lines[last.lineno - 1].strip() in ("pass", "..."):
                self.edits.append(Edit(last.lineno - 1, last.lineno, SEAM))
            return
        line = self.mine.between(first.lineno - 1, first.lineno).encode()
        heading, body = line[: first.col_offset].rstrip(), line[first.col_offset :]
        body = b"" if body.strip() in (b"pass", b"...") else body
        text = f"{heading.decode()}\n{self.mine.indent if body else ''}{body.decode()}"
        self.edits.append(Edit(first.lineno - 1, first.lineno, text))

    def _text(
        self, wanted: PyDefinition, within: PyDefinition | None, whole: bool = False
    ) -> str:
        """A generated definition, indented as the user's file or class is."""
        end = wanted.end if whole else wanted.own_end
        text = self.wanted.between(wanted.comments_start, end)
        body = getattr(within.statement, "body", []) if within else []
        unit = (body and self.mine.indent_of(body[0])) or self.mine.indent
        return _INDENT.sub(lambda found: unit * (len(found[0]) // 4), text)

    def _check(self, mine: Located, wanted: PyDefinition) -> None:
        recorded = self.recorded.get(wanted.key)
        agreed = recorded[0].split()[1:] if recorded else None
        if wanted.kind == "activity" and mine.definition.key != wanted.key:
            message = f"the design's activity {wanted.key[1:]} needs this method's name"
            line = f'@activity.defn(name="{wanted.key[1:]}")'
        elif signatures.is_never_run(mine.definition, wanted):
            message = (
                f"`{mine.definition.name}` is called as a plain function, "
                "so it must not be `async` or `yield`"
            )
            line = signatures.line_to_write(None, wanted)
        elif signatures.fits(
            mine.definition, wanted, agreed, self._model_names, self._models
        ):
            return
        else:
            message = f"`{mine.definition.name}` no longer fits the design"
            line = signatures.line_to_write(mine.definition, wanted)
        # The types last agreed on stay in the lock, so this is said until it is mended.
        now = self.entries[wanted.key][0].split()[0]
        self.entries[wanted.key] = [" ".join([now, *(agreed or ["?"])])]
        at = self._code.position(mine, self._diagnostics)
        self._diagnostics.error(at, "SIGNATURE_MISMATCH", message, f"write: {line}")

    def _start_if_untouched(self, mine: PyDefinition) -> int | None:
        if mine not in self._starts:
            values = self.recorded.get(mine.key, []) + self.generated.get(mine.key, [])
            self._starts[mine] = untouched_start(self.mine, mine, values)
        return self._starts[mine]

    def _is_current(self, mine: PyDefinition, wanted: PyDefinition, start: int) -> bool:
        found = self.mine.fingerprint(mine, start)
        return self.generated[wanted.key][0].startswith(found)

    def _is_all_twfgens(self, mine: PyDefinition) -> bool:
        """For a class: nothing in it but an untouched heading and members."""
        at = mine.own_end
        for member in mine.members.values():
            start = self._start_if_untouched(member)
            if start is None or self.mine.between(at, start).strip():
                return False
            at = member.end
        rest = self.mine.between(at, mine.end).strip()
        return self._start_if_untouched(mine) is not None and rest in ("", "pass")
