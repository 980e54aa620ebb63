"""Reads a definition from its line in column 1 and the lines under it."""

from collections.abc import Iterator

from twfgen.parser import directives, keyed
from twfgen.parser import syntax as s
from twfgen.parser.keywords import Body, is_handler
from twfgen.parser.lines import Line
from twfgen.parser.reader import Reader
from twfgen.parser.refusal import Refusal
from twfgen.parser.statements import Place, StatementReader


class DefinitionReader:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._statements = StatementReader(reader)

    def complete(self, line: Line, definition: s.Definition) -> None:
        """Fills in a definition of which only the first line has been read."""
        if isinstance(definition, s.Workflow):
            self._workflow(line, definition)
        elif isinstance(definition, s.Activity):
            self._activity(line, definition)
        elif isinstance(definition, s.Worker):
            definition.entries = tuple(map(self._reference, line.children))
        elif isinstance(definition, s.Namespace):
            definition.instances = tuple(map(self._instance, line.children))
        elif isinstance(definition, s.Service):
            definition.operations = tuple(map(self._operation, line.children))
        definition.notes = line.notes

    def _workflow(self, line: Line, workflow: s.Workflow) -> None:
        handlers = []
        seen: list[str] = []
        for child in line.children:
            word = child.word(0)
            if is_handler(child):
                handlers.append(self._handler(child))
            elif child.is_header("id_scheme"):
                self._id_scheme(child, workflow, first=not seen)
                line.absorb(child)
            elif child.is_header("default_options") and word not in seen:
                workflow.options = keyed.read_options(self._reader, child)
                line.absorb(child)
            elif child.is_header("state") and len(child.tokens) == 2:
                child.hand_down()
                line.above += child.inside
                child.inside = []
                workflow.state += self._statements.body(child, Place("state"))
            else:
                break
            seen.append(word)
        del line.children[: len(seen)]
        workflow.handlers = tuple(handlers)
        self._body(line, workflow, "workflow")

    def _id_scheme(self, line: Line, workflow: s.Workflow, first: bool) -> None:
        if not first:
            self._reader.diagnostics.error(
                line.at,
                "ID_SCHEME_MISPLACED",
                "a workflow has one ID scheme, on its first line",
                "move it up, or drop it",
            )
        scheme = keyed.read_id_scheme(self._reader, line, workflow)
        workflow.id_scheme = workflow.id_scheme or scheme

    def _handler(self, line: Line) -> s.Handler:
        handler: s.Handler = self._reader.read("handler", line)
        if handler.kind == "signal" and handler.results:
            raise Refusal(
                line.at,
                "SYNTAX",
                "a signal has no result",
                "make it an `update`, or drop the `->`",
            )
        handler.options = keyed.take_options(self._reader, line)
        self._body(line, handler, "query" if handler.kind == "query" else "workflow")
        return handler

    def _activity(self, line: Line, activity: s.Activity) -> None:
        activity.directives = directives.take(self._reader, line, ["retry"])
        trailing = []
        if len(line.children) == 1 and line.children[0].is_header("default_options"):
            # Comments after the options are the body, however short.
            trailing, line.children[0].below = line.children[0].below, []
        activity.options = keyed.take_options(self._reader, line, "default_options")
        line.inside += trailing
        activity.pseudocode = tuple(_pseudocode(line, ""))
        self._body(line, activity, "activity")

    def _operation(self, line: Line) -> s.Operation:
        operation: s.Operation = self._reader.read("operation", line)
        if operation.workflow is None:
            self._body(line, operation, "operation")
        else:
            keyed.expect_no_block(line)
        return operation

    def _body(self, line: Line, routine: s.Routine, body: Body) -> None:
        routine.body = self._statements.body(line, Place(body))
        routine.notes = line.notes

    def _reference(self, line: Line) -> s.Reference:
        reference: s.Reference = self._reader.read("worker_entry", line)
        keyed.expect_no_block(line)
        return reference

    def _instance(self, line: Line) -> s.Instance:
        instance: s.Instance = self._reader.read("namespace_entry", line)
        instance.options = keyed.take_options(self._reader, line)
        keyed.expect_no_block(line)
        return instance


def _pseudocode(owner: Line, indent: str) -> Iterator[str]:
    def comments(texts: list[str]) -> Iterator[str]:
        return (f"{indent}# {text}".rstrip() for text in texts)

    yield from comments(owner.inside)
    for line in owner.children:
        yield from comments(line.above)
        beside = "" if line.beside is None else f"  # {line.beside}".rstrip()
        yield indent + line.text + beside
        yield from _pseudocode(line, indent + "    ")
        yield from comments(line.below)
