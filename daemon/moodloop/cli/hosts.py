"""The HOST argument of install, uninstall and export, and what other commands need to know of the hosts."""

from typing import TYPE_CHECKING

import click

from moodloop.cli.output import say

if TYPE_CHECKING:
    from moodloop.hosts.registry import Host


def _look_up(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> "list[Host]":
    """A host may also go by the name of its program."""
    from moodloop.hosts.registry import HOSTS

    known = {host.PROGRAM: host for host in HOSTS.values()} | HOSTS
    for name in names:
        if name.lower() not in known:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(HOSTS)}")
    return list(dict.fromkeys(known[name.lower()] for name in names))


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from moodloop.hosts.registry import HOSTS

    return [name for name in HOSTS if name.startswith(typed)]


hosts_argument = click.argument("hosts", nargs=-1, metavar="[HOST]...", callback=_look_up, shell_complete=_complete)


def any_connected() -> bool:
    from moodloop.hosts.registry import HOSTS
    from moodloop.install.changes import is_connected

    return any(is_connected(host.edits()) for host in HOSTS.values())


def say_when_rules_arrive() -> None:
    if any_connected():
        say("Your agents get new rules with their next prompt.")
    else:
        say("No agent is connected yet, so no rule reaches one. Next: `moodloop install`.")
