"""Words a draft as a proposal, and brings a proposal up to date around what the person has edited."""

from datetime import datetime

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.evidence import evidence_list, shown, tally, trigger_text
from moodloop.store.documents import tidy, with_fields, with_section
from moodloop.store.proposal_file import (
    MOST_SIGNALS,
    SECTIONS,
    Proposal,
    ProposalMeta,
    compose_proposal,
    parse_proposal,
)
from moodloop.store.proposals import ProposalQueue
from moodloop.text.formatting import markdown_text, slug


def add_proposal(
    queue: ProposalQueue, identifier: str, draft: Draft, score: float, backtest: str, now: datetime
) -> Proposal:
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
            **_evidence_fields(draft, score),
        }
    )
    path = queue.home.proposals / "pending" / f"{identifier}-{slug(draft.title)}.md"
    text = compose_proposal(meta, markdown_text(draft.title), draft.rule, _sections(draft, backtest))
    proposal = parse_proposal(path, text)
    if not proposal.rule or proposal.rule != tidy(draft.rule.strip()):
        raise MoodloopError(f"the rule of {draft.pattern} is empty or would break its file, so it was left out")
    queue.projects.record_scope(identifier, draft.scope)
    return queue.save(proposal, text, proposal.fingerprints)


def update_proposal(queue: ProposalQueue, proposal: Proposal, draft: Draft, score: float, backtest: str) -> None:
    """Rewrites the parts that the person has not edited. The title and the rule stay as they have read them."""
    edited, fields = proposal.edited_parts, _evidence_fields(draft, score)
    if {draft.action, proposal.meta.action} <= {"add", "remind", "note"} and not edited & {"rule", "trigger"}:
        fields["action"] = draft.action
    changed = {name: value for name, value in fields.items() if value != getattr(proposal.meta, name)}
    text = with_fields(proposal.text, {name: value for name, value in changed.items() if name not in edited})
    for name, content in _sections(draft, backtest).items():
        if name not in edited:
            text = with_section(text, SECTIONS[name], content)
    if text != proposal.text:
        queue.save(proposal, text, proposal.fingerprints.keys() - edited)


def cited(draft: Draft) -> dict[str, list[str]]:
    """The fields `sessions` and `signals`: every session, the newest signals, and the signals that are shown."""
    newest_first = sorted(draft.evidence, key=lambda signal: (signal.timestamp, signal.id), reverse=True)
    signals = dict.fromkeys(signal.id for signal in (*shown(draft.evidence), *newest_first[:MOST_SIGNALS]))
    listed = set(list(signals)[:MOST_SIGNALS])
    return {
        "sessions": list(dict.fromkeys(signal.session_id for signal in reversed(newest_first))),
        "signals": list(dict.fromkeys(signal.id for signal in reversed(newest_first) if signal.id in listed)),
    }


def _evidence_fields(draft: Draft, score: float) -> dict[str, object]:
    priority = "high" if score >= 4.5 else "medium" if score >= 3 else "low"
    return {"priority": priority, "basis": draft.basis, "score": score, **cited(draft)}


def _sections(draft: Draft, backtest: str) -> dict[str, str]:
    what, _, notes = draft.what.strip().partition("\n\n")
    counted = f"{what} {tally(draft.evidence)}".strip() if draft.evidence else what
    reminder = f"The agent is also reminded of it when {trigger_text(draft.trigger)}." if draft.trigger else ""
    return {
        "what": f"{counted}\n\n{notes}".strip(),
        "why": f"{draft.why}\n\n{reminder if draft.action == 'add' else ''}".strip(),
        "backtest": backtest.strip(),
        "evidence": evidence_list(draft.evidence) or "None is cited.",
    }
