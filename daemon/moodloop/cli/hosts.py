"""The HOST argument of install, uninstall and export, and what other commands need to know of the hosts."""

from collections.abc import Callable

import click

from moodloop.cli.output import say
from moodloop.hosts import CLIENT_BACKENDS, HOSTS, INSTALL_ORDER, Host, installer, listed, titles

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


def any_connected() -> bool:
    from moodloop.install.changes import is_connected

    return any(is_connected(installer(host).edits()) for host in INSTALL_ORDER)


def say_when_rules_arrive() -> None:
    if any_connected():
        say("Your agents get new rules with their next prompt.")
    else:
        say("No agent is connected yet, so no rule reaches one. Next: `moodloop install`.")
