"""Writes out the signals behind a proposal."""

import re
from collections import Counter
from collections.abc import Sequence

from moodloop.propose.drafts import sessions_of
from moodloop.sense.display import describe
from moodloop.sense.labelling import signs_of
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal
from moodloop.store.rules import Trigger
from moodloop.text.formatting import count, markdown_text, one_line

_MOST_SHOWN = 6
_OPAQUE_ID = re.compile(r"[0-9a-f-]{16,}", re.I)
_MOODS = {"paradox": "a paradox: the reply was brighter than the evidence", "desperation": "high desperation"}


def tally(signals: Sequence[Signal]) -> str:
    """One sentence: how often, where and when."""
    said = sum(isinstance(signal, Instruction | Rating) for signal in signals)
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
    patterns = {part: _code(text) for part in ("command", "path") if (text := getattr(trigger, part))}
    return str(trigger.model_copy(update=patterns))


def shown(signals: Sequence[Signal]) -> list[Signal]:
    """The few that a proposal shows, by time: the clearest, from different sessions, both said and observed."""
    taken: Counter[tuple[str, bool]] = Counter()
    sides: Counter[bool] = Counter()
    places = []
    for signal in signals:
        said = isinstance(signal, Instruction | Rating)
        places.append((taken[signal.session_id, said], sides[said]))
        taken[signal.session_id, said] += 1
        sides[said] += taken[signal.session_id, said] == 1
    best = sorted(range(len(signals)), key=places.__getitem__)[:_MOST_SHOWN]
    return sorted((signals[index] for index in best), key=lambda signal: (signal.timestamp, signal.id))


def evidence_list(signals: Sequence[Signal]) -> str:
    items = [f"- {signal.timestamp.date()}, {pointer(signal)}: {_account(signal)}" for signal in shown(signals)]
    if len(signals) > len(items):
        items.append(f"And {len(signals) - len(items):,} more.")
    return "\n\n".join(items)


def pointer(signal: Signal) -> str:
    """Names its session and turn, as Markdown."""
    return f"session {_short(signal.session_id)}, turn {_short(signal.turn_id)}"


def _short(identifier: str) -> str:
    return _code(identifier[:8] if _OPAQUE_ID.fullmatch(identifier) else one_line(identifier, 48))


def _code(text: str) -> str:
    return "`" + (one_line(text).replace("`", "'") or "?") + "`"


def _account(signal: Signal) -> str:
    if isinstance(signal, Reading):
        return _behaviour(signal)
    if isinstance(signal, Quality):
        checks = ", ".join(dict.fromkeys(violation.check for violation in signal.violations))
        return f"an edit to {_code(signal.file)} added {markdown_text(checks)}."
    assert isinstance(signal, Instruction | Rating)
    lead = f"you rated it {signal.rating}" if isinstance(signal, Rating) and signal.source == "explicit" else ""
    if signal.excerpt:
        return f"{lead + ' and' if lead else 'you'} said\n  > {markdown_text(signal.excerpt)}"
    cause = signal.cause if isinstance(signal, Rating) else None
    return (lead or "you complained") + (f" ({markdown_text(cause.replace('_', ' '))})." if cause else ".")


def _behaviour(reading: Reading) -> str:
    signs = [_MOODS.get(sign) or describe(sign) for sign in signs_of(reading)] or ["no finding"]
    failed = dict.fromkeys(_code(cue.check) for cue in reading.cues if cue.name == "check_failed" and cue.check)
    return "; ".join(signs) + (f" ({', '.join(list(failed)[:3])} failed)." if failed else ".")
