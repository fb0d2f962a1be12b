"""Words a draft as a proposal, and brings a proposal up to date around what the person has edited."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft, sessions_of
from moodloop.sense.agent.heuristic import findings_of
from moodloop.sense.display import describe
from moodloop.sense.labelling import signs_of
from moodloop.sense.readings import cues_that_count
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
from moodloop.store.records import IN_ORDER, Instruction, Quality, Rating, Reading, Signal, Tally
from moodloop.store.rules import Trigger
from moodloop.text.formatting import count, markdown_text, one_line, short_id, slug

UNDATED = "Git does not show when that line was added. If it came after all this, reject the proposal."

_MOST_SHOWN = 6
_SAID = Instruction | Rating
_MOODS = {
    "paradox": "a paradox: the reply was brighter than the evidence",
    "desperation": "high desperation: the agent seemed stuck",
}
_REFUTED = {
    "refuted_claim": {"paradox": "a paradox: it called the problem fixed, and you reported it still broken"},
    "refuted_loop": {"retry_loop": "you reported the same problem still broken after three attempts"},
}


def add_proposal(
    queue: ProposalQueue, identifier: str, draft: Draft, score: float, backtest: str, now: datetime
) -> Proposal:
    meta = ProposalMeta(
        id=identifier,
        created=now.replace(microsecond=0),
        status="pending",
        category=draft.category,
        scope=draft.scope,
        pattern=draft.pattern,
        action=draft.action,
        target=draft.target,
        trigger=draft.trigger,
        expect=draft.expect,
        on_breach=draft.on_breach,
        for_line=draft.for_line,
        **_evidence_fields(draft, score),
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
    if draft.expect != proposal.meta.expect:
        changed["expect"] = draft.expect and draft.expect.plain
    if draft.for_line and draft.for_line != proposal.meta.for_line:
        changed["for_line"] = draft.for_line.model_dump(mode="json", exclude_defaults=True)
    text = with_fields(proposal.text, {name: value for name, value in changed.items() if name not in edited})
    for name, content in _sections(draft, backtest).items():
        if name not in edited:
            text = with_section(text, SECTIONS[name], content)
    if text != proposal.text:
        queue.save(proposal, text, {*proposal.fingerprints, "expect"} - edited)


def cited(draft: Draft) -> dict[str, list[str]]:
    """The fields `sessions` and `signals`: every session, the newest signals, and the signals that are shown."""
    newest_first = sorted(draft.evidence, key=IN_ORDER, reverse=True)
    signals = dict.fromkeys(signal.id for signal in (*_shown(draft.evidence), *newest_first[:MOST_SIGNALS]))
    listed = set(list(signals)[:MOST_SIGNALS])
    return {
        "sessions": list(dict.fromkeys(signal.session_id for signal in reversed(newest_first))),
        "signals": list(dict.fromkeys(signal.id for signal in reversed(newest_first) if signal.id in listed)),
    }


def _evidence_fields(draft: Draft, score: float) -> dict[str, Any]:
    priority = "high" if score >= 4.5 else "medium" if score >= 3 else "low"
    return {"priority": priority, "basis": draft.basis, "score": score, **cited(draft)}


def _sections(draft: Draft, backtest: str) -> dict[str, str]:
    what, _, notes = draft.what.strip().partition("\n\n")
    is_counted = all(isinstance(signal, Tally) for signal in draft.evidence)  # a draft gives its breaches itself
    counted = what if is_counted else f"{what} {_tally(draft.evidence)}".strip()
    reminder = f"The agent is also reminded of it when {trigger_text(draft.trigger)}." if draft.trigger else ""
    return {
        "what": f"{counted}\n\n{notes}".strip(),
        "why": f"{draft.why}\n\n{reminder if draft.action == 'add' else ''}".strip(),
        "backtest": backtest.strip(),
        "evidence": evidence_list(draft.evidence) or "None is cited.",
    }


def _tally(signals: Sequence[Signal]) -> str:
    """One sentence: how often, where and when."""
    said = sum(isinstance(signal, _SAID) for signal in signals)
    noun = "edit" if all(isinstance(signal, Quality) for signal in signals) else "turn"
    times = {1: "once", 2: "twice"}.get(said, f"{said:,} times")
    told = f"you brought it up {times}" if said else ""
    seen = f"it showed in {count(len(signals) - said, noun)}" if said < len(signals) else ""
    projects = len({signal.project for signal in signals})
    where = count(len(sessions_of(signals)), "session") + (f" of {projects} projects" if projects > 1 else "")
    first, last = min(signal.timestamp for signal in signals).date(), max(signal.timestamp for signal in signals).date()
    when = f"on {last}" if first == last else f"from {first} to {last}"
    return f"{' and '.join(filter(None, (seen, told))).capitalize()}, across {where} {when}."


def trigger_text(trigger: Trigger) -> str:
    """When a reminder is sent, as Markdown."""
    patterns = {part: code_span(text) for part in ("command", "path") if (text := getattr(trigger, part))}
    return str(trigger.model_copy(update=patterns))


def _shown(signals: Sequence[Signal]) -> list[Signal]:
    """The few that a proposal shows, by time: the clearest, from different sessions, both said and observed."""
    taken: Counter[tuple[str, bool]] = Counter()
    sides: Counter[bool] = Counter()
    placed = []
    for signal in signals:
        if sides[said := isinstance(signal, _SAID)] < _MOST_SHOWN:  # or it comes after that many of its own side
            placed.append(((taken[signal.session_id, said], sides[said]), signal))
            taken[signal.session_id, said] += 1
            sides[said] += taken[signal.session_id, said] == 1
    return sorted((signal for _, signal in sorted(placed, key=itemgetter(0))[:_MOST_SHOWN]), key=IN_ORDER)


def evidence_list(signals: Sequence[Signal]) -> str:
    # A turn's id alone may stand for both a finding and a complaint.
    items = [f"- {s.timestamp.date()}, {pointer(s)}, id {code_span(s.id[:8])}: {_account(s)}" for s in _shown(signals)]
    if len(signals) > len(items):
        items.append(f"And {len(signals) - len(items):,} more.")
    return "\n\n".join(items)


def pointer(signal: Signal) -> str:
    """Names its session and turn, as Markdown."""
    return f"session {code_span(short_id(signal.session_id))}, turn {code_span(short_id(signal.turn_id))}"


def code_span(text: str) -> str:
    """The text as Markdown code, which nothing in it can break out of."""
    return "`" + (one_line(text).replace("`", "'") or "?") + "`"


def _account(signal: Signal) -> str:
    if isinstance(signal, Reading):
        return _behaviour(signal)
    if isinstance(signal, Tally):
        return "its steps broke the rule."
    if isinstance(signal, Quality):
        checks = ", ".join(dict.fromkeys(violation.check for violation in signal.violations))
        return f"an edit to {code_span(signal.file)} added {markdown_text(checks)}."
    assert isinstance(signal, Instruction | Rating)
    lead = f"you rated it {signal.rating}" if isinstance(signal, Rating) and signal.source == "explicit" else ""
    if signal.excerpt:
        return f"{lead + ' and' if lead else 'you'} said\n  > {markdown_text(signal.excerpt)}"
    cause = signal.cause if isinstance(signal, Rating) else None
    return (lead or "you complained") + (f" ({markdown_text(cause.replace('_', ' '))})." if cause else ".")


def _behaviour(reading: Reading) -> str:
    cues, signs = cues_that_count(reading), signs_of(reading)
    words = _MOODS | {sign: text for cue in cues for sign, text in _REFUTED.get(cue.name, {}).items()}
    told = "; ".join(words.get(sign) or describe(sign) for sign in signs) or "no finding"
    behind = [cue for cue in cues if set(findings_of([cue])).intersection(signs)]
    behind = behind or [cue for cue in cues if cue.name == "ended_red"]
    failed = dict.fromkeys(code_span(cue.command or cue.check) for cue in behind if cue.check)
    return told + (f" ({', '.join(list(failed)[:3])} failed)." if failed else ".")
