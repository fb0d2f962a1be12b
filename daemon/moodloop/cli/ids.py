"""Finds what an id names, whichever command printed it, and gets from it what a command needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NoReturn, get_args

from moodloop.cli.inside import as_typed, is_in_host
from moodloop.deliver.footers import footer_readings
from moodloop.deliver.prepared import paused_sessions
from moodloop.errors import MoodloopError
from moodloop.measure.figures import turns_in
from moodloop.store.documents import id_in_name
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import IN_ORDER, Instruction, Match, Quality, Rating, Reading, Signal, Tally, message_of
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from moodloop.text.formatting import one_line

Kind = Literal["rule", "proposal", "session", "turn", "message", "signal"]

DOCUMENTS: tuple[Kind, ...] = ("rule", "proposal")
IN_A_SESSION: tuple[Kind, ...] = ("turn", "message", "signal")

_NOUNS: dict[type[Signal], str] = {
    Reading: "a turn's reading",
    Rating: "a rating",
    Instruction: "something that you said",
    Quality: "an edit's quality score",
    Match: "a match",
    Tally: "a turn's count of breaches",
}
_KINDS: tuple[Kind, ...] = get_args(Kind)
_WHERE_LISTED: dict[tuple[Kind, ...], tuple[str, str]] = {
    ("session",): ("no recorded session", "`moodloop sessions` lists them"),
    ("proposal",): ("no proposal", "`moodloop list` shows them"),
}
_MOST_LISTED = 4
_SHORTEST_OF_ANOTHER_KIND = 4  # characters; fewer begin some id or other by chance


class UnknownIdError(MoodloopError):
    """Nothing has such an id."""


@dataclass
class Named:
    kind: Kind
    id: str  # in full
    session_id: str = ""  # empty for a rule or a proposal
    # The signal itself, or those of the turn or the message: readings first, then ratings, then the rest.
    signals: list[Signal] = field(default_factory=list)

    @property
    def noun(self) -> str:
        return _NOUNS[type(self.signals[0])] if self.kind == "signal" else f"a {self.kind}"


def find(home: Home, typed: str, *wanted: Kind, then: tuple[Kind, ...] = (), sessions: Iterable[str] = ()) -> Named:
    """What has this id, or the one id that begins so: of the `wanted` kinds, or else of `then`, or else of any.

    A rule has its proposal's id, and a prompt its turn's: such an id names the rule or the turn, unless only the other
    is wanted. `sessions` are known besides the recorded ones.
    """
    start = typed.strip().strip("`").rstrip("…")  # as a proposal's file shows it
    rounds = [wanted or _KINDS, then, _KINDS] if len(start) >= _SHORTEST_OF_ANOTHER_KIND else [wanted or _KINDS]
    for kinds in rounds if start else ():
        by_id = {named.id: named for named in reversed(_beginning(home, start, kinds, sessions))}
        if start in by_id or len(by_id) == 1:
            return by_id.get(start) or by_id.popitem()[1]
        if by_id:
            raise MoodloopError(_too_many(start, sorted(by_id.values(), key=lambda named: named.id)))
    what, where = _WHERE_LISTED.get(
        wanted, ("nothing", "`moodloop list`, `rules`, `sessions` and `complaints` show ids")
    )
    raise UnknownIdError(f"{what} has an id that begins with {typed!r}; {where}")


def document_id(home: Home, typed: str, *wanted: Kind) -> str:
    """The whole id of a rule or a proposal, or what was typed if nothing has that id. Any other kind is refused."""
    try:
        named = find(home, typed, *wanted)
    except UnknownIdError:
        return typed
    return named.id if named.kind in wanted else refuse(named, " or ".join(f"a {kind}" for kind in wanted))


def is_turn_number(typed: str) -> bool:
    """Whether it counts a session's turns. An id can be all digits too, but none is printed so short."""
    return typed.isdecimal() and len(typed) < 6


def session_of(home: Home, typed: str, sessions: Iterable[str] = ()) -> str:
    """The id of the session that is named, or that holds what is named."""
    named = find(home, typed, "session", sessions=sessions)
    return named.session_id or refuse(named, "a session")


def whole_session(home: Home, typed: str, command: str, sessions: Iterable[str] = ()) -> str:
    """The id of the session, for a `command` that deletes it. The id of a part of it is refused, never widened."""
    named = find(home, typed, "session", sessions=sessions)
    if named.kind in IN_A_SESSION:
        raise MoodloopError(
            f"{typed} is {named.noun}, and {command} takes a whole session, so nothing was changed. "
            f"For all of its session, type `moodloop {command} {named.session_id}`. "
            f"To withdraw only what was found in it, type `moodloop wrong {typed}`."
        )
    return named.session_id or refuse(named, "a session")


def reading_of(home: Home, typed: str) -> Reading:
    """The reading of the turn that is named, or that a signal or a message is about. Of a session, the last."""
    named = find(home, typed, *IN_A_SESSION)
    with open_store(home) as store:
        readings = store.signals(Reading, named.session_id or refuse(named, "a turn"))
        if named.signals:  # a fork's first complaint is about a turn of the session that it came from
            turn_id = named.signals[0].turn_id
            if all(each.turn_id != turn_id for each in readings):
                holders = {each.session_id for each in turns_in(store) if turn_id in each.ids}
                readings = sorted((each for key in holders for each in store.signals(Reading, key)), key=IN_ORDER)
            readings = [each for each in readings if each.turn_id == turn_id]
    if not readings:
        raise MoodloopError(f"{typed} is {named.noun}, but no reading of it is on record")
    return readings[-1]


def proposal_of(home: Home, typed: str) -> Proposal:
    named = find(home, typed, "proposal")
    return load_proposals(home).find(named.id) if named.kind == "proposal" else refuse(named, "a proposal")


def refuse(named: Named, needed: str) -> NoReturn:
    """Raises the error for an id of the wrong kind, which says what it is and what to type."""
    hints = {
        "rule": (("why", "shows it"), ("retire", "ends it")),
        "proposal": (("show", "shows it"), ("approve", "makes it a rule"), ("reject", "turns it down")),
        "session": (("tree", "shows its turns"),),
    }.get(named.kind, (("why", "shows it"), ("wrong", "disputes it")))
    short = named.id[:8] if named.kind == "signal" else one_line(named.id)
    # In a host, `why` takes only what is in a session.
    inside = {"retire", "approve", "reject", "wrong", *["why"] * bool(named.session_id)} if is_in_host() else set()
    advice = (
        f"{as_typed(f'{command} {short}') if command in inside else f'`moodloop {command} {short}`'} {does}"
        for command, does in hints
    )
    raise MoodloopError(f"{short} is {named.noun}, not {needed}. {'; '.join(advice)}.")


def _beginning(home: Home, start: str, kinds: tuple[Kind, ...], sessions: Iterable[str]) -> list[Named]:
    """All that has an id which begins so, in the order of `Kind`."""
    starts, found = (start, start.lower()), []
    if "rule" in kinds:  # a broken file keeps its id, so that the command can say what is wrong with it
        rules = load_rules(home)
        ids = [*(rule.id for rule in rules.active + rules.retired), *map(id_in_name, rules.broken)]
        found += [Named("rule", each) for each in ids]
    if "proposal" in kinds:
        proposals = load_proposals(home)
        found += [Named("proposal", each) for each in (*proposals.by_id, *map(id_in_name, proposals.broken))]
    if "session" in kinds:
        with open_store(home) as store:
            known = {*store.session_ids(), *footer_readings(home), *paused_sessions(home), *sessions}
        found += [Named("session", session_id, session_id) for session_id in known]
    if not set(kinds).isdisjoint(IN_A_SESSION):
        found += _in_sessions(home, starts)
    return [named for named in found if named.kind in kinds and named.id.startswith(starts)]


def _in_sessions(home: Home, starts: tuple[str, ...]) -> list[Named]:
    with open_store(home) as store:
        signals = [signal for kind in _NOUNS for signal in store.stored(kind)]
    found: dict[tuple[Kind, str], Named] = {}
    for signal in signals:
        for kind, identifier in zip(IN_A_SESSION, (signal.turn_id, message_of(signal), signal.id), strict=True):
            if identifier.startswith(starts):
                found.setdefault((kind, identifier), Named(kind, identifier, signal.session_id)).signals.append(signal)
    return sorted(found.values(), key=lambda named: IN_A_SESSION.index(named.kind))


def _too_many(start: str, found: list[Named]) -> str:
    kinds = {named.kind for named in found}
    listed = ", ".join(named.id + (f" ({named.noun})" if len(kinds) > 1 else "") for named in found[:_MOST_LISTED])
    if kinds <= set(DOCUMENTS):
        return f"{start} fits more than one {' or '.join(sorted(kinds))}: {', '.join(named.id for named in found)}"
    noun = "ids" if len(kinds) > 1 else f"{found[0].kind}s"
    return f"{start} fits {len(found):,} {noun}{', such as' if len(found) > _MOST_LISTED else ':'} {listed}"
