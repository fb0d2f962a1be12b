"""`status` and `config`."""

import json
from collections.abc import Iterator
from typing import Any

import click

from moodloop.cli.output import json_option, print_json, say, short_path
from moodloop.store.files import markdown_files
from moodloop.store.home import Home
from moodloop.text.formatting import count, visible


@click.command()
@json_option
def status_command(as_json: bool) -> None:
    """Show the daemon, backlog, signals, proposals and rules.

    \b
    Example:
      moodloop status
    """
    status = _status(Home.from_environment())
    if as_json:
        print_json(status)
        return
    daemon, signals = status["daemon"], status["signals"]
    nouns = {
        "mood": "reading",
        "ratings": "rating",
        "instructions": "instruction",
        "matches": "match",
        "quality": "quality score",
    }
    rows = {
        "State": short_path(status["home"]),
        "Daemon": f"running (process {daemon['pid']})" if daemon["running"] else "not running (it is optional)",
        "Backlog": count(status["backlog"], "event") + " to take" if status["backlog"] else "none",
        "Signals": ", ".join(count(signals[name], noun, "matches" * (noun == "match")) for name, noun in nouns.items()),
        "Proposals": ", ".join(f"{number:,} {name}" for name, number in status["proposals"].items()),
        "Rules": f"{status['rules']:,} in force",
        "Analysed": status["last_analysis"][:16].replace("T", " ") if status["last_analysis"] else "never",
    }
    for name, value in rows.items():
        say(value, name.ljust(11))
    if status["bad_lines"]:
        say(f"{count(status['bad_lines'], 'line')} of the signal files; see `moodloop doctor`", "Unreadable ")
    if status["proposals"]["pending"] or not signals["mood"]:
        click.echo()
        say(f"Next: `moodloop {'review' if status['proposals']['pending'] else 'learn'}`.")


def _status(home: Home) -> dict[str, Any]:
    """What `status --json` prints. Files are counted, not parsed, so it needs neither pydantic nor YAML."""
    from moodloop.service.inbox import daemon_pid, waiting_nudges
    from moodloop.store.index import SIGNAL_FILES
    from moodloop.store.outcomes import last_outcome
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        signals = {name: store.count(kind) for kind, name in SIGNAL_FILES.items()}
        bad_lines = sum(map(sum, store.unreadable_lines().values()))
    pid, analysis = daemon_pid(home), last_outcome(home, "analysis")
    statuses = ("pending", "applied", "rejected", "deferred")
    return {
        "home": str(home.root),
        "daemon": {"running": pid is not None, "pid": pid},
        "backlog": len(waiting_nudges(home)),
        "signals": signals,
        "bad_lines": bad_lines,
        "proposals": {status: len(markdown_files(home.proposals / status)) for status in statuses},
        "rules": len(markdown_files(home.rules)),
        "last_analysis": analysis and analysis.when.astimezone().isoformat(timespec="seconds"),
    }


@click.command()
@json_option
def config_command(as_json: bool) -> None:
    """Show the settings in force, and check config.toml.

    \b
    Example:
      moodloop config
    """
    from moodloop.store.config import load_config

    home = Home.from_environment()
    settings = load_config(home).model_dump(mode="json")
    if as_json:
        print_json(settings)
        return
    click.echo(
        visible(f"# {home.config}" + ("" if home.config.exists() else " does not exist; these are the defaults"))
    )
    for line in _toml_lines(settings):
        click.echo(line)


def _toml_lines(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """The table as lines of TOML. That has no null, so a key with no value is shown as a comment."""
    for key, value in table.items():
        if not isinstance(value, dict):
            yield (
                f"# {key} is not set" if value is None else f"{key} = {visible(json.dumps(value, ensure_ascii=False))}"
            )
    for key, value in table.items():
        if isinstance(value, dict):
            yield f"\n[{prefix}{key}]"
            yield from _toml_lines(value, f"{prefix}{key}.")
