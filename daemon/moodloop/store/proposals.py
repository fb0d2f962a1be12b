"""The queue of proposals: one Markdown file each, in a folder named after its status.

No other module creates, rewrites, moves or deletes a proposal's file.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.store.documents import id_in_name, pick, with_fields
from moodloop.store.files import markdown_files, read_text, write_atomically
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import RULE_HEADING, STATUSES, Proposal, Status, parse_proposal
from moodloop_hook.paths import make_folder


class ProposalQueue:
    """The proposals' files, loaded once and kept current through every change. Hold the state lock to make one."""

    def __init__(self, home: Home, projects: Projects, statuses: Iterable[Status]) -> None:
        self.home, self.projects = home, projects
        paths = {status: markdown_files(home.proposals / status) for status in STATUSES}
        loaded = {path: self._load(path) for status in statuses for path in paths[status]}
        # Each file's proposal, or what is wrong with it, or None if its folder was not asked for.
        self._files = {path: loaded.get(path) for folder in paths.values() for path in folder}
        self._files = dict(sorted(self._files.items(), key=lambda file: _rank(file[1])))

    @cached_property
    def all(self) -> list[Proposal]:
        """Best first, and then those that were added since the queue was loaded."""
        return [file for path, file in self._files.items() if isinstance(file, Proposal) and path not in self._copies]

    @cached_property
    def by_id(self) -> dict[str, Proposal]:
        return {proposal.id: proposal for proposal in self.all}

    @property
    def broken(self) -> dict[Path, str]:
        """What is wrong with each file that cannot be used. Its name begins with the id that it had."""
        return {path: file for path, file in self._files.items() if isinstance(file, str)} | {
            path: f"{path}: a copy of {original}; take any edit of yours over, and delete it"
            for path, original in self._copies.items()
            if path.parent.name == "pending"
        }

    def having(self, *statuses: Status) -> list[Proposal]:
        return [proposal for proposal in self.all if proposal.status in statuses]

    def find(self, prefix: str) -> Proposal:
        """The proposal whose id begins so. Of a file that was copied to a second folder, the pending one."""
        pending = {proposal.id: proposal for proposal in self.having("pending")}
        return pick(self.by_id | pending, prefix, "proposal", self.broken)

    def read(self, path: Path) -> Proposal:
        """What a file holds now. It may be a backup too, or have been edited since the queue was loaded."""
        text, loaded = read_text(path), self._files.get(path)
        return loaded if isinstance(loaded, Proposal) and loaded.text == text else parse_proposal(path, text)

    def follow_projects(self) -> None:
        """Brings the scopes up to date, after projects may have turned out to be one or to have moved."""
        for proposal in self.all:
            self._files[proposal.path] = _with_present_scope(proposal, self.projects)
        self._drop_views()

    def save(self, proposal: Proposal, text: str, ours: Collection[str]) -> Proposal:
        """Writes `text` to the proposal's file, noting the parts named in `ours` as moodloop's own wording."""
        changed = parse_proposal(proposal.path, text)
        digests = {name: digest for name, digest in changed.fingerprints.items() if name in ours}
        text = with_fields(text, {"written": changed.meta.written | digests})
        if text != proposal.text and not _was_edited_since(proposal):
            self.write(proposal.path, text)
        return self.read(proposal.path)

    def move(self, proposal: Proposal, status: Status, **fields: object) -> Proposal:
        """Sets fields, then changes folder. The rename is the one step that changes the status."""
        write_atomically(proposal.path, with_fields(self.read(proposal.path).text, {"status": status, **fields}))
        make_folder(str(self.home.proposals / status))
        return self.read(self.rename(proposal.path, self.home.proposals / status / proposal.path.name))

    def withdraw(self, proposals: Iterable[Proposal]) -> None:
        """Deletes those that the person has neither decided nor edited. The rest stay."""
        for proposal in list(proposals):
            if proposal.may_be_withdrawn and not _was_edited_since(proposal):
                self.delete(proposal.path)

    def write(self, path: Path, content: str | bytes) -> None:
        write_atomically(path, content)
        self._reload(path)

    def rename(self, path: Path, new: Path) -> Path:
        path.replace(new)
        self._files = {new if each == path else each: file for each, file in self._files.items()}
        self._reload(new)
        return new

    def delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._files.pop(path, None)
        self._drop_views()

    def delete_leftovers(self) -> None:
        """Deletes the temporary files of writers that were killed."""
        for leftover in self.home.proposals.glob("*/.*.md.*.tmp"):
            self.delete(leftover)

    @cached_property
    def _copies(self) -> dict[Path, Path]:
        """The original of each copy that a sync tool made. It must not go on waiting when that has been decided."""
        by_length = sorted(self._files, key=lambda path: -len(path.name))
        shortest = {id_in_name(path): path for path in by_length}  # a copy has the longer name
        pairs = ((path, shortest.get(p.id, path)) for path, p in self._files.items() if isinstance(p, Proposal))
        return {path: first for path, first in pairs if path.name != first.name and path.stem.startswith(first.stem)}

    def _load(self, path: Path) -> Proposal | str | None:
        try:
            return load_proposal(path, self.projects)
        except MoodloopError as error:
            return str(error) if os.path.lexists(path) else None  # another process has just moved it

    def _reload(self, path: Path) -> None:
        in_a_folder = path.parent.parent == self.home.proposals and path.parent.name in STATUSES
        if in_a_folder and path.suffix.lower() == ".md" and not path.name.startswith("."):  # and so no backup
            self._files[path] = self._load(path)
            self._drop_views()

    def _drop_views(self) -> None:
        for name in ("all", "by_id", "_copies"):
            vars(self).pop(name, None)


def load_proposals(home: Home, *statuses: Status, projects: Projects | None = None) -> ProposalQueue:
    """The queue, with the proposals of these statuses or else of all."""
    return ProposalQueue(home, projects or Projects(home), statuses or STATUSES)


def load_proposal(path: Path, projects: Projects) -> Proposal:
    proposal = _with_present_scope(parse_proposal(path, read_text(path)), projects)
    if not proposal.rule:
        raise MoodloopError(f"{path}: no rule text; it belongs under a line `## {RULE_HEADING}`")
    return proposal


def _with_present_scope(proposal: Proposal, projects: Projects) -> Proposal:
    return replace(proposal, scope=projects.scope_of(proposal.id, proposal.meta.scope, as_stored=True))


def _rank(file: Proposal | str | None) -> tuple[float, str]:
    return (-file.meta.score, file.id) if isinstance(file, Proposal) else (0, "")


def _was_edited_since(proposal: Proposal) -> bool:
    """Whether its file has changed since it was loaded. An editor takes no lock."""
    return proposal.path.exists() and read_text(proposal.path) != proposal.text
