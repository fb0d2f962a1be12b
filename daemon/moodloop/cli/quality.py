"""`moodloop quality`: the checks that score the agent's edits, run on whole files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.cli.output import json_option, print_json, say
from moodloop.errors import MoodloopError
from moodloop.text.formatting import visible

if TYPE_CHECKING:
    from moodloop.quality.sources import Assessment


@click.command("quality")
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
    from moodloop.quality.sources import assess_file, assess_stream
    from moodloop.store.config import load_config
    from moodloop.store.home import Home

    settings = load_config(Home.from_environment()).quality
    results, problems = [], []
    for file in files:
        try:
            if file == "-":
                results.append((file, assess_stream(sys.stdin.buffer, None, settings)))
            else:
                results.append((file, assess_file(Path(file), settings)))
        except MoodloopError as error:
            problems.append(str(error))
    if not as_json:
        for file, assessment in results:
            _show(file, assessment)
    elif results:
        print_json([_as_json(file, assessment) for file, assessment in results])
    if problems:
        raise MoodloopError("\n".join(problems))


def _as_json(file: str, assessment: "Assessment") -> dict[str, object]:
    return {
        "file": file,
        "score": assessment.score,
        "violations": [{"check": hit.check, "line": hit.line} for hit in assessment.hits],
        "skipped": assessment.skipped,
    }


def _show(file: str, assessment: "Assessment") -> None:
    if assessment.score is None:
        click.echo(f"   -  {visible(file)}" + click.style(f"  skipped: {assessment.skipped}", dim=True))
        return
    colour = "green" if assessment.score >= 8 else "yellow" if assessment.score >= 5 else "red"
    click.echo(f"{click.style(f'{assessment.score:4.1f}', fg=colour, bold=True)}  {visible(file)}")
    for hit in assessment.hits:
        say(str(hit), f"      line {hit.line}: ")
