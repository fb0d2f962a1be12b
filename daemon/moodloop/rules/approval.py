"""Approves, rejects and defers proposals.

Writing or moving the rule's file is the one step that approves. Moving the proposal only records it, and
`finish_approvals` makes up for a crash between the two.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.propose.broken_lines import BEING_BROKEN
from moodloop.rules.rulebook import (
    checking_of,
    move_to_retired,
    reinstate,
    require_expectation,
    write_amendment,
    write_rule,
)
from moodloop.store.expectations import OnBreach
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.patterns import is_shared
from moodloop.store.proposal_file import CHANGES_A_RULE, FORGOTTEN_TEXT, MAKES_A_RULE, RULE_HEADING, Proposal, Status
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import signal_id
from moodloop.store.rules import Rule, RuleMeta, is_reachable, load_rules
from moodloop.text.formatting import visible
from moodloop.text.quotations import CUT


def approve(
    home: Home,
    seen: Proposal,
    scope: str | None = None,
    reason: str = "",
    now: datetime | None = None,
    on_breach: OnBreach | None = None,
) -> Proposal:
    """Approve the proposal as the person saw it. Approving it again changes nothing.

    `on_breach` is what they chose with a key or a flag. Nothing else makes a rule block.
    """
    with _current(home, seen) as (queue, proposal):
        if is_in_force(home, proposal):
            return proposal
        if digest_of_terms(proposal) != digest_of_terms(seen):
            raise MoodloopError(f"{proposal.path} changed while you were reading it; look at it again")
        meta, now, scope, reason = proposal.meta, now or datetime.now(UTC), scope or proposal.scope, visible(reason)
        check_choice(proposal, on_breach)
        if meta.action in MAKES_A_RULE:
            if CUT in proposal.rule:  # what is left may say the opposite
                raise MoodloopError(f"part of this rule is marked {CUT}; word it again with `moodloop edit {meta.id}`")
            if not is_reachable(scope):
                raise MoodloopError(f"{proposal.path}: the scope {scope!r} is no project's full path; use --scope")
            replaces = meta.target if meta.action == "replace" or is_shared(meta.pattern) else None
            earlier = _rule_with_id(home, replaces)
            checking: dict[str, Any] = {"expect": meta.expect, "on_breach": on_breach_of(proposal, on_breach)}
            # New words or a trigger do not undo what the person chose for it. A retired rule may be an imported one.
            if earlier and not (earlier.meta.retired or meta.expect or is_shared(meta.pattern)):
                checking = checking_of(earlier)
            rule = RuleMeta(
                id=meta.id,
                title=proposal.title.removeprefix(BEING_BROKEN),
                scope=scope,
                pattern=(earlier or proposal).meta.pattern,  # new words keep the old measure
                approved=now,
                reason=reason,
                trigger=meta.trigger,
                reminder_only=meta.action == "remind" and bool(meta.trigger or meta.expect),
                for_line=meta.for_line,
                replaces=replaces,
                **checking,
            )
            write_rule(home, rule, proposal.rule, queue.projects)
        elif meta.action == "amend":
            _amend(home, proposal, scope, on_breach)
        elif meta.action == "retire" and (target := load_rules(home).in_force(meta.target)):
            move_to_retired(home, target, reason or f"proposal {meta.id}")
        fields = {"decided": now, "reason": reason or None, "scope": scope, "until": None}
        return _with_wording(home, queue.move(proposal, "applied", **fields))


def digest_of_terms(proposal: Proposal) -> str:
    """A short text that changes whenever something does that approval commits the person to."""
    meta = proposal.meta
    terms = proposal.rule, proposal.scope, meta.trigger, meta.expect, meta.on_breach, meta.action, meta.target
    return signal_id(ascii(terms), *(meta.for_line.hosts if meta.for_line else ()))


def on_breach_of(proposal: Proposal, chosen: OnBreach | None) -> OnBreach:
    """What a breach would do after approval. Anybody can write "block" in a file, so that alone is not enough."""
    return chosen or ("remind" if proposal.meta.on_breach == "block" else proposal.meta.on_breach)


def check_choice(proposal: Proposal, on_breach: OnBreach | None) -> None:
    """Raises MoodloopError if the proposal cannot be approved with this choice, or without one."""
    proposal.require_fit()
    if on_breach and proposal.meta.action in ("note", "retire"):
        raise MoodloopError(f"{proposal.id} makes no rule, so there is no breach to act on")
    if on_breach or proposal.meta.action == "amend":
        require_expectation(proposal.meta.expect)
    if proposal.is_binding and not on_breach:
        raise MoodloopError(
            f"only your own choice makes a rule binding: press b in `moodloop review`, or run "
            f"`moodloop approve {proposal.id} --on-breach block`"
        )


def _amend(home: Home, proposal: Proposal, scope: str, on_breach: OnBreach | None) -> None:
    meta = proposal.meta
    if not (rule := load_rules(home).in_force(meta.target)):
        raise MoodloopError(f"rule {meta.target} is no longer in force")
    has_another = rule.meta.expect not in (None, meta.expect) and "expect" not in proposal.edited_parts
    if has_another or (rule.rule, rule.scope) != (proposal.rule, scope):
        raise MoodloopError(
            f"rule {rule.id} is not as this proposal has it, and approval changes neither its words nor its scope. "
            f"`moodloop edit {rule.id}` does that, and `moodloop learn` brings the proposal up to date"
        )
    write_amendment(rule, expect=meta.expect, on_breach=on_breach_of(proposal, on_breach), no_expect=False)


def find_proposal(home: Home, prefix: str) -> Proposal:
    return _with_wording(home, load_proposals(home).find(prefix))


def _with_wording(home: Home, proposal: Proposal) -> Proposal:
    """The proposal with its rule's wording, if its own was forgotten, so that it can be approved again."""
    if proposal.rule != FORGOTTEN_TEXT or not (rule := _rule_with_id(home, proposal.id)):
        return proposal
    action = "remind" if rule.meta.reminder_only else "add"
    meta = proposal.meta.model_copy(update={"action": action, "trigger": rule.meta.trigger, "expect": rule.meta.expect})
    return replace(proposal, meta=meta, body=f"# {rule.meta.title}\n\n## {RULE_HEADING}\n\n{rule.rule}\n")


def is_in_force(home: Home, proposal: Proposal) -> bool:
    """Whether it is applied and its rule has not been retired since. If it has, it can be approved again."""
    if proposal.status != "applied" or proposal.meta.action not in MAKES_A_RULE:
        return proposal.status == "applied"
    rules = load_rules(home)
    return bool(rules.in_force(proposal.id) or rules.problem_with(proposal.id))


def reject(home: Home, seen: Proposal, reason: str = "") -> Proposal:
    return _set_aside(home, seen, "rejected", reason=visible(reason) or seen.meta.reason or None, until=None)


def defer(home: Home, seen: Proposal, until: datetime) -> Proposal:
    return _set_aside(home, seen, "deferred", until=until)


def reopen(home: Home, before: Proposal, target: Rule | None = None) -> Proposal:
    """Take back a decision, given the proposal, and the rule that it amended, as they were before it."""
    with _current(home, before) as (queue, proposal):
        was_applied = proposal.status == "applied"
        proposal = queue.move(proposal, "pending", decided=None, reason=None, until=None, scope=before.meta.scope)
        rules = load_rules(home)
        if was_applied and proposal.meta.action == "amend":
            if target and (amended := rules.in_force(target.id)):
                write_amendment(amended, **checking_of(target))
        elif was_applied and (proposal.meta.action in CHANGES_A_RULE or is_shared(proposal.meta.pattern)):
            for rule in (rule for rule in rules.retired if rule.id == proposal.meta.target):
                reinstate(home, rule)
        if made := rules.in_force(proposal.id):  # last: until it has gone, a crash leaves the approval standing
            made.path.unlink()
        return proposal


def finish_approvals(queue: ProposalQueue) -> None:
    """Records the approvals that a crash cut short. Hold the state lock."""
    rules = load_rules(queue.home, queue.projects)
    retired = {rule.id for rule in rules.retired}
    for rule in (rule for rule in rules.retired if rule.path.parent == queue.home.rules):
        move_to_retired(queue.home, rule, "replaced")
    for proposal in queue.having("pending", "deferred", "rejected"):
        if made := rules.in_force(proposal.id):
            fields = {"decided": made.meta.approved, "reason": made.meta.reason or None, "scope": made.scope}
            queue.move(proposal, "applied", **fields, until=None)
        elif proposal.status == "pending" and proposal.meta.action == "retire" and proposal.meta.target in retired:
            queue.move(proposal, "applied", decided=datetime.now(UTC))


@contextmanager
def _current(home: Home, seen: Proposal) -> Iterator[tuple[ProposalQueue, Proposal]]:
    """Holds the state lock, and gives the queue and the proposal as they are now."""
    with state_lock(home):
        queue = load_proposals(home)
        finish_approvals(queue)
        yield queue, _with_wording(home, queue.find(seen.id))


def _set_aside(home: Home, seen: Proposal, status: Status, **fields: object) -> Proposal:
    with _current(home, seen) as (queue, proposal):
        if proposal.meta.action in MAKES_A_RULE and is_in_force(home, proposal):
            raise MoodloopError(f"{proposal.id} is already a rule; `moodloop retire {proposal.id}` takes it out")
        return queue.move(proposal, status, decided=datetime.now(UTC), **fields)


def _rule_with_id(home: Home, rule_id: str | None) -> Rule | None:
    rules = load_rules(home)
    return next((rule for rule in rules.active + rules.retired if rule.id == rule_id), None)
