"""The `moodloop` program. A command is a function `NAME_command` in a file here, and an entry in `COMMANDS`.

`--help` and shell completion load the files in `COMMANDS`, so these import anything slow inside a function.
"""

import gc
import importlib
import os
import sys
from contextlib import nullcontext, suppress
from typing import Any

import click

from moodloop.cli.output import complain
from moodloop.cli.screen import paged
from moodloop.errors import MoodloopError
from moodloop_hook import paths

# Heading in --help -> command -> the module that defines it.
COMMANDS = {
    "Find what keeps going wrong": {
        "demo": "learn",
        "audit": "audit",
        "learn": "learn",
        "list": "proposals",
        "show": "proposals",
    },
    "Decide": {
        "review": "decide",
        "approve": "decide",
        "edit": "decide",
        "reject": "decide",
        "defer": "decide",
        "wrong": "wrong",
    },
    "Rules": {"rules": "rules", "why": "why", "retire": "rules", "export": "hosts", "projects": "projects"},
    "See whether they help": {"status": "status", "stats": "stats", "report": "stats"},
    "Look back": {"sessions": "sessions", "tree": "sessions", "complaints": "complaints"},
    "Live in your agent": {
        "install": "hosts",
        "uninstall": "hosts",
        "doctor": "status",
        "mood": "mood",
        "forget": "forget",
    },
    "Second opinions": {"feelings": "feelings", "quality": "quality", "score": "score"},
    "Set up": {"config": "status", "daemon": "daemon", "service": "daemon", "completion": "completion"},
}
_HELP = ["-h", "--help"]
_MODULES = {name: module for group in COMMANDS.values() for name, module in group.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"moodloop.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = [(name, command) for name in names if (command := self.get_command(ctx, name))]
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(10), command.get_short_help_str(64)) for name, command in commands])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0].lower(), _MODULES, n=1, cutoff=0.7):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command. Every expected error ends here, as one message and exit status 1."""
        from moodloop.deliver.refresh import refreshing_prepared

        try:
            with refreshing_prepared():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has left
        except (MoodloopError, OSError) as error:
            complain(_explain(error) if isinstance(error, OSError) else str(error), "Error: ", "red")
            ctx.exit(1)
        finally:
            with suppress(OSError):  # a relative MOODLOOP_HOME in a deleted folder
                paths.keep_out_of_git(paths.home())


def _explain(error: OSError) -> str:
    if isinstance(error.filename, str | bytes):
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the current folder has been deleted; change to another"
    return error.strerror or str(error)


@click.group(cls=LazyGroup, context_settings={"help_option_names": _HELP})
@click.version_option(package_name="moodloop")
def moodloop() -> None:
    """Turn the faults that your coding agent repeats into rules, and see whether they help.

    \b
    Example:
      moodloop learn && moodloop review
    """


def main() -> None:
    # Looking for plugins means reading every installed package's metadata, on every start.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    gc.set_threshold(50_000)  # a long history is many small objects, and few of them are in cycles
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # Python leaves a closed stream as None, and the next file that is opened would get its number.
        stream = getattr(sys, name) or open(os.devnull, mode)  # noqa: SIM115
        if hasattr(stream, "reconfigure"):  # a terminal that cannot show a character is no reason to fail
            stream.reconfigure(errors="replace")
        setattr(sys, name, stream)
    options = [word for word in sys.argv[1:] if word.startswith("-")]
    is_help = options[0] in _HELP if options else not sys.argv[1:]  # after another option, it may be that one's value
    with paged() if is_help else nullcontext():
        moodloop(prog_name="moodloop", color=False if os.environ.get("NO_COLOR") else None)
