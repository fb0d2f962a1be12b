"""Arguments and options that several commands share, and the guard of those that only a person may run."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.output import say, short_path
from moodloop.errors import MoodloopError
from moodloop.rules.guard import agent_variable, refuse_agent_shell
from moodloop.store.home import Home
from moodloop.text.formatting import count, one_line, scope_name
from moodloop_hook.project import USER_SCOPE, checkout_of, holds_projects

if TYPE_CHECKING:
    from moodloop.measure.stats_filter import StatsFilter
    from moodloop.store.config import Config

LISTED = 20  # rows of a list, without --all
_YEARS = range(1970, 3000)


def home_for_a_person() -> Home:
    """The state folder. Raises MoodloopError if the command is being run in an agent's shell."""
    refuse_agent_shell(click.get_current_context().command_path.removeprefix("moodloop "))
    return Home.from_environment()


def home_and_config(backend: str | None, *, no_model: bool, dry_run: bool) -> tuple[Home, "Config"]:
    """The state folder and the settings after --model, which is for a person alone, --no-model and --dry-run."""
    from moodloop.store.config import load_config

    if backend and no_model:
        raise click.UsageError("choose either --model or --no-model")
    context, home = click.get_current_context(), Home.from_environment()
    if dry_run:
        from moodloop.store.temporary_copy import temporary_copy

        home = context.with_resource(temporary_copy(home))
    elif backend:
        refuse_agent_shell(f"{context.info_name} --model")
    return home, load_config(home).using(backend) if backend else load_config(home)


def full_path(typed: str) -> str:
    return os.path.abspath(os.path.expanduser(typed))


class _Day(click.DateTime):
    """A date on which no arithmetic overflows."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        day: datetime = super().convert(value, param, ctx)
        if day.year not in _YEARS:
            self.fail(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}", param, ctx)
        return day


def _ids_in(*folders: str) -> Callable[[click.Context, click.Parameter, str], list[Any]]:
    """Completes ids from file names, which is far quicker than parsing the files."""

    def complete(ctx: click.Context, param: click.Parameter, begun: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        root = Home.from_environment().root
        names = sorted(path.stem.partition("-") for folder in folders for path in root.glob(f"{folder}/*.md"))
        found = {id_: words for id_, _, words in names if id_.startswith(begun)}
        return [CompletionItem(id_, help=words.replace("-", " ")) for id_, words in found.items()]

    return complete


def _explaining(needed: str) -> Callable[[click.Context, click.Parameter, str | None], str | None]:
    """A callback that refuses an id of another kind, saying what it is. An unknown id is left to the command."""

    def check(ctx: click.Context, param: click.Parameter, typed: str | None) -> str | None:
        if not typed or ctx.resilient_parsing or agent_variable():  # an agent gets the refusal, and no advice
            return typed
        from moodloop.cli.ids import document_id

        # With --on-breach, `approve` changes a rule in force.
        takes_both = needed == "either" or (needed == "proposal" and ctx.params.get("on_breach"))
        if takes_both:
            return document_id(Home.from_environment(), typed, "proposal", "rule")
        return document_id(Home.from_environment(), typed, "rule" if needed == "rule" else "proposal")

    return check


proposal_id, rule_id = _explaining("proposal"), _explaining("rule")
complete_document = _ids_in("rules", "proposals/*")
any_id_argument = click.argument("typed", metavar="ID", shell_complete=complete_document)
proposal_argument = click.argument(
    "proposal_id", metavar="ID", callback=_explaining("either"), shell_complete=_ids_in("proposals/*")
)
undecided_argument = click.argument(
    "proposal_id", metavar="ID", callback=proposal_id, shell_complete=_ids_in("proposals/pending", "proposals/deferred")
)
rule_argument = click.argument("rule_id", metavar="RULE", callback=rule_id, shell_complete=_ids_in("rules"))
day_option = partial(click.option, type=_Day(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
since_option = day_option("--since", help="From this day on.")
until_option = day_option("--until", help="Up to and including this day.")
on_breach_option = click.option(
    "--on-breach",
    type=click.Choice(["count", "remind", "block"], case_sensitive=False),
    help="Only count a breach of its expectation, remind the agent too (the default), or stop the agent.",
)
# For a command that never asks. Scripts pass --yes to it all the same.
ignored_yes_option = click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)


def all_option(help_text: str) -> Callable[[Any], Any]:
    return click.option("--all", "everything", is_flag=True, help=help_text)


def say_how_many(listed: int, total: int, noun: str) -> None:
    rest = f"These are the latest {listed} of {total:,}; --all lists every one."
    say(f"\n{rest if listed < total else count(total, noun) + '.'}")


def _look_up_project(ctx: click.Context, param: click.Parameter, project: str | None) -> str | None:
    """Look up the project in the folder at once, so that one which has moved is never loaded under its old name."""
    if project and not ctx.resilient_parsing:
        _scopes_in(full_path(project))
    return project


project_option = click.option(
    "--project",
    metavar="PATH",
    callback=_look_up_project,
    help="Only what applies in this project: its folder, or its name.",
)


def project_in_words(project: str | None) -> str:
    """What was typed for a project, as a message shows it: a name as it is, and a path such as `.` in full."""
    is_path = project and (os.sep in project or project == "~" or os.path.isdir(project))
    return short_path(full_path(project)) if project and is_path else project or ""


def chosen_history(home: Home, project: str | None, since: datetime | None, until: datetime | None) -> "StatsFilter":
    """What --project, --since and --until leave of the history."""
    from moodloop.measure.stats_filter import StatsFilter

    if since and until and since > until:
        raise click.UsageError("--since is later than --until")
    if project and not os.path.isdir(os.path.expanduser(project)):
        _check_is_recorded(home, project)
    covers = cache(lambda scope: applies_in(scope, project)) if project else None
    return StatsFilter(covers, since.date() if since else None, until.date() if until else None)


def _check_is_recorded(home: Home, project: str) -> None:
    from moodloop.measure.figures import turns_by_project
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        recorded = turns_by_project(store)
    if not any(applies_in(each, project) for each in recorded):
        names = one_line(", ".join(sorted(set(map(scope_name, recorded)))), 200) or "none"
        raise MoodloopError(f"{project!r} is neither a folder nor a recorded project (recorded: {names})")


def applies_in(scope: str, project: str | None) -> bool:
    if project is None or scope == USER_SCOPE or project == os.path.basename(scope):
        return True
    folder = full_path(project)
    return scope == folder or (os.path.isdir(folder) and scope in _scopes_in(folder))


@cache
def _scopes_in(folder: str) -> list[str]:
    """The scopes that apply in a folder, its own project first. Only a repository is recorded as lying there."""
    from moodloop.store.projects import Projects

    return Projects(Home.from_environment(), keep=bool(checkout_of(folder))).scopes_at(folder)


def resolve_scope(wanted: str, current: str = USER_SCOPE) -> str:
    """The scope that "user", "project" or a folder means. "project" keeps a `current` scope that is a project."""
    if wanted.lower() == USER_SCOPE:
        return USER_SCOPE
    if wanted.lower() == "project":
        return current if current != USER_SCOPE else _current_project()
    folder = full_path(wanted)
    if not os.path.isdir(folder):
        raise click.BadParameter(f"{wanted!r} is not 'user', 'project' or a folder", param_hint="--scope")
    return _scopes_in(folder)[0]


def _current_project() -> str:
    """The project of the current folder. ~ or ~/code is refused: a rule for it would reach none of its projects."""
    folder = os.getcwd()
    if holds_projects(folder) and not checkout_of(folder):
        raise MoodloopError(f"{folder} is not a project; run this in the project's folder, or use --scope")
    return _scopes_in(folder)[0]


def complete_session(ctx: click.Context, param: click.Parameter, begun: str) -> list[str]:
    from moodloop.store.signals import open_store

    with open_store(Home.from_environment()) as store:
        return store.session_ids(begun)
