"""Arguments and options that several commands share, and the guard of those that only a person may run."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from typing import Any

import click

from moodloop.errors import MoodloopError
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.home import Home
from moodloop_hook.project import USER_SCOPE, checkout_of, holds_projects

_YEARS = range(1970, 3000)


def home_for_a_person() -> Home:
    """The state folder. Raises MoodloopError if the command is being run in an agent's shell."""
    refuse_agent_shell(click.get_current_context().command_path.removeprefix("moodloop "))
    return Home.from_environment()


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
        return [CompletionItem(id_, help=words.replace("-", " ")) for id_, _, words in names if id_.startswith(begun)]

    return complete


proposal_argument = click.argument("proposal_id", metavar="ID", shell_complete=_ids_in("proposals/*"))
undecided_argument = click.argument(
    "proposal_id", metavar="ID", shell_complete=_ids_in("proposals/pending", "proposals/deferred")
)
rule_argument = click.argument("rule_id", metavar="RULE", shell_complete=_ids_in("rules"))
day_option = partial(click.option, type=_Day(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
on_breach_option = click.option(
    "--on-breach",
    type=click.Choice(["count", "remind", "block"], case_sensitive=False),
    help="Only count a breach of its expectation, remind the agent too (the default), or stop the agent.",
)
# For a command that never asks. Scripts pass --yes to it all the same.
ignored_yes_option = click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)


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
