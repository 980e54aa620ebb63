"""Reads `key: value` lines: options, ID schemes and the addresses of sends."""

from datetime import timedelta
from decimal import Decimal
from functools import partial

from twfgen.node import find
from twfgen.parser import strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import BadSyntax
from twfgen.parser.line_parser import attempt, read
from twfgen.parser.lines import LogicalLine


def take_options(owner: LogicalLine, word: str = "options") -> tuple[s.Option, ...]:
    """Reads and removes the block of options that leads the lines under `owner`."""
    if not owner.children or not owner.children[0].is_header(word):
        return ()
    header = owner.children.pop(0)
    owner.absorb(header)
    return read_options(header)


def read_options(header: LogicalLine) -> tuple[s.Option, ...]:
    if len(header.tokens) > 2:
        message = "options cannot share a line with their header"
        remedy = "put each `key: value` on an indented line of its own"
        raise BadSyntax(header.tokens[2].at, message, remedy)
    return tuple(map(_option, header.children))


def _option(line: LogicalLine) -> s.Option:
    if line.is_header("workflow_id"):
        # The resolver refuses this key, which says more than any fault of its value.
        return s.Option(line.at, "workflow_id", s.Constant(line.at, ""))
    key, value = read("setting", line)
    if value is None and line.children:
        return s.Option(line.at, key, read_options(line))
    if value is None:
        raise BadSyntax(line.at, f"`{key}` has no value", f"write `{key}: value`")
    line.expect_no_block()
    queue = _template(value) if key == "task_queue" else None
    if isinstance(queue, s.Template) and walk.operands(queue):
        return s.Option(line.at, key, queue)
    return s.Option(line.at, key, _literal(value))


def _literal(value: s.Expression) -> s.Expression:
    match value:
        case s.Constant() | s.Name():
            return value
        case s.ListOf():
            return s.ListOf(value.at, tuple(map(_literal, value.items)))
        case s.Unary(operator="-", operand=s.Constant(value=number)):
            if isinstance(number, int | Decimal | timedelta):
                return s.Constant(value.at, -number)
    remedy = 'write a string, number, duration or list; a queue may have holes: "q-{job.kind}"'
    raise BadSyntax(value.at, "an option's value cannot be computed", remedy)


def read_id_scheme(line: LogicalLine, workflow: s.Workflow) -> s.Template | None:
    scheme = _id_template(_value(line))
    if isinstance(scheme, s.Template):
        parameters = [parameter.name for parameter in workflow.parameters]
        names = [name.name for name in find(s.Name, scheme)]
        unknown = [name for name in names if name not in parameters]
        if not unknown:
            return scheme
        scheme = f"`{unknown[0]}` is not a parameter of `{workflow.name}`"
    remedy = 'write fixed text and holes that start at a parameter: "order-{order.id}"'
    line.error("ID_SCHEME_MALFORMED", f"this ID scheme is malformed: {scheme}", remedy)
    return None


def read_address(line: LogicalLine, send: s.Send, has_parent: bool) -> None:
    """Reads the `id:` and `run_id:` lines under a send."""
    if line.children:
        # If the address has a fault, a send with none would be reported again.
        send.address = s.Constant(line.at, "")
    for index, child in enumerate(line.children):
        line.absorb(child)
        misplaced = partial(child.error, "ADDRESS_MISPLACED")
        if child.is_header("options"):
            misplaced("a send takes no options", "drop them")
            continue
        if not _is_address(child):
            message = "only `id:` and `run_id:` can stand under a send"
            raise BadSyntax(child.at, message, "line this up with the send")
        value = _value(child)
        if (index, child.word(0)) not in ((0, "id"), (1, "run_id")):
            remedy = "write one `id:`, then at most one `run_id:`"
            misplaced("this line is out of order", remedy)
        elif index == 1 and (send.address == "parent" or not _is_path(value)):
            message = (
                "`run_id:` takes a variable or a field, and cannot follow `parent`"
            )
            misplaced(message, "write `run_id: found.runId`")
        elif index == 1:
            send.run_id = value
        elif isinstance(value, s.Name) and value.name == "parent":
            send.address = "parent"
            if not has_parent:
                remedy = "address the workflow by its ID"
                misplaced("a Nexus operation has no parent", remedy)
        elif _is_path(value):
            send.address = value
        elif isinstance(template := _id_template(value), s.Template):
            send.address = template
        else:
            remedy = 'write a template such as "order-{id}", a variable with the whole ID, or `parent`'
            child.error(
                "ID_VALUE_MALFORMED", f"this ID is malformed: {template}", remedy
            )


def drop_addresses(line: LogicalLine, starts_workflow: bool = False) -> None:
    """Reports and removes `id:` lines under something that is no send."""
    for child in filter(_is_address, line.children):
        if starts_workflow:
            remedy = 'give the workflow an `id_scheme: "name-{parameter}"`'
            child.error(
                "ID_AT_START", "a start cannot choose the workflow's ID", remedy
            )
        else:
            child.error("ADDRESS_MISPLACED", "only a send has an address", "drop it")
    line.children = [child for child in line.children if not _is_address(child)]


def _is_address(line: LogicalLine) -> bool:
    return line.is_header("id") or line.is_header("run_id")


def _value(line: LogicalLine) -> s.Expression | None:
    line.expect_no_block()
    setting: tuple[str, s.Expression | None] | None = attempt("setting", line)
    return setting[1] if setting else None


def _template(value: s.Expression | None) -> s.Template | str:
    """The template that a value spells, or else what is wrong with it."""
    if isinstance(value, s.Constant) and isinstance(value.value, str):
        return strings.template(value.at, value.value)
    return "it is not a quoted string"


def _id_template(value: s.Expression | None) -> s.Template | str:
    template = _template(value)
    if isinstance(template, str) or any(isinstance(p, str) for p in template.parts):
        return template
    return "it has no fixed text"


def _is_path(value: s.Expression | None) -> bool:
    while isinstance(value, s.Field) and not value.is_optional:
        value = value.base
    return isinstance(value, s.Name)
