"""The `twfgen` command. Each subcommand imports only what it needs."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from twfgen.project.result import Result

_VERSION_COMMANDS = ("diff", "release", "amend", "retire")
_SECONDS_BEFORE_PROGRESS, _SECONDS_BETWEEN_UPDATES = 0.5, 0.05

_package = click.option(
    "--package", metavar="NAME", help="The Python package. The project remembers it."
)
_strict = click.option("--strict", is_flag=True, help="Treat warnings as errors.")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_VERSION_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERSION_COMMANDS:
            return super().get_command(ctx, cmd_name)
        from importlib import import_module

        found: click.Command = getattr(
            import_module("twfgen.versions.commands"), cmd_name
        )
        return found


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="twfgen", prog_name="twfgen")
def main() -> None:
    """Compile TWF designs to typed, tested Temporal Python projects.

    \b
    Examples:
      twfgen new shop                   start from a sample
      twfgen scaffold orders.twf shop   write or update a project
      twfgen check orders.twf           only look for faults

    Exit status: 0 fine, 1 the design or project has a problem, 2 wrong usage.
    """


def run() -> None:
    main(prog_name="twfgen")


@main.command()
@click.argument(
    "paths", nargs=-1, type=click.Path(readable=False), metavar="[DESIGN... OUT]"
)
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
def scaffold(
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
    from twfgen import api
    from twfgen.project.config import find_project, is_project

    *designs, out = paths or (find_project(),)
    if out is None:
        raise click.UsageError("name a DESIGN and OUT, or run this inside a project.")
    if out.lower().endswith(".twf") or not (designs or is_project(out)):
        raise click.UsageError("name the DESIGN, and then OUT, the project's folder.")
    with _progress() as progress:
        result = api.scaffold(
            designs,
            out,
            package=package,
            check=check,
            force=force,
            strict=strict,
            progress=progress,
        )
    finish(result)


@main.command()
@click.argument(
    "designs", nargs=-1, type=click.Path(readable=False), metavar="[DESIGN]..."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON on standard output.")
@_strict
def check(designs: tuple[str, ...], as_json: bool, strict: bool) -> None:
    """Report what is wrong with a design, and write nothing.

    \b
    Examples:
      twfgen check orders.twf
      twfgen check --json design/
      twfgen check --strict          inside a project
    """
    from twfgen import api
    from twfgen.project.config import find_project

    if not designs and find_project() is None:
        raise click.UsageError("name a DESIGN, or run this inside a project.")
    result = api.check(designs, strict=strict)
    if not as_json:
        finish(result)
    else:
        from twfgen import report

        click.echo(report.as_json(result.diagnostics))
        sys.exit(0 if result.ok else 1)


@main.command()
@click.argument("directory", type=click.Path(readable=False), metavar="DIR")
@click.option("--from", "sample", metavar="SAMPLE", help="The sample to start from.")
@_package
@click.option("--no-input", is_flag=True, help="Ask nothing, and use the defaults.")
def new(
    directory: str, sample: str | None, package: str | None, no_input: bool
) -> None:
    """Start a project from a sample design.

    \b
    Examples:
      twfgen new shop                             asks which sample
      twfgen new shop --from payment --no-input
    """
    from twfgen import api
    from twfgen.project import new_project
    from twfgen.project.config import default_package, package_name
    from twfgen.project.disk.folder import Folder

    with api.command() as (refusal, _):
        new_project.require_empty(Folder(directory))
    if not refusal.ok:
        finish(refusal)
    samples = api.samples()
    choice = click.Choice(list(samples))
    if sample is not None and sample not in samples:
        message = f"the samples are {', '.join(samples)}"
        raise click.BadParameter(message, param_hint="--from")
    if sample is None and not no_input:
        for name, about in samples.items():
            click.echo(f"  {name:12}{about}")
        sample = click.prompt(
            "Sample", new_project.STARTER, type=choice, show_choices=False
        )
    if package is None and not no_input:
        checked = click.types.convert_type(package_name)
        package = click.prompt("Package", default_package(directory), type=checked)
    finish(api.new(directory, sample, package=package))


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script that completes twfgen's commands and options.

    \b
    Examples:
      eval "$(twfgen completion bash)"    in ~/.bashrc; likewise for zsh
      twfgen completion fish | source     in config.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(main, {}, "twfgen", "_TWFGEN_COMPLETE", f"{shell}_source")


def finish(result: Result) -> None:
    """Print a result, and exit with its status."""
    if result.diagnostics:
        from twfgen import report

        colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        text = report.render(result.diagnostics, result.sources, colour)
        click.echo(printable(text).rstrip("\n"), err=True)
    if result.root is not None:
        from twfgen.project.summary import summary

        diff = "" if result.written else result.diff()
        click.echo(printable(diff + summary(result)), nl=False)
    sys.exit(0 if result.ok else 1)


def printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """One line on a terminal, from when a run has taken a while until it ends."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    import threading

    steps, done, started = [""], threading.Event(), time.monotonic()

    def show() -> None:
        if done.wait(_SECONDS_BEFORE_PROGRESS):
            return
        while not done.wait(_SECONDS_BETWEEN_UPDATES):
            seconds = time.monotonic() - started
            click.echo(f"\r{steps[-1]} ({seconds:.0f} s)\x1b[K", nl=False, err=True)
        click.echo("\r\x1b[K", nl=False, err=True)

    thread = threading.Thread(target=show)
    thread.start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()
