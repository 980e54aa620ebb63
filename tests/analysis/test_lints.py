"""Each lint fires on the lines marked `# CODE`, and on no others."""

import re
import textwrap

import pytest

from twfgen.analysis.analyse import analyse
from twfgen.analysis.lints.passes import lint
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings

DESIGNS = {
    "timers race": """
        workflow W(limit: duration):
            await one:
                timer(1h):  # DEAD_RACE_CASE
                timer(30m):
                timer(1800s):  # DEAD_RACE_CASE
                timer(limit):
        """,
    "backoff capped by min": """
        workflow W():
            wait = 1s
            cap = 60s
            for:  # UNBOUNDED_HISTORY
                await one:
                    timer(wait):
                        wait = min(wait * 2, cap)
                    timer(30m):  # DEAD_RACE_CASE
                        close fail("late")
        """,
    "backoff capped by if": """
        workflow W():
            wait = 1s
            for:  # UNBOUNDED_HISTORY
                await one:
                    timer(wait):
                        wait *= 2
                        if (wait > 1m):
                            wait = 1m
                    timer(30m):  # DEAD_RACE_CASE
                        close fail("late")
        """,
    "backoff that outgrows the deadline": """
        workflow W():
            wait = 1s
            for:
                await one:
                    timer(wait):
                        wait = wait * 2
                    timer(30m):
                        close fail("late")
        """,
    "a handler may lengthen the timer": """
        workflow W():
            signal Extend(by: duration):
                wait = by
            wait = 1s
            await timer(1s)
            await one:
                timer(wait):
                timer(30m):
        """,
    "a deadline that is a promise": """
        workflow W():
            promise deadline <- timer(2h)
            for:
                await one:
                    timer(30s):
                    deadline:
                        close fail("late")
        """,
    "one signal twice": """
        workflow W():
            signal Go():
                pass
            await one:
                signal Go:
                signal Go:  # DEAD_RACE_CASE
        """,
    "queries": """
        workflow W(order: Order):
            query Count() -> (int):
                looks = looks + 1  # QUERY_MUTATES_STATE
                order.seen = true  # QUERY_MUTATES_STATE
                log.append(1)  # QUERY_MUTATES_STATE
                for (line in order.lines):
                    line.seen = true  # QUERY_MUTATES_STATE
                return looks
            query Total(scale: int) -> (int):
                total = 0
                scale = scale + 1
                for (line in order.lines):
                    total += line.price
                return total * scale
            looks = 0
            log = []
            await timer(1h)
        """,
    "built-ins in a query": """
        workflow W():
            query Peek() -> (string):
                if (patched("new")):  # QUERY_MUTATES_STATE
                    return "id-" + uuid()  # QUERY_MUTATES_STATE
                if (random() < 0.5):  # QUERY_MUTATES_STATE
                    deprecated_patch("old")  # QUERY_MUTATES_STATE
                return ticket + now()
            ticket = uuid()
            if (patched("new")):
                await timer(1h)
        """,
    "a break of the inner loop only": """
        workflow W():
            for:  # UNBOUNDED_HISTORY
                for:
                    await timer(1h)
                    break
        """,
    "a busy loop that only a signal ends": """
        workflow W():
            signal Stop():
                pass
            for:  # UNBOUNDED_HISTORY
                await one:
                    signal Stop:
                        break
                    timer(5s):
            for:
                await one:
                    signal Stop:
                        break
                    timer(1d):
        """,
    "a loop that never comes round": """
        workflow W(n: int):
            for (n > 0):
                await timer(1s)
                for:  # UNBOUNDED_HISTORY
                    await timer(1s)
        """,
    "a count in a branch": """
        workflow W():
            n = 0
            for (n < 3):
                await all:
                    await timer(1s)
                    n++
        """,
    "a continue that skips the pause": """
        workflow W(ready: bool):
            for (not ready):  # UNBOUNDED_HISTORY
                await timer(1s)
                if (random() < 0.5):
                    continue
                await timer(30d)
        """,
    "loops that never wait": """
        workflow W():
            signal Stop():
                done = true
            done = false
            n = 0
            for (n < 3):
                n++
            for (not done):  # UNBOUNDED_LOOP
                n++
            for:  # UNBOUNDED_LOOP
                n++
            n = 0  # UNREACHABLE_STATEMENT
            n = 1
        """,
    "an entity loop": """
        workflow W(total: int):
            signal Add(n: int):
                total += n
            passes = 0
            for:
                await signal Add
                passes++
                if (passes > 100):
                    close continue_as_new(total)
        """,
    "handlers that continue-as-new could cut short": """
        workflow W(total: int):
            state:
                condition open
                condition closing
            signal Add(n: int):
                await open  # HANDLER_LOST
                await closing
            signal Pair():
                await one:
                    await all:
                        await signal Add
                        await open
                    timer(1h):
                await all:
                    await timer(1h)
                    await signal Add  # HANDLER_LOST
            signal Tidy():
                options:
                    unfinished_policy: abandon
                await open
            update Ask():
                await open
            set open
            await signal Add -> n
            set closing
            close continue_as_new(total + n)
        """,
    "a condition left behind": """
        workflow W():
            state:
                condition stopped
            signal Stop():
                set stopped
            if (stopped):
                await timer(1s)
            await timer(1h)
            close continue_as_new()  # CONDITION_LOST
        """,
    "a condition tested in time": """
        workflow W(again: bool):
            state:
                condition stopped
            signal Stop():
                set stopped
            if (again):
                await one:
                    stopped:
                        close complete
                    timer(1h):
                        close continue_as_new(false)
            await timer(1h)
            if (stopped):
                await timer(1s)
                close complete
            close continue_as_new(true)
        """,
    "a signal that only wakes the body": """
        workflow W():
            state:
                condition stopped
            signal Stop():
                set stopped
            for (round in range(12)):
                await one:
                    signal Stop:
                    timer(5m):
                if (stopped):
                    close complete
            close continue_as_new()
        """,
    "a condition that is cleared": """
        workflow W():
            state:
                condition renewed
            signal Renew():
                set renewed
            await renewed
            await timer(1s)
            unset renewed
            close continue_as_new()
        """,
    "a burst": """
        workflow W(user: User):
            signal Job(job: string):
                next = job
            signal Bound(job: string):
                other = job
            signal Profile(profile: string):
                user.profile = profile
            signal Add(n: int):
                total = total + n
            for (user.active):
                await one:
                    signal Job:  # STATE_OVERWRITTEN
                        activity Save(next)
                    signal Bound -> job:
                        activity Save(job)
                    signal Profile:
                        activity Save(user)
                    signal Add:
                        activity Save(total)

        activity Save(value):
            store(value)
        """,
    "heartbeats": """
        workflow W():
            activity Copy()  # HEARTBEAT_WITHOUT_TIMEOUT
            activity Copy()
                options:
                    heartbeat_timeout: 10s
            activity Watched()

        activity Copy():
            while there is more:
                heartbeat(done)

        activity Watched():
            default_options:
                heartbeat_timeout: 10s
            heartbeat()
        """,
    "children": """
        workflow A():
            workflow A()
            workflow B()
        workflow B():
            workflow C()
        workflow C():
            workflow D()
        workflow D():
            detach workflow E()
            workflow E()  # DEEP_CHILD_NESTING
        workflow E():
            workflow F()
        workflow F():
            close complete
        """,
    "loose ends": """
        workflow W():
            state:
                condition unread  # CONDITION_UNPAIRED
                condition neverSet
                condition tested
            signal Quit():
                set tested
                set unread
                close complete  # CLOSE_IN_HANDLER
            promise late <- timer(1h)  # PROMISE_NEVER_AWAITED
            if (tested):
                await neverSet  # CONDITION_UNPAIRED
        """,
}


@pytest.mark.parametrize("name", DESIGNS)
def test_lints(name, tmp_path):
    text = textwrap.dedent(DESIGNS[name])
    (tmp_path / "d.twf").write_text(text)
    program = analyse([tmp_path / "d.twf"], Settings(), Diagnostics())
    assert program.lifecycles
    diagnostics = Diagnostics()
    lint(program, diagnostics)
    assert [(found.at.line, found.code) for found in diagnostics.in_order()] == [
        (number, mark[1])
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := re.search(r"# ([A-Z_]+)$", line))
    ]
