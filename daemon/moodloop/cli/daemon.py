"""`daemon` and `service`."""

import click

from moodloop.cli.options import home_for_a_person
from moodloop.cli.output import say, short_path
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.home import Home

_OPTIONAL = "The daemon is optional: without it, the hooks start a short-lived worker that does the same work."


@click.command()
def daemon_command() -> None:
    """Run the optional daemon in the foreground.

    It keeps readings current without starting a process for each turn, and also follows hosts that have no hooks.

    \b
    Example:
      moodloop daemon
    """
    from moodloop.service.daemon import Daemon

    Daemon(home_for_a_person()).run()


@click.group()
def service_command() -> None:
    """Run the daemon as a systemd user service.

    \b
    Example:
      moodloop service install
    """


@service_command.command()
def install_command() -> None:
    """Write the user unit, enable it and start it.

    Run it again after moving moodloop or a model's CLI.

    \b
    Example:
      moodloop service install
    """
    from moodloop.service.systemd import UNIT, install_service, unit_path

    started = install_service(home_for_a_person())
    say(f"Wrote {short_path(unit_path())}.")
    if started:
        say("The daemon is running, and starts when you log in.")
    else:
        say("No systemd user manager is running here, so it was not started. Where one runs:")
        say(f"systemctl --user enable --now {UNIT}", "  ")
        say(_OPTIONAL)


@service_command.command()
def status_command() -> None:
    """Say whether the service is installed and running.

    \b
    Example:
      moodloop service status
    """
    from moodloop.service.inbox import daemon_pid
    from moodloop.service.systemd import service_state, unit_path

    pid, installed = daemon_pid(Home.from_environment()), unit_path().exists()
    say(short_path(unit_path()) if installed else "not installed; `moodloop service install` adds it", "Unit     ")
    say(service_state() or "no user manager is running here", "systemd  ")
    say(f"not running. {_OPTIONAL}" if pid is None else f"running (process {pid})", "Daemon   ")


@service_command.command()
def uninstall_command() -> None:
    """Stop the service and remove its unit.

    \b
    Example:
      moodloop service uninstall
    """
    from moodloop.service.systemd import uninstall_service

    refuse_agent_shell("service uninstall")
    say(f"The service is removed. {_OPTIONAL}" if uninstall_service() else "The service is not installed.")
