"""Proposals: one Markdown file each, in a folder named after its status."""

import os
import re
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, get_args

from moodloop.errors import MoodloopError
from moodloop.store.documents import (
    AnyCase,
    Document,
    FrontMatter,
    Moment,
    id_in_name,
    load_document,
    pick,
    section,
    with_fields,
)
from moodloop.store.files import markdown_files, write_atomically
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.rules import Id, Scope, Trigger
from moodloop_hook.paths import make_folder

Status = Literal["pending", "applied", "rejected", "deferred"]
STATUSES: tuple[Status, ...] = get_args(Status)

# What approval does:
#   add      makes a rule
#   remind   makes a rule that is sent only on its trigger, since the project's instructions already say it
#   replace  makes a rule that takes the place of `target`
#   retire   retires `target`
#   note     adds nothing: an instruction that exists is being ignored, and no trigger fits it
Action = Literal["add", "remind", "replace", "retire", "note"]

RULE_HEADING = "Rule"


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
    score: float = 0.0  # orders the queue
    sessions: list[str] = []
    signals: list[str] = []
    written: dict[str, str] = {}  # a digest of each part as moodloop wrote it, to tell a person's edits
    decided: Moment | None = None
    reason: str = ""
    until: Moment | None = None  # when a deferred proposal returns


@dataclass(frozen=True)
class Proposal(Document[ProposalMeta]):
    scope: str = ""  # `meta.scope`, by the name that its project has now

    @property
    def id(self) -> str:
        return self.meta.id

    @property
    def status(self) -> Status:
        return STATUSES[STATUSES.index(self.path.parent.name)]

    @property
    def title(self) -> str:
        heading = re.search(r"^#[^\S\n]+(.*)", self.body, re.M)
        return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", heading[1].strip()) if heading else self.meta.pattern

    @property
    def rule(self) -> str:
        return section(self.body, RULE_HEADING) or ""


@dataclass
class Proposals:
    all: list[Proposal] = field(default_factory=list)  # best first
    broken: dict[Path, str] = field(default_factory=dict)  # never overwritten; the file name begins with the id

    def having(self, status: Status) -> list[Proposal]:
        return [proposal for proposal in self.all if proposal.status == status]

    def find(self, prefix: str) -> Proposal:
        """Of a file that was copied to a second folder, the pending one, which is still to be decided."""
        return pick(self.all + self.having("pending"), prefix, "proposal", self.broken)


def load_proposal(path: Path, projects: Projects) -> Proposal:
    document = load_document(path, ProposalMeta)
    scope = projects.scope_of(document.meta.id, document.meta.scope, as_stored=True)
    proposal = Proposal(**vars(document), scope=scope)
    if not proposal.rule:
        raise MoodloopError(f"{path}: no rule text; it belongs under a line `## {RULE_HEADING}`")
    return proposal


def load_proposals(home: Home, *statuses: Status, projects: Projects | None = None) -> Proposals:
    """A sync tool's copy of a proposal is left out, or it would still be waiting when that has been decided."""
    proposals, projects = Proposals(), projects or Projects(home)
    files = {status: markdown_files(home.proposals / status) for status in STATUSES}
    by_length = sorted(chain(*files.values()), key=lambda path: -len(path.name))
    originals = {id_in_name(path): path for path in by_length}  # a copy has the longer name
    for status in statuses or STATUSES:
        for path in files[status]:
            try:
                proposal = load_proposal(path, projects)
                original = originals.get(proposal.id, path)
                if original.name == path.name or not path.stem.startswith(original.stem):
                    proposals.all.append(proposal)
                elif status == "pending":
                    proposals.broken[path] = f"{path}: a copy of {original}; take any edit of yours over, and delete it"
            except MoodloopError as error:
                if os.path.lexists(path):  # or another process has just moved it
                    proposals.broken[path] = str(error)
    proposals.all.sort(key=lambda proposal: (-proposal.meta.score, proposal.id))
    return proposals


def move_proposal(home: Home, proposal: Proposal, status: Status, **fields: object) -> Proposal:
    """Set fields, then change folder. The rename is the one step that changes the status."""
    write_atomically(proposal.path, with_fields(proposal.text, {"status": status, **fields}))
    make_folder(str(home.proposals / status))
    return load_proposal(proposal.path.replace(home.proposals / status / proposal.path.name), Projects(home))
