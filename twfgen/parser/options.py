"""Reads `key: value` lines: options, ID schemes and the addresses of sends."""

from datetime import timedelta
from decimal import Decimal

from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import strings, walk
from twfgen.parser import syntax as s
from twfgen.parser.errors import ParseError
from twfgen.parser.line_parser import attempt, read
from twfgen.parser.lines import LogicalLine


def expect_no_block(line: LogicalLine) -> None:
    if line.children:
        raise ParseError(
            line.children[0].at,
            "SYNTAX",
            "this line is indented, but the line above it opens no block",
            did_you_mean(line.children[0].word(0), ["options"])
            or "line it up with the line above, or put brackets around a long expression",
        )


def take_options(owner: LogicalLine, word: str = "options") -> tuple[s.Option, ...]:
    """Reads and removes the block of options that leads the lines under `owner`."""
    if not owner.children or not owner.children[0].is_header(word):
        return ()
    header = owner.children.pop(0)
    owner.absorb(header)
    return read_options(header)


def read_options(header: LogicalLine) -> tuple[s.Option, ...]:
    if len(header.tokens) > 2:
        raise ParseError(
            header.tokens[2].at,
            "SYNTAX",
            "options cannot share a line with their header",
            "put each `key: value` on an indented line of its own",
        )
    options = []
    for line in header.children:
        if line.is_header("workflow_id"):
            # The resolver refuses this key, which says more than any fault of its value.
            options.append(s.Option(line.at, "workflow_id", s.Constant(line.at, "")))
            continue
        key, value = read("setting", line)
        if value is not None:
            expect_no_block(line)
            options.append(s.Option(line.at, key, _option_value(key, value)))
        elif line.children:
            options.append(s.Option(line.at, key, read_options(line)))
        else:
            raise ParseError(
                line.at, "SYNTAX", f"`{key}` has no value", f"write `{key}: value`"
            )
    return tuple(options)


def _option_value(key: str, value: s.Expression) -> s.Expression:
    if isinstance(value, s.Constant):
        if key == "task_queue" and isinstance(value.value, str):
            template = strings.template(value.at, value.value)
            if isinstance(template, s.Template) and walk.operands(template):
                return template
        return value
    if isinstance(value, s.Name):
        return value
    if isinstance(value, s.ListOf):
        return s.ListOf(value.at, tuple(_option_value("", v) for v in value.items))
    if isinstance(value, s.Unary) and value.operator == "-":
        number = getattr(value.operand, "value", None)
        if isinstance(number, (int, Decimal, timedelta)):
            return s.Constant(value.at, -number)
    raise ParseError(
        value.at,
        "SYNTAX",
        "an option's value cannot be computed",
        'write a string, number, duration or list; a queue may have holes: "q-{job.kind}"',
    )


def read_id_scheme(
    diagnostics: Diagnostics, line: LogicalLine, workflow: s.Workflow
) -> s.Template | None:
    expect_no_block(line)
    scheme = _id_template(_value(line))
    if isinstance(scheme, s.Template):
        parameters = [parameter.name for parameter in workflow.parameters]
        for hole in walk.operands(scheme):
            root = walk.root(hole)
            if isinstance(root, s.Name) and root.name not in parameters:
                scheme = f"`{root.name}` is not a parameter of `{workflow.name}`"
                break
        else:
            return scheme
    diagnostics.error(
        line.at,
        "ID_SCHEME_MALFORMED",
        f"this ID scheme is malformed: {scheme}",
        'write fixed text and holes that start at a parameter: "order-{order.id}"',
    )
    return None


def read_address(
    diagnostics: Diagnostics, line: LogicalLine, send: s.Send, has_parent: bool
) -> None:
    """Reads the `id:` and `run_id:` lines under a send."""
    error = diagnostics.error
    for index, child in enumerate(line.children):
        line.absorb(child)
        if child.is_header("options"):
            error(child.at, "ADDRESS_MISPLACED", "a send takes no options", "drop them")
            continue
        if not is_address(child):
            raise ParseError(
                child.at,
                "SYNTAX",
                "only `id:` and `run_id:` can stand under a send",
                "line this up with the send",
            )
        expect_no_block(child)
        value = _value(child)
        if index > 1 or child.word(0) != ("id", "run_id")[index]:
            remedy = "write one `id:`, then at most one `run_id:`"
            error(child.at, "ADDRESS_MISPLACED", "this line is out of order", remedy)
        elif index == 0:
            _read_id(diagnostics, child, value, send, has_parent)
        elif send.address == "parent" or not _is_path(value):
            message = (
                "`run_id:` takes a variable or a field, and cannot follow `parent`"
            )
            error(child.at, "ADDRESS_MISPLACED", message, "write `run_id: found.runId`")
        else:
            send.run_id = value
    if line.children and send.address is None:
        # Its fault is reported; a send with no address would be reported again.
        send.address = s.Constant(line.at, "")


def _read_id(
    diagnostics: Diagnostics,
    line: LogicalLine,
    value: s.Expression | None,
    send: s.Send,
    has_parent: bool,
) -> None:
    if isinstance(value, s.Name) and value.name == "parent":
        send.address = "parent"
        if not has_parent:
            diagnostics.error(
                line.at,
                "ADDRESS_MISPLACED",
                "a Nexus operation has no parent",
                "address the workflow by its ID",
            )
    elif _is_path(value):
        send.address = value
    elif isinstance(template := _id_template(value), s.Template):
        send.address = template
    else:
        diagnostics.error(
            line.at,
            "ID_VALUE_MALFORMED",
            f"this ID is malformed: {template}",
            'write a template such as "order-{id}", a variable with the whole ID, or `parent`',
        )


def is_address(line: LogicalLine) -> bool:
    return line.is_header("id") or line.is_header("run_id")


def drop_addresses(
    diagnostics: Diagnostics, line: LogicalLine, starts_workflow: bool
) -> None:
    """Reports and removes `id:` lines under something that is no send."""
    for child in filter(is_address, line.children):
        if starts_workflow:
            diagnostics.error(
                child.at,
                "ID_AT_START",
                "a start cannot choose the workflow's ID",
                'give the workflow an `id_scheme: "name-{parameter}"`',
            )
        else:
            diagnostics.error(
                child.at, "ADDRESS_MISPLACED", "only a send has an address", "drop it"
            )
    line.children = [child for child in line.children if not is_address(child)]


def _value(line: LogicalLine) -> s.Expression | None:
    setting: tuple[str, s.Expression | None] | None = attempt("setting", line)
    return setting[1] if setting else None


def _id_template(value: s.Expression | None) -> s.Template | str:
    if not (isinstance(value, s.Constant) and isinstance(value.value, str)):
        return "it is not a quoted string"
    template = strings.template(value.at, value.value)
    if isinstance(template, s.Template) and len(template.parts) == len(
        walk.operands(template)
    ):
        return "it has no fixed text"
    return template


def _is_path(value: s.Expression | None) -> bool:
    while isinstance(value, s.Field):
        value = value.base
    return isinstance(value, s.Name)
