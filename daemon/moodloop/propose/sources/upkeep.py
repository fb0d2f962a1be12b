"""Drafts for what to do about a rule that steps could show, that is not helping, or that is no longer needed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import islice

from moodloop.measure.exposure import Exposure
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.propose.drafts import Draft, sessions_of
from moodloop.propose.expecting import expectation_for, may_gain_expectation
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.matches import pattern_of
from moodloop.store.expectations import Expectation
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule, Trigger
from moodloop.text.formatting import count, markdown_text
from moodloop.text.redact import holds_secret, redacted_excerpt

IDLE_DAYS = 90

# A rule keeps being broken if it was in so many of the latest sessions that it applied to, unless the last few kept it.
_BROKEN_SESSIONS, _LATEST_SESSIONS, _KEPT_SESSIONS = 3, 10, 3
_PROMISING = 0.75  # a rule whose pattern is down to this share of its old rate is left to prove itself
_CODE_SPAN = re.compile(r"`([^`\n]{2,60})`")
_PATH = re.compile(r"[\w.-]*[/*][\w./*-]*|[\w.-]*\.(?:env|json|lock|md|py|sql|toml|ts|txt|ya?ml)")
_COMMAND = re.compile(r"[a-z][\w-]*(?: [\w:=./-]+)+")


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """At most one for each rule."""
    for rule in inputs.rules.active:
        verdict, exposure = inputs.assessments[rule.id]
        if verdict.name != "unmeasured" and _is_idle(exposure):
            yield _idle(rule, exposure.last_needed, verdict)
        elif rule.meta.expect:
            yield from _binding(rule, rule.meta.expect, verdict, len(exposure.missed), inputs)
        elif gain := _gain(rule, inputs):
            yield gain
        elif _is_failing(verdict):
            yield replace(_remedy(rule, verdict, inputs), evidence=exposure.signals)


def _gain(rule: Rule, inputs: AnalysisInputs) -> Draft | None:
    """A draft that gives the rule an expectation, if one is found and the person has not turned one down."""
    if not may_gain_expectation(rule, inputs):
        return None
    pattern = pattern_of(rule, inputs.rules)
    evidence = inputs.matches.occurrences(pattern, rule.scope)
    if not (expect := expectation_for(inputs, pattern, rule.rule, rule.scope, evidence)):
        return None
    what = f"The agent's own steps can show whether it keeps rule `{rule.id}`, and nothing checks them yet."
    why = "Complaints also stop when you tire of making them. With an expectation, every breach is counted."
    draft = _draft(rule, "expect", f"Count from the steps: {_name(rule)}", what, why)
    draft = replace(draft, action="amend", expect=expect, evidence=evidence)
    return replace(draft, on_breach="count") if rule.meta.on_breach == "count" else draft


def _binding(
    rule: Rule, expect: Expectation, verdict: RuleVerdict, missed: int, inputs: AnalysisInputs
) -> Iterator[Draft]:
    """A draft that makes the rule binding, if it keeps being broken. It did not reach `missed` sessions."""
    if rule.blocks or verdict.name == "helping":
        return
    key, approved, history = expect.key, rule.meta.approved, inputs.matches.history
    broken = (tally for tally in reversed(history.breaches) if key in tally.broken and tally.timestamp > approved)
    if len(broken_in := sessions_of(breaches := list(filter(rule.bears_on, broken)))) < _BROKEN_SESSIONS:
        return
    sessions = [each for each in history.sessions_in(rule.scope) if key in each.applied and rule.bears_on(each)]
    cited = [tally for tally in breaches if key in tally.cited]
    last_turns = [(each.times[each.applied[key][-1]], each.id) for each in sessions]
    last_turns += [(tally.timestamp, tally.session_id) for tally in cited]
    newest_first = dict.fromkeys(session for time, session in sorted(last_turns, reverse=True) if time > approved)
    latest = [session in broken_in for session in islice(newest_first, _LATEST_SESSIONS)]
    if sum(latest) < _BROKEN_SESSIONS or not any(latest[:_KEPT_SESSIONS]):
        return
    applied = len(cited) + sum([each.times[place] > approved for each in sessions for place in each.applied[key]])
    stop = "denied a call in" if expect.never or expect.before else "sent back, once,"
    what = (
        f"Rule `{rule.id}` keeps being broken. Had it been binding, moodloop would have {stop} {len(breaches):,} of "
        f"the {count(applied, 'turn')} that it has applied to since you approved it."
    )
    if missed:
        what += f" It was not delivered in {count(missed, 'session')}; `moodloop doctor` checks the connection."
    why = (
        "A binding rule stops the agent and tells it why. What you ask for in a turn still goes through, and "
        "`moodloop mood allow` lifts it for a session."
    )
    draft = _draft(rule, "bind", f"Make it binding: {_name(rule)}", what, why)
    yield replace(draft, action="amend", expect=expect, on_breach="block", evidence=list(breaches))


def _is_idle(exposure: Exposure) -> bool:
    """Whether the rule has long not been needed. Only days with a session count, so a holiday retires nothing."""
    days, since = set[date](), exposure.last_needed
    for session in reversed(exposure.sessions):
        if session.times[-1] > since:
            days.update(map(datetime.date, session.times[bisect_right(session.times, since) :]))
            if len(days) >= IDLE_DAYS:
                return True
    return False


def _is_failing(verdict: RuleVerdict) -> bool:
    unmoved = verdict.name == "no_change" and verdict.after.rate > _PROMISING * verdict.before.rate
    return unmoved or verdict.name == "worse"


def _idle(rule: Rule, since: datetime, verdict: RuleVerdict) -> Draft:
    doubt = "Its verdict is `helping`, so" if verdict.name == "helping" else "Then again,"
    return _draft(
        rule,
        "idle",
        f"Retire a rule that has not come up: {_name(rule)}",
        f"What rule `{rule.id}` is about has not come up since {since.date()}: {IDLE_DAYS} days of use or more.",
        f"Every rule takes tokens and attention from the others. {doubt} the rule may be the reason that nothing "
        "has happened. If the fault returns, approve the rule again.",
    )


def _remedy(rule: Rule, verdict: RuleVerdict, inputs: AnalysisInputs) -> Draft:
    """For a rule that steps cannot show: a trigger, if that has not been tried, or else retirement."""
    state = "has been followed by more of the fault" if verdict.name == "worse" else "has made no clear difference"
    what = f"Rule `{rule.id}` {state}: {markdown_text(verdict.summary)}. That is evidence, not proof."
    # A rule that is being ignored is offered a reminder for that, and one offer is enough.
    offered = {proposal.meta.pattern for proposal in inputs.proposals.values() if proposal.meta.trigger}
    has_one = rule.meta.trigger or PatternKind.IGNORED.pattern(rule.id) in offered
    if verdict.name != "worse" and not has_one and (trigger := _trigger_for(rule, inputs)):
        why = f"Rules fade in a long session. This repeats the same words when {markdown_text(str(trigger))}."
        draft = _draft(rule, "trigger", f"Add a reminder: {_name(rule)}", what, why)
        return replace(draft, action="replace", trigger=trigger)
    why = "It costs tokens and shows nothing for them. If the fault matters, enforce it with a linter or a test."
    return _draft(rule, "retire", f"Retire: {_name(rule)}", what, why)


def _trigger_for(rule: Rule, inputs: AnalysisInputs) -> Trigger | None:
    """The trigger of the catalogue entry that the rule amounts to, or else one from the commands or path it names."""
    for name in sorted(inputs.labels(rule.meta.pattern, rule.rule).asks & inputs.catalogue.entries.keys()):
        if trigger := inputs.catalogue.entries[name].meta.trigger:
            return trigger
    spans = _CODE_SPAN.findall(rule.rule)
    commands = [" ".join(span.split()[:2]) for span in spans if _COMMAND.fullmatch(span)]
    if commands:
        return Trigger(command=rf"\b(?:{'|'.join(map(re.escape, dict.fromkeys(commands)))})\b".replace("\\ ", " "))
    return next((Trigger(path=span) for span in spans if _PATH.fullmatch(span)), None)


def _draft(rule: Rule, step: str, title: str, what: str, why: str) -> Draft:
    return Draft(
        pattern=PatternKind.UPKEEP.pattern(rule.id, step),
        scope=rule.scope,
        title=title,
        rule=rule.rule,
        what=what,
        why=why,
        category="upkeep",
        basis="observed",
        action="retire",
        target=rule.id,
    )


def _name(rule: Rule) -> str:
    """The rule's title, without the lead that an earlier step of upkeep gave to it."""
    title = "" if holds_secret(rule.rule) else rule.meta.title  # it may end in half of one
    return redacted_excerpt(re.sub(r"^(?:Add a reminder|Reword): ", "", title) or rule.rule, 60)
