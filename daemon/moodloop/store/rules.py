"""Rules: the text that a person approved, one Markdown file each."""

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict

from moodloop.base.errors import MoodloopError
from moodloop.base.files import markdown_files
from moodloop.base.home import Home
from moodloop.store.documents import AnyCase, Document, FrontMatter, Moment, id_in_name, load_document, pick, tidy
from moodloop_hook.project import USER_SCOPE

_RETIRED = "retired"


def _plain_scope(scope: str) -> str:
    if scope.lower() == USER_SCOPE:
        return USER_SCOPE
    return os.path.normpath(os.path.expanduser(scope)) if scope.startswith(("~", "/")) else scope


def is_reachable(scope: str) -> bool:
    """A rule with any other scope would never be delivered."""
    return scope == USER_SCOPE or os.path.isabs(scope)


def _reachable_scope(scope: str) -> str:
    if not is_reachable(scope):
        raise ValueError(f"write {USER_SCOPE}, or a project's full path")
    return scope


def _plain_id(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]{1,40}", text):
        raise ValueError("use only letters and digits, at most 40")
    return text


Id = Annotated[str, AnyCase, AfterValidator(_plain_id)]
Scope = Annotated[str, AfterValidator(_plain_scope)]  # "user", or a project's path


class Trigger(FrontMatter):
    """When to remind the model of a rule. Any one part is enough."""

    model_config = ConfigDict(extra="forbid")

    command: str | None = None  # a regular expression, searched for in a shell command
    path: str | None = None  # a glob, matched against a file that is written or edited
    event: Annotated[Literal["repeated_failure", "test_edit_after_failure"], AnyCase] | None = None

    def __str__(self) -> str:
        events = {
            "repeated_failure": "the same check has failed twice",
            "test_edit_after_failure": "a test is edited straight after it failed",
        }
        parts = (
            self.command and f"a command matches {self.command}",
            self.path and f"an edited file matches {self.path}",
            self.event and events[self.event],
        )
        return ", or ".join(part for part in parts if part)


class RuleMeta(FrontMatter):
    id: Id  # the same as its proposal's
    title: str = ""
    scope: Annotated[Scope, AfterValidator(_reachable_scope)]
    pattern: str = ""
    approved: Moment
    reason: str = ""
    trigger: Trigger | None = None
    reminder_only: bool = False  # the project's own instructions already say it at the start of a session
    replaces: Id | None = None
    retired: Moment | None = None
    retired_reason: str = ""


class Rule(Document[RuleMeta]):
    @property
    def id(self) -> str:
        return self.meta.id

    @property
    def rule(self) -> str:
        return tidy(self.body)

    @property
    def scope(self) -> str:
        return self.meta.scope


@dataclass
class Rules:
    active: list[Rule] = field(default_factory=list)  # oldest first
    retired: list[Rule] = field(default_factory=list)
    broken: dict[Path, str] = field(default_factory=dict)

    def find(self, prefix: str) -> Rule:
        return pick(self.retired + self.active, prefix, "rule", self.broken)

    def in_force(self, rule_id: str | None) -> Rule | None:
        return next((rule for rule in self.active if rule.id == rule_id), None)

    def problem_with(self, rule_id: str) -> str | None:
        """What is wrong with the file that bears this id, if it cannot be read."""
        return next((problem for path, problem in self.broken.items() if id_in_name(path) == rule_id), None)


def retired_folder(home: Home) -> Path:
    return home.rules / _RETIRED


def load_rule(path: Path) -> Rule:
    rule = Rule(**vars(load_document(path, RuleMeta)))
    if not rule.rule:
        raise MoodloopError(f"{path}: no rule text after the front matter")
    # The folder decides whether a rule is retired, and the file may have been moved by hand.
    is_retired = path.parent.name == _RETIRED
    if is_retired == bool(rule.meta.retired):
        return rule
    moved = datetime.fromtimestamp(path.stat().st_ctime, UTC) if is_retired else None
    return Rule(path, rule.text, rule.meta.model_copy(update={"retired": moved}), rule.body)


def load_rules(home: Home) -> Rules:
    rules = Rules()
    for folder, shelf in ((home.rules, rules.active), (retired_folder(home), rules.retired)):
        by_id: dict[str, Rule] = {}
        for path in sorted(markdown_files(folder), key=lambda path: len(path.name)):  # a copy has the longer name
            try:
                rule = load_rule(path)
            except MoodloopError as error:
                if os.path.lexists(path):  # or another process has just moved it
                    rules.broken[path] = str(error)
                continue
            if (first := by_id.setdefault(rule.id, rule)) is not rule:
                rules.broken[path] = f"{path}: {first.path.name} has the id {rule.id} too; give it an id of its own"
        shelf += sorted(by_id.values(), key=lambda rule: rule.path)
    # Writing a rule's file is the one step that approves it. What it replaces is out from that moment.
    replaced = {rule.meta.replaces for rule in rules.active}
    rules.retired += [rule for rule in rules.active if rule.id in replaced]
    rules.active = sorted((rule for rule in rules.active if rule.id not in replaced), key=lambda r: r.meta.approved)
    return rules
