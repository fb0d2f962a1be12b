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
    from moodloop.doctor.examination import examine

    checks = examine(Home.from_environment())
    problems, warnings = (sum(check.status == status for check in checks) for status in ("problem", "warning"))
    if as_json:
        print_json([asdict(check) for check in checks])
    else:
        widest = max(len(check.name) for check in checks)
        for check in checks:
            lead = f"{check.status:<9}{check.name:<{widest}}  "
            say(check.detail, lead, fg=_COLOURS[check.status])
            if check.fix:
                say(check.fix, "fix: ".rjust(len(lead)), bold=True)
        say(
            f"\n{count(problems, 'problem')}, {count(warnings, 'warning')}."
            if problems or warnings
            else "\nAll is well."
        )
    context.exit(1 if problems else 0)
