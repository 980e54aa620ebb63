"""The `twfgen` command. Each subcommand imports what it runs, so that it starts quickly."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import click

from twfgen import report
from twfgen.diagnostics import did_you_mean
from twfgen.scenarios.verify.bounds import Bounds
from twfgen.terminal import has_colour, printable, progress_line, show_diagnostics

if TYPE_CHECKING:
    from twfgen.project.result import Result

# twfgen says itself what is wrong with a path.
_PATH = click.Path(readable=False)
_package = click.option(
    "--package", metavar="NAME", help="The Python package. The project remembers it."
)
_strict = click.option("--strict", is_flag=True, help="Treat warnings as errors.")
_json = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON on standard output."
)
_number = click.argument("number", type=click.IntRange(min=1), metavar="N")
_out = click.argument("out", required=False, type=_PATH)


def _bound(
    name: str, meaning: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    default = getattr(Bounds(), name)
    is_a_count = name != "seconds"
    kind = click.IntRange(min=1) if is_a_count else click.FloatRange(0, min_open=True)
    return click.option(
        f"--{name}",
        type=kind,
        default=default,
        metavar="N",
        show_default=True,
        help=meaning,
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="twfgen", prog_name="twfgen")
def main() -> None:
    """Compile TWF designs to typed, tested Temporal Python projects.

    \b
    Examples:
      twfgen new shop                   start from a sample
      twfgen scaffold orders.twf shop   write or update a project
      twfgen check orders.twf           only look for faults
      twfgen verify orders.twf          try every order of events

    Exit status: 0 fine, 1 the design or project has a problem, 2 wrong usage.
    """


def run() -> None:
    # Python would end by searching all that was loaded for garbage, a tenth of a run.
    atexit.register(gc.freeze)
    main(prog_name="twfgen")


@main.command()
@click.argument("paths", nargs=-1, type=_PATH, metavar="[DESIGN... OUT]")
@_package
@click.option(
    "--check", is_flag=True, help="Write nothing; on drift, show it and exit 1."
)
@click.option(
    "--force",
    is_flag=True,
    help="Overwrite hand edits in generated files, keeping backups.",
)
@_strict
def scaffold_command(
    paths: tuple[str, ...], package: str | None, check: bool, force: bool, strict: bool
) -> None:
    """Write or update a project.

    A DESIGN is a .twf file or a folder of them. What you wrote in the project is kept.

    \b
    Examples:
      twfgen scaffold orders.twf shop
      twfgen scaffold design/ . --package shop   into an existing repo
      twfgen scaffold                            inside a project, by [tool.twfgen]
      twfgen scaffold --check                    in CI
    """
    from twfgen.commands.scaffold import scaffold
    from twfgen.project.config import is_project

    *designs, out = paths or (_project("a DESIGN and OUT"),)
    if out.lower().endswith(".twf") or not (designs or is_project(out)):
        raise click.UsageError("name the DESIGN, and then OUT, the project's folder.")
    with progress_line() as progress:
        result = scaffold(
            designs,
            out,
            package=package,
            check=check,
            force=force,
            strict=strict,
            progress=progress,
        )
    _finish(result)


@main.command()
@click.argument("designs", nargs=-1, type=_PATH, metavar="[DESIGN]...")
@_json
@_strict
def check_command(designs: tuple[str, ...], as_json: bool, strict: bool) -> None:
    """Report what is wrong with a design, and write nothing.

    \b
    Examples:
      twfgen check orders.twf
      twfgen check --json design/
      twfgen check --strict          inside a project
    """
    from twfgen.commands.check import check

    if not designs:
        _project("a DESIGN")
    result = check(designs, strict=strict)
    if as_json:
        click.echo(report.as_json(result.diagnostics))
        sys.exit(0 if result.ok else 1)
    _finish(result)


@main.command()
@click.argument("designs", nargs=-1, type=_PATH, metavar="[DESIGN]...")
def types_command(designs: tuple[str, ...]) -> None:
    """Print the types that a design leaves to inference, as declarations.

    What is declared already is not printed again, so add the output to the file.

    \b
    Examples:
      twfgen types orders.twf >> orders.types
      twfgen types                   inside a project
    """
    from twfgen.commands.types import types

    if not designs:
        _project("a DESIGN")
    result = types(designs)
    # A design is UTF-8, whatever the terminal is.
    click.echo(result.text.encode(), nl=False)
    _finish(result)


@main.command()
@click.argument("designs", nargs=-1, type=_PATH, metavar="[DESIGN]...")
@click.option(
    "--write-tests", is_flag=True, help="Give each finding a test in the project."
)
@_bound("messages", "The most of each signal and update.")
@_bound("passes", "The most passes of a loop.")
@_bound("items", "The most items in a list that comes from outside.")
@_bound("states", "The most states for each workflow.")
@_bound("seconds", "The most processor time for the whole search.")
@_json
def verify_command(
    designs: tuple[str, ...], write_tests: bool, as_json: bool, **bounds: Any
) -> None:
    """Try every order of events, and report the races that show.

    It finds broken invariants, lost updates, deadlocks, nulls that the design computes
    with, and updates that get no answer. It needs no server. Hitting a bound is no
    finding: the summary names it.

    \b
    Examples:
      twfgen verify orders.twf
      twfgen verify --write-tests            inside a project
      twfgen verify --messages 5 --seconds 60 design/
    """
    from twfgen.commands.verify import verify

    if not designs:
        _project("a DESIGN")
    with progress_line() as progress:
        result = verify(
            designs, bounds=Bounds(**bounds), write_tests=write_tests, progress=progress
        )
    if as_json:
        click.echo(result.json())
    else:
        click.echo(printable(result.errors(has_colour())), nl=False, err=True)
        if result.searches or result.ok:
            click.echo(printable("\n".join(result.summary())))
    sys.exit(0 if result.ok else 1)


@main.command()
@click.argument("directory", type=_PATH, metavar="DIR")
@click.option("--from", "sample", metavar="SAMPLE", help="The sample to start from.")
@_package
@click.option("--no-input", is_flag=True, help="Ask nothing, and use the defaults.")
def new_command(
    directory: str, sample: str | None, package: str | None, no_input: bool
) -> None:
    """Start a project from a sample design.

    \b
    Examples:
      twfgen new shop                             asks which sample
      twfgen new shop --from payment --no-input
    """
    from twfgen.commands.new import new
    from twfgen.commands.running import command
    from twfgen.project.config import default_package, package_name
    from twfgen.project.disk.folder import Folder
    from twfgen.project.new_project import STARTER, require_empty, samples

    with command() as (refusal, _):
        require_empty(Folder(directory))
    if not refusal.ok:
        _finish(refusal)
    known = samples()
    if sample is not None and sample not in known:
        message = f"the samples are {', '.join(known)}"
        raise click.BadParameter(message, param_hint="--from")
    if sample is None and not no_input:
        for name, about in known.items():
            click.echo(f"  {name:12}{about}")
        choice = click.Choice(list(known))
        sample = click.prompt("Sample", STARTER, type=choice, show_choices=False)
    if package is None and not no_input:
        checked = click.types.convert_type(package_name)
        package = click.prompt("Package", default_package(directory), type=checked)
    _finish(new(directory, sample, package=package))


@main.command()
@click.argument("old", required=False, type=_PATH)
@click.argument("new", required=False, type=_PATH)
@_json
def diff_command(old: str | None, new: str | None, as_json: bool) -> None:
    """Say what a design change does to running workflows.

    OLD and NEW are each a file, a folder or a git revision. The exit status is 1 if old
    runs would not replay, or their payloads not load, without a new version.

    \b
    Examples:
      twfgen diff old.twf new.twf
      twfgen diff HEAD design/        the folder as committed, and as it is now
      twfgen diff main:a.twf b.twf
      twfgen diff                     inside a project: since its last release
    """
    from twfgen.commands.diff import diff

    if new is None:
        _project("OLD and NEW")
    difference = diff(old, new)
    show_diagnostics(difference.diagnostics, difference.sources)
    if not difference.diagnostics:
        text = difference.json() + "\n" if as_json else difference.text()
        click.echo(printable(text), nl=False)
    sys.exit(0 if difference.ok else 1)


@main.command()
@_out
def release_command(out: str | None) -> None:
    """Mark what was last scaffolded as deployed.

    From then on, scaffold gives each changed workflow a new version, and open runs
    finish as they began.

    \b
    Examples:
      twfgen release shop
      twfgen release          inside a project
    """
    from twfgen.commands.releases import release

    _finish(release(out or _project()))


@main.command()
@_number
@click.argument("design", type=_PATH)
@_out
@click.option(
    "--copy", is_flag=True, help="Only write the release's design to DESIGN, to edit."
)
def amend_command(number: int, design: str, out: str | None, copy: bool) -> None:
    """Let a fix reach the runs of release N.

    DESIGN is an edited copy of that release's design. The edit may change only options,
    queries, updates and what a new patch guards, and the release's histories must replay.

    \b
    Examples:
      twfgen amend 1 fix.twf shop --copy   write the design of release 1
      twfgen amend 1 fix.twf shop          after editing it
    """
    from twfgen.commands.releases import amend

    _finish(amend(number, design, out or _project(), copy=copy), with_notes=True)


@main.command()
@_number
@_out
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    metavar="NAME",
    help="Look for runs there, not in the design's namespaces. May be repeated.",
)
@click.option("--force", is_flag=True, help="Do not ask the server about open runs.")
def retire_command(
    number: int, out: str | None, namespaces: tuple[str, ...], force: bool
) -> None:
    """Drop support for release N.

    It deletes nothing until the server that TEMPORAL_ADDRESS or the profile names has
    said that no open run is on the release. A closed run of that release stalls if it
    is reset afterwards.

    \b
    Examples:
      twfgen retire 1 shop
      twfgen retire 1 --namespace shop-eu --namespace shop-us
    """
    from twfgen.commands.releases import retire

    result = retire(number, out or _project(), namespaces=namespaces, force=force)
    _finish(result, with_notes=True)


@main.command()
@click.argument("code")
def explain_command(code: str) -> None:
    """Say what a diagnostic's code means, and what to do about it.

    \b
    Examples:
      twfgen explain HOLE
      twfgen explain lost-update
    """
    from twfgen.codes.explaining import explanation
    from twfgen.codes.table import codes

    name = code.upper().replace("-", "_")
    if name not in codes():
        remedy = did_you_mean(name, codes()) or "a diagnostic has it after its severity"
        raise click.UsageError(f"there is no code {code!r}; {remedy}")
    click.echo(explanation(codes()[name]))


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion_command(shell: str) -> None:
    """Print a script that completes twfgen's commands and options.

    \b
    Examples:
      eval "$(twfgen completion bash)"    in ~/.bashrc; likewise for zsh
      twfgen completion fish | source     in config.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(main, {}, "twfgen", "_TWFGEN_COMPLETE", f"{shell}_source")


def _project(instead: str = "the project's folder") -> str:
    """The one around the current folder. `instead` is what the user could have named."""
    from twfgen.project.config import find_project

    if found := find_project():
        return found
    raise click.UsageError(f"name {instead}, or run this inside a project.")


def _finish(result: Result, *, with_notes: bool = False) -> NoReturn:
    """Print a result, and exit with its status.

    `with_notes` prints its notes even if no changes were worked out.
    """
    from twfgen.project.summary import summary

    show_diagnostics(result.diagnostics, result.sources)
    if result.root is not None:
        diff = "" if result.written else result.diff()
        lines = "".join(f"{line}\n" for line in summary(result))
        click.echo(printable(diff + lines), nl=False)
    elif with_notes and result.notes:
        click.echo(printable("\n".join(result.notes)))
    sys.exit(0 if result.ok else 1)
