"""Can every rule and proposal be read, and can every rule reach an agent whole?"""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress

from moodloop.doctor import Diagnosis
from moodloop.errors import MoodloopError
from moodloop.rules.budget import RULE_BUDGET, check_size, fullest, used
from moodloop.rules.triggers import check_trigger
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import Rule, load_rules
from moodloop.text.formatting import count, hidden_characters, scope_name
from moodloop_hook.project import USER_SCOPE, checkout_of, repository_of

_CORRECT_IT = "correct or delete that file"


def check_rules(home: Home) -> list[Diagnosis]:
    projects = Projects(home)
    with suppress(OSError):  # this may be the first that moodloop sees of a project that has moved
        if checkout := checkout_of(os.getcwd()):
            projects.at(repository_of(checkout))
    rules = load_rules(home, projects)
    faults = [*rules.broken.values(), *(f"{rule.path}: {fault}" for rule in rules.active for fault in _faults(rule))]
    found = [Diagnosis("rules", "problem", fault, _CORRECT_IT) for fault in faults]
    found += [*_over_budget(rules.active), *_without_a_project(rules.active, projects)]
    return found or [Diagnosis("rules", "ok", f"{len(rules.active)} in force")]


def check_proposals(home: Home) -> list[Diagnosis]:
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
