"""Takes back the proposals that rested on what the person has called wrong."""

import re
from collections.abc import Sequence

from moodloop.propose.backtest import backtest_of
from moodloop.propose.drafts import Draft, basis_of, overlapping
from moodloop.propose.expectation_text import expectation_backtest
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import update_proposal
from moodloop.store.documents import section, with_section
from moodloop.store.proposal_file import SECTIONS, Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import subject_of

_HOW_OFTEN = re.compile(r" ?(?:It showed in|You brought it up) [^.]*\d\.")
_BREACHES = re.compile(r"was broken in [\d,]+")


def follow_withdrawn_evidence(queue: ProposalQueue, drafts: Sequence[Draft], inputs: AnalysisInputs) -> None:
    """Deletes the pending proposals that no draft calls for without it. One that was edited only loses the evidence."""
    _recount_breaches(queue, inputs)
    withdrawals = inputs.matches.withdrawals
    for proposal in queue.having("pending") if withdrawals.all else ():
        meta = proposal.meta
        if any(draft.pattern == meta.pattern and overlapping(draft.scope, proposal.scope) for draft in drafts):
            continue
        if not any(withdrawals.cover(subject_of(each), meta.pattern) for each in inputs.signals_with(meta.signals)):
            continue
        if proposal.may_be_withdrawn:
            queue.withdraw([proposal])
        else:
            draft = _what_is_left(proposal, inputs)
            update_proposal(queue, proposal, draft, meta.score, backtest_of(inputs, draft))


def _recount_breaches(queue: ProposalQueue, inputs: AnalysisInputs) -> None:
    """Rewrites the backtests whose count of breaches is out of date, of the expectations that have been disputed."""
    disputed = {key for record in inputs.matches.history.withdrawals for key in record.patterns}
    for proposal in queue.having("pending", "deferred") if disputed else ():
        expect, ours = proposal.meta.expect, proposal.unedited_parts
        if inputs.trials and expect and expect.key in disputed and "backtest" in ours and not proposal.meta.for_line:
            new = expectation_backtest(inputs.trials, expect, proposal.scope)
            rest, heading, old = (section(proposal.body, SECTIONS["backtest"]) or "").partition(new.partition("\n")[0])
            if heading and _BREACHES.findall(old) != _BREACHES.findall(new):
                queue.save(proposal, with_section(proposal.text, SECTIONS["backtest"], rest + new), ours)


def _what_is_left(proposal: Proposal, inputs: AnalysisInputs) -> Draft:
    meta = proposal.meta
    what, why = (section(proposal.body, SECTIONS[name]) or "" for name in ("what", "why"))
    evidence = inputs.evidence_of(meta.pattern, proposal.scope, meta.signals)
    return Draft(
        pattern=meta.pattern,
        scope=proposal.scope,
        title=proposal.title,
        rule=proposal.rule,
        what=_HOW_OFTEN.sub("", what),
        why=why,
        category=meta.category,
        basis=basis_of(evidence),
        evidence=evidence,
        action=meta.action,
        expect=meta.expect,
    )
