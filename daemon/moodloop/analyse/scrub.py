"""Takes forgotten signals out of the proposals."""

import re
from collections.abc import Sequence

from moodloop.analyse.evidence import pointer
from moodloop.analyse.matches import MODEL
from moodloop.analyse.page import MOST_SIGNALS, SECTIONS, SIGNAL_ID, edited_parts, fingerprints, is_untouched, save
from moodloop.base.errors import MoodloopError
from moodloop.base.files import read_text, write_atomically
from moodloop.base.home import Home
from moodloop.base.text import markdown_text
from moodloop.sense.instructions import orders
from moodloop.store.documents import section, with_fields, with_section
from moodloop.store.proposals import Proposal, load_proposals
from moodloop.store.records import Instruction, Pattern, Rating, Signal

_ITEM = re.compile(r"^[-*] [^\n]*?(session `[^`\n]*`, turn `[^`\n]*`).*\n?(?:[ \t]+\S.*\n?)*\n?", re.M)
_QUOTE = re.compile(r"^[ \t]*> ?(.*)\n?", re.M)
_RETOLD = (MODEL, "analyst:")  # a model's account may quote anything
_GONE = "This was removed along with the sessions that it told of."


class _Traces:
    def __init__(self, removed: Sequence[Signal]) -> None:
        self.ids = {signal.id for signal in removed}
        # A pattern is filed under one session, and goes with any that it was worded beside.
        of_sessions = [signal for signal in removed if not isinstance(signal, Pattern)]
        self.sessions = {signal.session_id for signal in of_sessions}
        self.patterns = {signal.pattern for signal in removed if isinstance(signal, Pattern)}
        self._pointers = set(map(pointer, of_sessions))
        excerpts = {signal.excerpt for signal in removed if isinstance(signal, Instruction | Rating)}
        self._quotes = {markdown_text(excerpt) for excerpt in excerpts if excerpt}

    def erased_from(self, text: str) -> str:
        """Evidence items go whole. A quotation goes too if the person moved it, unless it is another item's."""
        pieces, position = [], 0
        for item in _ITEM.finditer(text):
            pieces += [self._unquoted(text[position : item.start()]), "" if item[1] in self._pointers else item[0]]
            position = item.end()
        return "".join([*pieces, self._unquoted(text[position:])])

    def _unquoted(self, text: str) -> str:
        return _QUOTE.sub(lambda quote: "" if quote[1].strip() in self._quotes else quote[0], text)


def scrub_proposals(home: Home, removed: Sequence[Signal]) -> None:
    """Hold the state lock. What is deleted is made again by the next analysis, if enough evidence is left."""
    traces = _Traces(removed)
    proposals = load_proposals(home)
    for proposal in proposals.all:
        if _rests_on(proposal, traces):
            _scrub(proposal, traces)
    for path in proposals.broken:
        try:
            text = read_text(path)
        except MoodloopError:
            continue
        erased = SIGNAL_ID.sub(lambda word: "" if word[0] in traces.ids else word[0], text)
        if (erased := traces.erased_from(erased)) != text:
            write_atomically(path, erased)


def _rests_on(proposal: Proposal, traces: _Traces) -> bool:
    meta = proposal.meta
    unlisted = len(meta.signals) >= MOST_SIGNALS and not traces.sessions.isdisjoint(meta.sessions)
    return unlisted or meta.pattern in traces.patterns or not traces.ids.isdisjoint(meta.signals)


def _scrub(proposal: Proposal, traces: _Traces) -> None:
    """A decision has to outlive its evidence, and so does what the person wrote."""
    meta, edited = proposal.meta, edited_parts(proposal)
    sessions = [session for session in meta.sessions if session not in traces.sessions]
    undecided = proposal.status == "pending" or (proposal.status == "deferred" and not sessions)
    if undecided and (
        is_untouched(proposal) or (not sessions and not edited and meta.pattern.startswith(orders.ORIGIN))
    ):
        proposal.path.unlink(missing_ok=True)
        return
    signals = [signal for signal in meta.signals if signal not in traces.ids]
    text = with_fields(traces.erased_from(proposal.text), {"sessions": sessions, "signals": signals})
    retold = ("what", "why") if meta.pattern.startswith(_RETOLD) else ()
    for name in (*retold, *(() if signals else ("evidence",))):
        if name not in edited and section(text, SECTIONS[name]) is not None:
            text = with_section(text, SECTIONS[name], _GONE)
    save(proposal, text, set(fingerprints(proposal)) - edited)
