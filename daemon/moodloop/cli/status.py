"""`status`, `doctor` and `config`."""

import json
from typing import Any

import click

from moodloop.cli.output import json_option, print_json, say, short_path
from moodloop.store.files import markdown_files
from moodloop.store.home import Home
from moodloop.text.formatting import count, visible

_COLOURS = {"ok": None, "warning": "yellow", "problem": "red"}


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
        "quality": "edit",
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
@click.pass_context
def doctor_command(context: click.Context, as_json: bool) -> None:
    """Check that moodloop hears your agents, and say what to fix.

    Exits with status 1 if it finds a problem. A warning does not change the status.

    \b
    Example:
      moodloop doctor --json
    """
    from moodloop.doctor.checks import examine

    rows = examine(Home.from_environment())
    problems, warnings = (sum(row.status == status for row in rows) for status in ("problem", "warning"))
    if as_json:
        print_json([vars(row) for row in rows])
    else:
        widest = max(len(row.name) for row in rows)
        for row in rows:
            lead = f"{row.status:<9}{row.name:<{widest}}  "
            say(row.detail, lead, fg=_COLOURS[row.status])
            if row.fix:
                say(row.fix, "fix: ".rjust(len(lead)), bold=True)
        totals = f"{count(problems, 'problem')}, {count(warnings, 'warning')}."
        say(f"\n{totals if problems or warnings else 'All is well.'}")
    context.exit(1 if problems else 0)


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
    note = "" if home.config.exists() else "\n# It does not exist; these are the defaults."
    click.echo(visible(f"# {home.config}{note}"))
    _print_keys(settings)
    for name, value in settings.items():
        if isinstance(value, dict):
            click.echo(f"\n[{name}]")
            _print_keys(value)


def _print_keys(table: dict[str, Any]) -> None:
    """Prints all but its sections, as TOML. That has no null, so a key with no value is shown as a comment."""
    for key, value in table.items():
        if value is None:
            click.echo(f"# {key} is not set")
        elif not isinstance(value, dict):
            click.echo(f"{key} = {visible(json.dumps(value, ensure_ascii=False))}")
