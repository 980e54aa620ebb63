"""Where the variables of a run, of a handler's call and of a branch are kept."""

from randomized.reference.values import Results, Unspecified, copy


class Scope:
    """`own` names are kept here, and all others by `outer`. A run's scope has none."""

    def __init__(self, routine, outer=None, own=(), run=None):
        self.routine, self.outer, self.own = routine, outer, set(own)
        self.run, self.values = run or outer.run, {}

    def with_own(self, values):
        inner = Scope(self.routine, self, values)
        inner.values = values
        return inner

    def keeps(self, name):
        return self.outer is None or name in self.own

    def has(self, name):
        return name in self.values if self.keeps(name) else self.outer.has(name)

    def look_up(self, name):
        return self.values[name] if self.keeps(name) else self.outer.look_up(name)

    def get(self, name):
        if not self.has(name):
            if name in self.run.definitions:
                return self.run.value_of(name)
            raise Unspecified(f"the type of {name}, and so its empty value")
        value = self.look_up(name)
        if isinstance(value, Results) and value.routine is not self.routine:
            raise Unspecified(f"{name} as a fan-out's results, when others set it too")
        return value

    def set(self, name, value):
        if self.keeps(name):
            self.values[name] = value
        else:
            self.outer.set(name, value)

    def changed(self, name):
        """Follows a change to a part of a variable."""
        if not self.keeps(name):
            self.outer.changed(name)


class BranchScope(Scope):
    """Its temporaries are also set outside; the names that a pass binds are not.

    `lent` is common to a block's branches. It has the names whose value outside is a
    temporary's, which no other branch may read.
    """

    def __init__(self, outer, at_start, lent, temporaries, bound=frozenset()):
        super().__init__(outer.routine, outer, temporaries | bound)
        self.lent, self.bound, self.was_set = lent, bound, set()
        self.values = {n: copy(v) for n, v in at_start.items() if n in self.own}

    def look_up(self, name):
        if name in self.lent and name not in self.own:
            raise Unspecified(f"{name} beside a branch whose temporary it is")
        return super().look_up(name)

    def set(self, name, value):
        super().set(name, value)
        self.was_set.add(name)
        if name in self.own:
            self.changed(name)
        else:
            self.lent.discard(name)

    def changed(self, name):
        super().changed(name)
        if name in self.own - self.bound:
            value = self.values[name]
            self.outer.set(name, value if isinstance(value, Results) else copy(value))
            self.lent.add(name)

    def result(self, name):
        return self.values[name] if name in self.was_set else None
