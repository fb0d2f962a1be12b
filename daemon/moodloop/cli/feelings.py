"""`moodloop feelings`: asks the lenses."""

import sys
from pathlib import Path

import click

from moodloop.cli import options
from moodloop.cli.output import json_option, print_json, print_markdown, say, warn
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import one_line


@click.command()
@click.argument("names", metavar="[LENS]...", nargs=-1)
@click.option("--diff", is_flag=True, help="Review the uncommitted change.")
@click.option("--proposal", "proposal_id", metavar="ID", callback=options.proposal_id, help="Review a proposed rule.")
@json_option
def feelings_command(names: tuple[str, ...], diff: bool, proposal_id: str | None, as_json: bool) -> None:
    """Ask narrow reviewers about a project, a change or a rule.

    The lenses are joy (missing delight), fear (failures to prevent), anger (friction), disgust (code taste) and
    sadness (failing gently). The default is joy and fear; `all` runs every lens. Each is one call to a model.

    \b
    Example:
      moodloop feelings fear anger --diff
    """
    from moodloop.lenses.choices import choose_lenses, choose_model

    home = Home.from_environment()
    try:
        lenses = choose_lenses(home, names)
    except MoodloopError as error:
        raise click.UsageError(one_line(str(error))) from error
    if diff and proposal_id is not None:
        raise click.UsageError("choose either --diff or --proposal")
    settings = choose_model(home)

    from moodloop.lenses import report, subjects
    from moodloop.lenses.run import LensRun, run_lenses
    from moodloop.store.proposals import load_proposals

    if proposal_id is not None:
        subject = subjects.proposed_rule(home, load_proposals(home).find(proposal_id))
    else:
        subject = (subjects.uncommitted_change if diff else subjects.project_snapshot)(home, Path.cwd())
    if subject.files or not diff:
        if sys.stderr.isatty():
            say(f"Asking {', '.join(lenses)}…", err=True, dim=True)
        run = run_lenses(settings, lenses, subject)
    else:
        say("There is no uncommitted change to show, so no lens was asked.", err=True)
        run = LensRun(subject)
    if as_json:
        print_json(report.as_data(run))
        for lens, why in run.failed.items():
            warn(f"{lens} failed: {why}")
    else:
        print_markdown(report.as_markdown(run))
    if run.failed and not run.opinions:
        raise MoodloopError("every lens failed")
