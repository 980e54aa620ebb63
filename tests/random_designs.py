"""Random valid designs. `design(seed)` always gives the same text for a seed.

Every name ends in the seed, so designs of different seeds can be joined into one.
"""

from contextlib import contextmanager
from random import Random

SCALARS = ["float", "int", "string", "bool", "decimal", "duration"]
TYPES = [
    *SCALARS,
    "int",
    "string",
    "Item",
    "list[int]",
    "list[Item]",
    "map[string, int]",
]
FIELDS = {
    "size": "int",
    "label": "string",
    "ok": "bool",
    "price": "decimal",
    "share": "float",
}
CONSTANTS = {
    "int": ["0", "1", "2", "3", "7", "50"],
    "string": ['"red"', '"green"', '"blue"', '""'],
    "bool": ["true", "false"],
    "decimal": ["0.5", "10.25", "3.0"],
    "float": ["0.25", "1.5"],
    "duration": ["30s", "5m", "2h", "7d"],
}


def design(seed):
    return "\n".join(_Design(seed).lines) + "\n"


class _Design:
    def __init__(self, seed):
        self.random, self.seed, self.lines = Random(seed), seed, []
        self.activities = [self.routine(f"Do{letter}") for letter in "ABCDE"]
        self.children, self.listeners = [], []
        self.has_service = self.chance(0.25)
        for letter in "PQR"[: self.random.choice([1, 1, 1, 2, 2, 3])]:
            workflow = self.routine(f"Flow{letter}")
            workflow[1].append("Item")
            written = _Workflow(self, *workflow)
            written.write()
            signals = [each[1:3] for each in written.messages if each[0] == "signal"]
            self.listeners += [(*workflow[:2], *signal) for signal in signals]
            self.children.append(workflow)
        for activity in self.activities:
            self.lines += [self.header("activity", *activity), "    do the work", ""]
        self.deploy()

    def chance(self, odds):
        return self.random.random() < odds

    def routine(self, stem, result=True):
        """A name, parameter types, and a result type or None."""
        types = self.random.choices(TYPES, k=self.random.randint(0, 2))
        returns = self.random.choice(TYPES) if result and self.chance(0.8) else None
        return f"{stem}{self.seed}", types, returns

    def spelled(self, kind):
        return kind.replace("Item", f"Item{self.seed}")

    def header(self, keyword, name, types, result, stem="p"):
        listed = ", ".join(f"{stem}{n}: {self.spelled(t)}" for n, t in enumerate(types))
        returns = f" -> ({self.spelled(result)})" if result else ""
        return f"{keyword} {name}({listed}){returns}:"

    def deploy(self):
        seed = self.seed
        queue = ["        options:", f'            task_queue: "queue-{seed}"']
        if self.has_service:
            self.lines += [
                f"nexus service Desk{seed}:",
                "    sync Ask(n: int) -> (int):",
                "        close complete(n + 1)",
                "",
            ]
        self.lines += [
            f"worker crew{seed}:",
            *(f"    workflow {name}" for name, _, _ in self.children),
            *(f"    activity {name}" for name, _, _ in self.activities),
            *[f"    nexus service Desk{seed}"] * self.has_service,
            "",
            f"namespace space{seed}:",
            f"    worker crew{seed}",
            *queue,
            *[f"    nexus endpoint desk-{seed}", *queue] * self.has_service,
        ]


class _Workflow:
    """`scope` maps each variable that is surely assigned to its type."""

    def __init__(self, whole, name, types, result):
        self.whole, self.random, self.chance = whole, whole.random, whole.chance
        self.name, self.types, self.result = name, types, result
        self.pick = self.random.choice
        self.depth = self.count = 0
        self.scope = {f"p{n}": kind for n, kind in enumerate(types)}
        self.state = {
            f"s{n}": self.pick(TYPES) for n in range(self.random.randint(1, 3))
        }
        self.conditions = ["opened"] if self.chance(0.5) else []
        self.messages = [
            (kind, *whole.routine(f"On{n}x", result=kind == "update"))
            for n, kind in enumerate(
                self.random.choices(
                    ["signal", "update"], [2, 1], k=self.random.randint(0, 3)
                )
            )
        ]
        self.address = f"p{len(types) - 1}.label"
        self.handler = None
        self.is_in_loop = self.is_concurrent = False
        self.fixed = set()
        """Variables that the enclosing loops count with or go over."""

    def line(self, text):
        self.whole.lines.append("    " * self.depth + text)

    @contextmanager
    def under(self, header, **bound):
        saved = dict(self.scope), self.is_in_loop, self.is_concurrent, set(self.fixed)
        self.line(header)
        self.depth += 1
        self.scope |= bound
        yield
        self.depth -= 1
        self.scope, self.is_in_loop, self.is_concurrent, self.fixed = saved

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def write(self):
        with self.under(
            self.whole.header("workflow", self.name, self.types, self.result)
        ):
            loaded = self.pick(self.whole.activities)
            if loaded[2] and self.chance(0.4):
                # Handlers that read it have to wait for the set-up.
                self.state["loaded"] = loaded[2]
            with self.under("state:"):
                for condition in self.conditions:
                    self.line(f"condition {condition}")
                for name, kind in self.state.items():
                    if name != "loaded":
                        self.line(f"{name} = {self.constant(kind)}")
            loading = f"activity {loaded[0]}({self.arguments(loaded[1])}) -> loaded"
            self.scope |= self.state
            for message in self.messages:
                self.write_handler(*message)
            if self.chance(0.5):
                self.write_handler(
                    "query", f"Peek{self.whole.seed}", [], self.pick(TYPES)
                )
            self.handler = None
            if "loaded" in self.state:
                self.line(loading)
            self.block(self.random.randint(2, 4))
            if self.messages and self.chance(0.25):
                self.entity_loop()
            else:
                self.close("complete")
        self.line("")

    def write_handler(self, kind, name, types, result):
        result = result or ("bool" if kind == "update" else None)
        self.handler = kind
        given = {f"a{n}": each for n, each in enumerate(types)}
        with self.under(self.whole.header(kind, name, types, result, "a"), **given):
            if kind != "query":
                self.assign(self.pick(list(self.state)))
                self.block(self.random.randint(0, 2))
                if self.conditions and self.chance(0.6):
                    self.line(f"set {self.pick(self.conditions)}")
            if result and self.chance(0.3):
                with self.under(f"if ({self.value('bool')}):"):
                    self.line(f"return {self.value(result)}")
            if result:
                self.line(f"return {self.value(result)}")

    # Expressions

    def constant(self, kind):
        if kind in CONSTANTS:
            return self.pick(CONSTANTS[kind])
        return self.built(kind, self.constant)

    def built(self, kind, part):
        if kind == "Item":
            fields = ", ".join(f"{name}: {part(each)}" for name, each in FIELDS.items())
            return f"{self.whole.spelled(kind)}{{{fields}}}"
        if kind.startswith("map"):
            return f'{{"red": {part("int")}, "blue": {part("int")}}}'
        return (
            f"[{', '.join(part(kind[5:-1]) for _ in range(self.random.randint(1, 2)))}]"
        )

    def variables(self, kind):
        return [name for name, each in self.scope.items() if each == kind]

    def simple(self, kind):
        fields = [
            f"{v}.{f}"
            for v in self.variables("Item")
            for f in FIELDS
            if FIELDS[f] == kind
        ]
        known = self.variables(kind) * 2 + fields
        return self.pick(known) if known and self.chance(0.95) else self.constant(kind)

    def value(self, kind, depth=2):
        if not depth or self.chance(0.2 if kind == "bool" else 0.5):
            return self.simple(kind)
        forms = _FORMS.get(kind)
        if kind == "bool" and self.handler != "query":
            forms = [*forms, "random() < 0.3", 'patched("change")']
        if not forms or (kind.startswith("list") and self.chance(0.3)):
            return self.built(kind, lambda each: self.value(each, depth - 1))
        parts = self.pick(forms).split("$")
        for at in range(1, len(parts), 2):
            is_simple, wanted = parts[at].startswith("="), parts[at].lstrip("=!")
            if parts[at].startswith("!"):
                parts[at] = self.constant(wanted)
            else:
                parts[at] = (
                    self.simple(wanted) if is_simple else self.value(wanted, depth - 1)
                )
        text = "".join(parts)
        return text if depth == 2 else f"({text})"

    def arguments(self, types):
        return ", ".join(map(self.value, types))

    # Statements

    def block(self, size):
        for _ in range(size):
            self.statement()

    def body(self):
        self.block(self.random.randint(1, 2))
        if self.is_in_loop and self.chance(0.15):
            self.line(self.pick(["break", "continue"]))
        elif not self.is_concurrent and self.chance(0.03 if self.handler else 0.2):
            self.close(self.pick(["complete", "fail"]))

    def statement(self):
        kinds = [self.assign] * 3 + [self.call] * 4 + [self.change, self.hole]
        kinds += [self.send] * bool(self.whole.listeners)
        if self.depth < 4:
            kinds += [self.branch] * 3 + [self.switch, self.for_each, self.counted]
            kinds += [self.null_test]
        if self.handler and self.chance(0.3):
            kinds += [self.wait, self.together]
        if not self.handler and not self.is_concurrent:
            kinds += [self.wait, self.promise, self.deadline]
            if self.depth < 4:
                kinds += [self.race] * 2 + [self.together]
        self.pick(kinds)()

    def writable(self, kind=None):
        if self.is_concurrent:
            return []
        return [
            n
            for n, each in self.scope.items()
            if n not in self.fixed and kind in (None, each)
        ]

    def assign(self, name=None):
        if not name and self.writable() and self.chance(0.6):
            name = self.pick(self.writable())
        kind = self.scope[name] if name else self.pick(TYPES)
        name = name or self.fresh()
        self.line(f"{name} = {self.value(kind)}")
        self.scope[name] = kind

    def change(self):
        if items := self.writable("Item"):
            field = self.pick(list(FIELDS))
            self.line(f"{self.pick(items)}.{field} = {self.value(FIELDS[field])}")
        elif lists := self.writable("list[int]"):
            self.line(f"{self.pick(lists)}.append({self.value('int')})")
        elif maps := self.writable("map[string, int]"):
            self.line(
                f"{self.pick(maps)}[{self.simple('string')}] = {self.value('int')}"
            )
        elif numbers := self.writable("int"):
            self.line(f"{self.pick(numbers)} += {self.simple('int')}")
        else:
            self.call()

    def hole(self):
        with self.under(f"if (looks{self.name}{self.fresh()}({self.simple('int')})):"):
            self.call()

    def null_test(self):
        name, types, result = self.pick(self.whole.activities)
        if result != "Item":
            return self.call()
        found = self.fresh()
        self.line(f"activity {name}({self.arguments(types)}) -> {found}")
        with self.under(f"if ({found} == null or {found}.label == null):"):
            self.body()
        with self.under("else:", **{found: "Item"}):
            self.block(1)

    def send(self):
        workflow, types, signal, carried = self.pick(self.whole.listeners)
        if self.is_concurrent or self.chance(0.5):
            with self.under(f"signal {workflow}.{signal}({self.arguments(carried)})"):
                self.line(f"id: {self.pick(['parent', self.address])}")
        else:
            child = self.fresh()
            self.line(
                f"promise {child} <- workflow {workflow}({self.arguments(types)})"
            )
            self.line(f"signal {child}.{signal}({self.arguments(carried)})")
            self.line(f"await {child}")

    def deadline(self):
        began, timer = self.fresh(), self.fresh()
        self.line(f"{began} = now()")
        self.line(f"promise {timer} <- timer({self.simple('duration')})")
        self.statement()
        self.line(f"await {timer}")
        with self.under(f"if (now() - {began} > {self.constant('duration')}):"):
            self.call()

    def target(self):
        """A call, and its result's type."""
        whole = self.whole
        if whole.has_service and self.chance(0.15):
            return (
                f"nexus desk-{whole.seed} Desk{whole.seed}.Ask({self.value('int')})",
                "int",
            )
        is_child = whole.children and self.chance(0.3)
        name, types, result = self.pick(
            whole.children if is_child else whole.activities
        )
        return (
            f"{'workflow' if is_child else 'activity'} {name}({self.arguments(types)})",
            result,
        )

    def call(self):
        call, result = self.target()
        if self.chance(0.1) and not self.handler:
            undo, types, _ = self.pick(self.whole.activities)
            self.line(f"# twfgen: compensate {undo}({self.arguments(types)})")
        if call.startswith("activity") and self.chance(0.1):
            self.line(f"# twfgen: retry {self.pick(['limited', 'standard'])}")
        if not call.startswith("activity") and self.chance(0.15):
            self.line(f"detach {call}")
        elif self.chance(0.1):
            problem = self.fresh()
            self.line(f"# twfgen: catch {problem}")
            self.line(call)
            with self.under(f"if ({problem}):"):
                self.scope[f"{problem}.type"] = "string"
                self.fixed.add(f"{problem}.type")
                self.block(1)
        else:
            self.line(call + self.binding(result))

    def binding(self, result):
        if not result:
            return ""
        name = self.fresh()
        self.scope[name] = result
        return f" -> {name}"

    def branch(self):
        headers = ["if", *["elif"] * self.chance(0.25)]
        for keyword in headers:
            with self.under(f"{keyword} ({self.value('bool')}):"):
                self.body()
        if self.chance(0.4):
            with self.under("else:"):
                self.block(1)

    def switch(self):
        kind = self.pick(["string", "int"])
        with self.under(f"switch ({self.simple(kind)}):"):
            for value in self.random.sample(CONSTANTS[kind], 2):
                with self.under(f"case {value}:"):
                    self.body()
            if self.chance(0.5):
                with self.under("else:"):
                    self.block(1)

    @contextmanager
    def each(self):
        kind, item = self.pick(["int", "Item"]), self.fresh()
        items = self.simple(f"list[{kind}]")
        if kind == "int" and self.chance(0.2):
            items = "range(3)"
        with self.under(f"for ({item} in {items}):", **{item: kind}):
            self.fixed.add(items)
            yield

    def for_each(self):
        with self.each():
            self.is_in_loop = True
            self.body()

    def counted(self):
        counter = self.fresh()
        self.line(f"{counter} = 0")
        with self.under(f"for ({counter} < {self.pick('235')}):", **{counter: "int"}):
            self.fixed.add(counter)
            self.is_in_loop = True
            self.line(f"{counter} = {counter} + 1")
            self.body()

    def arrival(self, message):
        kind, name, types, _ = message
        bound = {self.fresh(): each for each in types} if self.chance(0.6) else {}
        return f"{kind} {name}" + (f" -> ({', '.join(bound)})" if bound else ""), bound

    def wait(self):
        if self.conditions and self.chance(0.2):
            self.line(f"await {self.pick(self.conditions)}")
        elif self.messages and self.chance(0.5):
            text, bound = self.arrival(self.pick(self.messages))
            self.line(f"await {text}")
            self.scope |= bound
        else:
            self.line(f"await timer({self.value('duration')})")

    def promise(self):
        (call, result), name = self.target(), self.fresh()
        self.line(f"promise {name} <- {call}")
        self.call()
        self.line(f"await {name}{self.binding(result)}")

    def race(self, messages=()):
        messages = messages or [each for each in self.messages if self.chance(0.6)]
        cases = [
            *map(self.arrival, messages),
            (f"timer({self.simple('duration')})", {}),
        ]
        cases += [(name, {}) for name in self.conditions if self.chance(0.5)]
        if self.chance(0.4) or len(cases) == 1:
            call, result = self.target()
            name = self.fresh()
            cases.append(
                (f"{call} -> {name}", {name: result}) if result else (call, {})
            )
        self.random.shuffle(cases)
        with self.under("await one:"):
            for text, bound in cases:
                with self.under(f"{text}:", **bound):
                    if text in self.conditions:
                        self.line(f"unset {text}")
                    self.body()

    def together(self):
        bound = {}
        with self.under("await all:"):
            self.is_concurrent, self.is_in_loop = True, False
            if self.chance(0.5):
                with self.each():
                    self.block(self.random.randint(0, 1))
                    call, result = self.target()
                    self.line(call + (binding := self.binding(result)))
                    if result in ("int", "Item"):
                        bound[binding.removeprefix(" -> ")] = f"list[{result}]"
            for call, result in [
                self.target() for _ in range(self.random.randint(1, 2))
            ]:
                self.line(call + (binding := self.binding(result)))
                if result:
                    bound[binding.removeprefix(" -> ")] = result
        self.scope |= bound

    def entity_loop(self):
        counter = self.fresh()
        self.line(f"{counter} = 0")
        with self.under("for:"):
            self.race(self.messages)
            self.line(f"{counter} += 1")
            with self.under(f"if ({counter} >= {self.pick(['2', '4', '15'])}):"):
                own = ", ".join(f"p{n}" for n in range(len(self.types)))
                self.line("# twfgen: carry")
                self.line(f"close continue_as_new({own})")

    def close(self, kind):
        if kind == "fail":
            self.line(f"close fail({self.value(self.pick(['string', 'Item']))})")
        else:
            self.line(
                f"close complete({self.value(self.result) if self.result else ''})"
            )


# `$type$` is any expression, `$=type$` a variable or field, and `$!type$` a constant.
_FORMS = {
    "int": [
        *("$int$ + $int$", "$int$ - $!int$", "$int$ * 2", "$int$ % 3", "abs($int$)"),
        *(
            "min($int$, $int$)",
            "max($int$, 5)",
            "len($=list[int]$)",
            "sum($=list[int]$)",
        ),
        "len($=string$)",
    ],
    "string": [
        '$string$ + "-" + $string$',
        '"n=" + $int$',
        '"is " + $=bool$',
        '"sum " + $=decimal$',
        '"for " + workflow.id',
    ],
    "decimal": ["$decimal$ + $decimal$", "$decimal$ * $!int$", "$decimal$ - 1.5"],
    "float": ["$float$ * 2", "$int$ / 4", "$float$ + $=float$"],
    "duration": ["$duration$ * 2", "$duration$ + 10s", "min($duration$, 1h)"],
    "bool": [
        *(f"$int$ {sign} $!int$" for sign in ("<", "<=", ">", ">=", "==", "!=")),
        *("$int$ < $int$", "$=decimal$ >= $!decimal$", "$=duration$ > $!duration$"),
        *("$=string$ == $!string$", "$=string$ != $string$", "not $bool$"),
        *("$bool$ and $bool$", "$bool$ or $bool$", "$=int$ in $=list[int]$"),
        *("$=string$ in $=map[string, int]$", "len($=list[Item]$) > 1"),
        "$=float$ < $!float$",
    ],
    "list[int]": ["append($=list[int]$, $int$)", "$=list[int]$ + $=list[int]$"],
    "list[Item]": ["append($=list[Item]$, $=Item$)"],
}
