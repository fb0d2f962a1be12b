"""The limit on the size of a project's rules. Each costs tokens in every session, and hosts cut long context."""

from collections.abc import Sequence

from moodloop.errors import MoodloopError
from moodloop.store.rules import Rule
from moodloop.text.formatting import one_line
from moodloop_hook.project import USER_SCOPE

# Claude Code and Codex pass about 10,000 characters whole. The rest is for headings and the mood request.
RULE_BUDGET = 6000
_LIST_MARKER = len("- \n")


def cost(text: str) -> int:
    """The bytes that a rule takes in a delivery, as the hook counts them: a Japanese character takes three."""
    return len(text.encode(errors="replace")) + _LIST_MARKER


def fullest(rules: Sequence[Rule], scope: str) -> list[Rule]:
    """The rules that a new one in `scope` would be sent with, in the project where they take most room."""
    sent = [rule for rule in rules if not rule.meta.reminder_only]
    scopes = {scope} | ({rule.scope for rule in sent} if scope == USER_SCOPE else set())
    return max(([rule for rule in sent if rule.scope in (USER_SCOPE, each)] for each in sorted(scopes)), key=used)


def used(rules: Sequence[Rule]) -> int:
    return sum(cost(rule.rule) for rule in rules)


def check_size(text: str) -> None:
    if cost(text) > RULE_BUDGET:
        raise MoodloopError(
            f"this rule has {cost(text) - _LIST_MARKER:,} bytes, and the budget for all of a project's rules is "
            f"{RULE_BUDGET:,}; shorten it, since there is nothing to retire that would make room"
        )


def check_budget(rules: Sequence[Rule], text: str, scope: str) -> None:
    check_size(text)
    beside = fullest(rules, scope)
    excess = used(beside) + cost(text) - RULE_BUDGET
    if excess <= 0:
        return
    # The oldest rule that frees enough is the one most likely to have been outgrown.
    spare = next((rule for rule in beside if cost(rule.rule) >= excess), max(beside, key=lambda rule: len(rule.rule)))
    raise MoodloopError(
        f"this rule is {excess:,} bytes over the budget of {RULE_BUDGET:,}. Shorten it, or make room:\n"
        f"  moodloop retire {spare.id}  # {one_line(spare.rule, 48)}\n"
        "`moodloop rules` shows which rules are helping."
    )
