"""Rules: the text that a person approved, one Markdown file each."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Protocol, get_args

from pydantic import AfterValidator, ConfigDict

from moodloop.errors import MoodloopError
from moodloop.store.documents import AnyCase, Document, FrontMatter, Moment, id_in_name, parse_document, pick, tidy
from moodloop.store.expectations import CommandPattern, Expectation, OnBreach
from moodloop.store.files import markdown_files, read_text
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop_hook.project import USER_SCOPE

TriggerEvent = Literal["repeated_failure", "test_edit_after_failure"]
TRIGGER_EVENTS = get_args(TriggerEvent)


class Placed(Protocol):
    """A signal, or a session as it began."""

    project: str
    host: str
    timestamp: datetime


def _plain_scope(scope: str) -> str:
    if scope.lower() == USER_SCOPE:
        return USER_SCOPE
    return os.path.normpath(os.path.expanduser(scope)) if scope.startswith(("~", "/")) else scope


def is_reachable(scope: str) -> bool:
    """Whether a rule with this scope can ever be delivered."""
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

    command: CommandPattern | None = None  # a regular expression, searched for in a shell command
    path: str | None = None  # a glob, matched against a file that is written or edited
    event: Annotated[TriggerEvent, AnyCase] | None = None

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


class ForLine(FrontMatter):
    """The line of an instruction file that a rule checks. The rule holds no more widely than the line."""

    file: str  # its full path
    number: int
    test: str = ""  # the key of the expectation that the audit counted
    written: Moment | None = None
    hosts: tuple[str, ...] = ()  # those that it is limited to, if any

    def held_in(self, signal: Placed) -> bool:
        """Whether the line was there for the signal's turn."""
        return signal.host in (self.hosts or [signal.host]) and not (self.written and signal.timestamp <= self.written)


class RuleMeta(FrontMatter):
    id: Id  # the same as its proposal's
    title: str = ""
    scope: Annotated[Scope, AfterValidator(_reachable_scope)]
    pattern: str = ""
    approved: Moment
    reason: str = ""
    trigger: Trigger | None = None
    expect: Expectation | None = None
    on_breach: OnBreach = "remind"
    no_expect: bool = False  # the person turned an expectation down, so none is proposed
    reminder_only: bool = False  # the project's own instructions already say it at the start of a session
    for_line: ForLine | None = None
    replaces: Id | None = None
    retired: Moment | None = None
    retired_reason: str = ""


@dataclass(frozen=True)
class Rule(Document[RuleMeta]):
    scope: str  # `meta.scope`, by the name that its project has now

    @property
    def id(self) -> str:
        return self.meta.id

    @property
    def rule(self) -> str:
        return tidy(self.body)

    @property
    def blocks(self) -> bool:
        return self.meta.on_breach == "block" and self.meta.expect is not None

    @property
    def hosts(self) -> tuple[str, ...]:
        """Those that it is limited to, if any."""
        return self.meta.for_line.hosts if self.meta.for_line else ()

    def bears_on(self, signal: Placed) -> bool:
        """Whether the signal's turn lies within its scope, and within the limits of its line."""
        line = self.meta.for_line
        return self.scope in (USER_SCOPE, signal.project) and (not line or line.held_in(signal))


@dataclass
class Rules:
    active: list[Rule] = field(default_factory=list)  # oldest first
    retired: list[Rule] = field(default_factory=list)
    broken: dict[Path, str] = field(default_factory=dict)
    copies: list[Rule] = field(default_factory=list)  # never in force; they count as broken too

    @property
    def problems(self) -> list[str]:
        """What is wrong with each file that cannot be read, and with each key that a rule in force goes without."""
        return [*self.broken.values(), *(problem for rule in self.active for problem in rule.unfit.values())]

    def find(self, prefix: str) -> Rule:
        return pick({rule.id: rule for rule in self.retired + self.active}, prefix, "rule", self.broken)

    def for_project(self, project: str) -> list[Rule]:
        """Those in force there: its own, and those for every project."""
        return [rule for rule in self.active if rule.scope in (USER_SCOPE, project)]

    def in_force(self, rule_id: str | None) -> Rule | None:
        return next((rule for rule in self.active if rule.id == rule_id), None)

    def problem_with(self, rule_id: str) -> str | None:
        """What is wrong with the file that bears this id, if it cannot be read."""
        return next((problem for path, problem in self.broken.items() if id_in_name(path) == rule_id), None)


def load_rule(path: Path, projects: Projects) -> Rule:
    document = parse_document(path, read_text(path), RuleMeta)
    rule = Rule(**vars(document), scope=projects.scope_of(document.meta.id, document.meta.scope))
    if not rule.rule:
        raise MoodloopError(f"{path}: no rule text after the front matter")
    return rule


def load_rules(home: Home, projects: Projects | None = None) -> Rules:
    """All rules. The folder decides whether one is retired, since its file may have been moved by hand."""
    rules, projects = Rules(), projects or Projects(home)
    retired: dict[str, Rule] = {}
    for rule in _load_folder(home.retired_rules, projects, rules.broken):
        moved = rule.meta.retired or datetime.fromtimestamp(rule.path.stat().st_ctime, UTC)
        retired.setdefault(rule.id, _with_retirement(rule, moved))
    active: dict[str, Rule] = {}
    for rule in _load_folder(home.rules, projects, rules.broken):
        if original := active.get(rule.id) or _retired_original(rule, retired):
            name = original.path.relative_to(home.rules)
            rules.broken[rule.path] = f"{rule.path}: {name} has the id {rule.id} too; give it an id of its own"
            rules.copies.append(rule)
        else:
            active[rule.id] = _with_retirement(rule, None)
    # Writing a rule's file is the one step that approves it. What it replaces is out from that moment.
    replaced = {rule.meta.replaces for rule in active.values()}
    rules.retired = [rule for rule in retired.values() if rule.id not in active]
    rules.retired += [rule for rule in active.values() if rule.id in replaced]
    rules.active = [rule for rule in active.values() if rule.id not in replaced]
    rules.active.sort(key=lambda rule: (rule.meta.approved, rule.path))
    return rules


def _load_folder(folder: Path, projects: Projects, broken: dict[Path, str]) -> Iterator[Rule]:
    for path in sorted(markdown_files(folder), key=lambda path: len(path.name)):  # a copy has the longer name
        try:
            yield load_rule(path, projects)
        except MoodloopError as error:
            if os.path.lexists(path):  # or another process has just moved it
                broken[path] = str(error)


def _retired_original(rule: Rule, retired: dict[str, Rule]) -> Rule | None:
    """The retired rule of which a sync tool has left this copy. Not one that was approved or put back since."""
    twin = retired.get(rule.id)
    return twin if twin and rule.meta.approved <= twin.meta.approved and not rule.meta.retired else None


def _with_retirement(rule: Rule, when: datetime | None) -> Rule:
    return replace(rule, meta=rule.meta.model_copy(update={"retired": when}))


def rule_like(home: Home, text: str, scope: str) -> Rule | None:
    """The rule that gives the project's agent these words already."""
    sent = (rule for rule in load_rules(home).active if not rule.meta.reminder_only)
    same = (rule for rule in sent if bare_words(rule.rule) == bare_words(text))
    return next((rule for rule in same if rule.scope in (scope, USER_SCOPE)), None)


def bare_words(text: str) -> str:
    """The text without what two typings of it differ in. Only the first letter loses its case: -d is not -D."""
    words = " ".join(text.replace("`", "").split()).rstrip(".!。")
    return words[:1].lower() + words[1:]
