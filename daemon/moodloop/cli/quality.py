"""`moodloop quality`: the checks that score the agent's edits, run on whole files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.cli.output import json_option, print_json, say
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import visible

if TYPE_CHECKING:
    from moodloop.quality.files import FileScore


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
@json_option
def quality_command(files: tuple[str, ...], as_json: bool) -> None:
    """Score source files from 0 to 10, and list their violations.

    Reads Python, TypeScript, JavaScript, Go and Rust. The score is advice: a low one is no failure. Limits are set
    under [quality] in config.toml. A FILE of - is read from standard input.

    \b
    Example:
      moodloop quality src/cart.py src/checkout.ts
    """
    from moodloop.quality.files import score_file, score_stream
    from moodloop.store.config import load_config

    settings = load_config(Home.from_environment()).quality
    results, problems = [], []
    for file in files:
        try:
            if file == "-":
                results.append((file, score_stream(sys.stdin.buffer, None, settings)))
            else:
                results.append((file, score_file(Path(file), settings)))
        except MoodloopError as error:
            problems.append(str(error))
    if not as_json:
        for file, result in results:
            _show(file, result)
    elif results:
        print_json([_as_json(file, result) for file, result in results])
    if problems:
        raise MoodloopError("\n".join(problems))


def _as_json(file: str, result: "FileScore") -> dict[str, object]:
    return {
        "file": file,
        "score": result.score,
        "violations": [{"check": violation.check, "line": violation.line} for violation in result.violations],
        "skipped": result.skipped,
    }


def _show(file: str, result: "FileScore") -> None:
    if result.score is None:
        click.echo(f"   -  {visible(file)}" + click.style(f"  skipped: {result.skipped}", dim=True))
        return
    colour = "green" if result.score >= 8 else "yellow" if result.score >= 5 else "red"
    click.echo(f"{click.style(f'{result.score:4.1f}', fg=colour, bold=True)}  {visible(file)}")
    for violation in result.violations:
        say(str(violation), f"      line {violation.line}: ")
