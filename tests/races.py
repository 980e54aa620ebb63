"""Designs with one fault each. `-` marks a line of the fault, and `+` one of its mend."""

import os
import re
import subprocess
import sys
import textwrap
from typing import NamedTuple

from harness import with_activities

ACTIVITIES = (
    "Work()",
    "Undo()",
    "Pay(amount: int)",
    "Next(n: int) -> (int)",
    "Price() -> (int)",
    "Ask() -> (bool)",
    "Load() -> (Item)",
)
FAILURES = {
    "INVARIANT_BROKEN": "an invariant is broken",
    "LOST_UPDATE": "was written from an outdated reading",
    "DEADLOCK": "nothing moves",
    "RUN_FAULT": "met a fault",
    "UNANSWERED_UPDATE": "was never answered",
}
"""What the test of each kind of finding says when it fails."""


class Race(NamedTuple):
    code: str
    events: int
    """In its shortest trace."""
    text: str

    def design(self, is_mended):
        dropped = "-" if is_mended else r"\+"
        text = re.sub(rf"(?m)^ *{dropped} .*\n", "", self.text)
        return textwrap.dedent(re.sub(r"(?m)^( *)[-+] ", r"\1  ", text))


def whole(*designs):
    return with_activities("\n".join(designs), *ACTIVITIES)


def outcomes_of(root, files):
    """For each of a project's test files, PASSED, or else what it failed with."""
    options = "-q", "-rA", "--tb=line", "-p", "no:cacheprovider", "--show-capture=no"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *files],
        cwd=root,
        capture_output=True,
        text=True,
        env={**os.environ, "COLUMNS": "500"},
    )
    lines = re.findall(r"(?m)^(PASSED|FAILED) (\S+)::\S+(.*)", done.stdout)
    assert len(lines) == len(files), done.stdout + done.stderr
    return {path: f"{outcome}{why}" for outcome, path, why in lines}


RACES = {
    "Purse": Race(
        "INVARIANT_BROKEN",
        5,
        """
        # twfgen: invariant left >= 0
        workflow Purse():
            signal Stop():
                pass
          + # twfgen: serial
            update Spend(amount: int):
                if (amount <= 0 || amount > 60 || amount > left):
                    raise Refused
                activity Pay(amount)
                left -= amount
            left = 100
            await signal Stop
        """,
    ),
    "Quota": Race(
        "INVARIANT_BROKEN",
        1,
        """
        # twfgen: invariant used <= 1000
        # twfgen: invariant limit >= 0
        workflow Quota(limit: int):
            signal Use(amount: int):
              - if (amount <= limit):
              + if (amount <= limit && amount <= 1000):
                    used = amount
            used = 0
            await timer(1h)
        """,
    ),
    "Lease": Race(
        "INVARIANT_BROKEN",
        4,
        """
        # twfgen: invariant !(expired && renewing)
        workflow Lease():
            signal Renew():
                if (!expired):
                    renewing = true
                    await timer(5m)
                    renewing = false
            expired = false
            renewing = false
            await timer(1h)
          + renewing = false
            expired = true
        """,
    ),
    "Parcel": Race(
        "INVARIANT_BROKEN",
        4,
        """
        # twfgen: invariant !(shipped && called_off)
        workflow Parcel():
            signal CallOff():
              - if (!shipped):
              + if (!shipping):
                    called_off = true
            shipped = false
            shipping = false
            called_off = false
            await timer(1h)
            if (!called_off):
                shipping = true
                activity Work()
                shipped = true
        """,
    ),
    "Foreman": Race(
        "INVARIANT_BROKEN",
        3,
        """
        workflow Foreman():
            promise hand <- workflow Hand(1)
            signal hand.Take(2)
            await hand

        # twfgen: invariant stock >= 0
        workflow Hand(stock: int):
            signal Take(n: int):
              - stock -= n
              + stock = max(stock - n, 0)
            await signal Take
        """,
    ),
    "Tally": Race(
        "LOST_UPDATE",
        4,
        """
        workflow Tally() -> (int):
            signal Add():
                before = count
                activity Work()
              - count = before + 1
              + count += 1
            count = 0
            await timer(1h)
            close complete(count)
        """,
    ),
    "Ledger": Race(
        "LOST_UPDATE",
        5,
        """
        workflow Ledger():
          + # twfgen: serial
            update Bump(key: string):
                activity Next(totals.get(key, 0)) -> next
                totals[key] = next
            totals = {}
            await timer(1h)
        """,
    ),
    "Highest": Race(
        "LOST_UPDATE",
        4,
        """
        workflow Highest():
            signal Offer():
                activity Next(best) -> next
              - best = next
              + best = max(best, next)
            best = 0
            await timer(1h)
        """,
    ),
    "Office": Race(
        "LOST_UPDATE",
        6,
        """
        workflow Office():
            promise clerk <- workflow Clerk()
            signal clerk.File()
            signal clerk.File()
            await clerk

        workflow Clerk():
          + # twfgen: serial
            signal File():
                activity Next(filed) -> next
                filed = next
            filed = 0
            await timer(1h)
        """,
    ),
    "Gate": Race(
        "DEADLOCK",
        1,
        """
        workflow Gate():
            state:
                condition open
            signal Knock(code: int):
                knocks += 1
                if (code == 4711):
                    activity Work()
                  + set open
            signal Bar():
                unset open
            knocks = 0
            await open
            activity Pay(knocks)
        """,
    ),
    "Latch": Race(
        "DEADLOCK",
        1,
        """
        workflow Latch():
            state:
                condition done
            signal Pause():
                paused = true
            signal Finish():
              - if (!paused):
              + if (true):
                    set done
            paused = false
            await done
        """,
    ),
    "Duet": Race(
        "DEADLOCK",
        2,
        """
        workflow Duet():
            signal Ready():
                pass
            promise partner <- workflow Partner()
          + signal partner.Begin()
            await signal Ready
            signal partner.Begin()
            await partner

        workflow Partner():
            signal Begin():
                pass
            await signal Begin
            signal Duet.Ready()
                id: parent
            await signal Begin
        """,
    ),
    "Chief": Race(
        "DEADLOCK",
        3,
        """
        workflow Chief():
            promise scout <- workflow Scout()
            activity Ask() -> go
            if (go):
                signal scout.Go()
            await scout

        workflow Scout():
            signal Go():
                pass
            await one:
                signal Go:
              + timer(1d):
        """,
    ),
    "Turns": Race(
        "DEADLOCK",
        1,
        """
        workflow Turns():
            state:
                condition ready
          - # twfgen: serial
            signal Hold():
                await ready
            # twfgen: serial
            signal Release():
                set ready
            await ready
        """,
    ),
    "Average": Race(
        "RUN_FAULT",
        2,
        """
        workflow Average() -> (float):
            signal Score(n: int):
                total += n
                count += 1
            total = 0
            count = 0
            await timer(1h)
          + if (count == 0):
          +     close complete(0)
            close complete(total / count)
        """,
    ),
    "Stack": Race(
        "RUN_FAULT",
        2,
        """
        workflow Stack():
            signal Push(n: int):
                items.append(n)
            update Pop() -> (int):
              + if (len(items) == 0):
              +     raise Empty
                return items.pop()
            items = []
            await timer(1h)
        """,
    ),
    "Shelf": Race(
        "RUN_FAULT",
        2,
        """
        workflow Shelf():
            query Weight() -> (int):
              + if (item == null):
              +     raise NotLoaded
                return item.weight + 1
            activity Load() -> item
            await timer(1h)
        """,
    ),
    "Booking": Race(
        "RUN_FAULT",
        3,
        """
        workflow Booking():
            # twfgen: compensate Undo()
            activity Work()
            # twfgen: catch problem
            activity Price() -> price
          + if (problem):
          +     close fail(problem)
            activity Pay(price * 2)
        """,
    ),
    "Buyer": Race(
        "RUN_FAULT",
        5,
        """
        workflow Buyer():
            promise teller <- workflow Teller()
            # twfgen: catch problem
            activity Price() -> price
            signal teller.Charge(price)
            await teller

        workflow Teller():
            signal Charge(amount: int?):
                pass
            await signal Charge -> amount
            activity Work()
          - activity Pay(amount + 1)
          + activity Pay((amount ?? 0) + 1)
        """,
    ),
    "Doorman": Race(
        "UNANSWERED_UPDATE",
        3,
        """
        workflow Doorman():
            state:
                condition admitted
            update Enter():
                await admitted
            await one:
                timer(1h):
                  + set admitted
                    close complete
                admitted:
        """,
    ),
    "Dozer": Race(
        "UNANSWERED_UPDATE",
        3,
        """
        workflow Dozer():
            update Nap():
              + options:
              +     unfinished_policy: abandon
                await timer(2h)
            await timer(1h)
        """,
    ),
    "Host": Race(
        "UNANSWERED_UPDATE",
        4,
        """
        workflow Host():
            promise guest <- workflow Guest()
            await timer(1h)
            signal guest.Leave()
          + await guest

        workflow Guest():
            signal Leave():
                pass
            update Order():
                activity Work()
            await signal Leave
        """,
    ),
}
