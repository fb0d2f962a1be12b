"""`moodloop doctor`."""

from dataclasses import asdict

import click

from moodloop.cli.output import json_option, print_json, say
from moodloop.store.home import Home
from moodloop.text.formatting import count

_COLOURS = {"ok": None, "warning": "yellow", "problem": "red"}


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
    from moodloop.doctor import examine

    rows = examine(Home.from_environment())
    problems, warnings = (sum(row.status == status for row in rows) for status in ("problem", "warning"))
    if as_json:
        print_json([asdict(row) for row in rows])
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
