"""`audit`."""

import os
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.backends import BACKENDS
from moodloop.cli.options import all_option, home_and_config
from moodloop.cli.output import complain, json_option, print_json, print_prompts, progress_bar, say, warn
from moodloop.cli.screen import paged
from moodloop.store.home import Home
from moodloop.text.formatting import count, visible

if TYPE_CHECKING:
    from moodloop.audit.results import Audit
    from moodloop.cli.audit_subject import Subject
    from moodloop.store.config import Config

KNOWS_AUDIT = "knows-audit"  # a file in the cache, which keeps `learn` from pointing here again


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@click.option("--project", metavar="PATH", help="Whose history counts: its folder, or its name. By default, this one.")
@all_option("List every line, with its status.")
@click.option("--patch", "as_patch", is_flag=True, help="Print only a patch that deletes the lines that could go.")
@click.option("--model", "backend", type=click.Choice(BACKENDS), help="Have this model read the lines, for this run.")
@click.option("--no-model", is_flag=True, help="Call no model.")
@click.option("--dry-run", is_flag=True, help="Store nothing and call no model; print what it would be sent.")
@json_option
def audit_command(
    paths: tuple[str, ...],
    project: str | None,
    everything: bool,
    as_patch: bool,
    backend: str | None,
    no_model: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Show which of your instructions are kept, broken or dead.

    With no FILE, audits the instruction files that your agents load for the project, against its past sessions. A
    broken line gets a proposal to remind or block on it. The files are never changed.

    With no model, it counts the lines that have a plain form, and finds stale names and literal duplicates. A model
    finds a test for more of them, and conflicts. It is sent each line once, redacted, with the names of the agent's
    commands and files and a few breaches. --model uses one for this run, and `backend` under [model] in config.toml
    for good.

    \b
    Examples:
      moodloop audit
      moodloop audit --patch | git apply
    """
    from moodloop.audit.for_report import LastAudit
    from moodloop.audit.namesakes import open_history
    from moodloop.audit.remedies.proposing import propose_for
    from moodloop.audit.run import audit
    from moodloop.audit.summary import notes_on
    from moodloop.cli.audit_subject import find_subject, why_no_history
    from moodloop.cli.audit_view import as_rows, print_audit
    from moodloop.store.index import AUDITED
    from moodloop.store.signals import open_store

    if as_patch and as_json:
        raise click.UsageError("choose either --patch or --json")
    home, config = home_and_config(backend, no_model=no_model, dry_run=dry_run)
    has_model = config.message_model.backend != "none" and not no_model

    subject = find_subject(home, config, paths, project)
    shared = [] if dry_run else _offer_what_is_shared(home, config, subject)
    if has_model and not dry_run:
        _ask_model(home, config, subject)
    with open_history(home, subject.project, with_namesakes=subject.with_namesakes) as store:
        result = audit(store, config, subject.project, subject.files, subject.folder)
    with open_store(home) as store:
        if result.turns:
            named = [str(file.path) for file in subject.files if paths]
            store.set_note(AUDITED, subject.project, LastAudit(named, subject.with_namesakes))
        proposals = {} if dry_run else propose_for(store, config, result)
    result.notes += shared
    (home.cache / KNOWS_AUDIT).touch(0o600)
    if not result.turns:
        result.notes.insert(0, why_no_history(home, config, subject.project))

    if as_json or as_patch:
        if dry_run and not no_model:
            with redirect_stdout(sys.stderr):
                _print_what_would_be_sent(home, config, subject)
        _note(notes_on(result, subject.files))
        if as_json:
            print_json(as_rows(result, proposals))
        else:
            _print_patch(result)
    else:
        # A suggested command calls no model if this one did not, or its patch could hold other lines.
        again = _command(paths, project, no_model=(no_model or dry_run) and config.uses_a_model)
        with paged():
            print_audit(result, subject.files, proposals, again, everything=everything)
            if result.unread and not has_model:
                say("A model would test more lines and find conflicts: see `moodloop audit --help`.", dim=True)
            if dry_run and not no_model:
                _print_what_would_be_sent(home, config, subject)


def _ask_model(home: Home, config: "Config", subject: "Subject") -> None:
    from moodloop.audit.model.run import ask_about_lines
    from moodloop.store.outcomes import error_message

    label = f"Asking {config.message_model.backend}; a call can take minutes"
    try:
        with progress_bar(label, show_pos=True, show_eta=False) as progress:
            asked = ask_about_lines(home, config, subject.project, subject.files, progress)
    except Exception as error:  # the result without a model must stand, even after a fault of ours
        warn(f"the run with a model failed: {error_message(error)}")
        return
    warn(*dict.fromkeys(asked.problems))
    if asked.left:
        warn(f"the model has yet to read {count(asked.left, 'line')}; the next audit goes on from here")


def _offer_what_is_shared(home: Home, config: "Config", subject: "Subject") -> list[str]:
    """Files the proposals that the repository carries, and returns a note if any are pending."""
    from moodloop.pipeline import offer_shared

    offers = offer_shared(home, config, subject.folder)
    warn(*offers.problems)
    rules = count(len(offers.proposals), "rule that your team shares waits", "rules that your team shares wait")
    return [f"{rules} for your approval: `moodloop review`."] if offers.proposals else []


def _print_what_would_be_sent(home: Home, config: "Config", subject: "Subject") -> None:
    from moodloop.audit.model.run import prompts

    click.echo()
    print_prompts("prompt", texts := prompts(home, config, subject.project, subject.files))
    say("Nothing was sent or stored." if texts else "There is nothing new to send, and nothing was stored.")


def _note(notes: list[str]) -> None:
    for note in notes:
        complain(note, "note: ", "yellow")


def _print_patch(result: "Audit") -> None:
    from moodloop.audit.remedies.patch import removal
    from moodloop.audit.summary import shown
    from moodloop.cli.audit_view import git_apply

    found = removal(result)
    _note(list(map(shown, found.notes)))
    if found.diff and found.folder != Path.cwd():
        _note([f"Apply it with `{' '.join(git_apply(found.folder))}`: elsewhere, git skips files without a word."])
    if not found.diff:
        _note(["The patch is empty: there is no line that it could delete."])
    elif sys.stdout.isatty():
        click.echo(visible(found.diff.decode(errors="replace").replace("\r\n", "\n")), nl=False)
    else:
        click.echo(found.diff, nl=False)


def _command(paths: tuple[str, ...], project: str | None, *, no_model: bool) -> list[str]:
    """This audit, as it would be typed again."""
    files = [shlex.quote(os.path.join(os.curdir, path) if path.startswith("-") else path) for path in paths]
    options = [f"--project {shlex.quote(project)}"] if project else []
    return ["moodloop audit", *files, *options, *["--no-model"] * no_model]
