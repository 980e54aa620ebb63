"""Hashes of text that a formatter cannot change, and any other edit does."""

import ast
import io
import tokenize
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256

from twfgen.hashing import digest
from twfgen.project.disk import fingerprint_format_1, lock

_LAYOUT_OF = {"json": b" \t\n", "md": b" \t\n-*_\\\"',()"}
# What makes a module of: a module, an indented part of one, a class's heading.
_FRAMES = ("{}", "if True:\n{}", "{} pass\n")
_NOT_PYTHON = (
    SyntaxError,
    tokenize.TokenError,
    ValueError,
    RecursionError,
    MemoryError,
)


def of_file(path: str, text: str) -> str:
    kind = path.rpartition(".")[2]
    if kind == "py":
        return of_python(text)
    content = text.rstrip().encode(errors="surrogateescape")
    return sha256(content.translate(None, _LAYOUT_OF.get(kind, b""))).hexdigest()[:16]


def of_python(text: str) -> str:
    """A hash of the syntax tree and the comments; the exact one if there is no tree."""
    for frame in _FRAMES:
        code = frame.format(text)
        with suppress(*_NOT_PYTHON), warnings.catch_warnings(action="ignore"):
            return digest("\n".join([*_words(ast.parse(code)), *_comments(code)]))
    return digest(text)


def python_matches(text: str, hashes: Collection[str]) -> bool:
    """`hashes` are from a lock file, which may have kept some from format 1."""
    return of_python(text) in hashes or fingerprint_format_1.of_python(text) in hashes


def is_recorded(path: str, text: str, recorded: lock.Lock) -> bool:
    """Whether twfgen generated this text for the file, but for its layout."""
    known = {each for words in recorded.hashes(path, lock.GENERATED) for each in words}
    if digest(text) in known:
        return True
    if path.endswith(".py"):
        return python_matches(text, known)
    return of_file(path, text) in known


def _words(tree: ast.Module) -> Iterator[str]:
    """The tree in prefix order. Unlike `ast.dump`, it is the same in every Python
    version, since it leaves out the empty fields that a new version adds."""
    pending: list[object] = [tree]
    while pending:
        match each := pending.pop():
            case ast.Constant(value):
                yield ascii(value)
            case ast.Expr(ast.Constant(str(docstring))):
                yield ascii("".join(docstring.split()))
            case ast.Delete([ast.Tuple(targets)]):
                pending.append(ast.Delete(targets))
            case ast.AST():
                yield type(each).__name__
                pending.append("end")
                for name, value in ast.iter_fields(each):
                    if value and name != "ctx":
                        pending += (value, name)
            case list():
                imports = [i for i in each if type(i) in (ast.Import, ast.ImportFrom)]
                yield from sorted(name for i in imports for name in _imported(i))
                pending += (item for item in reversed(each) if item not in imports)
            case _:
                yield str(each)


def _imported(statement: ast.Import | ast.ImportFrom) -> list[str]:
    """One word for each name, so that sorting and joining imports change nothing."""
    module = ""
    if isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
    return [f"import {module} {each.name} {each.asname}" for each in statement.names]


def _comments(code: str) -> Iterator[str]:
    # Tokenizing is slow, so it stops where no comment can follow.
    last = code.count("\n", 0, code.rfind("#")) + 1 if "#" in code else 0
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.start[0] > last:
            break
        if token.type == tokenize.COMMENT:
            yield "".join(token.string.split())
