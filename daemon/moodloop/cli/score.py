"""`score messages` and `score turns`: the detectors of `learn`, with no state."""

import json
from typing import TYPE_CHECKING, BinaryIO

import click

from moodloop.errors import MoodloopError
from moodloop.store.home import Home

if TYPE_CHECKING:
    from moodloop.store.config import Config

file_argument = click.argument("file", type=click.File("rb"))


@click.group()
def score_command() -> None:
    """Run the detectors on JSONL, storing nothing.

    \b
    Example:
      moodloop score messages messages.jsonl
    """


@score_command.command()
@file_argument
@click.option("--model", is_flag=True, help="Send them to the model of config.toml, which rates them as in `learn`.")
def messages_command(file: BinaryIO, model: bool) -> None:
    """Rate messages.

    In: {id, text, previous}. Out: {id, kind, rating, source, cause}. FILE may be - for standard input.

    \b
    Example:
      echo '{"id":"1","text":"3","previous":"Done."}' | moodloop score messages -
    """
    from moodloop.cli.score_rows import score_messages

    for result in score_messages(file, _config_with_a_model() if model else None):
        click.echo(json.dumps(result))


@score_command.command()
@file_argument
@click.option("--model", is_flag=True, help="Have the model of config.toml review the doubtful ones, as in `learn`.")
@click.option("--expect", metavar="YAML", help="Also test this expectation on each turn.")
def turns_command(file: BinaryIO, model: bool, expect: str | None) -> None:
    """Find faults in turns.

    In: {id, prompt, steps, reply}, where a step is {tool, command, path, old, new, output, text, ok}.
    Out: {id, findings, paradox, self_report, heuristic}. FILE may be - for standard input.
    With --expect, also `expectation`: "kept", "broken", or null if it did not apply.

    \b
    Examples:
      moodloop score turns turns.jsonl
      moodloop score turns --expect "never: {command: '^npm '}" turns.jsonl
    """
    from moodloop.cli.score_rows import score_turns
    from moodloop.sense.pattern_checks import check_expectation
    from moodloop.store.expectations import parse_expectation

    expectation = None if expect is None else parse_expectation(expect)
    if expectation:
        check_expectation(expectation)
    for result in score_turns(file, _config_with_a_model() if model else None, expectation):
        click.echo(json.dumps(result))


def _config_with_a_model() -> "Config":
    from moodloop.store.config import load_config

    home = Home.from_environment()
    config = load_config(home)
    if config.message_model.backend == "none":
        raise MoodloopError(f"no model is set up to read messages; choose a `backend` under [model] in {home.config}")
    return config
