"""`learn` and `demo`."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.backends import BACKENDS
from moodloop.cli.audit import KNOWS_AUDIT
from moodloop.cli.early import EarlyProposals
from moodloop.cli.hosts import any_connected, with_hosts_in_help
from moodloop.cli.options import applies_in, home_and_config, project_in_words, project_option
from moodloop.cli.output import (
    json_option,
    print_json,
    print_prompts,
    progress_bar,
    say,
    short_path,
    warn,
    warn_of_some,
)
from moodloop.cli.proposals import print_queue
from moodloop.errors import MoodloopError
from moodloop.hosts import titles
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.files import refuse_pipe
from moodloop.store.home import Home
from moodloop.text.formatting import count

if TYPE_CHECKING:
    from moodloop.pipeline import LearnResult
    from moodloop.propose.model_pass.run import ModelPassResult
    from moodloop.store.config import Config
    from moodloop.store.proposal_file import Proposal

_REPORTED_SIGNALS = ("mood", "ratings", "instructions", "quality")
_PROPOSALS_SHOWN = 3  # with more, the best scrolls off a small terminal
_FILES_NAMED = 3


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--model", "backend", type=click.Choice(BACKENDS), help="Have this model read it, for this run.")
@click.option("--no-model", is_flag=True, help="Call no model, and do not offer one.")
@project_option
@click.option("--score-all", is_flag=True, help="Score the edits of old sessions now, not bit by bit.")
@click.option("--dry-run", is_flag=True, help="Store nothing and call no model; print what it would be sent.")
@json_option
@with_hosts_in_help
def learn_command(
    paths: tuple[Path, ...],
    backend: str | None,
    no_model: bool,
    project: str | None,
    score_all: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Read your agents' history and propose rules.

    With no PATH, reads the history of {titles}. A PATH is a transcript, a folder of
    them, PAI's ratings.jsonl, or another machine's state folder, which brings its rules, decisions and deletions
    too. Reading something twice adds nothing.

    Most rules take a model, which is sent your messages, redacted. In a terminal, the first run offers your own
    {clients}. --model uses one for this run, and `backend` under [model] in config.toml for good.

    \b
    Example:
      moodloop learn ~/.claude/projects
    """
    from moodloop.cli.offer import offer_a_model
    from moodloop.pipeline import analyse, find_shared, learn, read_with_model
    from moodloop.store.index import SIGNAL_FILES
    from moodloop.store.proposals import load_proposals

    for path in paths:
        refuse_pipe(path)  # a transcript is read more than once
    home, config = home_and_config(backend, no_model=no_model, dry_run=dry_run)
    if config.analytics is False and not dry_run:  # it records what the person has chosen not to
        refuse_agent_shell("learn")
    wanted = cache(lambda scope: applies_in(scope, project))
    before = {path.name for path in home.proposals.glob("pending/*")}
    shares_checks = find_shared(home, project or ".")
    is_watched = sys.stdout.isatty() and sys.stderr.isatty() and not (as_json or dry_run)
    early = EarlyProposals(home, config, looking=is_watched and not before)
    with progress_bar("Reading") as progress:
        learned = learn(home, config, paths, early.beside(progress), wanted, score_all)
    if project and not (learned.sessions or learned.imported.files or shares_checks):
        named = project_in_words(project)
        raise MoodloopError(f"found no session of the project {named}; give its folder, or its folder's name")
    learned.problems += _unmatched_exclusions(home, config)
    if not (no_model or dry_run or as_json):
        config = offer_a_model(home, config, wanted)
    has_model = config.message_model.backend != "none" and not no_model
    model_pass = None
    if has_model and not dry_run:
        if is_watched:
            found = load_proposals(home, "pending").all
            early.show("Found without a model:", [each.title for each in found if each.path.name not in before])
        label = f"Asking {config.message_model.backend}; a call can take minutes"
        with progress_bar(label, show_pos=True, show_eta=False) as progress:
            model_pass = read_with_model(home, config, asked=True, wanted=wanted, progress=progress)
        learned.problems += model_pass.problems
        learned.waiting = analyse(home, config).waiting
    prompts, drafting = _preview(home, config, wanted) if dry_run and not no_model else ([], [])
    pending = load_proposals(home, "pending")
    new = [proposal for proposal in pending.all if proposal.path.name not in before]

    _warn_of_problems(learned, list(pending.broken.values()))
    if model_pass:
        _warn_of_what_is_left(model_pass)
    if as_json:
        report = {
            "sessions": learned.sessions,
            "added": {name: learned.added[kind] for kind, name in SIGNAL_FILES.items() if name in _REPORTED_SIGNALS},
            "bad_lines": sum(learned.bad_lines.values()),
            "unscored": learned.unscored,
            "sessions_left_to_score": learned.left_to_score,
            "new_proposals": [proposal.id for proposal in new],
            "pending": len(pending.all),
        }
        print_json(report | ({"prompts": prompts, "drafting_prompts": drafting} if dry_run else {}))
    elif dry_run:
        _print_prompts(prompts, drafting, has_model, config.message_model.calls_per_run)
    else:
        _print_summary(home, learned, model_pass, new, len(pending.all))


@click.command()
def demo_command() -> None:
    """Show the whole loop on a synthetic example.

    It runs the real pipeline in a throw-away home, and reads and changes nothing of yours.

    \b
    Example:
      moodloop demo
    """
    from moodloop.cli.demo import run_demo
    from moodloop.cli.screen import paged

    with paged():
        run_demo()


def _mention_audit(home: Home) -> None:
    if not (known := home.cache / KNOWS_AUDIT).exists():
        say("`moodloop audit` shows which of a project's instructions are kept or broken.")
        known.touch(0o600)


def _unmatched_exclusions(home: Home, config: "Config") -> list[str]:
    """A warning for each of `exclude_projects` that names no project. A slip would let one through unnoticed."""
    from moodloop.store.config import names_project
    from moodloop.store.signals import open_store

    if not config.excluded:
        return []
    with open_store(home) as store:
        projects = store.projects.folders()
    unmatched = (entry for entry in config.excluded if not any(names_project(entry, project) for project in projects))
    return [f"exclude_projects: {entry!r} is no project that moodloop knows of" for entry in unmatched]


def _preview(home: Home, config: "Config", wanted: Callable[[str], bool]) -> tuple[list[str], list[str]]:
    """The prompts for reading and for drafting, also with no model: a person decides by them whether to have one."""
    from moodloop.propose.model_pass.run import preview

    if config.uses_a_model and config.message_model.backend == "none":
        return [], []
    planned = preview(home, config, wanted, whole=True)
    return planned.prompts, planned.drafting


def _print_prompts(prompts: list[str], drafting: list[str], has_model: bool, per_run: int) -> None:
    print_prompts("prompt", prompts)
    print_prompts("drafting prompt", drafting)
    if len(prompts) + len(drafting) > per_run:
        say(f"One run sends {per_run:,} of these (calls_per_run), and later runs the rest.")
    if len(prompts) > 1:
        say("A later prompt also gets the rules that the model has worded by then, and repeats some messages above.")
    if drafting:
        say(
            "A drafting prompt also gets the rules that the model words, and is not sent if it has none. A draft may "
            "go back once, with a few of its breaches: a little of your message, the command or file, and the names "
            "of the steps around it."
        )
    if not has_model:
        say("No model is turned on, so `learn` sends nothing anywhere.")
    else:
        say("Nothing was sent." if prompts or drafting else "There is nothing new to send.")


def _warn_of_problems(learned: "LearnResult", broken: list[str]) -> None:
    warn_of_some(learned.problems, always=broken)
    if damaged := [f"{short_path(path)} ({lines:,})" for path, lines in learned.bad_lines.items()]:
        warn(f"skipped {count(sum(learned.bad_lines.values()), 'bad line')} in {_some_of(damaged)}")
    if skipped := [short_path(path) for path in learned.imported.skipped]:
        warn(f"skipped {count(len(skipped), 'file')} with no transcript in it: {_some_of(skipped)}")


def _warn_of_what_is_left(model_pass: "ModelPassResult") -> None:
    left = [f"read {model_pass.left}"] * bool(model_pass.left)
    left += [f"draft expectations for {count(model_pass.drafting.left, 'rule')}"] * bool(model_pass.drafting.left)
    if left:
        warn(f"the model has yet to {', and to '.join(left)}; `moodloop learn` goes on from here")


def _some_of(names: list[str]) -> str:
    more = len(names) - _FILES_NAMED
    return ", ".join(names[:_FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _print_summary(
    home: Home, learned: "LearnResult", model_pass: "ModelPassResult | None", new: "list[Proposal]", pending: int
) -> None:
    from moodloop.store.records import Instruction, Rating, Reading, Signal

    imported, files = learned.imported, len(learned.imported.files)
    if not (learned.sessions or files or imported.state_folders or pending):
        say(f"Found no sessions of {titles('or')} to learn from yet.")
        say("`moodloop demo` shows what moodloop does, on an example. If your history is somewhere unusual, name it:")
        say("moodloop learn PATH", "  ")
        return
    sources = [count(learned.sessions, "session")] * bool(learned.sessions)
    sources += [count(files, "file of signals", "files of signals")] * bool(files)
    nouns: dict[type[Signal], str] = {Reading: "turn", Rating: "rating", Instruction: "instruction"}
    news = [count(learned.added[kind], noun) for kind, noun in nouns.items() if learned.added[kind]]
    if learned.sessions or files:
        found = f" New: {', '.join(news)}." if news else "" if new else " Nothing new."
        say(f"Read {' and '.join(sources)}.{found}")
    if imported.state_folders:
        arrived = f"{count(imported.rules, 'rule')} approved or retired, {count(imported.decisions, 'other decision')}"
        say(f"From the other machine: {arrived}, {count(imported.deleted, 'signal')} deleted.")
    if model_pass and model_pass.calls:
        say(f"The model read {count(model_pass.messages, 'message')} in {count(model_pass.calls, 'call')}.")
    if model_pass and (drafting := model_pass.drafting).settled:
        rules, calls = count(drafting.settled, "rule"), count(drafting.calls, "call")
        say(f"The model drafted an expectation for {drafting.drafted:,} of {rules}, in {calls}.")
    if learned.unscored and not model_pass:
        say(f"Not rated, being in a language that moodloop does not know: {count(learned.unscored, 'message')}.")
    if left := learned.left_to_score:
        say(f"The edits of {count(left, 'older session')} are not scored yet: `moodloop learn --score-all`.")

    if new:
        say(count(len(new), "new proposal") + (", the best first:" if len(new) > _PROPOSALS_SHOWN else ":"))
        print_queue(new[:_PROPOSALS_SHOWN])
    if pending:
        behind = f", and {learned.waiting:,} more will follow" if learned.waiting else ""
        say(f"{count(pending, 'proposal is', 'proposals are')} pending{behind}. Next: `moodloop review`.")
    else:
        offer = "" if any_connected() else " `moodloop install` keeps watch from now on."
        say(f"No fault repeats often enough for a new proposal.{offer}")
    if learned.sessions:
        _mention_audit(home)
    if not model_pass:
        say("A model would find what you keep asking for in any words: see `learn --help`.", dim=True)
