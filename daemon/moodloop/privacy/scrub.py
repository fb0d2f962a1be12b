"""Takes forgotten signals, and the wording that came from them, out of the proposals and their copies."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.propose import forgotten
from moodloop.propose.evidence import pointer
from moodloop.propose.proposal_file import (
    MOST_SIGNALS,
    SECTIONS,
    SIGNAL_ID,
    TITLE,
    edited_parts,
    fingerprints,
    has_additions,
    is_untouched,
    parsed,
    save,
)
from moodloop.propose.quotations import CUT, Quotations, words
from moodloop.sense.instructions import catalogue, orders
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.matches import IGNORED, MODEL
from moodloop.store.documents import section, with_fields, with_section
from moodloop.store.files import decode, read_text, write_atomically
from moodloop.store.home import Home
from moodloop.store.proposals import RULE_HEADING, Proposal, ProposalMeta
from moodloop.store.records import Instruction, Pattern, Rating, Reading, Signal
from moodloop.store.tombstones import Tombstones
from moodloop.text.formatting import markdown_text

_ITEM = re.compile(r"^[-*] ([^\n]*?)(session `[^`\n]*`, turn `[^`\n]*`).*\n?(?:[ \t]+\S.*\n?)*\n?", re.M)
_QUOTE = re.compile(r"^[ \t]*> ?(.*)\n?", re.M)
_CODE = re.compile(r"`([^`\n]+)`")
_ANALYST = "analyst:"  # what a model worded before there were patterns
_RETOLD = (MODEL, _ANALYST)  # a model's account may quote anything
_WORDED_FROM_MESSAGES = (orders.ORIGIN, IGNORED, *_RETOLD)
_SPELT_OUT = re.compile(rf"{orders.ORIGIN}(?![0-9a-f]{{16}}\b)[^\n'\"]*")  # an order's pattern once held its words
_TEXTS = {"title", "rule", *SECTIONS}
_HEADINGS = SECTIONS | {"rule": RULE_HEADING}
# What makes the file a proposal, and so is never cut: our keys with their values, other keys, and our headings.
_OUR_KEYS = "|".join(ProposalMeta.model_fields.keys() - {"reason"})
_FRAME = re.compile(rf"^((?:{_OUR_KEYS}):[^#\n]*|[\w-]+:(?=\s)|## +(?:{'|'.join(_HEADINGS.values())}) *$)", re.M)


class Traces:
    """What has been forgotten. A copy or an import may cite signals that went long ago, so `kept` is needed too."""

    def __init__(self, tombstones: Tombstones, removed: Sequence[Signal], kept: Sequence[Signal]) -> None:
        self.tombstones = tombstones
        self.kept = {signal.id: signal for signal in kept}
        self.ids = {signal.id for signal in removed}
        self.patterns = {signal.pattern for signal in removed if isinstance(signal, Pattern)}
        self.kept_patterns = {signal.pattern for signal in kept if isinstance(signal, Pattern)}
        self.kept_sessions = {signal.session_id for signal in kept}
        # A pattern is filed under one session, and goes with any that it was worded beside.
        self.sessions = tombstones.sessions | {
            signal.session_id for signal in removed if not isinstance(signal, Pattern)
        }
        self._removed = removed

    @cached_property
    def quotations(self) -> Quotations:
        return self._quotations_of(self._removed)

    def has_lost_evidence(self, text: str) -> bool:
        """Whether it lists a turn that was cleared or forgotten."""
        day = self.tombstones.before.date().isoformat()
        forgotten = tuple(f"session `{session[:8]}" for session in self.sessions)
        items = (item for item in _ITEM.finditer(text) if item[1][:10] <= day or item[2].startswith(forgotten))
        return any(item[2] not in self._kept_pointers for item in items)

    def erased_from(self, text: str) -> str:
        """Evidence items go whole. A quotation goes too if the person moved it, unless it is another item's."""
        quotes = set(map(markdown_text, _excerpts(self._removed)))

        def unquoted(text: str) -> str:
            return _QUOTE.sub(lambda quote: "" if quote[1].strip() in quotes else quote[0], text)

        pieces, position = [], 0
        for item in _ITEM.finditer(text):
            stays = item[2] in self._kept_pointers and item[2] not in self._removed_pointers
            pieces += [unquoted(text[position : item.start()]), item[0] if stays else ""]
            position = item.end()
        return "".join([*pieces, unquoted(text[position:])])

    def cut_from(self, text: str, original: str) -> str:
        """Only the words of the sessions that the `original` names: a whole history holds every common phrase."""
        ids = set(SIGNAL_ID.findall(original))
        named = {session for session in self.sessions if session[:8] in original}
        quotations = self._quotations_of([s for s in self._removed if s.session_id in named or s.id in ids])
        pieces = _FRAME.split(text)
        pieces[::2] = map(quotations.cut_from, pieces[::2])
        return "".join(pieces)

    def _quotations_of(self, signals: Sequence[Signal]) -> Quotations:
        worded = (text for s in signals if isinstance(s, Pattern) for text in (s.title, s.rule, s.what, s.why))
        return Quotations([*_excerpts(signals), *worded], _excerpts(self.kept.values()))

    @cached_property
    def _kept_pointers(self) -> set[str]:
        return set(map(pointer, self.kept.values()))

    @cached_property
    def _removed_pointers(self) -> set[str]:
        return {pointer(signal) for signal in self._removed if not isinstance(signal, Pattern)}


def scrub_proposal(home: Home, path: Path, traces: Traces) -> str:
    """Returns what the person should be told about it, if anything. Hold the state lock.

    What is deleted is made again by the next analysis, if enough evidence is left.
    """
    try:
        proposal = parsed(path, read_text(path))
    except MoodloopError:
        return _scrub_broken(path, traces)
    is_live = path.suffix.lower() == ".md" and path.parent.parent == home.proposals
    status = path.parent.name if is_live else "copy"
    if not _rests_on(proposal, traces):
        if forgotten.NAME in proposal.meta.written and _is_due(proposal, status) and not _by_hand(proposal):
            path.unlink()  # its deferral is over, and it has nothing left to propose
        return ""
    has_sessions = not traces.kept_sessions.isdisjoint(proposal.meta.sessions)
    if (status == "pending" and is_untouched(proposal)) or (
        status in ("pending", "deferred") and not has_sessions and not _by_hand(proposal)
    ):
        path.unlink(missing_ok=True)
        return ""
    path = _scrub(proposal, traces, _has_forgotten_wording(home, proposal, traces))
    return _kept_by_hand(path) if _by_hand(proposal) else ""


def _rests_on(proposal: Proposal, traces: Traces) -> bool:
    meta = proposal.meta
    if not meta.sessions and meta.pattern.startswith(_WORDED_FROM_MESSAGES):  # an earlier release left the wording
        return forgotten.NAME not in meta.written
    lost = set(meta.sessions) - traces.kept_sessions
    unlisted = len(meta.signals) >= MOST_SIGNALS and not traces.sessions.isdisjoint(lost)
    cleared = meta.created <= traces.tombstones.before and not traces.kept.keys() >= set(meta.signals)
    cited = not (traces.ids.isdisjoint(meta.signals) and traces.tombstones.sessions.isdisjoint(meta.sessions))
    return cited or unlisted or cleared or meta.pattern in traces.patterns or traces.has_lost_evidence(proposal.body)


def _is_due(proposal: Proposal, status: str) -> bool:
    until = proposal.meta.until
    return status == "pending" or (status == "deferred" and until is not None and until <= datetime.now(UTC))


def _by_hand(proposal: Proposal) -> bool:
    return bool(edited_parts(proposal) & (_TEXTS | {"trigger"}) or proposal.meta.reason or has_additions(proposal))


def _kept_by_hand(path: Path) -> str:
    return f"{path}: what you wrote in it by hand was kept, but for any words now marked {CUT}"


def _has_forgotten_wording(home: Home, proposal: Proposal, traces: Traces) -> bool:
    """Whether moodloop's wording has anything of the person's that the evidence which is left does not hold."""
    pattern, edited = proposal.meta.pattern, edited_parts(proposal)
    left = [traces.kept[key] for key in proposal.meta.signals if key in traces.kept]
    checks = (cue.check for signal in left if isinstance(signal, Reading) for cue in signal.cues)
    said = set(words(" ".join([*_excerpts(left), *checks])))
    if pattern.startswith(orders.ORIGIN):
        ours = proposal.rule if "rule" not in edited else proposal.title.removesuffix("…")
        return {"rule", "title"} <= edited or not said.issuperset(words(ours))
    if pattern.startswith(catalogue.ORIGIN):  # its slots are filled with the commands and files that they named
        entry = catalogue.load_catalogue(home).entries.get(pattern)
        texts = {"title": proposal.title, "rule": proposal.rule}
        names = [name for part in texts.keys() - edited for name in _CODE.findall(texts[part])]
        said.update(words(f"{entry.title} {entry.rule}") if entry else ())
        return not said.issuperset(words(" ".join(names)))
    return pattern.startswith(_WORDED_FROM_MESSAGES) and pattern not in traces.kept_patterns


def _scrub(proposal: Proposal, traces: Traces, wipe: bool) -> Path:
    """Returns its path. A decision has to outlive its evidence, and so does what the person wrote."""
    meta, edited = proposal.meta, edited_parts(proposal)
    ours = set(fingerprints(proposal)) - edited
    fields: dict[str, object] = {
        "sessions": [session for session in meta.sessions if session in traces.kept_sessions],
        "signals": [signal for signal in meta.signals if signal in traces.kept],
    }
    gone = {"what", "why"} if meta.pattern.startswith(_RETOLD) else set()
    gone |= set() if fields["signals"] else {"evidence"}
    if wipe:
        gone |= {"title", "rule", "what", "why", "backtest"}
        fields |= {"trigger": None} if "trigger" in ours else {}
        fields |= {"action": "note"} if "rule" in ours else {}  # so that the placeholder never becomes a rule
        fields["written"] = {forgotten.NAME: forgotten.digest(proposal.rule)} | meta.written
    if _SPELT_OUT.match(meta.pattern):
        fields["pattern"] = orders.wording_of(Sentence(proposal.rule)).pattern

    erased = with_fields(traces.erased_from(proposal.text), fields)
    text = traces.cut_from(erased, proposal.text) if _by_hand(proposal) else erased
    for name, heading in _HEADINGS.items():
        if name in ours and (content := section(erased, heading)) is not None:
            text = with_section(text, heading, forgotten.GONE if name in gone else content)
    if "title" in ours:
        title = forgotten.TITLE if wipe else markdown_text(proposal.title)
        body = parsed(proposal.path, text).body
        text = text.removesuffix(body) + TITLE.sub(lambda _: f"# {title}", body, count=1)
    # The name goes first: once the text is scrubbed, nothing says that it was worded from forgotten messages.
    path = _renamed(proposal.path, meta.id) if wipe or edited >= {"title", "rule"} else proposal.path
    save(Proposal(path, proposal.text, meta, proposal.body), text, ours)
    return path


def _scrub_broken(path: Path, traces: Traces) -> str:
    """With no telling what is moodloop's, only what can be recognised goes."""
    try:
        text = decode(path.read_bytes())
    except UnicodeDecodeError:
        text = path.read_bytes().decode(errors="surrogateescape")
    cites = not traces.ids.isdisjoint(SIGNAL_ID.findall(text)) or traces.has_lost_evidence(text)
    if not (cites or traces.quotations.are_in(text)):
        return ""
    is_binary = "\0" in text
    if is_binary and ".md" in path.name.lower():
        path.unlink()
        return f"{path}: deleted, being an editor's swap file with forgotten words in it"
    if is_binary or not cites:
        return f"{path} has some of the forgotten words. It cannot be read as a proposal, and was left as it is"
    erased = SIGNAL_ID.sub(lambda word: "" if word[0] in traces.ids else word[0], traces.erased_from(text))
    erased = traces.cut_from(_SPELT_OUT.sub(orders.ORIGIN, erased), text)
    if identifier := re.search(r"[0-9a-f]{8}(?=-)", path.name):
        path = _renamed(path, identifier[0])
    write_atomically(path, erased.encode(errors="surrogateescape"))
    return _kept_by_hand(path)


def _renamed(path: Path, identifier: str) -> Path:
    """The name had the title in it. What marks the file as hidden or as a backup stays."""
    if forgotten.NAME in path.name:
        return path
    lead = path.name[: path.name.find(identifier)] if identifier in path.name else ""
    ending = path.name[path.name.lower().rfind(".md") :] if ".md" in path.name.lower() else path.suffix
    names = (f"{lead}{identifier}-{forgotten.NAME}{f'-{number}' if number > 1 else ''}{ending}" for number in count(1))
    return path.rename(next(free for free in map(path.with_name, names) if not free.exists()))


def _excerpts(signals: Iterable[Signal]) -> list[str]:
    return [signal.excerpt for signal in signals if isinstance(signal, Instruction | Rating) and signal.excerpt]
