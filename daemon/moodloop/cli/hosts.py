"""`install`, `uninstall` and `export`, which each take hosts, and what other commands need to know of those."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.cli.options import home_for_a_person, ignored_yes_option
from moodloop.cli.output import say, short_path, warn
from moodloop.errors import MoodloopError
from moodloop.hosts import CLIENT_BACKENDS, HOSTS, INSTALL_ORDER, Host, detected_hosts, installer, listed, titles
from moodloop.store.home import Home
from moodloop.text.formatting import count
from moodloop_hook.project import checkout_of

if TYPE_CHECKING:
    from moodloop.store.rules import Rule

HOST_NAMES = [host.name for host in INSTALL_ORDER]


def _look_up(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> list[Host]:
    """The hosts that go by these names, or whose programs do."""
    by_name = {host.program: host for host in HOSTS.values()} | HOSTS
    for name in names:
        if name.lower() not in by_name:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(HOST_NAMES)}")
    return list(dict.fromkeys(by_name[name.lower()] for name in names))


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in HOST_NAMES if name.startswith(typed)]


hosts_argument = click.argument("hosts", nargs=-1, metavar="[HOST]...", callback=_look_up, shell_complete=_complete)


def with_hosts_in_help(command: Callable[..., None]) -> Callable[..., None]:
    """Fills in {names}, {titles} and {clients} in a command's docstring."""
    clients = listed([HOSTS[name].program for name in CLIENT_BACKENDS], "or")
    command.__doc__ = str(command.__doc__).format(names=listed(HOST_NAMES, "or"), titles=titles("and"), clients=clients)
    return command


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
    from moodloop.cli.install import run_install

    run_install(home_for_a_person(), hosts, yes, analytics)


@click.command()
@hosts_argument
@ignored_yes_option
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

    home = home_for_a_person()  # it would take every rule from the agent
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
    kept = f"Your rules and all that was recorded stay in {short_path(home.root)}, until you delete that folder."
    say(kept if removed else "Nothing was connected.")
    if unit_path().exists():
        say("The service still reads your agents' transcripts. `moodloop service uninstall` stops that.")
    elif pid := daemon_pid(home):
        say(f"The daemon (process {pid}) still reads your agents' transcripts, until you stop it.")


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

    A rule's trigger and expectation go with it, and a teammate's moodloop offers them as a proposal.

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
    for rule_id, reason in exported.withheld.items():
        warn(f"your team does not get the trigger or expectation of rule {rule_id}: {reason}")
    for rule in exported.with_secrets:
        warn(f"rule {rule.id} seems to hold a secret, and is not exported. To reword it: moodloop edit {rule.id}")


def connected_hosts() -> list[Host]:
    from moodloop.install.changes import is_connected

    return [host for host in INSTALL_ORDER if is_connected(installer(host).edits())]


def any_connected() -> bool:
    return bool(connected_hosts())


def say_when_block_holds(home: Home, rule: "Rule") -> None:
    """Says where a rule that blocks cannot do so yet, and what to do about it. Silent if there is no such place."""
    from moodloop.hosts.blocking import missing_step

    if not rule.blocks:
        return
    if not (hosts := connected_hosts()):
        say("The block cannot take effect until `moodloop install` has connected an agent.")
    for host in hosts:
        missing = missing_step(host, rule)
        for step in [missing] if missing else [f"{problem}; {fix}" for problem, fix in installer(host).obstacles()]:
            say(f"The block cannot take effect in {host.title} yet: {step}.")


def say_when_rules_arrive() -> None:
    if any_connected():
        say("Your agents get new rules with their next prompt.")
    else:
        say("No agent is connected yet, so no rule reaches one. Next: `moodloop install`.")
