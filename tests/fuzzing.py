"""Feeds twfgen careless and damaged designs: each must give a project or a diagnostic.

For a long run: `python tests/fuzzing.py --minutes 10`. It prints the smallest design
that it can find for each kind of fault, and exits 1 if there was any.
"""

import argparse
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.emit.transition import emit_program
from twfgen.report import render
from twfgen.settings import Settings

SAMPLES = sorted((Path(__file__).parent.parent / "samples").rglob("*.twf"))
NAMES = [
    "a",
    "b",
    "n",
    "items",
    "order",
    "order",
    "total",
    "self",
    "class",
    "len",
    "calls",
    "None_",
    "größe",
    "_",
    "run",
]
FIELDS = [
    "id",
    "id",
    "total",
    "lines",
    "ok",
    "length",
    "from",
    "model_config",
    "copy",
    "_x",
    "trackingId",
]
TYPES = [
    "int",
    "string",
    "bool",
    "float",
    "decimal",
    "duration",
    "time",
    "bytes",
    "any",
    "Order",
    "Item",
]
TYPES += ["[]Item", "list[int]", "map[string]int", "Order", "list[[]Order]", "None"]
CONSTANTS = ["0", "1", "2.5", "5s", "1h", "true", "false", "null", '""', '"a"', "[]"]
CONSTANTS += ["\"{x} \\\" ''' é水\"", "{}", "-1", "0s"]
FUNCTIONS = [
    "len",
    "min",
    "max",
    "abs",
    "sum",
    "range",
    "append",
    "now",
    "uuid",
    "random",
    "patched",
    "guess",
]
OPERATORS = ["+", "+", "-", "*", "/", "%", "==", "!=", "<", ">=", "and", "or", "in"]
DEFINED = [
    "W0",
    "A",
    "B",
    "S",
    "Go",
    "Change",
    "Look",
    "Now",
    "Later",
    "Order",
    "Item",
    "Oops",
    "ready",
    "later",
]
AWKWARD = [
    "Run",
    "run",
    "Record",
    "Any",
    "list",
    "str",
    "Exception",
    "class",
    "None_",
    "_",
    "__init__",
    "Activities",
    "a",
    "calls",
    "helpers",
    "models",
    "Decimal",
    "timedelta",
    "need",
    "Self",
    "Field",
    "BaseModel",
    "Größe",
    "水",
    "A1",
    "a_1",
    "go",
]
SPLINTERS = [*'()[]{}:,."#\\\t\n@', "->", "<-", "    ", '"""', "\u2028", "\x0c", "\x1b"]
SPLINTERS += [
    "await",
    "all",
    "one",
    "signal",
    "close",
    "else",
    "for",
    "if",
    "break",
    "options:",
    "id:",
    "0",
    "1h",
]


class Writer:
    """Designs that mostly resolve, with no regard for types or sense."""

    def __init__(self, rng):
        self.rng = rng
        self.pick = rng.choice

    def several(self, write, most=2):
        return ", ".join(write() for _ in range(self.rng.randint(0, most)))

    def place(self):
        name = self.pick(NAMES)
        field = self.pick(FIELDS)
        return self.pick([name] * 4 + [f"{name}.{field}", f"{name}[{self.value(0)}]"])

    def value(self, depth=2):
        if depth <= 0 or self.rng.random() < 0.4:
            return self.pick(self.pick([NAMES, NAMES, CONSTANTS]))

        def inner():
            return self.value(depth - 1)

        def entry():
            return f"{self.pick(FIELDS)}: {inner()}"

        return self.pick(
            [
                lambda: f"{self.place()}.{self.pick(FIELDS)}",
                lambda: f"({inner()} {self.pick(OPERATORS)} {inner()})",
                lambda: f"({inner()} {self.pick(OPERATORS)} {inner()})",
                lambda: f"({self.pick(['not ', '-'])}{inner()})",
                lambda: f"{self.pick(FUNCTIONS)}({self.several(inner)})",
                lambda: f"{self.place()}.guess({self.several(inner)})",
                lambda: f"{inner()}[{inner()}]",
                lambda: f"[{self.several(inner)}]",
                lambda: f"{{{self.several(entry)}}}",
                lambda: f"{self.pick(['Order', 'Item', 'Oops'])}{{{entry()}, {inner()}}}",
            ]
        )()

    def arguments(self):
        return f"({self.several(self.value)})"

    def call(self):
        callees = ["activity A", "activity B", "workflow W0", "nexus Gate S.Now"]
        return self.pick([*callees, "nexus Gate S.Later"]) + self.arguments()

    def binding(self):
        return self.pick(
            ["", f" -> {self.place()}", f" -> {self.place()}", " -> (a, b)"]
        )

    def target(self):
        return self.pick(
            [
                self.call() + self.binding(),
                f"timer({self.value(1)})",
                "signal Go" + self.binding(),
                "update Change" + self.binding(),
                "ready",
                "later" + self.binding(),
            ]
        )

    def block(self, depth, in_loop=False, pure=False):
        statements = (
            self.statement(depth, in_loop, pure) for _ in range(self.rng.randint(1, 3))
        )
        return indented(line for statement in statements for line in statement)

    def statement(self, depth, in_loop, pure):
        value, pick = self.value, self.pick

        def under(header, loop=in_loop):
            return [header, *self.block(depth - 1, loop, pure)]

        def cases(header, *labels):
            return [header, *indented(x for each in labels for x in under(f"{each}:"))]

        forms = [
            lambda: [f"{self.place()} {pick(['=', '=', '+='])} {value()}"],
            lambda: [f"{self.place()} = {value()}  # type: {value()}"],
            lambda: [pick([f"{self.place()}.append({value()})", f"a, b = {value()}"])],
            lambda: [pick(["pass", "think it over", f"return {self.several(value)}"])],
        ]
        if in_loop:
            forms.append(lambda: [pick(["break", "continue"])])
        if depth:
            forms += [
                lambda: under(f"if ({value()}):"),
                lambda: under(f"if ({value()}):") + under(pick(["else:", "elif a:"])),
                lambda: under(pick(["for:", f"for ({value()}):"]), True),
                lambda: under(f"for ({pick([*NAMES, 'a, b'])} in {value()}):", True),
                lambda: cases(f"switch ({value()}):", f"case {value(0)}", "else"),
            ]
        if not pure:
            directives = ["catch b", "retry limited", f"compensate A{self.arguments()}"]
            ending = pick(["complete", "complete", "fail", "continue_as_new"])
            forms += [
                lambda: [self.call() + self.binding()],
                lambda: [f"await {self.target()}"],
                lambda: [f"# twfgen: {pick(directives)}", self.call() + self.binding()],
                lambda: [f"promise later <- {pick([self.call(), 'signal Go'])}"],
                lambda: [pick(["set ready", "unset ready", "detach workflow W0()"])],
                lambda: [f"close {ending}{self.arguments()}"],
                lambda: [f"signal W0.Go{self.arguments()}", f"    id: {pick(NAMES)}"],
            ]
        if depth and not pure:
            forms += [
                lambda: under("await all:", False),
                lambda: [
                    "await all:",
                    *indented(under(f"for (n in {value()}):", True)),
                ],
                lambda: cases("await one:", self.target(), self.target()),
            ]
        return pick(forms)()

    def signature(self, results=True):
        names = self.rng.sample(sorted(set(NAMES)), self.rng.randint(0, 2))
        typed = [
            name + self.pick(["", *[f": {self.pick(TYPES)}"] * 3]) for name in names
        ]
        result = self.several(lambda: self.pick(TYPES)) if results else ""
        return f"({', '.join(typed)})" + (f" -> ({result}):" if result else ":")

    def workflow(self, name):
        opening = ["state:", "    condition ready"]
        opening += [f"signal Go{self.signature(results=False)}", *self.block(1)]
        opening += [f"update Change{self.signature()}", *self.block(1)]
        opening += [f"query Look{self.signature()}", f"    return {self.value()}"]
        opening += [f"promise later <- {self.pick([self.call(), 'timer(1h)'])}"]
        return [
            f"workflow {name}{self.signature()}",
            *indented(opening),
            *self.block(3),
        ]

    def design(self):
        lines = self.workflow("W0")
        for name in "AB":
            lines += [f"activity {name}{self.signature()}", *self.block(1, pure=True)]
        operation = [f"sync Now{self.signature()}", *self.block(1, pure=True)]
        lines += [
            "nexus service S:",
            *indented(["async Later workflow W0", *operation]),
        ]
        entries = ["workflow W0", "activity A", "activity B", "nexus service S"]
        lines += ["worker all:", *indented(entries), "namespace here:"]
        for instance in ("worker all", "nexus endpoint Gate"):
            lines += indented([instance, "    options:", '        task_queue: "q"'])
        return "\n".join(lines) + "\n"


def indented(lines):
    return [f"    {line}" for line in lines]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice([r".*\n|.+", r"\w+|\W", r"\w+|\W+"])
        parts = re.findall(pattern, text) or [""]
        here, there = rng.randrange(len(parts)), rng.choice(parts)
        parts[here] = rng.choice(
            ["", there, there, parts[here] + there, rng.choice(SPLINTERS + NAMES)]
        )
        text = "".join(parts)
    return text


def renamed(text, rng):
    """Gives definitions names that Python, the SDK or generated code also use."""
    names = dict(zip(rng.sample(DEFINED, 6), rng.sample(AWKWARD, 6), strict=True))
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def design_for(seed):
    rng = random.Random(seed)
    if seed % 3 == 0 and SAMPLES:
        return damaged(rng.choice(SAMPLES).read_text(encoding="utf-8"), rng)
    text = Writer(rng).design()
    if seed % 6 == 5:
        return renamed(text, rng)
    return damaged(text, rng) if seed % 6 == 1 else text


def outcome(text, folder):
    """`refused` or `compiled`; anything else raises."""
    path = folder / "design.twf"
    path.write_text(text, encoding="utf-8")
    diagnostics, settings = Diagnostics(), Settings()
    program = analyse([path], settings, diagnostics)
    render(diagnostics.in_order(), diagnostics.sources, colour=False)
    if diagnostics.has_errors:
        return "refused"
    for name, content in python_files(emit_program(program, settings)):
        compile_once(name, content)
    return "compiled"


def python_files(files):
    return [(name, file.text) for name, file in files.items() if name.endswith(".py")]


_COMPILED = set()


def compile_once(name, content):
    if hash(content) not in _COMPILED:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            compile(content, name, "exec")
        _COMPILED.add(hash(content))


class Hang(BaseException):
    pass


def hung(number, frame):
    raise Hang


def attempt(text, folder):
    """The outcome, or where and how it crashed."""
    signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, 20)
    try:
        return outcome(text, folder)
    except Hang:
        return "a hang"
    except SyntaxError as error:
        return f"{error.filename}: {error.msg}"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = [f for f in frames if "twfgen" in f.filename or f is frames[0]][-1]
        return f"{Path(frame.filename).name} {frame.name}: {type(error).__name__}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def smallest(text, fault, folder):
    """Drops each line, with the block under it, that the fault does not need."""
    lines = text.split("\n")
    for start in reversed(range(len(lines))):
        deeper = re.match(r"\s*", lines[start])[0] + " "
        end = start + 1
        while end < len(lines) and lines[end].startswith(deeper):
            end += 1
        shorter = lines[:start] + lines[end:]
        if attempt("\n".join(shorter), folder) == fault:
            lines = shorter
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    sys.setrecursionlimit(10_000)
    deadline = time.monotonic() + 60 * options.minutes
    counts = Counter(compiled=0, refused=0)
    with tempfile.TemporaryDirectory() as name:
        while time.monotonic() < deadline:
            seed = options.seed + counts.total()
            text = design_for(seed)
            result = attempt(text, Path(name))
            if result not in counts:
                slow = result == "a hang"
                shown = text if slow else smallest(text, result, Path(name))
                print(f"## seed {seed}: {result}\n{shown}", flush=True)
            counts[result] += 1
    print(dict(counts))
    return len(counts) > 2


if __name__ == "__main__":
    sys.exit(main())
