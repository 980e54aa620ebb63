"""Faults of ordering, each planted in a sample by a small edit.

Few samples have handlers that wait. So most faults come with a `feature`: a sound
addition to the sample, which is first shown to have no finding.
"""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

Edit = Callable[[str], str]


class Fault(NamedTuple):
    code: str
    file: str
    """Under samples/."""
    what: str
    edits: Sequence[Edit]
    feature: Sequence[Edit] = ()


def swap(old: str, new: str) -> Edit:
    """Replaces the first `old`, which ends a line. Further lines take that line's indent."""

    def edit(text: str) -> str:
        found = re.search(rf"(?m)^( *)(.*){re.escape(old)}$", text)
        if not found:
            raise LookupError(f"no line ends in {old!r}")
        lines = textwrap.indent(found[2] + new, found[1])
        return text[: found.start()] + lines + text[found.end() :]

    return edit


def before(line: str, new: str) -> Edit:
    return swap(line, f"{new}\n{line}")


def after(line: str, new: str) -> Edit:
    return swap(line, f"{line}\n{new}")


def drop(line: str) -> Edit:
    return swap(line, "" if line.startswith("#") else "pass")


def add(workflow: str, members: str, invariant: str = "") -> Edit:
    """Puts state and handlers at the top of a workflow."""

    def edit(text: str) -> str:
        head = rf"(?m)^workflow {workflow}\(.*\n(    (id_scheme|default_options|    ).*\n)*"
        found = re.search(head, text)
        if not found:
            raise LookupError(f"there is no workflow {workflow}")
        above = f"# twfgen: invariant {invariant}\n" * bool(invariant)
        below = textwrap.indent(textwrap.dedent(members).strip(), "    ")
        return f"{text[: found.start()]}{above}{found[0]}{below}\n{text[found.end() :]}"

    return edit


def never(test: str) -> Edit:
    return swap(f"if ({test}):", "if (false):")


SERIAL = "# twfgen: serial"
ABANDON = swap("unfinished_policy: abandon", 'description: "Waits."')
BROKEN, LOST, STUCK = "INVARIANT_BROKEN", "LOST_UPDATE", "DEADLOCK"
FAULT, UNANSWERED = "RUN_FAULT", "UNANSWERED_UPDATE"
BILLING, GREETING = "billing/design/billing.twf", "greeting/greeting.twf"
JOBS, PAYMENT, TICKETS = "jobs/jobs.twf", "payment/payment.twf", "tickets/tickets.twf"
WATCHES, ALBUMS = "monitoring/monitoring.twf", "publishing/publishing.twf"
DESK, DEPOT = "library/design/desk/desk.twf", "library/design/depot/depot.twf"

# fmt: off
RESERVING = [add("Card", """
    state:
        holds = 0
    # twfgen: serial
    update Reserve(shelfmark: string):
        if (holds >= 2):
            raise TooMany
        activity WriteSlip(reader, shelfmark) -> slip
        holds += 1
    """, "holds <= 2")]
RENEWING = [add("Card", """
    state:
        renewals = 0
    update Renew(shelfmark: string):
        activity WriteSlip(reader, "renewal") -> slip
        if (renewals >= 1):
            raise TooOften
        renewals += 1
    """, "renewals <= 1")]
FINING = [add("Card", """
    state:
        fines = ""
    # twfgen: serial
    update Fine():
        activity WriteSlip(reader, fines) -> slip
        fines = slip
    """)]
RETURNING = [add("Card", """
    update Return() -> (string):
        activity WriteSlip(reader, "return") -> slip
        if (len(books) == 0):
            raise NothingOut
        return books.pop()
    """)]
LEAVING = [
    add("Card", "state:\n    condition leaving"),
    swap("signal Leave():", "signal Leave():\n    set leaving"),
    swap("await signal Leave", "await leaving"),
]
NEXT_BOOK = [add("Card", """
    update NextBook():
        options:
            unfinished_policy: abandon
        await signal Borrowed
    """)]
PICKING = [
    add("Retrieval", """
        state:
            condition picked
        update Trolley():
            await picked
        """),
    after("activity PickTrolley(request.shelfmark) -> trolley", "set picked"),
]
OPENING = [
    add("Retrieval", """
        state:
            condition staffed
        signal Arrive():
            set staffed
        signal Depart():
            unset staffed
        """),
    before("activity PickTrolley(request.shelfmark) -> trolley", "await staffed"),
]
REFUNDING = [before("# The period that has begun runs to its end.", """\
update Refund():
    if (standing != Standing.active):
        raise NotPaidUp
    if (account.credit < 5):
        raise NoCredit
    account.credit -= 5
    activity Charge(account.customer, account.card, -5)
""")]
GIFTING = [before("# The period that has begun runs to its end.", """\
signal Gift():
    account.credit += 5
""")]
CALLING_OFF = [
    add("Payment", """
        state:
            calledOff = false
        signal CallOff():
            if (stage != Step.dispatching):
                calledOff = true
        """, "!(calledOff && stage == Step.dispatching)"),
    swap("if (order.item != null):", "if (order.item != null && !calledOff):"),
]
RECEIPT = [
    add("Payment", """
        state:
            condition settled
        update Settled():
            await settled
        """),
    before("close complete(Receipt{chargeId: chargeId, amount: order.amount})", "set settled"),
]
APPROVING = [
    add("Payment", """
        state:
            condition approved
        signal Review():
            await approved
        # twfgen: serial
        signal Approve():
            set approved
        """),
    before("stage = Step.capturing", "await approved"),
]
REAUTHORISING = [add("Payment", """
    state:
        latest = "none"
    # twfgen: serial
    update Reauthorise():
        activity Capture(order.id, latest) -> renewed
        latest = renewed
    """)]
ESCALATING = [
    add("Alert", "state:\n    escalated = false\n    taken = false", "!(escalated && taken)"),
    after("owner = who", "if (!escalated):\n    taken = true"),
    before("activity Page(Role.manager, site)", "escalated = true"),
]
SETTLING = [
    add("Alert", """
        state:
            condition settled
        update Outcome():
            await settled
        """),
    before("close complete(owner)", "set settled # taken"),
    before('close complete("escalated")', "set settled # escalated"),
]
PROBING = [add("Watch", """
    state:
        probing = 0
    # twfgen: serial
    signal ProbeNow():
        probing += 1
        activity Probe(site) -> answer
        probing -= 1
    """, "probing <= 1")]
PAUSING = [
    add("AwaitRecovery", """
        state:
            condition going
        signal Pause():
            unset going
        signal Resume():
            set going # again
        """),
    after("promise deadline <- timer(1h)", "set going"),
    before("activity Probe(site) -> healthy", "await going"),
]
RATING = [
    add("Watch", """
        state:
            probes = 0
        query Rate() -> (float):
            if (probes == 0):
                return 0
            return 1 / probes
        """),
    before("if (not healthy):", "probes += 1"),
]
SNOOZING = [add("AwaitRecovery", """
    update Snooze():
        options:
            unfinished_policy: abandon
        await timer(10m)
    """)]
REPORTING = [swap("activity Uptime(site) -> share", """\
# twfgen: catch outage
activity Uptime(site) -> measured
if (outage != null):
    close fail(outage)
share = measured * 100""")]
FIXING_THE_NAME = [
    add("Greet", 'state:\n    fixed = false\n    sent = false\n    used = ""', "!sent || name == used"),
    swap("name = newName", "if (!fixed):\n    name = newName"),
    swap("activity ComposeGreeting(name) -> greeting", """\
fixed = true
used = name
activity ComposeGreeting(name) -> greeting
sent = true"""),
]
PREVIEWING = [
    add("Greet", """
        state:
            condition composed
        update Preview():
            await composed
        """),
    before("close complete(greeting)", "set composed"),
]
CONFIRMING = [
    add("Greet", """
        state:
            condition confirmed
        signal Confirm():
            set confirmed
        """),
    before("activity ComposeGreeting(name) -> greeting", "await confirmed"),
]
NOTING = [add("Job", """
    signal Note():
        activity Project(jobId)
        ignored += 1
    """)]
OUTPUT = [
    add("Job", """
        state:
            condition over
        update Over():
            await over
        """),
    before("close complete(result)", "set over"),
]
MEASURING = [swap("activity ReadOutput(jobId) -> result", """\
# twfgen: catch missing
activity ReadOutput(jobId) -> output2
if (missing != null):
    close fail(missing)
result = output2.strip()""")]
UNDOING = [
    add("Ticket", """
        state:
            trail = []
        query Previous() -> (string):
            if (len(trail) == 0):
                return ""
            return trail[-1]
        """),
    before("status = moves[move]", "trail.append(status)"),
]
CLEARING = [
    swap("workflow ClearRights(album.artist) -> licence", """\
promise rights <- workflow ClearRights(album.artist)
signal rights.Begin()
await rights -> licence"""),
    add("ClearRights", "signal Begin():\n    pass"),
    before("activity FindLicence(artist) -> licence", "await signal Begin"),
]
ANNOUNCING = [
    swap("# Nobody waits for this, and it outlives the run.", ""),
    swap("detach workflow Announce(album.artist, url)", """\
promise news <- workflow Announce(album.artist, url)
signal news.Go()
await news"""),
    add("Announce", """
        signal Go():
            pass
        update Preview():
            activity NotifyFollowers(artist, "preview")
        """),
    before("activity NotifyFollowers(artist, url)", "await signal Go"),
]

FAULTS = [
    Fault(BROKEN, DESK, "drop a serial", [drop(SERIAL)], RESERVING),
    Fault(BROKEN, DESK, "move a check before a wait", [drop('activity WriteSlip(reader, "renewal") -> slip'), before("renewals += 1", 'activity WriteSlip(reader, "renewal") -> slip')], RENEWING),
    Fault(BROKEN, BILLING, "move a change after a wait", [drop("account.credit -= 5"), after("activity Charge(account.customer, account.card, -5)", "account.credit -= 5")], REFUNDING),
    Fault(BROKEN, BILLING, "let a handler in too early", [swap("raise NotPaidUp", "pass")], REFUNDING),
    Fault(BROKEN, PAYMENT, "move a check before a wait", [before("stage = Step.capturing", "goes = !calledOff"), swap("&& !calledOff):", "&& goes):")], CALLING_OFF),
    Fault(BROKEN, PAYMENT, "let a handler in too late", [swap("if (stage != Step.dispatching):", "if (true):")], CALLING_OFF),
    Fault(BROKEN, WATCHES, "move a change after a wait", [drop("escalated = true"), after("activity Page(Role.manager, site)", "escalated = true")], ESCALATING),
    Fault(BROKEN, WATCHES, "drop a serial", [drop(SERIAL)], PROBING),
    Fault(BROKEN, GREETING, "move a change after a wait", [drop("fixed = true"), after("sent = true", "fixed = true")], FIXING_THE_NAME),

    Fault(LOST, DESK, "move a reading before a wait", [swap("books = append(books, shelfmark)", "earlier = books\nactivity WriteSlip(reader, shelfmark) -> slip\nbooks = append(earlier, shelfmark)")]),
    Fault(LOST, DESK, "drop a serial", [drop(SERIAL)], FINING),
    Fault(LOST, BILLING, "move a reading before a wait", [before("# twfgen: catch refusal CardExpired", "changed = account"), swap("account.card = card", "changed.card = card\naccount = changed")]),
    Fault(LOST, BILLING, "move a reading before a wait", [before("attempts = 0", "left = account.credit - covered"), swap("account.credit -= covered", "account.credit = left")], GIFTING),
    Fault(LOST, GREETING, "write a result back", [before("close complete(greeting)", "name = greeting")]),
    Fault(LOST, WATCHES, "move a reading before a wait", [swap("owner = who", "earlier = owner\nactivity Page(Role.on_call, who)\nowner = earlier + who")]),
    Fault(LOST, JOBS, "move a reading before a wait", [swap("signal Note():", "signal Note():\n    earlier = ignored"), swap("ignored += 1", "ignored = earlier + 1")], NOTING),
    Fault(LOST, TICKETS, "let a handler write what the body holds", [add("Ticket", 'signal Reopen():\n    status = "open"')]),
    Fault(LOST, PAYMENT, "drop a serial", [drop(SERIAL)], REAUTHORISING),

    Fault(STUCK, DESK, "drop a set", [drop("set leaving")], LEAVING),
    Fault(STUCK, DESK, "put a set behind a test that a message spoils", [swap("set leaving", "if (len(books) == 0):\n    set leaving")], LEAVING),
    Fault(STUCK, DEPOT, "drop a set", [drop("set staffed")], OPENING),
    Fault(STUCK, PAYMENT, "drop a set", [drop("set approved")], APPROVING),
    Fault(STUCK, PAYMENT, "wait in a serial turn", [before("signal Review():", SERIAL)], APPROVING),
    Fault(STUCK, WATCHES, "drop a set", [drop("set going # again")], PAUSING),
    Fault(STUCK, GREETING, "move a set after its wait", [drop("set confirmed"), after("await confirmed", "set confirmed")], CONFIRMING),
    Fault(STUCK, ALBUMS, "move a signal after a wait", [drop("signal rights.Begin()"), after("await rights -> licence", "signal rights.Begin()")], CLEARING),
    Fault(STUCK, ALBUMS, "signal on one branch", [swap("signal news.Go()", 'if (url != ""):\n    signal news.Go()')], ANNOUNCING),

    Fault(FAULT, BILLING, "drop a null test", [swap("if (problem == null or attempts == ATTEMPTS):", "if (attempts == ATTEMPTS):")]),
    Fault(FAULT, DESK, "drop a test for an empty list", [never("len(books) == 0")], RETURNING),
    Fault(FAULT, DESK, "move a check before a wait", [drop('activity WriteSlip(reader, "return") -> slip'), before("return books.pop()", 'activity WriteSlip(reader, "return") -> slip')], RETURNING),
    Fault(FAULT, WATCHES, "drop a test for zero", [never("probes == 0")], RATING),
    Fault(FAULT, WATCHES, "drop a null test", [never("outage != null")], REPORTING),
    Fault(FAULT, JOBS, "drop a null test", [never("missing != null")], MEASURING),
    Fault(FAULT, TICKETS, "drop a test for an empty list", [never("len(trail) == 0")], UNDOING),
    Fault(FAULT, ALBUMS, "catch a failure, and go on", [before("activity FindLicence(artist) -> licence", "# twfgen: catch problem"), swap("close complete(licence)", "close complete(licence.upper())")]),

    Fault(UNANSWERED, DESK, "drop a policy", [ABANDON], NEXT_BOOK),
    Fault(UNANSWERED, DEPOT, "drop a set", [drop("set picked")], PICKING),
    Fault(UNANSWERED, PAYMENT, "drop a set", [drop("set settled")], RECEIPT),
    Fault(UNANSWERED, WATCHES, "drop a set", [drop("set settled # taken")], SETTLING),
    Fault(UNANSWERED, WATCHES, "drop a set", [drop("set settled # escalated")], SETTLING),
    Fault(UNANSWERED, WATCHES, "drop a policy", [ABANDON], SNOOZING),
    Fault(UNANSWERED, GREETING, "drop a set", [drop("set composed")], PREVIEWING),
    Fault(UNANSWERED, JOBS, "drop a set", [drop("set over")], OUTPUT),
    Fault(UNANSWERED, ALBUMS, "end without waiting for a child", [swap("await news", "await timer(1m)")], ANNOUNCING),
]
# fmt: on
