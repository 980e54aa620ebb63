"""Declarations and directives give the diagnostics marked `# CODE`, and no others."""

import re
import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings

DECLARATIONS = """
enum Status: open, paid, "on-hold"

record Address:
    city: string
    floor: int?

record Order:
    status: Status
    note: string?
    tip: int?
    to: Address?
    tags: []string

activity Take(text: string):
    pass

activity Undo(text: string):
    pass

activity Find() -> (int?):
    return null

activity Count() -> (int):
    return 1
"""

DESIGNS = {
    "a result given to what is registered before its call": """
        workflow W(known: int):
            # twfgen: finally Undo(str(n))  # DIRECTIVE_MISPLACED
            activity Count() -> n
            # twfgen: compensate Undo(str(n + known))
            activity Count() -> known
    """,
    "an error's type in the place of the variable": """
        workflow W():
            # twfgen: catch Declined  # DIRECTIVE_MALFORMED
            activity Count()
            # twfgen: catch Problem
            activity Count()
            log(Problem)
    """,
    "optionals that nothing tests": """
        config spare: int?
        workflow W(o: Order, n: int?):
            a = o.tip + 1  # UNTESTED_OPTIONAL
            b = o.to.city  # UNTESTED_OPTIONAL
            c = "{o.note}"  # UNTESTED_OPTIONAL
            d = n > 3  # UNTESTED_OPTIONAL
            e = -spare  # UNTESTED_OPTIONAL
            activity Find() -> found
            copy = found
            await timer(copy)  # UNTESTED_OPTIONAL
        workflow Passed(o: Order):
            activity Take(o.note)  # UNTESTED_OPTIONAL
        workflow Built(o: Order):
            close complete(Address{city: o.note, floor: o.tip})  # UNTESTED_OPTIONAL
        workflow Method(o: Order):
            close complete(o.note.lower())  # UNTESTED_OPTIONAL
        workflow Chain(o: Order):
            close complete(o.to?.city + "!")  # UNTESTED_OPTIONAL
        workflow Items(orders: []Order):
            close complete(sum([o.tip * 2 for o in orders]))  # UNTESTED_OPTIONAL
        """,
    "tests that show too little": """
        workflow Other(o: Order):
            if (o.note != null || o.tip != null):
                a = o.tip + 1  # UNTESTED_OPTIONAL
        workflow Wrong(o: Order):
            if (o.tip == null):
                a = o.tip + 1  # UNTESTED_OPTIONAL
        workflow Over(o: Order):
            if (o.tip):
                pass
            a = o.tip + 1  # UNTESTED_OPTIONAL
        workflow Replaced(o: Order, other: Order):
            if (o.tip):
                o = other
                a = o.tip + 1  # UNTESTED_OPTIONAL
        workflow NextPass(n: int?, m: int?):
            n = 1
            for (i in range(3)):
                a = n + 1  # UNTESTED_OPTIONAL
                n = m
        """,
    "optionals that are tested": """
        workflow Tests(o: Order):
            if (o.tip != null):
                a = o.tip + 1
            if (o.to):
                b = o.to.city
            if (o.to?.floor):
                b = o.to.floor + 1
            if (o.note == "a" || o.note in ["b", "c"]):
                activity Take(o.note)
            c = o.tip && o.tip > 3
            d = o.tip == null || o.tip > 3
            e = (o.tip ?? 0) + 1
            f = o.to?.city.lower()
            g = o.note?.lower()
            h = o.tip != null ? o.tip + 1 : 0
            i = 0 if !o.tip else o.tip + 1
            j = [o.tip, 1] + o.tip
            log(o.note)
            if ((o.tip ?? 0) > 5):
                k = o.tip - 5
            switch (o.note):
                case null:
                    pass
                else:
                    activity Take(o.note)
        workflow Exits(o: Order, orders: []Order):
            update Tip(n: int?):
                if (n == null):
                    raise Missing
                return n + 1
            if (o.tip == null || !o.note):
                close fail("none")
            await timer(1s)
            copy = o.note
            activity Take(copy + o.tip)
            for (each in orders):
                if (!each.tip):
                    continue
                a = each.tip + 1
            close complete([e.tip + 1 for e in orders if e.tip != null])
        workflow Assigned(o: Order, n: int?, m: int?, k: int?, text: string? = "a"):
            n = n ?? 1
            if (m == null):
                activity Count() -> m
            await all:
                k = 1
                activity Take(text)
            o.note = o.status
            made = Address{city: o.note, floor: 1}
            close complete(n + m + k + made.floor)
        workflow Awaited(o: Order):
            state:
                # twfgen: when o.tip != null
                condition tipped
            signal Tip(n: int):
                o.tip = n
            await tipped
            close complete(o.tip + 1)
        """,
    "switches": """
        const HELD = Status.on_hold
        workflow W(o: Order, other: Status):
            switch (o.status):  # SWITCH_INCOMPLETE
                case "open":
                    pass
                case Status.paid:
                    pass
            switch (o.status):
                case "open", Status.paid, HELD:
                    pass
            switch (o.status):
                case other:
                    pass
            switch (o.status):
                case "open":
                    pass
                else:
                    close complete(Status.payed)  # UNKNOWN_ENUM_VALUE
        """,
    "consts that have no fixed value": """
        const FINE = [len(x) for x in "a,b".split(",")]
        const STARTED = now()  # BAD_CONSTANT
        const LOADED = load(1)  # BAD_CONSTANT
        workflow W():
            pass
        """,
    "consts and configs that are changed": """
        const LIMIT = 3
        const NAMES = ["a"]
        config zones: []string
        config most: int = 1
        workflow Added():
            LIMIT += 1  # CONSTANT_CHANGED
        workflow Appended():
            NAMES.append("b")  # CONSTANT_CHANGED
        workflow Popped():
            a = NAMES.pop()  # CONSTANT_CHANGED
            zones.remove("eu")  # CONSTANT_CHANGED
        workflow Shared():
            signal Raise(n: int):
                most = n
            await signal Raise
            close complete(most)  # CONSTANT_CHANGED
        workflow Hidden(most: int):
            query Look():
                return LIMIT + most
            LIMIT = 5
            close complete(LIMIT + most)
        """,
    "tests of state": """
        # twfgen: invariant balanse >= 0  # BAD_STATE_TEST
        # twfgen: invariant isSound(balance)  # BAD_STATE_TEST
        # twfgen: invariant xs.pop() > 0  # BAD_STATE_TEST
        # twfgen: invariant all(x > 0 for x in xs) && !rich
        workflow W(balance: int, xs: []int, deadline: time):
            state:
                # twfgen: when now() > deadline  # BAD_STATE_TEST
                condition late
                # twfgen: when random() > 0.5  # BAD_STATE_TEST
                condition lucky
                # twfgen: when balance > 100
                condition rich
            set rich  # BAD_STATE_TEST
            await late
            await lucky
        """,
    "other ways to give a value to a condition that has a when": """
        workflow W(rich: Order, balance: int):  # BAD_STATE_TEST
            state:
                # twfgen: when balance > 100
                condition rich
                # twfgen: when balance < 0
                condition poor
            await all:
                for (i in range(3)):  # BAD_STATE_TEST
                    activity Count() -> poor
            await rich
            await poor
        """,
    "conditions in a circle": """
        workflow W():
            state:
                # twfgen: when !odd  # BAD_STATE_TEST
                condition odd
            await odd
        """,
    "queries": """
        workflow W(xs: []int, orders: []Order, byId: map[string]Order):
            query Pops():
                return xs.pop()  # QUERY_MUTATES_STATE
            query Deep():
                return [o.tags.pop() for o in orders]  # QUERY_MUTATES_STATE
            query Values():
                for (o in byId.values()):
                    o.note = "seen"  # QUERY_MUTATES_STATE
            query Marks():
                upsert_memo({seen: true})  # QUERY_MUTATES_STATE
                cancel(p)  # QUERY_MUTATES_STATE
            query Copies():
                own = xs
                own.remove(1)
                return [xs * 2 for xs in own]
            promise p <- timer(1h)
            await p
        """,
    "serial handlers": """
        workflow W():
            state:
                paid = 0
                # twfgen: when paid > 0
                condition isPaid
                condition approved
            # twfgen: serial
            update Ship():
                await isPaid  # SERIAL_DEADLOCK
                await signal Pay  # SERIAL_DEADLOCK
                await approved
                await one:
                    isPaid:
                    timer(1h):
            # twfgen: serial
            signal Pay(n: int):
                paid += n
            signal Approve():
                set approved
            await timer(1d)
        """,
    "finally and continue-as-new": """
        workflow Run():
            # twfgen: finally Undo("a")
            activity Take("a")
            close continue_as_new()
        workflow Mixed():
            # twfgen: finally Undo("a")
            activity Take("a")
            # twfgen: compensate Undo("b")
            activity Take("b")
            close continue_as_new()  # PENDING_COMPENSATIONS
        workflow ByAHandler():
            update Lock():
                # twfgen: finally Undo("a")
                activity Take("a")
                raise Refused
            await timer(1h)
            # twfgen: commit
            close continue_as_new()  # PENDING_COMPENSATIONS
        workflow Carried():
            signal Lock():
                # twfgen: finally Undo("a")
                activity Take("a")
            await timer(1h)
            # twfgen: carry
            close continue_as_new()
        """,
    "loops that are bounded": """
        const FEW = 10
        const MANY = FEW * 100_000
        workflow W(jobs: []string):
            state:
                # twfgen: when history_size() > 1_000_000
                condition full
            for (!continue_as_new_suggested()):
                activity Take("a")
            for:
                activity Take("a")
                long = workflow.history_length() > 1000
                if (long):
                    break
            for:
                await one:
                    full:
                        break
                    timer(1s):
            for (len(jobs) > 0):
                activity Take(jobs.pop())
            for (jobs):
                activity Take(jobs[0])
                jobs = jobs[1:]
            for (jobs.pop() != "last"):
                pass
            for (i in range(FEW)):
                activity Take("a")
            for (i in range(MANY)):  # UNBOUNDED_HISTORY
                activity Take("a")
        """,
}


@pytest.mark.parametrize("name", DESIGNS)
def test_diagnostics(name, tmp_path):
    text = textwrap.dedent(DESIGNS[name])
    mark = r"  # ([A-Z_]+)$"
    unmarked = re.sub(mark, "", text, flags=re.MULTILINE)
    (tmp_path / "d.twf").write_text(unmarked + DECLARATIONS)
    diagnostics = Diagnostics()
    analyse([tmp_path / "d.twf"], Settings(), diagnostics)
    assert [(found.at.line, found.code) for found in diagnostics.in_order()] == [
        (number, code[1])
        for number, line in enumerate(text.split("\n"), 1)
        if (code := re.search(mark, line))
    ]
