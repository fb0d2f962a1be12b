"""`moodloop feelings`: asks the lenses."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.backends import BACKENDS
from moodloop.cli.output import json_option, print_json, say, warn
from moodloop.cli.views import print_markdown
from moodloop.errors import MoodloopError
from moodloop.hosts import CLIENT_BACKENDS, listed
from moodloop.store.home import Home
from moodloop.text.formatting import one_line

if TYPE_CHECKING:
    from moodloop.store.config import Config, ModelSettings
    from moodloop.store.proposal_file import Proposal

# How could the rule backfire, whom will it annoy, and is it redundant?
_REVIEW_LENSES = ("fear", "anger", "disgust")

_NO_MODEL = f"""\
the lenses need a model, and none is set up. Add this to {{config}}:

  [model]
  backend = "{BACKENDS[0]}"  # or {", ".join(BACKENDS[1:])}

{listed(CLIENT_BACKENDS, "and")} use that program's own login, and need no key.
[model] also reads all that you say to your agents, to rate it and to word proposals."""


@click.command("feelings")
@click.argument("names", metavar="[LENS]...", nargs=-1)
@click.option("--diff", is_flag=True, help="Review the uncommitted change.")
@click.option("--proposal", "proposal_id", metavar="ID", help="Review a proposed rule.")
@json_option
def feelings_command(names: tuple[str, ...], diff: bool, proposal_id: str | None, as_json: bool) -> None:
    """Ask narrow reviewers about a project, a change or a rule.

    The lenses are joy (missing delight), fear (failures to prevent), anger (friction), disgust (code taste) and
    sadness (failing gently). The default is joy and fear; `all` runs every lens. Each is one call to a model.

    \b
    Example:
      moodloop feelings fear anger --diff
    """
    from moodloop.lenses.prompts import choose_lenses
    from moodloop.store.config import load_config

    home = Home.from_environment()
    try:
        lenses = choose_lenses(home, names)
    except MoodloopError as error:
        raise click.UsageError(one_line(str(error))) from error
    if diff and proposal_id is not None:
        raise click.UsageError("choose either --diff or --proposal")
    settings = _model(home, load_config(home))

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


def feelings_on_proposal(home: Home, config: "Config", proposal: "Proposal") -> str:
    """What the lenses say of a proposal, as Markdown. Raises MoodloopError when there is no model."""
    from moodloop.lenses.prompts import choose_lenses
    from moodloop.lenses.report import as_markdown
    from moodloop.lenses.run import run_lenses
    from moodloop.lenses.subjects import proposed_rule

    lenses = choose_lenses(home, _REVIEW_LENSES)
    return as_markdown(run_lenses(_model(home, config), lenses, proposed_rule(home, proposal)))


def _model(home: Home, config: "Config") -> "ModelSettings":
    """The light model, or else the main one, or else that of the host in which `/feelings` was typed."""
    from moodloop_hook.commands import HOST_VARIABLE, MODEL_VARIABLE

    for settings in (config.light, config.model):
        if settings.backend != "none":
            return settings
    if (host := os.environ.get(HOST_VARIABLE)) in CLIENT_BACKENDS:
        name = os.environ.get(MODEL_VARIABLE, "")
        return config.light.model_copy(update={"backend": host, "name": name, "command": ()})
    raise MoodloopError(_NO_MODEL.format(config=home.config))
