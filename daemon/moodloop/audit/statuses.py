"""Gives a line its one status, and says why."""

from moodloop.audit.counts.limits import limits_of
from moodloop.audit.repeated import Said
from moodloop.audit.results import AuditedLine, Relation, Staleness, Status
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.sentences import split_sentences
from moodloop.store.expectations import Condition
from moodloop.text.formatting import count, one_line

LONG_HISTORY_TURNS = 100
LONG_HISTORY_SESSIONS = 10

_Judged = tuple[Status, str, bool]  # with the detail, and whether the line may go


def judge(audited: AuditedLine, stale: Staleness | None, said: list[Said], *, is_unread: bool) -> _Judged:
    """`said` is empty unless the person repeated the line often enough. `is_unread` is true if no model has seen it."""
    found, relation = audited.count, audited.relation
    if relation and relation.kind == "duplicate":
        return (
            "duplicate",
            f"It repeats {_other(audited.line, relation)}.{f' {stale.detail}' if stale else ''}",
            relation.may_go,
        )
    if stale:
        return "stale", stale.detail, stale.may_go
    conflict = f"It conflicts with {_other(audited.line, relation)}." if relation else ""
    if found.breaches:
        detail = f"Broken in {len(found.breaches):,} of {count(found.applied, 'turn')}. {conflict}"
        return "broken", detail.rstrip(), False
    if conflict:
        return "conflict", conflict, False
    if said:
        sessions = count(len({signal.session_id for signal in said}), "session")
        return "repeated", f"You still had to say it in {sessions}.", False
    if not audited.test:
        why = "it has no plain form, and no model has read it" if is_unread else "steps cannot show whether it is kept"
        return "unmeasured", f"Not counted: {why}.", False
    if audited.test.is_partial:
        part = "was not broken" if found.applied else "has not applied"
        return "unmeasured", f"Steps show only a part of it, and that part {part}.", False
    return ("kept", _kept(audited.test.expect.never, found.applied), False) if found.applied else _unapplied(audited)


def _kept(ban: Condition | None, applied: int) -> str:
    """A ban's turns are all those that could have broken it, and few of them may have been tempted to."""
    turns = count(applied, "turn")
    if not ban:
        return f"Kept in {applied:,} of {turns}."
    return f"Never broken in {turns} that {'ran a command' if ban.command else 'edited such a file'}."


def _unapplied(audited: AuditedLine) -> _Judged:
    """The history of a folder's line is only the work in that folder: elsewhere it is not even loaded."""
    line, test, found = audited.line, audited.test, audited.count
    assert test
    where = " of work where it holds" * any(limits_of(line, test))
    since = " since it was written" * bool(audited.written)
    if not found.turns:
        return "unmeasured", f"It can be counted, but there is no session{where} on record{since}.", False
    history = f"It has not applied in {count(found.turns, 'turn')}{where}{since}"
    if found.turns < LONG_HISTORY_TURNS:
        return "unmeasured", f"{history}. It takes {LONG_HISTORY_TURNS} turns to call a line idle.", False
    if found.sessions < LONG_HISTORY_SESSIONS:
        few = f"they lie in {count(found.sessions, 'session')}, and it takes {LONG_HISTORY_SESSIONS}"
        return "unmeasured", f"{history}, but {few} to call a line idle.", False
    if test.expect.never:
        reason = "A ban that never came up may be doing its work."
    elif line.source.is_own:
        reason = "Its file serves other projects too."
    elif found.came_near:
        reason = "Some of what it speaks of did come up."
    elif line.has_children or len(split_sentences(line.text)) > 1:
        reason = "It says more than was counted."
    else:
        reason = ""
    return "idle", f"{history}. {reason}".rstrip(), not reason


def _other(line: InstructionLine, relation: Relation) -> str:
    if not isinstance(other := relation.other, InstructionLine):
        return f"rule {other.id}"
    return f"line {other.number}" + f" of {one_line(other.file)}" * (other.source != line.source)
