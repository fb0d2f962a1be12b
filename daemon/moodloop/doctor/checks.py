"""Gathers the report, and checks moodloop's own files and jobs."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from moodloop.doctor.diagnosis import Diagnosis, ago, read_trace
from moodloop.doctor.hosts import check_hosts
from moodloop.errors import MoodloopError
from moodloop.model.ask import check_settings
from moodloop.resources import PACKAGE
from moodloop.rules.budget import RULE_BUDGET, check_size, fullest, used
from moodloop.sense.pattern_checks import check_expectation, check_trigger
from moodloop.store.config import Config, load_config
from moodloop.store.cursors import load_cursors
from moodloop.store.files import modified
from moodloop.store.home import Home
from moodloop.store.outcomes import last_outcome
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Reading
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store
from moodloop.text.formatting import count, hidden_characters, scope_name
from moodloop_hook.project import USER_SCOPE, checkout_of, repository_of
from moodloop_hook.trace import last_error_file
from moodloop_hook.worker import is_held

_LITTLE_ROOM_BYTES = 10 * 1024 * 1024
_RECENT = timedelta(days=1)
_RECENT_READINGS = 200
_STUCK = timedelta(minutes=5)
_RUN_BY_HAND = "`moodloop learn` does the same work and shows what goes wrong"
_CORRECT_IT = "correct or delete that file"


def examine(home: Home) -> list[Diagnosis]:
    """The rows of the report. A fault in one part never hides the others."""
    config, config_check = _check_config(home)
    readings, line_checks = _check_store(home)
    return [
        *check_hosts(home, readings if config.mood_tag else []),
        _check_folder(home),
        config_check,
        *line_checks,
        *_check_rules(home),
        *_check_proposals(home),
        *_check_jobs(home),
        *([_check_model(home, config)] if config_check.status == "ok" else []),
    ]


def _check_folder(home: Home) -> Diagnosis:
    existing = next(folder for folder in (home.root, *home.root.parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Diagnosis("state folder", "problem", f"cannot write to {existing}", "allow that, or set MOODLOOP_HOME")
    if shutil.disk_usage(existing).free < _LITTLE_ROOM_BYTES:
        return Diagnosis("state folder", "problem", f"the disk that holds {home.root} is full", "free some space")
    return Diagnosis("state folder", "ok", str(home.root))


def _check_config(home: Home) -> tuple[Config, Diagnosis]:
    try:
        config = load_config(home)
    except MoodloopError as error:
        return Config(), Diagnosis("config", "problem", str(error), "correct it; until then nothing is recorded")
    off = "valid; analytics are off, so no history is kept"
    return config, Diagnosis("config", "ok", off if config.analytics is False else "valid")


def _check_store(home: Home) -> tuple[list[Reading], list[Diagnosis]]:
    """The latest readings, and whether the signals and transcripts could be read."""
    if not home.root.is_dir():  # opening the store would create it
        return [], []
    try:
        with open_store(home) as store:
            return store.latest(Reading, _RECENT_READINGS), list(_check_lines(store))
    except (MoodloopError, OSError) as error:
        return [], [Diagnosis("signals", "problem", str(error), f"make {home.root} readable and writable")]


def _check_lines(store: Store) -> Iterator[Diagnosis]:
    cursors = load_cursors(store)
    if unscored := sum(cursor.unscored for cursor in cursors.values()):
        detail = f"{count(unscored, 'message')} in a language that moodloop cannot rate by itself"
        yield Diagnosis("unscored", "warning", detail, "choose a [model] in config.toml, or type a rating such as 3")
    else:
        yield Diagnosis("unscored", "ok", f"none in {count(len(cursors), 'transcript')}")

    found = []
    if damaged := {path: cursor.bad_lines for path, cursor in cursors.items() if cursor.bad_lines}:
        worst = max(damaged, key=damaged.__getitem__)
        detail = (
            f"{count(sum(damaged.values()), 'line')} skipped in {count(len(damaged), 'transcript')}, most in {worst}"
        )
        found.append((detail, "a crash leaves one or two; if there are many, upgrade moodloop"))
    for path, (bad, newer) in store.unreadable_lines().items():
        if bad:
            found.append((f"{count(bad, 'damaged line')} in {path}", "correct or delete them; the rest is read"))
        if newer:
            found.append((f"{count(newer, 'line')} of a newer format in {path}", "upgrade moodloop"))
    yield from [Diagnosis("bad lines", "warning", *each) for each in found] or [Diagnosis("bad lines", "ok", "none")]


def _check_jobs(home: Home) -> Iterator[Diagnosis]:
    started, installed = modified(home.daemon_lock), modified(PACKAGE / "__init__.py")
    if started and installed and started < installed and is_held(str(home.daemon_lock)):
        fix = "restart it; for the service, run `systemctl --user restart moodloop`"
        yield Diagnosis("daemon", "problem", "running since before moodloop was upgraded", fix)
    nudges = filter(None, map(modified, home.inbox.glob("[!.]*.json")))
    if (oldest := min(nudges, default=None)) and datetime.now(UTC) - oldest > _STUCK:
        yield Diagnosis("worker", "problem", f"a session was reported {ago(oldest)}, and is still unread", _RUN_BY_HAND)
    for job in ("capture", "sweep", "retention", "analysis"):
        outcome = last_outcome(home, job)
        if job == "capture" and outcome and started and outcome.when < started:
            continue  # a daemon reads what was missed when it starts, and only the next turn would say so
        if outcome and outcome.error:
            yield Diagnosis(job, "problem", f"failed {ago(outcome.when)}: {outcome.error}", _RUN_BY_HAND)
        elif job == "analysis":
            yield Diagnosis(job, "ok", f"last run {ago(outcome.when)}" if outcome else "none yet; it follows a session")

    if not (error := read_trace(last_error_file(str(home.root)))):
        yield Diagnosis("hook errors", "ok", "none")
    elif datetime.now(UTC) - error[0] > _RECENT:
        yield Diagnosis("hook errors", "ok", f"none since {ago(error[0])} ({error[1]})")
    else:
        fix = "the next catch-up makes up for one; if they go on, deal with the cause named, or report a bug"
        yield Diagnosis("hook errors", "warning", f"{ago(error[0])}, {error[1]}", fix)


def _check_model(home: Home, config: Config) -> Diagnosis:
    chosen = [settings for settings in (config.model, config.light) if settings.backend != "none"]
    if not chosen:
        return Diagnosis("model", "ok", "none chosen; moodloop works without one")
    fix = f"see to that, or change [model] in {home.config}; until then moodloop works without a model"
    try:
        for settings in chosen:
            check_settings(settings)
    except MoodloopError as error:
        return Diagnosis("model", "problem", str(error), fix)
    outcome = last_outcome(home, "model")
    if outcome and outcome.error:
        return Diagnosis("model", "problem", f"failed {ago(outcome.when)}: {outcome.error}", fix)
    use = f"last used {ago(outcome.when)}" if outcome else "not used yet"
    return Diagnosis("model", "ok", f"{chosen[0].backend}, {use}")


def _check_rules(home: Home) -> list[Diagnosis]:
    projects = Projects(home)
    with suppress(OSError):  # this may be the first that moodloop sees of a project that has moved
        if checkout := checkout_of(os.getcwd()):
            projects.at(repository_of(checkout))
    rules = load_rules(home, projects)
    faults = [*rules.problems, *(f"{rule.path}: {fault}" for rule in rules.active for fault in _faults(rule))]
    found = [Diagnosis("rules", "problem", fault, _CORRECT_IT) for fault in faults]
    found += [*_over_budget(rules.active), *_without_a_project(rules.active, projects)]
    return found or [Diagnosis("rules", "ok", f"{len(rules.active)} in force")]


def _check_proposals(home: Home) -> list[Diagnosis]:
    proposals = load_proposals(home)
    broken = [Diagnosis("proposals", "problem", problem, _CORRECT_IT) for problem in proposals.broken.values()]
    return broken or [Diagnosis("proposals", "ok", f"{len(proposals.having('pending'))} pending")]


def _faults(rule: Rule) -> Iterator[str]:
    """Each thing in the rule that approval would have refused. The file may have been edited since."""
    if hidden := hidden_characters(rule.rule):
        yield f"it holds characters that you cannot see but a model can ({', '.join(hidden)})"
    try:
        check_size(rule.rule)
        if rule.meta.trigger:
            check_trigger(rule.meta.trigger)
        if rule.meta.expect:
            check_expectation(rule.meta.expect)
        elif rule.meta.on_breach == "block" and not rule.unfit:
            yield "it has `on_breach: block` but no `expect`, so it blocks nothing"
    except MoodloopError as error:
        yield str(error)


def _over_budget(rules: list[Rule]) -> Iterator[Diagnosis]:
    sent = fullest(rules, USER_SCOPE)
    if len(sent) > 1 and used(sent) > RULE_BUDGET:
        scope = next((rule.scope for rule in sent if rule.scope != USER_SCOPE), USER_SCOPE)
        detail = f"those for {scope_name(scope)} take {used(sent):,} bytes, and the budget is {RULE_BUDGET:,}"
        yield Diagnosis("rules", "warning", detail, "shorten or retire some; a host takes only so much at once")


def _without_a_project(rules: list[Rule], projects: Projects) -> Iterator[Diagnosis]:
    for scope in sorted({rule.scope for rule in rules} - {USER_SCOPE}):
        if os.path.isdir(scope):
            continue
        ids = [rule.id for rule in rules if rule.scope == scope]
        detail = f"{count(len(ids), 'rule')} ({', '.join(ids)}) can reach no known project: {scope} is gone"
        merge = f"if it has moved, run `moodloop projects merge {shlex.quote(scope)}` in its new folder"
        if projects.is_subfolder(scope):
            merge = f"if that part of the project has moved, correct `scope` with `moodloop edit {ids[0]}`"
        project = projects.named(scope)
        clone = f"any clone of {project.remotes[0]} will get them; otherwise, " if project and project.remotes else ""
        yield Diagnosis("rules", "warning", detail, clone + merge)
