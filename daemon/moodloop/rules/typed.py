"""A rule that is typed in a session: whether its text will do, and what says the same already."""

import re
from datetime import UTC, datetime

from moodloop.errors import MoodloopError
from moodloop.rules.budget import check_size
from moodloop.rules.rulebook import refuse_hidden
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.sentences import Sentence, split_sentences
from moodloop.sense.rule_labels import is_requested
from moodloop.store.documents import tidy
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import Rule, bare_words
from moodloop.text.redact import holds_secret, redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_SLIP = re.compile(r"-*[a-z0-9]*")  # such as "list", "--help" or an id


def rule_text(typed: str) -> str:
    """The text as a rule holds it. Raises MoodloopError if it should be neither a rule nor a proposal."""
    text = tidy(re.sub(r"\r\n?", "\n", typed)).strip()
    check_size(text)
    refuse_hidden(text)
    if holds_secret(text):
        raise MoodloopError(
            "nothing was saved, because a rule goes to the model in every session and this seems to hold a secret or "
            f"personal data: “{redacted_excerpt(text, 200)}”. Word it without that part. "
            "If it is harmless, `moodloop rules add` in a terminal takes it as it is."
        )
    if _SLIP.fullmatch(text):
        raise MoodloopError(
            f"{text!r} is no rule, so nothing was saved. Give a sentence, such as: Never run git stash. "
            "`moodloop rules` lists those in force."
        )
    return text


def settle_proposals(home: Home, rule: Rule) -> list[Proposal]:
    """Marks the waiting proposals of the rule's wish as applied, and returns them. A deleted one could come back."""
    with state_lock(home):
        queue = load_proposals(home)
        same = [proposal for proposal in queue.having("pending", "deferred") if _asks_for(proposal, rule)]
        fields = {"decided": datetime.now(UTC), "reason": f"rule {rule.id} says this", "until": None}
        return [queue.move(proposal, "applied", **fields) for proposal in same]


def _asks_for(proposal: Proposal, rule: Rule) -> bool:
    if proposal.meta.action != "add" or rule.scope not in (proposal.scope, USER_SCOPE):
        return False
    if bare_words(proposal.rule) == bare_words(rule.rule):
        return True
    if "rule" in proposal.edited_parts:  # the person may have made it say more
        return False
    if is_requested(proposal.meta.pattern) and len(split_sentences(proposal.rule)) > 1:  # it may hold a second wish
        return False
    has_same_test = rule.meta.expect is not None and rule.meta.expect == proposal.meta.expect
    return has_same_test or proposal.meta.pattern == order_patterns(Sentence(rule.rule)).pattern
