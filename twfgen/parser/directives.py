"""Reads `# twfgen: ...` comments."""

from collections.abc import Collection

from twfgen.diagnostics import Position, did_you_mean
from twfgen.parser import syntax as s
from twfgen.parser.allowable import ALLOWABLE
from twfgen.parser.lines import Comment, Line
from twfgen.parser.reader import Reader
from twfgen.parser.tokens import tokenize

_FORMS = {
    "allow": "allow CODE",
    "carry": "carry",
    "catch": "catch problem",
    "commit": "commit",
    "compensate": "compensate Activity(arguments)",
    "retry": "retry policy",
}
_PLACES = {
    "allow": "the line that has the warning",
    "carry": "`close continue_as_new`",
    "commit": "a statement of a workflow, or of a signal or an update",
    "catch": "a call, or above the `await` of a promise",
    "compensate": "a call",
    "retry": "a call or an activity's definition",
}


def apply_allows(reader: Reader, line: Line) -> None:
    for comment in [c for c in line.directives if _kind(c) == "allow"]:
        line.directives.remove(comment)
        codes = comment.text.partition("#")[0].replace(",", " ").split()[1:]
        if not codes:
            _malformed(reader, comment)
        for code in codes:
            if code not in ALLOWABLE:
                reader.diagnostics.error(
                    comment.at,
                    "DIRECTIVE_MALFORMED",
                    f"no warning or hint has the code `{code}`",
                    did_you_mean(code, ALLOWABLE) or "errors cannot be allowed",
                )
            for number in range(line.at.line, line.last + 1):
                reader.diagnostics.allow(reader.file, number, code)


def take(reader: Reader, line: Line, kinds: Collection[str]) -> tuple[s.Directive, ...]:
    """Those of the line's directives that may stand there. The rest are left on it."""
    taken: list[s.Directive] = []
    for comment in [c for c in line.directives if _kind(c) in kinds]:
        line.directives.remove(comment)
        directive = _read(reader, comment)
        if directive is None:
            _malformed(reader, comment)
        elif directive.kind != "compensate" and any(
            other.kind == directive.kind for other in taken
        ):
            reader.diagnostics.error(
                comment.at,
                "DIRECTIVE_MISPLACED",
                f"this line already has a `{directive.kind}` directive",
                "keep one of them",
            )
        else:
            taken.append(directive)
    return tuple(taken)


def take_word(reader: Reader, line: Line, kind: str) -> bool:
    """Whether a directive that is a single word stands above the line."""
    found = [comment for comment in line.directives if _kind(comment) == kind]
    for comment in found:
        line.directives.remove(comment)
        if comment.text.partition("#")[0].split() != [kind]:
            _malformed(reader, comment)
    return bool(found)


def report_left_over(reader: Reader, line: Line) -> None:
    for comment in line.directives:
        kind = _kind(comment)
        if kind in _PLACES:
            reader.diagnostics.error(
                comment.at,
                "DIRECTIVE_MISPLACED",
                f"`{kind}` does not apply to the next line",
                f"put it above {_PLACES[kind]}",
            )
        else:
            reader.diagnostics.error(
                comment.at,
                "DIRECTIVE_MALFORMED",
                (
                    f"there is no directive `{kind}`"
                    if kind
                    else "this directive is empty"
                ),
                did_you_mean(kind, _FORMS) or f"use one of {', '.join(_FORMS)}",
            )


def report_stray(reader: Reader, at: Position) -> None:
    reader.diagnostics.error(
        at,
        "DIRECTIVE_MISPLACED",
        "this directive stands above no statement",
        "put it on a line of its own, above the statement and indented like it",
    )


def _kind(comment: Comment) -> str:
    return next(iter(comment.text.split(maxsplit=1)), "")


def _read(reader: Reader, comment: Comment) -> s.Directive | None:
    at = comment.at
    source = reader.diagnostics.sources[at.file][at.line - 1].rstrip()
    tokens = tokenize(comment.text.rjust(len(source)), at.line)
    if tokens[-1][0] == "COMMENT":
        tokens.pop()
    kind, rest = tokens[0][1], tokens[1:]
    if kind == "compensate":
        if len(rest) > 1 and rest[0][1] == "activity" and rest[1][0] == "NAME":
            del rest[0]
        keyword = ("NAME", "activity", at.line, at.column)
        call = reader.attempt("statement", Line(at, ""), [keyword, *rest])
        if call is None or call.bindings:
            return None
        return s.Directive(at, "compensate", call.target)
    if len(rest) != 1 or rest[0][0] != "NAME":
        return None
    name = s.Name(reader.at(rest[0]), rest[0][1])
    return s.Directive(at, "catch" if kind == "catch" else "retry", name)


def _malformed(reader: Reader, comment: Comment) -> None:
    kind = _kind(comment)
    reader.diagnostics.error(
        comment.at,
        "DIRECTIVE_MALFORMED",
        f"this `{kind}` directive cannot be read",
        f"write `# twfgen: {_FORMS[kind]}`",
    )
