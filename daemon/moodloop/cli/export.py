"""`moodloop export`."""

from pathlib import Path

import click

from moodloop.cli.hosts import hosts_argument
from moodloop.cli.output import say, short_path
from moodloop.hosts import INSTALL_ORDER, Host, detected_hosts
from moodloop.store.home import Home
from moodloop.text.formatting import count
from moodloop_hook.project import checkout_of


@click.command()
@hosts_argument
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="A folder of the project. By default, the current one.",
)
def export_command(hosts: list[Host], project: Path) -> None:
    """Write a project's rules to files that a team can commit.

    The rules go into the instruction files of each HOST; by default, of each one found on this machine. The hook
    then stops sending them there. Rules of user scope stay private. Run it again after approving or retiring a rule.

    \b
    Example:
      moodloop export claude-code codex
    """
    from moodloop.deliver.export import export

    home = Home.from_environment()
    checkout = Path(checkout_of(str(project)) or project)
    exported = export(home, checkout, hosts or detected_hosts() or INSTALL_ORDER)

    for file in exported.written:
        say(f"{'Wrote' if file.exists() else 'Removed'} {file.relative_to(checkout)}")
    if not exported.rules:
        say(f"{short_path(checkout)} has no rules of its own to export. `moodloop rules` shows each rule's scope.")
    elif exported.written:
        say(f"Exported {count(len(exported.rules), 'rule')}. Commit the change to share it.")
    elif not exported.left_out:
        say("The exported rules are up to date.")
    for title, reason in exported.left_out.items():
        say(f"{title} was left out, and still gets the rules from the hook: {reason}.")
