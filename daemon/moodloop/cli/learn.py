"""`learn`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moodloop.base.files import refuse_pipe
from moodloop.base.home import Home
from moodloop.base.text import count, visible
from moodloop.cli.hosts import any_connected
from moodloop.cli.output import json_option, print_json, say, short_path, warn
from moodloop.cli.views import print_queue

if TYPE_CHECKING:
    from moodloop.base.config import Config
    from moodloop.run.learning import Learned
    from moodloop.store.proposals import Proposal

_PROPOSALS_SHOWN = 5
_FILES_NAMED = 3
_PROBLEMS_SHOWN = 10


@click.command("learn")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Store nothing and call no model; print what it would be sent.")
@json_option
def learn_command(paths: tuple[Path, ...], dry_run: bool, as_json: bool) -> None:
    """Read your agents' history and propose rules.

    With no PATH, reads the history of Claude Code, Codex, Pi and Gemini CLI. A PATH is a transcript, a folder of
    them, another machine's signals/ folder, or PAI's ratings.jsonl. Reading something twice adds nothing.

    \b
    Example:
      moodloop learn ~/.claude/projects
    """
    from moodloop.base.config import load_config
    from moodloop.run.learning import learn
    from moodloop.store.index import SIGNAL_FILES
    from moodloop.store.proposals import load_proposals

    for path in paths:
        refuse_pipe(path)  # a transcript is read more than once
    home = Home.from_environment()
    if dry_run:
        from moodloop.store.scratch import scratch_copy

        home = click.get_current_context().with_resource(scratch_copy(home))
    config = load_config(home)
    before = {path.name for path in home.proposals.glob("pending/*")}
    with _progress_bar() as progress:
        learned = learn(home, config, paths, progress)
    prompts = _consult(home, config, learned, dry_run)
    pending = load_proposals(home, "pending")
    new = [proposal for proposal in pending.all if proposal.path.name not in before]

    _warn_of_problems(learned, list(pending.broken.values()))
    if as_json:
        report = {
            "sessions": learned.sessions,
            "added": {name: learned.added[kind] for kind, name in SIGNAL_FILES.items()},
            "bad_lines": sum(learned.bad_lines.values()),
            "unscored": learned.unscored,
            "new_proposals": [proposal.id for proposal in new],
            "pending": len(pending.all),
        }
        print_json(report | ({"prompts": prompts} if dry_run else {}))
    elif dry_run:
        _print_prompts(prompts, config)
    else:
        print_summary(learned, new, len(pending.all))


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Drawn only on a terminal, and only once there is something to read."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars:
                bar = click.progressbar(length=total, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty())
                bars.append(stack.enter_context(bar))
            bars[0].update(done - bars[0].pos)

        yield progress


def _consult(home: Home, config: "Config", learned: "Learned", dry_run: bool) -> list[str]:
    """Returns the prompts of a dry run."""
    if not (config.uses_a_model or dry_run):
        return []
    from moodloop.run.consult import consult, preview

    if dry_run:
        return preview(home, config)
    say("Asking the model…", err=True)
    learned.problems += consult(home, config, asked=True)
    return []


def _print_prompts(prompts: list[str], config: "Config") -> None:
    for number, prompt in enumerate(prompts, 1):
        click.secho(f"── prompt {number} of {len(prompts)} ──", bold=True)
        click.echo(visible(prompt))
    if not config.uses_a_model:
        say("No model is turned on, so `learn` sends nothing anywhere.")
    else:
        say("Nothing was sent." if prompts else "There is nothing new to send.")


def _warn_of_problems(learned: "Learned", broken: list[str]) -> None:
    problems = list(dict.fromkeys(learned.problems))
    for problem in dict.fromkeys(problems[:_PROBLEMS_SHOWN] + broken):
        warn(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        warn(f"and {count(len(problems) - _PROBLEMS_SHOWN, 'more problem')}")
    if damaged := [f"{short_path(path)} ({lines:,})" for path, lines in learned.bad_lines.items()]:
        warn(f"skipped {count(sum(learned.bad_lines.values()), 'bad line')} in {_some_of(damaged)}")
    if skipped := [short_path(path) for path in learned.skipped]:
        warn(f"skipped {count(len(skipped), 'file')} with no transcript in it: {_some_of(skipped)}")


def _some_of(names: list[str]) -> str:
    more = len(names) - _FILES_NAMED
    return ", ".join(names[:_FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def print_summary(learned: "Learned", new: "list[Proposal]", pending: int) -> None:
    from moodloop.store.records import Instruction, Rating, Reading, Signal

    if not (learned.sessions or learned.imported_files or pending):
        say("Found no sessions of Claude Code, Codex, Pi or Gemini CLI to learn from yet.")
        say("`moodloop demo` shows what moodloop does, on an example. If your history is somewhere unusual, name it:")
        say("moodloop learn PATH", "  ")
        return
    sources = [count(learned.sessions, "session")] * bool(learned.sessions or not learned.imported_files)
    sources += [count(learned.imported_files, "file of signals", "files of signals")] * bool(learned.imported_files)
    nouns: dict[type[Signal], str] = {Reading: "turn", Rating: "rating", Instruction: "possible instruction"}
    news = [count(learned.added[kind], noun) for kind, noun in nouns.items() if learned.added[kind]]
    say(f"Read {' and '.join(sources)}. " + (f"New: {', '.join(news)}." if news else "Nothing new."))
    if learned.unscored:
        say(f"Not rated, being in a language that moodloop does not know: {count(learned.unscored, 'message')}.")

    if new:
        say(count(len(new), "new proposal") + (", the best first:" if len(new) > _PROPOSALS_SHOWN else ":"))
        click.echo()
        print_queue(new[:_PROPOSALS_SHOWN])
    if pending:
        behind = f", and {learned.waiting:,} more will follow" if learned.waiting else ""
        say(f"{count(pending, 'proposal is', 'proposals are')} pending{behind}. Next: `moodloop review`.")
    else:
        offer = "" if any_connected() else " `moodloop install` keeps watch from now on."
        say(f"No fault repeats often enough for a new proposal.{offer}")
