"""The question of the first `learn`, and of `install`: may the person's own client read their history?"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from moodloop.cli.output import say, short_path
from moodloop.errors import MoodloopError
from moodloop.hosts import CLIENT_BACKENDS, HOSTS
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.config import Config, load_config, set_setting
from moodloop.store.cursors import load_cursors
from moodloop.store.home import Home
from moodloop.store.signals import open_store
from moodloop.text.formatting import count, scope_name, tokens

if TYPE_CHECKING:
    from moodloop.propose.model_pass.run import Preview

_RULES_TOKENS = 1000  # what the rules that the model has yet to word, and their breaches, add to a drafting prompt


def offer_a_model(home: Home, config: Config, wanted: Callable[[str], bool]) -> Config:
    """Asks once whether a client may read the history, and returns the settings after the answer."""
    if _is_answered(config) or not _is_a_person_there():
        return config
    from moodloop.propose.model_pass.run import preview

    if not (client := _client(home, config)):
        return config
    backend, payer = client
    offered = config.using(backend)
    if not (planned := preview(home, offered, wanted)).prompts:
        return config
    _explain(home, offered, planned, payer)
    agreed = click.confirm(f"Have {HOSTS[backend].program} read your history?", default=None)
    set_setting(home, "model.backend", backend if agreed else "none")
    if not agreed:
        say(f"You will not be asked again. `moodloop learn --model {backend}` uses it for one run.")
    click.echo()
    return load_config(home)


def offer_after_install(home: Home, config: Config) -> None:
    """Asks the same with no figures, since nothing may have been read yet. Only naming a client turns it on."""
    if _is_answered(config) or not (payers := dict(_payers(config, CLIENT_BACKENDS))):
        return
    say("\nOptional: let a model read your history and word proposals", bold=True)
    say(
        "Most rules take one. It is sent all that you say to your agents and have said in the past, redacted, with a "
        "little of each reply, your instruction files and rules, the names of the agent's commands and of what it "
        "edited, and for the few turns that look faulty or break a rule their commands, error lines and suspect "
        "changes to files. That happens when a session ends, in at most "
        f"{config.model.calls_per_run} calls, and {config.model.calls_per_day} a day. "
        "`moodloop learn --dry-run` shows what would be sent."
    )
    for backend, payer in payers.items():
        say(f"{backend}: paid for by {payer}", "  - ")
    try:
        backend = click.prompt("Use a model?", default="none", type=click.Choice(["none", *payers]))
    except click.Abort:
        backend = "none"
    if backend != "none":
        set_setting(home, "model.backend", backend)
        say(f'Done. To stop, set backend = "none" in {short_path(home.config)}.')


def _is_answered(config: Config) -> bool:
    """Whether config.toml names a `backend`, if only "none"."""
    return config.light_model is not None or "backend" in config.model.model_fields_set


def _is_a_person_there() -> bool:
    with suppress(MoodloopError):
        refuse_agent_shell("learn")
        return sys.stdin.isatty() and sys.stdout.isatty()
    return False


def _client(home: Home, config: Config) -> tuple[str, str] | None:
    """The backend and who pays for it. Of several, the one that has seen most of this history already."""
    with open_store(home) as store:
        sessions = Counter(cursor.host for cursor in load_cursors(store).values() if cursor.has_turns)
    return next(_payers(config, sorted(CLIENT_BACKENDS, key=lambda host: -sessions[host])), None)


def _payers(config: Config, backends: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of these clients that is installed and logged in, and who would pay for its calls."""
    from moodloop.model.ask import payer

    for backend in backends:
        with suppress(MoodloopError):
            yield backend, payer(config.using(backend).model)


def _explain(home: Home, config: Config, planned: "Preview", payer: str) -> None:
    from moodloop.propose.model_pass.drafting_run import CALLS_PER_SCOPE

    settings, plan = config.model, planned.plan
    size = round(sum(map(tokens, planned.prompts)), -3)
    scopes = len(planned.drafting) + (len(planned.drafting) > 1)  # the model may word a rule for every project
    calls = min(CALLS_PER_SCOPE * scopes, settings.calls_per_run - len(planned.prompts))
    each = round(max(map(tokens, planned.drafting), default=0) + _RULES_TOKENS, -3)
    drafting = f", then up to {calls} of about {each:,} to draft the rules' expectations" if calls > 0 else ""
    left = f"; {count(len(plan.left), 'more session')} would follow in later runs" if plan.left else ""
    names = Counter(map(scope_name, plan.projects))
    projects = (short_path(each) if names[scope_name(each)] > 1 else scope_name(each) for each in plan.projects)
    rows = {
        "Client": f"your own `{HOSTS[settings.backend].program}`, with no tools",
        "Projects": ", ".join(projects),
        "Sent": f"{count(planned.messages, 'message')} of yours, redacted, each with a little of the reply before it; "
        "your instruction files and rules; the names of the agent's commands and of what it edited; for the few turns "
        "that look faulty or break a rule, their commands, error lines and suspect changes to files",
        "Size": f"about {size:,} tokens in {count(len(planned.prompts), 'call')}{drafting}{left}",
        "Paid by": payer,
        "Later": "once moodloop is installed, each session end does the same with what is new, in any project, in at "
        f"most {count(settings.calls_per_day, 'call')} a day",
    }
    say("moodloop finds most rules by having a model read what you said to your agents.", bold=True)
    click.echo()
    for name, value in rows.items():
        say(value, name.ljust(10))
    click.echo()
    say(
        "To look first, press Ctrl-C: `moodloop learn --dry-run` prints all that would be sent, and `exclude_projects` "
        f"under [model] in {short_path(home.config)} keeps projects out.",
        dim=True,
    )
