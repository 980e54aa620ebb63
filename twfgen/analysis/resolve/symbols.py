"""What each package declares, and what a possibly qualified name refers to."""

from collections.abc import Iterable
from typing import TypeVar

from twfgen.analysis.design import Design, Hosted, Package
from twfgen.analysis.resolve.context import Resolution
from twfgen.diagnostics import Diagnostics, did_you_mean
from twfgen.parser import syntax as s

D = TypeVar("D", bound=s.Definition | s.Instance | s.Schedule)
Use = s.Call | s.Send | s.Reference | s.Instance

KINDS: dict[type, str] = {
    s.Workflow: "workflow",
    s.Activity: "activity",
    s.Service: "nexus service",
    s.Worker: "worker",
    s.Namespace: "namespace",
}


def first_of_each_name(
    definitions: Iterable[D],
    kind: str,
    diagnostics: Diagnostics,
    remedy: str = "rename or remove one of them",
) -> dict[str, D]:
    named: dict[str, D] = {}
    for definition in definitions:
        first = named.setdefault(definition.name, definition)
        if first is not definition:
            diagnostics.error(
                definition.at,
                f"DUPLICATE_{kind.upper().replace(' ', '_')}",
                f"{kind} `{definition.name}` is already declared at {first.at}",
                remedy,
            )
    return named


def declared(kind: type[D], *packages: Package) -> list[D]:
    every = (each for package in packages for each in package.declared[kind].values())
    return [each for each in every if isinstance(each, kind)]


def declares(package: Package, kind: type, name: str) -> bool:
    """A definition that a syntax error lost counts, as any kind."""
    is_lost = any(name in file.broken for file in package.files)
    return is_lost or name in package.declared[kind]


def look_up(
    resolution: Resolution, user: s.Definition, kind: type[D], use: Use, code: str
) -> D | None:
    """What a name in `user` means. A failure is reported under `code`.

    A routine that names something in an external package gets a stand-in for it.
    """
    design, package = resolution.design, resolution.design.package_of[user]
    home = _home(resolution, package, use)
    name = use.head.name if isinstance(use, s.Send) else use.name
    if isinstance(use, s.Call) and use.service:
        name = use.service
    found: s.Definition | None = None
    if isinstance(home, Package):
        found = home.declared[kind].get(name)
        if not (found or declares(home, kind, name)):
            where = f" in package `{use.qualifier}`" if use.qualifier else ""
            message = f"there is no {KINDS[kind]} `{name}`{where}"
            remedy = _remedy(design, home, kind, name)
            resolution.diagnostics.error(use.at, code, message, remedy)
    elif home is not None and isinstance(user, s.Routine) and issubclass(kind, Hosted):
        made = kind(use.at, name)
        found = resolution.externals.setdefault((package, home, kind, name), made)
        if found is made:
            resolution.enter_stand_in(made, package)
            package.externals.append(made)
    return found if isinstance(found, kind) else None


def _home(resolution: Resolution, package: Package, use: Use) -> Package | str | None:
    qualifier = use.qualifier
    if qualifier in package.imports:
        resolution.unused_imports.pop((package, qualifier), None)
        return package.imports[qualifier]
    if qualifier is None or qualifier == package.clause:
        return package
    namesakes = [p for p in resolution.design.packages if p.clause == qualifier]
    path = (namesakes[0].path or qualifier) if namesakes else f"path/to/{qualifier}"
    resolution.diagnostics.error(
        use.at,
        "QUALIFIED_REF_WITHOUT_IMPORT",
        f"package `{qualifier}` is not imported",
        did_you_mean(qualifier, package.imports) or f'add `import "{path}"`',
    )
    return None


def _remedy(design: Design, home: Package, kind: type, name: str) -> str:
    for other, word in KINDS.items():
        if name in home.declared[other]:
            return f"did you mean `{word} {name}`?"
    for package in design.packages:
        if package.clause and name in package.declared[kind]:
            return f"did you mean `{package.clause}.{name}`?"
    return did_you_mean(name, home.declared[kind]) or f"declare `{KINDS[kind]} {name}`"
