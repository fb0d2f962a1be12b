"""Drafts for what to do about a rule that is not helping, or is no longer needed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from moodloop.measure.exposure import Exposure
from moodloop.measure.verdicts import RuleJudge, RuleVerdict
from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule, Trigger
from moodloop.text.formatting import markdown_text
from moodloop.text.redact import holds_secret, redacted_excerpt

IDLE_DAYS = 90
SELF_CHECK = "Before you finish a turn, check what you did against this rule, and say so if you could not keep to it."

_PROMISING = 0.75  # a rule whose pattern is down to this share of its old rate is left to prove itself
_CODE_SPAN = re.compile(r"`([^`\n]{2,60})`")
_PATH = re.compile(r"[\w.-]*[/*][\w./*-]*|[\w.-]*\.(?:env|json|lock|md|py|sql|toml|ts|txt|ya?ml)")
_COMMAND = re.compile(r"[a-z][\w-]*(?: [\w:=./-]+)+")


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """At most one for each rule, and none for a rule that nothing measures."""
    # A rule that is being ignored is offered a reminder for that, and one offer is enough.
    offered = {proposal.meta.pattern for proposal in inputs.proposals.values() if proposal.meta.trigger}
    judge = RuleJudge(inputs.matches, inputs.catalogue, inputs.rules, inputs.config)
    for rule in inputs.rules.active:
        verdict, exposure = judge.assess(rule)
        if verdict.name == "unmeasured":
            continue
        if _is_idle(exposure):
            yield _idle(rule, exposure.last_needed, verdict)
        elif _is_failing(verdict):
            has_one = rule.meta.trigger or PatternKind.IGNORED.pattern(rule.id) in offered
            trigger = None if has_one else _trigger_for(rule, inputs)
            yield replace(_remedy(rule, verdict, trigger), evidence=exposure.signals)


def _is_idle(exposure: Exposure) -> bool:
    """Whether the rule has long not been needed. Only days with a session count, so a holiday retires nothing."""
    days, since = set(), exposure.last_needed
    for session in reversed(exposure.sessions):
        if session.times[-1] > since:
            days.update([moment.date() for moment in session.times if moment > since])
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


def _remedy(rule: Rule, verdict: RuleVerdict, trigger: Trigger | None) -> Draft:
    """The mildest step that has not been tried: a trigger, then new words, then retirement."""
    state = "has been followed by more of the fault" if verdict.name == "worse" else "has made no clear difference"
    what = f"Rule `{rule.id}` {state}: {markdown_text(verdict.summary)}. That is evidence, not proof."
    worth_mending = verdict.name != "worse" and not rule.meta.reminder_only
    if worth_mending and trigger:
        why = f"Rules fade in a long session. This repeats the same words when {markdown_text(str(trigger))}."
        draft = _draft(rule, "trigger", f"Add a reminder: {_name(rule)}", what, why)
        return replace(draft, action="replace", trigger=trigger)
    if worth_mending and SELF_CHECK not in rule.rule:
        why = "The new wording names a moment at which to apply the rule. Edit it if you can see what is being missed."
        draft = _draft(rule, "reword", f"Reword: {_name(rule)}", what, why)
        reworded = f"{rule.rule}{'' if rule.rule.endswith(('.', '!', '?')) else '.'} {SELF_CHECK}"
        return replace(draft, action="replace", rule=reworded, trigger=rule.meta.trigger)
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
