"""Takes forgotten signals, and the wording that came from them, out of the proposals and their copies."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.privacy.kept import KeptSignals
from moodloop.propose.drafts import digest_of_words
from moodloop.propose.expectation_text import without_expectation
from moodloop.propose.proposal_text import pointer
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.sentences import Sentence
from moodloop.store.documents import section, with_fields, with_section
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import (
    FORGOTTEN,
    FORGOTTEN_TEXT,
    MOST_SIGNALS,
    RULE_HEADING,
    SECTIONS,
    SIGNAL_ID,
    TITLE,
    Proposal,
    ProposalMeta,
    parse_proposal,
)
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import Drafting, Instruction, Match, Pattern, Rating, Reading, Signal
from moodloop.store.tombstones import Tombstones
from moodloop.text.decoding import decode
from moodloop.text.formatting import markdown_text
from moodloop.text.quotations import CUT, Quotations, words

_ITEM = re.compile(r"^[-*] ([^\n]*?)(session `[^`\n]*`, turn `[^`\n]*`).*\n?(?:[ \t]+\S.*\n?)*\n?", re.M)
_QUOTE = re.compile(r"^[ \t]*> ?(.*)\n?", re.M)
_CODE = re.compile(r"`([^`\n]+)`")
_BY_A_MODEL = (PatternKind.MODEL, PatternKind.ANALYST)  # its account may quote anything
_WORDED_FROM_MESSAGES = (PatternKind.STANDING_ORDER, PatternKind.REQUESTED, PatternKind.IGNORED, *_BY_A_MODEL)
_NAMELESS_ORDER = PatternKind.STANDING_ORDER.pattern("")
_SPELT_OUT = re.compile(rf"{_NAMELESS_ORDER}(?![0-9a-f]{{16}}\b)[^\n'\"]*")  # an order's pattern once held its words
_TEXTS = {"title", "rule", *SECTIONS}
_HEADINGS = SECTIONS | {"rule": RULE_HEADING}
# What makes the file a proposal, and so is never cut: our keys with their values, other keys, and our headings.
_OUR_KEYS = "|".join(ProposalMeta.model_fields.keys() - {"reason"})
_FRAME = re.compile(rf"^((?:{_OUR_KEYS}):[^#\n]*|[\w-]+:(?=\s)|## +(?:{'|'.join(_HEADINGS.values())}) *$)", re.M)


class ForgottenSignals:
    """What has been forgotten. A copy or an import may cite signals that went long ago, so `kept` is needed too."""

    def __init__(self, tombstones: Tombstones, kept: KeptSignals) -> None:
        self.tombstones, self.kept, removed = tombstones, kept, kept.removed
        self.ids = {signal.id for signal in removed}
        self.patterns = {signal.pattern for signal in removed if isinstance(signal, Pattern)}
        self.matched = {signal.pattern for signal in removed if isinstance(signal, Match)}
        # A pattern is filed under one session, and goes with any that it was worded beside.
        self.sessions = tombstones.sessions | {
            signal.session_id for signal in removed if not isinstance(signal, Pattern | Drafting)
        }
        self._removed = removed

    @cached_property
    def quotations(self) -> Quotations:
        return self._quotations_of(self._removed)

    def has_lost_drafting(self, proposal: Proposal) -> bool:
        """Whether a model drafted its expectation with a forgotten session's commands in view."""
        expect = proposal.meta.expect if "expect" not in proposal.edited_parts else None
        drafted = (signal.expect for signal in self._removed if isinstance(signal, Drafting))
        return expect is not None and expect.model_dump_json(exclude_none=True) in drafted

    def has_lost_evidence(self, text: str) -> bool:
        """Whether it lists a turn that was cleared or forgotten."""
        day = self.tombstones.before.date().isoformat()
        forgotten = tuple(f"session `{session[:8]}" for session in self.sessions)
        items = (item for item in _ITEM.finditer(text) if item[1][:10] <= day or item[2].startswith(forgotten))
        return any(item[2] not in self._kept_pointers for item in items)

    def erased_from(self, text: str) -> str:
        """The text without the forgotten evidence items, and without their quotations if the person moved them."""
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
        """The text without words from the sessions that `original` names. A whole history holds every common phrase."""
        ids = set(SIGNAL_ID.findall(original))
        named = {session for session in self.sessions if session[:8] in original}
        quotations = self._quotations_of([s for s in self._removed if s.session_id in named or s.id in ids])
        pieces = _FRAME.split(text)
        pieces[::2] = map(quotations.cut_from, pieces[::2])
        return "".join(pieces)

    def _quotations_of(self, signals: Sequence[Signal]) -> Quotations:
        worded = (text for s in signals if isinstance(s, Pattern) for text in (s.title, s.rule, s.what, s.why))
        return Quotations([*_excerpts(signals), *worded], self._kept_excerpts if signals else [])

    @cached_property
    def _kept_excerpts(self) -> list[str]:
        return _excerpts(self.kept)

    @cached_property
    def _kept_pointers(self) -> set[str]:
        return _pointers(self.kept)

    @cached_property
    def _removed_pointers(self) -> set[str]:
        return _pointers(signal for signal in self._removed if not isinstance(signal, Pattern | Drafting))


def _pointers(signals: Iterable[Signal]) -> set[str]:
    """How a file names their turns. One from an earlier release has eight digits of any UUID."""
    pointers = set(map(pointer, signals))
    return pointers | {re.sub(r"(`[0-9a-f]{8})-[0-9a-f]{4}`", r"\1`", each) for each in pointers}


def scrub_file(queue: ProposalQueue, path: Path, forgotten: ForgottenSignals) -> str:
    """Scrubs a proposal or a copy of one, and returns what the person should be told. Hold the state lock.

    What is deleted is made again by the next analysis, if enough evidence is left.
    """
    try:
        proposal = queue.read(path)
    except MoodloopError:
        return _scrub_broken(queue, path, forgotten)
    is_live = path.suffix.lower() == ".md" and path.parent.parent == queue.home.proposals
    status = path.parent.name if is_live else "copy"
    is_due = status == "pending" or (status == "deferred" and proposal.meta.is_due(datetime.now(UTC)))
    if status != "applied" and forgotten.has_lost_drafting(proposal):
        if status == "pending" and proposal.is_untouched:
            queue.delete(path)
            return ""
        proposal = without_expectation(queue, proposal)
    if not (status == "pending" and proposal.is_untouched):
        proposal = _without_lost_examples(queue, proposal, forgotten)
    if not _rests_on(proposal, forgotten):
        if FORGOTTEN in proposal.meta.written and is_due and not _has_own_words(proposal):
            queue.delete(path)  # its deferral is over, and it has nothing left to propose
        return ""
    has_sessions = not forgotten.kept.sessions.isdisjoint(proposal.meta.sessions)
    if (status == "pending" and proposal.is_untouched) or (
        status in ("pending", "deferred") and not has_sessions and not _has_own_words(proposal)
    ):
        queue.delete(path)
        return ""
    path = _scrub(queue, proposal, forgotten, _has_forgotten_wording(queue.home, proposal, forgotten))
    return _remark_on_own_words(path) if _has_own_words(proposal) else ""


def _without_lost_examples(queue: ProposalQueue, proposal: Proposal, forgotten: ForgottenSignals) -> Proposal:
    """Takes forgotten turns out of the backtest. They need not be evidence, and then the rest of the proposal stays."""
    backtest = section(proposal.body, SECTIONS["backtest"]) or ""
    if not forgotten.has_lost_evidence(backtest):
        return proposal
    text = with_section(proposal.text, SECTIONS["backtest"], forgotten.erased_from(backtest))
    return queue.save(proposal, text, proposal.unedited_parts)


def is_uncited_request(proposal: Proposal) -> bool:
    """Whether it holds the person's words, as given to a command, but cites no signal with which to be deleted."""
    meta = proposal.meta
    return PatternKind.of(meta.pattern) == PatternKind.REQUESTED and not (meta.signals or FORGOTTEN in meta.written)


def _rests_on(proposal: Proposal, forgotten: ForgottenSignals) -> bool:
    """Whether any of its evidence has been forgotten."""
    meta = proposal.meta
    if is_uncited_request(proposal):
        was_said = meta.pattern in forgotten.matched or not forgotten.tombstones.sessions.isdisjoint(meta.sessions)
        return was_said or meta.created <= forgotten.tombstones.before
    if not meta.sessions and PatternKind.of(meta.pattern) in _WORDED_FROM_MESSAGES:  # an old release left its words
        return FORGOTTEN not in meta.written
    lost = set(meta.sessions) - forgotten.kept.sessions
    unlisted = len(meta.signals) >= MOST_SIGNALS and not forgotten.sessions.isdisjoint(lost)
    is_old = meta.created <= forgotten.tombstones.before
    cleared = is_old and len(forgotten.kept.among(meta.signals)) < len(meta.signals)
    cited = not (forgotten.ids.isdisjoint(meta.signals) and forgotten.tombstones.sessions.isdisjoint(meta.sessions))
    return (
        cited or unlisted or cleared or meta.pattern in forgotten.patterns or forgotten.has_lost_evidence(proposal.body)
    )


def _has_own_words(proposal: Proposal) -> bool:
    return bool(
        proposal.edited_parts & (_TEXTS | {"trigger", "expect"}) or proposal.meta.reason or proposal.has_additions
    )


def _remark_on_own_words(path: Path) -> str:
    return f"{path}: what you wrote in it by hand was kept, but for any words now marked {CUT}"


def _has_forgotten_wording(home: Home, proposal: Proposal, forgotten: ForgottenSignals) -> bool:
    """Whether moodloop's wording has anything of the person's that the evidence which is left does not hold."""
    pattern, kind, edited = proposal.meta.pattern, PatternKind.of(proposal.meta.pattern), proposal.edited_parts
    left = forgotten.kept.among(proposal.meta.signals)
    checks = (f"{cue.check} {cue.command}" for signal in left if isinstance(signal, Reading) for cue in signal.cues)
    said = set(words(" ".join([*_excerpts(left), *checks])))
    if kind == PatternKind.STANDING_ORDER:
        ours = proposal.rule if "rule" not in edited else proposal.title.removesuffix("…")
        return {"rule", "title"} <= edited or not said.issuperset(words(ours))
    if kind == PatternKind.CATALOGUE:  # its slots are filled with the commands and files that they named
        entry = load_catalogue(home).entries.get(pattern)
        texts = {"title": proposal.title, "rule": proposal.rule}
        names = [name for part in texts.keys() - edited for name in _CODE.findall(texts[part])]
        said.update(words(f"{entry.title} {entry.rule}") if entry else ())
        return not said.issuperset(words(" ".join(names)))
    return kind in _WORDED_FROM_MESSAGES and pattern not in forgotten.kept.patterns


def _scrub(queue: ProposalQueue, proposal: Proposal, forgotten: ForgottenSignals, drop_wording: bool) -> Path:
    """Rewrites the file and returns its path. A decision outlives its evidence, and so does what the person wrote."""
    meta, edited = proposal.meta, proposal.edited_parts
    ours = proposal.unedited_parts
    fields: dict[str, object] = {
        "sessions": [session for session in meta.sessions if session in forgotten.kept.sessions],
        "signals": [signal.id for signal in forgotten.kept.among(meta.signals)],
    }
    gone = {"what", "why"} if PatternKind.of(meta.pattern) in _BY_A_MODEL else set()
    gone |= set() if fields["signals"] else {"evidence"}
    if drop_wording:
        gone |= {"title", "rule", "what", "why", "backtest"}
        fields |= dict.fromkeys(ours & {"trigger", "expect"})
        fields |= {"action": "note"} if "rule" in ours else {}  # so that the placeholder never becomes a rule
        fields["written"] = {FORGOTTEN: digest_of_words(proposal.rule)} | meta.written
    if _SPELT_OUT.match(meta.pattern):
        fields["pattern"] = order_patterns(Sentence(proposal.rule)).pattern

    erased = with_fields(forgotten.erased_from(proposal.text), fields)
    text = forgotten.cut_from(erased, proposal.text) if _has_own_words(proposal) else erased
    for name, heading in _HEADINGS.items():
        if name in ours and (content := section(erased, heading)) is not None:
            text = with_section(text, heading, FORGOTTEN_TEXT if name in gone else content)
    if "title" in ours:
        title = "Forgotten" if drop_wording else markdown_text(proposal.title)
        body = parse_proposal(proposal.path, text).body
        text = text.removesuffix(body) + TITLE.sub(lambda _: f"# {title}", body, count=1)
    # The name goes first: once the text is scrubbed, nothing says that it was worded from forgotten messages.
    path = _renamed(queue, proposal.path, meta.id) if drop_wording or edited >= {"title", "rule"} else proposal.path
    queue.save(replace(proposal, path=path), text, ours)
    return path


def _scrub_broken(queue: ProposalQueue, path: Path, forgotten: ForgottenSignals) -> str:
    """Scrubs a file that is no valid proposal. With no telling what is moodloop's, only what is recognised goes."""
    try:
        text = decode(path.read_bytes())
    except UnicodeDecodeError:  # it is written back byte for byte, whatever its encoding
        text = path.read_bytes().decode(errors="surrogateescape")
    cites = not forgotten.ids.isdisjoint(SIGNAL_ID.findall(text)) or forgotten.has_lost_evidence(text)
    if not (cites or forgotten.quotations.are_in(text)):
        return ""
    is_binary = "\0" in text
    if is_binary and ".md" in path.name.lower():
        queue.delete(path)
        return f"{path}: deleted, being an editor's swap file with forgotten words in it"
    if is_binary or not cites:
        return f"{path} has some of the forgotten words. It cannot be read as a proposal, and was left as it is"
    erased = SIGNAL_ID.sub(lambda word: "" if word[0] in forgotten.ids else word[0], forgotten.erased_from(text))
    erased = forgotten.cut_from(_SPELT_OUT.sub(_NAMELESS_ORDER, erased), text)
    if identifier := re.search(r"[0-9a-f]{8}(?=-)", path.name):
        path = _renamed(queue, path, identifier[0])
    queue.write(path, erased.encode(errors="surrogateescape"))
    return _remark_on_own_words(path)


def _renamed(queue: ProposalQueue, path: Path, identifier: str) -> Path:
    """Takes the title out of the file's name, and returns its path. What marks it as hidden or a backup stays."""
    if FORGOTTEN in path.name:
        return path
    lead = path.name[: path.name.find(identifier)] if identifier in path.name else ""
    ending = path.name[path.name.lower().rfind(".md") :] if ".md" in path.name.lower() else path.suffix
    names = (f"{lead}{identifier}-{FORGOTTEN}{f'-{number}' if number > 1 else ''}{ending}" for number in count(1))
    return queue.rename(path, next(free for free in map(path.with_name, names) if not free.exists()))


def _excerpts(signals: Iterable[Signal]) -> list[str]:
    return [signal.excerpt for signal in signals if isinstance(signal, Instruction | Rating) and signal.excerpt]
