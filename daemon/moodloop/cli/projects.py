"""`projects` and `projects merge`."""

import os
from collections import Counter
from typing import Any

import click

from moodloop.cli.options import full_path, home_for_a_person, project_in_words, resolve_scope
from moodloop.cli.output import json_option, print_json, say, short_path
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import count
from moodloop_hook.project import USER_SCOPE


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def projects_command(ctx: click.Context, as_json: bool) -> None:
    """List the projects, or say that two are one.

    \b
    Example:
      moodloop projects
    """
    if ctx.invoked_subcommand:
        return
    from moodloop.store.projects import Projects

    home = Home.from_environment()
    sessions, rules = _sessions_and_rules(home)
    projects = Projects(home)
    rows: list[dict[str, Any]] = []
    for name in sorted(sessions | rules, key=lambda name: (-sessions[name], name)):
        project = projects.named(name)
        places = {"remotes": project.remotes if project else [], "folders": projects.places(name)}
        rows.append({"project": name, **places, "sessions": sessions[name], "rules": rules[name]})
    if as_json:
        print_json(rows)
        return
    if not rows:
        say("No projects yet. `moodloop learn` finds them in your history.")
    for row in rows:
        say(short_path(row["project"]) + ("" if os.path.isdir(row["project"]) else " (gone)"), bold=True)
        facts = [*row["remotes"], count(row["sessions"], "session"), count(row["rules"], "rule")]
        facts += [f"also seen in {short_path(folder)}" for folder in row["folders"] if folder != row["project"]]
        say(" · ".join(facts), "  ", dim=True)


@projects_command.command()
@click.argument("old")
@click.argument("new", required=False)
def merge_command(old: str, new: str | None) -> None:
    """Give the rules, decisions and history of project OLD to NEW.

    Each is a project as `moodloop projects` lists it, or its name. NEW may be any folder, and is this one by default.

    \b
    Example:
      moodloop projects merge ~/code/shop ~/code/storefront
    """
    from moodloop.store.projects import Projects

    home = home_for_a_person()
    sessions, rules = _sessions_and_rules(home)
    old = _find(old, set(sessions | rules))
    if new is None or os.path.isdir(os.path.expanduser(new)):
        new = resolve_scope(full_path(new) if new else "project")
    else:
        new = _find(new, set(sessions | rules))
    if old == new:
        say(f"{short_path(old)} is one project already.")
        return
    projects = Projects(home)
    if part := next(filter(projects.is_subfolder, (old, new)), None):
        raise MoodloopError(f"{short_path(part)} is only a part of a project; edit the `scope` of its rules")
    projects.merge(*(projects.named(name) or projects.at(name) for name in (old, new)))
    moved = f"{count(rules[old], 'rule')} and {count(sessions[old], 'session')}"
    say(f"{short_path(old)}, with {moved}, is now part of {short_path(new)}.")


def _sessions_and_rules(home: Home) -> tuple[Counter[str], Counter[str]]:
    """How many of each every project has."""
    from moodloop.measure.figures import turns_in
    from moodloop.store.rules import load_rules
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        sessions = {each.session_id: each.project for each in sorted(turns_in(store), key=lambda each: each.times[-1])}
    return Counter(sessions.values()), Counter(r.scope for r in load_rules(home).active if r.scope != USER_SCOPE)


def _find(given: str, names: set[str]) -> str:
    folder = full_path(given)
    if folder in names:
        return folder
    if os.path.isdir(folder) and (name := resolve_scope(folder)) in names:
        return name
    fitting = sorted(name for name in names if os.path.basename(name) == given)
    if len(fitting) > 1:
        raise MoodloopError(f"{given} is the name of more than one project; give its path: {', '.join(fitting)}")
    if not fitting:
        named = project_in_words(given)
        raise MoodloopError(f"{named} is no project that moodloop knows; `moodloop projects` lists them")
    return fitting[0]
