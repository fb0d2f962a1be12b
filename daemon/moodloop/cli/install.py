"""`moodloop install` and `moodloop uninstall`."""

from typing import TYPE_CHECKING

import click

from moodloop.cli.hosts import HOST_NAMES, hosts_argument, with_hosts_in_help
from moodloop.cli.offer import offer_after_install
from moodloop.cli.output import confirm, say, short_path
from moodloop.errors import MoodloopError
from moodloop.hosts import INSTALL_ORDER, Host, detected_hosts, installer
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.home import Home

if TYPE_CHECKING:
    from moodloop.install.changes import Change
    from moodloop.store.config import Config


@click.command()
@hosts_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask. This never turns on a model.")
@click.option(
    "--analytics/--no-analytics",
    default=None,
    help="Keep a history (the default), or show the footer alone. The choice is remembered.",
)
@with_hosts_in_help
def install_command(hosts: list[Host], yes: bool, analytics: bool | None) -> None:
    """Connect moodloop to your coding agents.

    HOST is {names}; by default, each one found on this machine. Says what will change and what will be recorded, and
    asks first.

    \b
    Example:
      moodloop install claude-code --no-analytics
    """
    from moodloop.install.changes import install
    from moodloop.privacy.analytics import set_analytics
    from moodloop.store.config import load_config

    refuse_agent_shell("install")
    home = Home.from_environment()
    config = load_config(home)
    if not (hosts := hosts or detected_hosts()):
        raise MoodloopError(f"found no coding agent on this machine; name one of {', '.join(HOST_NAMES)}")
    recording = config.analytics is not False if analytics is None else analytics

    plan = _plan(home, hosts)
    if not any(plan.values()) and config.analytics is recording:
        say(f"Already connected to {', '.join(plan)}. Nothing was changed.")
        return
    _show_plan(plan)
    _show_recording(home, config, recording)
    if not yes:
        confirm("\nGo ahead?", default=True)
        plan = _plan(home, hosts)  # a running host may have saved its settings meanwhile

    install(home, [change for changes in plan.values() for change in changes])
    set_analytics(home, on=recording)
    say("\nConnected.", bold=True)
    for host in hosts:
        _show_next_step(host, changed=bool(plan[host.title]))
    say("`moodloop doctor` checks the connection, and `moodloop uninstall` undoes it.")
    if recording and not yes:
        offer_after_install(home, config)


@click.command()
@hosts_argument
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)  # never asks, but scripts pass it as a pair
def uninstall_command(hosts: list[Host]) -> None:
    """Disconnect moodloop, and keep what it has learned.

    Takes out only what install put in, from each HOST or from all of them.

    \b
    Example:
      moodloop uninstall codex
    """
    from moodloop.install.changes import changes_to_uninstall, clear_up_killed_run, uninstall
    from moodloop.service.inbox import daemon_pid
    from moodloop.service.systemd import unit_path

    refuse_agent_shell("uninstall")  # it would take every rule from the agent
    home = Home.from_environment()
    removed, problems = False, []
    for host in hosts or INSTALL_ORDER:
        try:
            edits = installer(host).edits()
            clear_up_killed_run(home, edits)
            changes = changes_to_uninstall(edits)
            uninstall(home, changes)
        except MoodloopError as error:  # one host's broken file is no reason to stay in the others
            problems.append(f"{host.title} is still connected: {error}")
            continue
        if changes:
            removed = True
            say(f"Disconnected from {host.title}.")
    if problems:
        raise MoodloopError("\n".join(problems))
    say(f"Your signals and rules are still in {short_path(home.root)}." if removed else "Nothing was connected.")
    if unit_path().exists():
        say("The service still reads your agents' transcripts. `moodloop service uninstall` stops that.")
    elif pid := daemon_pid(home):
        say(f"The daemon (process {pid}) still reads your agents' transcripts, until you stop it.")


def _plan(home: Home, hosts: list[Host]) -> "dict[str, list[Change]]":
    """The changes that each host needs, by its title."""
    from moodloop.install.changes import changes_to_install, clear_up_killed_run

    try:
        clear_up_killed_run(home, [edit for host in hosts for edit in installer(host).edits()])
        return {host.title: changes_to_install(installer(host).edits()) for host in hosts}
    except MoodloopError as error:
        raise MoodloopError(f"{error}. Nothing was changed.") from error


def _show_plan(plan: "dict[str, list[Change]]") -> None:
    for title, changes in plan.items():
        say(title + ("" if changes else ": already connected"), bold=True)
        for change in changes:
            verb = "update" if change.is_update else "add to" if change.edit.path.exists() else "create"
            say(f"{short_path(change.edit.path)}: {change.edit.what}", f"  {verb} ")


def _show_recording(home: Home, config: "Config", recording: bool) -> None:
    say("\nWhat will be recorded", bold=True)
    if not recording:
        lines = ["No history: you get the footer alone. `moodloop install --analytics` changes that."]
    else:
        lines = [
            "For each turn, mood values and the names of what went wrong; for each edit, the file's name and a "
            "score; your ratings. No replies and no tool output.",
            "The same for the past sessions that your agents still keep.",
        ]
        if config.keep_excerpts:
            lines.append(
                "Up to 300 characters of each complaint, standing order or recurring request, with secrets removed."
            )
        leaves = "is sent only to the model that you chose" if config.uses_a_model else "is sent nowhere"
        lines.append(f"It is kept in {short_path(home.root)}, and {leaves}.")
    if config.mood_tag:
        lines.append("The agent is asked to end each reply with a short mood tag.")
    for line in lines:
        say(line, "  - ")


def _show_next_step(host: Host, changed: bool) -> None:
    from moodloop.install.changes import has_ours

    if changed:
        say(f"{host.title}: {installer(host).NEXT_STEP}", "  - ")
    for problem, fix in installer(host).obstacles():
        say(f"{host.title}: {problem}; {fix}.", "  - ")
    for edit in installer(host).edits():
        if not has_ours(edit):
            say(f"{host.title}: {short_path(edit.path)} is your own, and was left as it is.", "  - ")
