"""Random statements that use few names, for many things at once.

The first argument of each call and the length of each timer are unique, so a trace shows
which line acted.
"""

from contextlib import contextmanager

from reference.expressions import Expressions

TEMPORARIES = {
    "int": ["n", "m", "k"],
    "string": ["s"],
    "decimal": ["d"],
    "[]int": ["xs", "ys"],
    "Item": ["r", "q"],
    "[]Item": ["items"],
}
TYPE_OF = {name: kind for kind, names in TEMPORARIES.items() for name in names}
CALLEES = {
    "Count": ("activity", "int", "int"),
    "Name": ("activity", "string", "string"),
    "Pay": ("activity", "decimal", "decimal"),
    "Sort": ("activity", "[]int", "[]int"),
    "Fetch": ("activity", "Item", "Item"),
    "Store": ("activity", "[]Item", None),
    "Show": ("activity", "any", None),
    "Book": ("activity", "int", "int"),
    "Undo": ("activity", "any", None),
    "Child": ("workflow", "int", "int"),
    "Trip": ("workflow", "int", "int"),
}
"""Each has a kind, the type of its second parameter, and that of its result."""
COMPENSATED = ("Book", "Trip")


class Blocks:
    def __init__(self, random):
        self.random = random
        self.pick = self.random.choice
        self.lines, self.depth, self.count = [], 0, 0
        self.scope = {}
        """The type of each name that surely has a value."""
        self.written = []
        """Each name that has been set, and the type that it was given."""
        self.pinned, self.fixed = set(), set()
        """Names that must keep their type, and those that must keep their value."""
        self.items = {}
        """The types of the variables of the enclosing loops."""
        self.bindable = None
        """In a pass, the names that `->` may bind."""
        self.handler, self.in_loop, self.in_branch = None, False, False
        self.set_by_handlers = set()
        self.expressions = Expressions(self.random, lambda: self.scope)
        self.value = self.expressions.value
        self.is_saga, self.has_children = self.chance(0.4), self.chance(0.3)
        self.ending = self.pick(["complete"] * 4 + ["entity", "again"])
        self.kinds = ["int"] * 4 + self.random.sample(list(TEMPORARIES), 2)
        self.state, self.conditions, self.messages = {}, [], []

    def chance(self, odds):
        return self.random.random() < odds

    def some(self, names, odds):
        return [name for name in names if self.chance(odds)]

    def unique(self):
        self.count += 1
        return self.count

    def tag(self):
        """Calls that look alike would leave the evaluator guessing which one ended."""
        items = [n for n, kind in self.items.items() if self.scope.get(n) == kind]
        holes = [
            f"{{{n}}}" if self.items[n] == "int" else f"{{{n}.size}}" for n in items
        ]
        return f'"{"/".join([f"t{self.unique()}", *holes])}"'

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def note(self, name, kind):
        self.scope[name] = kind
        self.written.append((name, kind))

    @contextmanager
    def under(self, header, pins=False):
        """Afterwards only the names from before it are known, unless it retyped them."""
        scope, mark = dict(self.scope), len(self.written)
        saved = self.pinned, self.fixed, self.bindable, self.in_loop, self.in_branch
        self.line(header)
        self.depth += 1
        self.pinned = self.pinned | set(scope if pins else ())
        yield
        self.depth -= 1
        self.pinned, self.fixed, self.bindable, self.in_loop, self.in_branch = saved
        retyped = {
            name for name, kind in self.written[mark:] if kind != scope.get(name)
        }
        self.scope = {name: kind for name, kind in scope.items() if name not in retyped}

    def close(self, kind):
        if kind == "fail":
            self.line(f"close fail({self.value('string')})")
        else:
            shown = [n for n, kind in self.scope.items() if kind in TEMPORARIES]
            shown = self.some(shown, 0.7) or ["total"]
            self.line(f"close complete(Summary{{{', '.join(shown)}}})")

    # Statements

    def block(self, size):
        for _ in range(size):
            self.statement()

    def body(self):
        self.block(self.pick([1, 1, 2]))
        if self.in_loop and self.chance(0.15):
            self.line(self.pick(["break", "continue"]))
        elif not self.handler and self.chance(0.02 if self.in_branch else 0.08):
            self.close(self.pick(["complete", "fail"]))
        elif self.handler == "signal" and self.chance(0.1):
            self.line(
                self.pick(['close fail("told to")', "close complete(Summary{total})"])
            )

    def statement(self):
        kinds = [self.assign] * 3 + [self.change] * 2
        if self.handler:
            kinds += [self.call, self.call, self.wait]
            kinds += [self.branch, self.together] * (
                self.depth < 3 and self.chance(0.4)
            )
        else:
            kinds += [self.call] * 4 + [
                self.wait,
                self.promise,
                self.kept_across_a_wait,
            ]
            kinds += [self.wait] * 2 * bool(self.promises())
            if self.depth < 6 and self.count < 14:
                kinds += [self.branch, self.loop, self.race, self.race, self.together]
                kinds += [self.race, self.together, self.together] * (self.depth < 3)
        if self.is_saga and self.depth == 1 and self.chance(0.1):
            self.line("# twfgen: commit")
        self.pick(kinds)()

    def settable(self, kind):
        names = TEMPORARIES[kind] + [n for n in self.state if self.state[n] == kind]
        return [name for name in names if self.may_hold(name, kind)]

    def may_hold(self, name, kind):
        is_pinned = name in self.pinned and self.scope.get(name) != kind
        return not is_pinned and name not in self.fixed

    def assign(self):
        kind = self.pick(self.kinds)
        if not self.settable(kind):
            return self.change()
        name = self.pick(self.settable(kind))
        self.line(f"{name} = {self.value(kind)}")
        self.note(name, kind)
        return name

    def change(self):
        known = [n for n, kind in self.scope.items() if kind in TEMPORARIES]
        name = self.pick([each for each in known if each not in self.fixed])
        if name == "best" and (new := self.expressions.simple("int")) != name:
            with self.under(f"if ({new} > best):"):
                self.line(f"best = {new}")
        else:
            self.line(self.expressions.change(name, self.scope[name]))

    def kept_across_a_wait(self):
        name = self.assign()
        self.pick([self.call, self.wait])()
        if name in self.scope:
            self.show(name)

    def show(self, value):
        self.line(f"activity Show({self.tag()}, {value})")

    def branch(self):
        if self.chance(0.2):
            with self.under(f"switch ({self.expressions.simple('int')} % 3):"):
                for header in ("case 0:", self.pick(["case 1:", "else:"])):
                    with self.under(header):
                        self.body()
            return
        with self.under(f"if ({self.value('bool')}):"):
            self.body()
        if self.chance(0.3):
            with self.under("else:"):
                self.body()

    @contextmanager
    def each(self):
        kind = "Item" if self.scope.get("items") and self.chance(0.5) else "int"
        items = self.expressions.simple(f"[]{kind}")
        free = [n for n in TEMPORARIES[kind] if n not in self.pinned | self.fixed]
        free = [n for n in free if n not in (self.bindable or ())]
        item = self.pick(free or [f"each{self.unique()}"])
        with self.under(f"for ({item} in {items}):", pins=True):
            self.fixed = self.fixed | {items} | ({item} if kind == "int" else set())
            self.written.append((item, "an item"))
            self.scope[item] = kind
            outer, self.items = self.items, self.items | {item: kind}
            yield
            self.items = outer

    @contextmanager
    def twice(self):
        counter = f"turn{self.depth}"
        self.line(f"{counter} = 0")
        with self.under(f"for ({counter} < 2):", pins=True):
            self.line(f"{counter}++")
            yield

    def loop(self):
        with self.each() if self.chance(0.7) else self.twice():
            self.in_loop = True
            self.body()

    # Calls and waits

    def target(self, callees=None):
        """Writes a call's `compensate`, and returns its text and its result's type."""
        if not callees:
            callees = [n for n, each in CALLEES.items() if each[1] in self.kinds][:6]
            callees = [n for n in callees if n not in COMPENSATED] + ["Count"]
            callees += ["Child"] * self.has_children
            callees += ["Book", "Book", "Trip"][: 2 + self.has_children] * self.is_saga
        name, tag = self.pick(callees), self.tag()
        kind, takes, gives = CALLEES[name]
        if name in COMPENSATED:
            undone = self.value(self.pick(self.kinds))
            self.line(f"# twfgen: compensate Undo({tag}, {undone})")
        return f"{kind} {name}({tag}, {self.value(takes)})", gives

    def name_to_bind(self, kind):
        names = self.settable(kind) if kind and self.chance(0.85) else []
        names = [n for n in names if self.bindable is None or n in self.bindable]
        return self.pick(names) if names else None

    def bindable_call(self):
        text, kind = self.target()
        name = self.name_to_bind(kind)
        return text + (f" -> {name}" if name else ""), name, kind

    def catch(self):
        if self.chance(0.22):
            caught = "trouble" if self.handler and self.chance(0.5) else "problem"
            self.line(f"# twfgen: catch {caught}")
            return caught

    def call(self, awaited=None):
        text, kind = awaited or self.target()
        caught, name = self.catch(), self.name_to_bind(kind)
        if caught and (name in self.pinned or name in self.state):
            name = None
        records = [n for n, each in self.scope.items() if each == "Item"]
        if kind == "int" and records and not caught and self.chance(0.15):
            return self.line(f"{text} -> {self.pick(records)}.size")
        self.line(text + (f" -> {name}" if name else ""))
        self.bound(name, kind, caught)

    def bound(self, name, kind, caught=None):
        if not caught:
            return name and self.note(name, kind)
        self.written += [(caught, "failure"), (name, "null")]
        self.scope.pop(name, None)
        if self.bindable is not None and self.chance(0.6):
            return
        with self.under(f"if ({self.pick([caught, f'{caught} != null'])}):"):
            if not self.handler and self.chance(0.3):
                self.line(f"close fail({caught})")
            else:
                self.show(f"{caught}.{self.pick(['type', 'type', 'message'])}")
        if name:
            with self.under("else:"):
                self.show(name)

    def timer(self):
        return f"timer({self.unique()}s)"

    def arrival(self, text, kind):
        name = self.name_to_bind(kind)
        return text + (f" -> ({name})" if name else ""), name, kind

    def promises(self):
        return [name for name, kind in self.scope.items() if isinstance(kind, tuple)]

    def waits(self):
        """Things to wait for, other than calls: the text, a name and its type."""
        found = [(self.timer(), None, None)]
        if self.handler and self.ending != "complete":
            return found
        found += [(name, None, None) for name in self.conditions]
        if not self.handler or self.chance(0.3):
            found += [self.arrival(f"{k} {n}", t) for k, n, t in self.messages]
        for promise in self.promises() * 2:
            found.append(self.arrival(promise, self.scope[promise][1]))
        return found

    def wait(self):
        calls = [name for name in self.promises() if self.scope[name][0] == "call"]
        if calls and self.chance(0.5):
            promise = self.pick(calls)
            return self.call((f"await {promise}", self.scope[promise][1]))
        self.wait_simply()

    def wait_simply(self):
        text, name, kind = self.pick(self.waits())
        self.line(f"await {text}")
        self.bound(name, kind)

    def promise(self):
        name = self.pick(["p", "p", "w"])
        message = self.pick(self.messages) if self.messages else None
        sorts = [("call", "int"), ("timer", None)]
        sorts += [(" ".join(message[:2]), message[2])] * 2 if message else []
        sort = self.scope[name] if name in self.scope else self.pick(sorts)
        if self.bindable is not None and name in self.pinned:
            return self.wait()
        if sort[0] == "call":
            callees = (
                ["Count"] + ["Book"] * self.is_saga + ["Child"] * self.has_children
            )
            text, _ = self.target(callees)
        else:
            text = self.timer() if sort[0] == "timer" else sort[0]
        self.line(f"promise {name} <- {text}")
        self.note(name, sort)

    # Concurrency

    def race(self, messages=()):
        cases = [self.arrival(f"{k} {n}", t) for k, n, t in messages]
        others = {each[0].split(" ->")[0]: each for each in self.waits()}
        for text, _, _ in cases:
            others.pop(text.split(" ->")[0])
        cases += self.some(others.values(), 0.3 if messages else 0.5)
        cases += self.some(["call", "all"], 0.15 if messages else 0.45)
        cases += ["call", "all"][len(cases) :]
        self.random.shuffle(cases)
        with self.under("await one:", pins="all" in cases):
            at_start = dict(self.scope)
            for case in cases:
                self.scope = dict(at_start)
                if case == "all":
                    self.together(is_case=True)
                else:
                    self.case(case)

    def case(self, case):
        text, name, kind = self.bindable_call() if case == "call" else case
        with self.under(f"{text}:"):
            self.bound(name, kind)
            if text in self.conditions:
                self.line(f"unset {text}")
            if self.chance(0.8):
                self.body()

    def together(self, is_case=False):
        shapes = self.pick(["f", "f", "fb", "bf", "ff", "bb", "bb", "bbb"])
        free = [n for n in TYPE_OF if n not in self.pinned | self.fixed]
        free = [n for n in free if self.bindable is None or n in self.bindable]
        listed = self.some(free, 0.5) if "f" in shapes else []
        results, mark = {}, len(self.written)
        with self.under("await all:"):
            at_start = dict(self.scope)
            self.in_branch, self.in_loop = True, False
            for shape in shapes:
                hidden = listed if len(shapes) > 1 else ()
                self.scope = {n: k for n, k in at_start.items() if n not in hidden}
                pinned = self.pinned
                if len(shapes) > 1:
                    self.pinned = pinned | set(self.scope)
                begun = len(self.written)
                surely = self.fan_out(listed) if shape == "f" else self.one_branch()
                for name in {name for name, _ in self.written[begun:]}:
                    results[name] = None if name in results else surely.get(name)
                self.pinned = pinned
        if not is_case:
            self.after_together(results, mark)

    def one_branch(self):
        """Returns the types of the names that it surely sets."""
        if self.chance(0.4):
            text, name, kind = self.bindable_call()
            self.line(text)
            self.bound(name, kind)
        elif not self.handler and self.chance(0.4):
            self.pick([self.wait_simply, self.race])()
        else:
            with self.under(f"if ({self.pick(['total >= 0', self.value('bool')])}):"):
                self.sequence()
        return self.scope

    def sequence(self):
        steps = [self.call, self.statement, self.kept_across_a_wait]
        steps = [self.call, self.change] if self.handler else steps
        for step in [self.pick(steps), *self.some(steps, 0.4)]:
            step()

    def fan_out(self, listed):
        """Returns the types that the names which it binds have afterwards."""
        mark = len(self.lines)
        with self.each():
            self.bindable = set(listed)
            if may_skip := self.chance(0.1):
                with self.under(f"if ({self.value('bool')}):"):
                    self.line("continue")
            self.sequence()
            inside = self.scope
        text = "\n".join(self.lines[mark:]) + "\n"
        bound = {"problem": "failures"} if "catch problem" in text else {}
        for name in listed:
            if any(
                f"-> {each}" in text for each in (f"{name}\n", f"{name}:", f"({name})")
            ):
                is_sure = inside.get(name) == "int" and name not in self.scope
                is_sure = is_sure and not may_skip
                bound[name] = "[]int" if is_sure and self.chance(0.5) else "results"
        self.written += bound.items()
        return bound

    def after_together(self, results, mark):
        for name, kind in sorted(results.items(), key=str):
            if kind == "failures" and self.chance(0.8):
                with self.under(f"if ({self.pick([name, f'{name} != null'])}):"):
                    if self.handler or self.chance(0.6):
                        self.line("total += 100")
                    else:
                        self.line(f"close fail({name})")
        lists = [n for n in TYPE_OF if results.get(n) in ("results", "[]int")]
        for name in lists:
            if self.chance(0.3):
                with self.under(f"if ({name}):"):
                    self.line("total += 1000")
        if lists:
            self.show(self.pick(lists))
        for name, kind in sorted(results.items(), key=str):
            is_kept = kind == TYPE_OF.get(name) or name not in self.set_by_handlers
            if kind in TEMPORARIES and is_kept:
                self.scope[name] = kind
