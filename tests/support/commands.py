"""The command line, as data."""

import click

from moodloop.cli import moodloop


def every_command(group=moodloop, prefix=""):
    found, context = {}, click.Context(group)
    for name in group.list_commands(context):
        command = found[prefix + name] = group.get_command(context, name)
        if isinstance(command, click.Group):
            found |= every_command(command, f"{prefix}{name} ")
    return found
