"""A proposal's file: writing it, and bringing it up to date around what the person has edited."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from string import Template
from typing import Literal

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.evidence import evidence_list, moment_of, shown, tally
from moodloop.resources import bundled
from moodloop.store.documents import compose, parse_document, section, tidy, with_fields, with_section
from moodloop.store.files import read_text, write_atomically
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposals import Proposal, ProposalMeta
from moodloop.store.records import signal_id
from moodloop.text.formatting import markdown_text, slug

MOST_SIGNALS = 50  # listed in the front matter; more would only slow `list` down
SIGNAL_ID = re.compile(r"\b[0-9a-f]{16}\b")

SECTIONS = {"what": "What keeps happening", "why": "Why", "backtest": "Backtest", "evidence": "Evidence"}
_FIELDS = ("priority", "action", "scope", "trigger")
TITLE = re.compile(r"^#[ \t]+(.*)", re.M)
_DECISION_TIME = re.compile(r"^(?:decided|until): \S+$", re.M)  # a decision spells these in its own way


def _sections_in(proposal: Proposal) -> dict[str, str]:
    return {name: section(proposal.body, heading) or "" for name, heading in SECTIONS.items()}


def fingerprints(proposal: Proposal) -> dict[str, str]:
    """A digest of each part as it is now. An editor that only wraps lines again has changed nothing."""
    parts = _sections_in(proposal) | {"title": proposal.title, "rule": proposal.rule}
    parts |= {name: str(getattr(proposal.meta, name)) for name in _FIELDS}
    return {name: signal_id(" ".join(text.split()))[:4] for name, text in parts.items()}


def edited_parts(proposal: Proposal) -> set[str]:
    return {name for name, digest in fingerprints(proposal).items() if proposal.meta.written.get(name) != digest}


def is_untouched(proposal: Proposal) -> bool:
    return not edited_parts(proposal) and not has_additions(proposal)


def may_be_withdrawn(proposal: Proposal) -> bool:
    """Whether the person has neither decided nor changed it, so that deleting it loses nothing of theirs."""
    return proposal.status == "pending" and is_untouched(proposal)


def has_additions(proposal: Proposal) -> bool:
    """Whether the person has added a section, a key or a comment."""
    title = TITLE.search(proposal.body)
    plain = compose(proposal.meta, _body(_sections_in(proposal), title[1] if title else "", proposal.rule))
    ours, theirs = (sorted(_DECISION_TIME.sub("", text).split()) for text in (plain, proposal.text))
    return ours != theirs


def write_proposal(home: Home, identifier: str, draft: Draft, score: float, backtest: str, now: datetime) -> Proposal:
    meta = ProposalMeta.model_validate(
        {
            "id": identifier,
            "created": now.replace(microsecond=0),
            "status": "pending",
            "category": draft.category,
            "scope": draft.scope,
            "pattern": draft.pattern,
            "action": draft.action,
            "target": draft.target,
            "trigger": draft.trigger,
            **_standing(draft, score),
        }
    )
    path = home.proposals / "pending" / f"{identifier}-{slug(draft.title)}.md"
    text = compose(meta, _body(_sections(draft, backtest), markdown_text(draft.title), draft.rule))
    proposal = replace(parsed(path, text), scope=draft.scope)
    if not proposal.rule or proposal.rule != tidy(draft.rule.strip()):
        raise MoodloopError(f"the rule of {draft.pattern} is empty or would break its file, so it was left out")
    Projects(home).settle(identifier, draft.scope)
    return save(proposal, text, set(fingerprints(proposal)))


def update_proposal(proposal: Proposal, draft: Draft, score: float, backtest: str) -> Proposal:
    """The title and the rule never change under the person who has read them."""
    edited = edited_parts(proposal)
    fields: dict[str, object] = dict(_standing(draft, score))
    if {draft.action, proposal.meta.action} <= {"add", "remind", "note"} and not edited & {"rule", "trigger"}:
        fields["action"] = draft.action
    changed = {name: value for name, value in fields.items() if value != getattr(proposal.meta, name)}
    text = with_fields(proposal.text, {name: value for name, value in changed.items() if name not in edited})
    for name, content in _sections(draft, backtest).items():
        if name not in edited:
            text = with_section(text, SECTIONS[name], content)
    return proposal if text == proposal.text else save(proposal, text, set(fingerprints(proposal)) - edited)


def save(proposal: Proposal, text: str, ours: set[str]) -> Proposal:
    """Write `text` to the proposal's file, noting the parts named in `ours` as moodloop's own wording."""
    changed = parsed(proposal.path, text)
    digests = {name: digest for name, digest in fingerprints(changed).items() if name in ours}
    text = with_fields(text, {"written": changed.meta.written | digests})
    if not proposal.path.exists() or read_text(proposal.path) == proposal.text != text:  # not over a fresh edit
        write_atomically(proposal.path, text)
    return replace(parsed(proposal.path, read_text(proposal.path)), scope=proposal.scope)


def cited(draft: Draft) -> dict[str, list[str]]:
    """Every session, the newest signals, and the signals that are shown."""
    newest_first = sorted(draft.evidence, key=lambda signal: (signal.timestamp, signal.id), reverse=True)
    signals = dict.fromkeys(signal.id for signal in (*shown(draft.evidence), *newest_first[:MOST_SIGNALS]))
    listed = set(list(signals)[:MOST_SIGNALS])
    return {
        "sessions": list(dict.fromkeys(signal.session_id for signal in reversed(newest_first))),
        "signals": list(dict.fromkeys(signal.id for signal in reversed(newest_first) if signal.id in listed)),
    }


def _standing(draft: Draft, score: float) -> dict[str, object]:
    return {"priority": _priority(score), "basis": draft.basis, "score": score, **cited(draft)}


def _priority(score: float) -> Literal["high", "medium", "low"]:
    return "high" if score >= 4.5 else "medium" if score >= 3 else "low"


def _sections(draft: Draft, backtest: str) -> dict[str, str]:
    what, _, notes = draft.what.strip().partition("\n\n")
    counted = f"{what} {tally(draft.evidence)}".strip() if draft.evidence else what
    reminder = f"The agent is also reminded of it when {moment_of(draft.trigger)}." if draft.trigger else ""
    return {
        "what": f"{counted}\n\n{notes}".strip(),
        "why": f"{draft.why}\n\n{reminder if draft.action == 'add' else ''}".strip(),
        "backtest": backtest.strip(),
        "evidence": evidence_list(draft.evidence) or "None is cited.",
    }


def _body(sections: Mapping[str, str], title: str, rule: str) -> str:
    return Template(read_text(bundled("proposals/template.md"))).substitute(sections, title=title, rule=rule.strip())


def parsed(path: Path, text: str) -> Proposal:
    return Proposal(**vars(parse_document(path, text, ProposalMeta)))
