"""What a proposal's file holds, and which parts of it the person has edited."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Annotated, Literal, get_args

from pydantic import Field

from moodloop.resources import bundled
from moodloop.store.documents import AnyCase, Document, FrontMatter, Moment, compose, parse_document, section
from moodloop.store.expectations import Expectation, OnBreach
from moodloop.store.files import read_text
from moodloop.store.records import signal_id
from moodloop.store.rules import ForLine, Id, Scope, Trigger

Status = Literal["pending", "applied", "rejected", "deferred"]
STATUSES: tuple[Status, ...] = get_args(Status)

# What approval does:
#   add      makes a rule
#   remind   makes a rule that is sent only as a reminder, since the project's instructions already say it
#   replace  makes a rule that takes the place of `target`
#   amend    gives `target` this `expect` and `on_breach`, and leaves the rest of it as it is
#   retire   retires `target`
#   note     adds nothing: an instruction that exists is being ignored, and no trigger or expectation fits it
Action = Literal["add", "remind", "replace", "amend", "retire", "note"]
MAKES_A_RULE = ("add", "remind", "replace")
CHANGES_A_RULE = ("replace", "amend", "retire")  # and so they are meant to repeat its words

RULE_HEADING = "Rule"
SECTIONS = {"what": "What keeps happening", "why": "Why", "backtest": "Backtest", "evidence": "Evidence"}
TITLE = re.compile(r"^#[^\S\n]+(.*)", re.M)
MOST_SIGNALS = 50  # listed in the front matter; more would only slow `list` down
SIGNAL_ID = re.compile(r"\b[0-9a-f]{16}\b")

# A proposal whose wording came from forgotten sessions keeps only its id and the decision on it.
FORGOTTEN = "forgotten"  # in its file's name, and the key under `written` for the digest of the rule that it had
FORGOTTEN_TEXT = "This was removed along with the sessions that it told of."

_EDITABLE_FIELDS = ("priority", "action", "scope", "trigger")
_OPTIONAL_FIELDS = ("expect", "on_breach", "for_line")  # a file that never had them has not been edited
_DECISION_TIME = re.compile(r"^(?:decided|until): \S+$", re.M)  # a decision spells these in its own way


class BrokenLine(ForLine):
    """With the audit's counts. They include the breaches that were called wrong, since that can be undone."""

    applied: int = 0
    broken: int = 0


class ProposalMeta(FrontMatter):
    id: Id
    created: Moment
    status: Annotated[Status, AnyCase]  # for the reader; the folder decides
    priority: Annotated[Literal["high", "medium", "low"], AnyCase]
    category: str
    scope: Scope
    pattern: str
    basis: Annotated[Literal["said", "observed"], AnyCase]
    action: Annotated[Action, AnyCase] = "add"
    target: Id | None = None
    trigger: Trigger | None = None
    expect: Expectation | None = None
    on_breach: OnBreach = "remind"  # "block" only asks: approval takes the person's own word for that
    for_line: BrokenLine | None = None
    score: float = 0.0  # orders the queue
    sessions: list[str] = Field(default=[])
    signals: list[str] = Field(default=[])
    written: dict[str, str] = Field(default={})  # a digest of each part as moodloop wrote it, to tell a person's edits
    decided: Moment | None = None
    reason: str = ""
    until: Moment | None = None  # when a deferred proposal returns

    def is_due(self, now: datetime) -> bool:
        """Whether the time until which it was deferred has come."""
        return self.until is not None and self.until <= now


@dataclass(frozen=True)
class Proposal(Document[ProposalMeta]):
    scope: str  # `meta.scope`, by the name that its project has now

    @property
    def id(self) -> str:
        return self.meta.id

    @property
    def status(self) -> Status:
        return STATUSES[STATUSES.index(self.path.parent.name)]

    @property
    def title(self) -> str:
        heading = TITLE.search(self.body)
        return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", heading[1].strip()) if heading else self.meta.pattern

    @property
    def rule(self) -> str:
        return section(self.body, RULE_HEADING) or ""

    @property
    def rule_id(self) -> str:
        """The id of the rule that approval makes or amends."""
        return (self.meta.action == "amend" and self.meta.target) or self.id

    @property
    def is_binding(self) -> bool:
        """Whether it proposes to make a rule in force block."""
        return self.meta.action == "amend" and self.meta.on_breach == "block"

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """A digest of each part as it is now. An editor that only wraps lines again has changed nothing."""
        parts = self._sections() | {"title": self.title, "rule": self.rule}
        parts |= {name: str(getattr(self.meta, name)) for name in _EDITABLE_FIELDS}
        given = self.meta.model_dump(include={*_OPTIONAL_FIELDS}, exclude_defaults=True)
        parts |= {name: str(given.get(name)) for name in _OPTIONAL_FIELDS if name in {*given, *self.meta.written}}
        return {name: signal_id(" ".join(text.split()))[:4] for name, text in parts.items()}

    @property
    def edited_parts(self) -> set[str]:
        changed = {name for name, digest in self.fingerprints.items() if self.meta.written.get(name) != digest}
        return changed | self.unfit.keys()

    @property
    def unedited_parts(self) -> set[str]:
        return self.fingerprints.keys() - self.edited_parts

    @property
    def has_additions(self) -> bool:
        """Whether the person has added a section, a key or a comment."""
        title = TITLE.search(self.body)
        plain = compose_proposal(self.meta, title[1] if title else "", self.rule, self._sections())
        ours, theirs = (sorted(_DECISION_TIME.sub("", text).split()) for text in (plain, self.text))
        return ours != theirs

    @property
    def is_untouched(self) -> bool:
        return not self.edited_parts and not self.has_additions

    @property
    def may_be_withdrawn(self) -> bool:
        """Whether the person has neither decided nor changed it, so that deleting it loses nothing of theirs."""
        return self.status == "pending" and self.is_untouched

    def _sections(self) -> dict[str, str]:
        return {name: section(self.body, heading) or "" for name, heading in SECTIONS.items()}


def parse_proposal(path: Path, text: str) -> Proposal:
    """The proposal in a text, with its scope as it is written there."""
    document = parse_document(path, text, ProposalMeta)
    return Proposal(**vars(document), scope=document.meta.scope)


def compose_proposal(meta: ProposalMeta, title: str, rule: str, sections: Mapping[str, str]) -> str:
    template = Template(read_text(bundled("proposals/template.md")))
    return compose(meta, template.substitute(sections, title=title, rule=rule.strip()))
