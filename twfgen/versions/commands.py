"""The commands `diff`, `release`, `amend` and `retire`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from twfgen import cli

if TYPE_CHECKING:
    from twfgen.project.result import Result

_number = click.argument("number", type=click.IntRange(min=1), metavar="N")
_out = click.argument("out", required=False, type=click.Path(readable=False))


@click.command()
@click.argument("old", required=False, type=click.Path(readable=False))
@click.argument("new", required=False, type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON on standard output.")
def diff(old: str | None, new: str | None, as_json: bool) -> None:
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
    from twfgen import api
    from twfgen.project.config import find_project
    from twfgen.project.result import Result

    if new is None and find_project() is None:
        raise click.UsageError("name OLD and NEW, or run this inside a project.")
    difference = api.diff(old, new)
    if difference.diagnostics:
        result = Result()
        result.diagnostics, result.sources = difference.diagnostics, difference.sources
        cli.finish(result)
    text = difference.json() + "\n" if as_json else difference.text()
    click.echo(cli.printable(text), nl=False)
    sys.exit(0 if difference.ok else 1)


@click.command()
@_out
def release(out: str | None) -> None:
    """Mark what was last scaffolded as deployed.

    From then on, scaffold gives each changed workflow a new version, and open runs
    finish as they began.

    \b
    Examples:
      twfgen release shop
      twfgen release          inside a project
    """
    from twfgen import api

    cli.finish(api.release(_project(out)))


@click.command()
@_number
@click.argument("design", type=click.Path(readable=False))
@_out
@click.option(
    "--copy", is_flag=True, help="Only write the release's design to DESIGN, to edit."
)
def amend(number: int, design: str, out: str | None, copy: bool) -> None:
    """Let a fix reach the runs of release N.

    DESIGN is an edited copy of that release's design. The edit may change only options,
    queries, updates and what a new patch guards, and the release's histories must replay.

    \b
    Examples:
      twfgen amend 1 fix.twf shop --copy   write the design of release 1
      twfgen amend 1 fix.twf shop          after editing it
    """
    from twfgen import api

    _finish(api.amend(number, design, _project(out), copy=copy))


@click.command()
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
def retire(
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
    from twfgen import api

    _finish(api.retire(number, _project(out), namespaces=namespaces, force=force))


def _finish(result: Result) -> None:
    """Notes matter here even if nothing was changed."""
    if result.root is None and result.notes:
        click.echo(cli.printable("\n".join(result.notes)))
    cli.finish(result)


def _project(out: str | None) -> str:
    from twfgen.project.config import find_project

    if found := out or find_project():
        return found
    raise click.UsageError("name the project's folder, or run this inside it.")
