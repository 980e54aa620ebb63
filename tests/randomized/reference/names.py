"""Whose a name is, as far as the text of a design says."""

from functools import cache

from randomized.reference.built_ins import CHANGERS
from randomized.reference.values import HOLE, called
from twfgen.node import find
from twfgen.parser import syntax as s
from twfgen.parser import walk

UNSET, SET, SET_BEFORE_A_WAIT = "unset", "set", "set before a wait"


def _names_in(expressions):
    """The free names, less those of functions."""
    found = set()
    for expression in filter(None, expressions):
        match expression:
            case s.Name():
                found.add(expression.name)
            case s.Constant(value=str(text)) | s.Template(text=text):
                found |= {path.split(".")[0] for path in HOLE.findall(text)}
            case s.Apply():
                found |= _names_in(called(expression)[1])
            case s.Comprehension():
                inner = _names_in([expression.key, expression.value])
                for clause in reversed(expression.clauses):
                    inner |= _names_in(clause.tests)
                    inner -= {each.name for each in clause.names}
                    inner |= _names_in([clause.items])
                found |= inner
            case _:
                found |= _names_in(walk.operands(expression))
    return found


def directive(statement, kind):
    """What a statement's directive of that kind says, or None."""
    directives = getattr(statement, "directives", ())
    return next((each.value for each in directives if each.kind == kind), None)


def has_directive(owner, kind):
    return any(each.kind == kind for each in owner.directives)


def undoing(statement):
    return directive(statement, "compensate") or directive(statement, "finally")


def caught_in(statement):
    """The name that its `catch` binds."""
    caught = directive(statement, "catch")
    return caught and caught.name


def variables_of(loop):
    return [each.name for each in (loop.key, loop.item) if each]


def _inputs(target):
    match target:
        case s.Call():
            return [each.value for each in target.arguments]
        case s.Timer():
            return [target.duration]
        case s.Name():
            return [target]
    return []


def _places(statement):
    return [*getattr(statement, "targets", ()), *getattr(statement, "bindings", ())]


@cache
def reads(statement):
    """The names that a statement's own line reads. Writing to `a.b` reads `a`."""
    read = [place for place in _places(statement) if not isinstance(place, s.Name)]
    match statement:
        case s.Await() | s.Case() | s.Promise():
            read += _inputs(statement.target)
            read += _inputs(undoing(statement))
        case s.Assign() | s.Evaluate():
            read.append(statement.value)
        case s.If() | s.Loop() if statement.condition:
            read.append(statement.condition)
        case s.Switch():
            read.append(statement.subject)
        case s.ForEach():
            read.append(statement.items)
        case s.AwaitAll():
            read.append(directive(statement, "limit"))
        case s.Close() | s.RaiseError():
            read += [each.value for each in statement.arguments]
        case s.Return():
            read += statement.values
    return _names_in(read)


def binds(statement):
    """The names after a line's `->`, and that of its `catch`."""
    places = [*getattr(statement, "bindings", ()), caught_in(statement)]
    return {place.name for place in places if isinstance(place, s.Name)}


@cache
def sets(statement):
    """The names that a line sets, other than from their own old value."""
    match statement:
        case s.Assign():
            named = {each.name for each in statement.targets if type(each) is s.Name}
            return named - reads(statement)
        case s.Promise():
            return {statement.name.name}
        case s.ForEach():
            return set(variables_of(statement))
    return binds(statement)


def anywhere(names_of, block):
    return {name for each in walk.statements(block) for name in names_of(each)}


@cache
def used_by(routine):
    """The names that a routine uses, less a handler's parameters."""
    block = (*getattr(routine, "state", ()), *routine.body)
    used = anywhere(reads, block) | anywhere(sets, block)
    parameters = {each.name for each in routine.parameters}
    return used - parameters if isinstance(routine, s.Handler) else used | parameters


@cache
def read_before_set(block):
    return {n for n in anywhere(reads, block) if UNSET in _Paths(n, block).read_when}


@cache
def of_one_call(handler, workflow):
    """The names that belong to one call of a handler."""
    names = used_by(handler) - read_before_set(handler.body)
    for other in (workflow, *workflow.handlers):
        if other is not handler:
            names -= used_by(other)
    return names | {each.name for each in handler.parameters}


@cache
def temporaries(block):
    """The names that a block can set, then wait, and then read."""
    return {
        name
        for name in anywhere(sets, block)
        if SET_BEFORE_A_WAIT in _Paths(name, block).read_when
    }


@cache
def temporaries_in(together):
    """The temporaries of all the branches of an `await all`."""
    found = set()
    for branch in together.body:
        if isinstance(branch, s.ForEach):
            found |= temporaries(branch.body) - set(variables_of(branch))
        else:
            found |= temporaries((branch,))
    return found


@cache
def only_read(block):
    return anywhere(reads, block) - anywhere(sets, block) - anywhere(_changes, block)


def _changes(statement):
    """The names that a line assigns to, or writes onto."""
    places = _places(statement)
    if isinstance(statement, s.Assign | s.Evaluate):
        for call in find(s.Apply, statement.value):
            name, operands = called(call)
            is_whole_line = (
                isinstance(statement, s.Evaluate) and call is statement.value
            )
            if name == "pop" or (is_whole_line and name in CHANGERS):
                places.append(operands[0])
    return {walk.root(place).name for place in places}


def set_by_awaited_handlers(block, workflow):
    """The names set by handlers whose messages or conditions a block waits for."""
    targets = [getattr(each, "target", None) for each in walk.statements(block)]
    awaited = {each.name for each in targets if isinstance(each, s.Arrival | s.Name)}
    declared = (e for e in find(s.DeclareCondition, workflow) if e.name.name in awaited)
    watched = _names_in(directive(each, "when") for each in declared)
    names = set()
    for handler in workflow.handlers:
        lines = list(walk.statements(handler.body))
        raised = {each.name.name for each in lines if type(each) is s.SetCondition}
        changed = anywhere(_changes, handler.body)
        if awaited & {handler.name, *raised} or watched & changed:
            names |= used_by(handler)
    return names


class _Paths:
    """Follows one name down every path of a block, to find its states when it is read."""

    def __init__(self, name, block):
        self.name, self.read_when = name, set()
        self.left_a_pass = set()
        self.block(block, {UNSET})

    def block(self, block, states):
        for statement in block:
            states = self.statement(statement, states)
        return states

    def read(self, statement, states):
        if self.name in reads(statement):
            self.read_when |= states

    def set(self, statement, states):
        return {SET} if states and self.name in sets(statement) else states

    def wait(self, states):
        return {SET_BEFORE_A_WAIT if each == SET else each for each in states}

    def statement(self, statement, states):
        self.read(statement, states)
        match statement:
            case s.Await():
                return self.set(statement, self.wait(states))
            case s.If():
                then = self.block(statement.then, states)
                return then | self.block(statement.otherwise, states)
            case s.Switch():
                ends = [self.block(case.body, states) for case in statement.cases]
                unmatched = states if statement.cases[-1].values else set()
                return unmatched.union(*ends)
            case s.Loop() | s.ForEach():
                return self.loop(statement, states)
            case s.AwaitOne():
                return self.race(statement, states)
            case s.AwaitAll():
                return self.together(statement, states)
            case s.Break() | s.Continue():
                self.left_a_pass |= states
                return set()
            case s.Close() | s.Return() | s.RaiseError():
                return set()
        return self.set(statement, states)

    def loop(self, loop, states):
        outer, self.left_a_pass = self.left_a_pass, set()
        for _ in range(3):
            ended = self.block(loop.body, self.set(loop, states))
            states = states | ended | self.left_a_pass
        if isinstance(loop, s.Loop):
            self.read(loop, states)
        self.left_a_pass = outer
        return states

    def beside(self, others, states):
        """The states of a name, given statements that run at the same time."""
        is_set = states and self.name in anywhere(sets, others)
        return states | {SET_BEFORE_A_WAIT} if is_set else states

    def race(self, race, states):
        ends = set()
        for case in race.cases:
            others = [each.target for each in race.cases if each is not case]
            blocks = [each for each in others if isinstance(each, s.AwaitAll)]
            ends |= self.case(case, self.beside(blocks, states))
        return ends

    def case(self, case, states):
        if isinstance(case.target, s.AwaitAll):
            return self.statement(case.target, states)
        self.read(case, states)
        return self.block(case.body, self.set(case, self.wait(states)))

    def together(self, block, states):
        at_start, ends = self.wait(states), []
        for branch in block.body:
            others = [each for each in block.body if each is not branch]
            states = self.beside(others, at_start)
            if isinstance(branch, s.ForEach):
                self.read(branch, states)
                ended = self.block(branch.body, self.set(branch, states))
                is_bound = self.name in anywhere(binds, branch.body)
                ends.append({SET} if is_bound else states | self.wait(ended))
            else:
                ends.append(self.wait(self.statement(branch, states)))
        after = set().union(*ends)
        return after if all(UNSET in each for each in ends) else after - {UNSET}
