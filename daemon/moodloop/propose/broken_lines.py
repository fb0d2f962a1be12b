"""Words the proposal for a broken line of an instruction file, and keeps its counts true between audits."""

import re
from collections.abc import Iterable
from pathlib import Path

from moodloop.propose.drafts import Draft, observed_enough
from moodloop.propose.expectation_text import expectation_part
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import UNDATED, code_span, evidence_list, pointer
from moodloop.sense.instruction_files import short_name
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.documents import section, with_section
from moodloop.store.expectations import Expectation
from moodloop.store.proposal_file import SECTIONS, BrokenLine
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import IN_ORDER, Signal, Tally, Withdrawal
from moodloop.store.rules import ForLine
from moodloop.store.withdrawals import Withdrawals
from moodloop.text.formatting import count, markdown_text, one_line
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

BEING_BROKEN = "Being broken: "  # before the title of the proposal, but not of its rule, which may come to be kept
_LONGEST = 500  # characters of a line that is repeated to the agent
_TITLE_LIMIT = 50
_FIGURES = re.compile(r"was broken in [\d,]+ of the [\d,]+ turns?(?= that it applied to)")
_COST = "- It costs 0 tokens per session, since no second copy is sent at the start."
_WHY = (
    "The instruction is there and is not being followed, so a second copy would not help. Approving has the agent "
    "reminded of it at the moment that it applies. Approving it as binding stops the agent."
)


def line_draft(
    line: InstructionLine, place: BrokenLine, expect: Expectation, project: str, breaches: list[Signal]
) -> Draft:
    name, text = code_span(file_name(place.file, project)), one_line(line.text)
    since = f", in the sessions since it was written on {place.written.date()}" if place.written else ""
    what = f"Line {place.number} of {name} {_figures(place, place.broken - len(breaches))} that it applied to{since}."
    if not place.written:
        what += f"\n\n{UNDATED}"
    # A line that is cut short may have lost its exception.
    rule = text if len(text) <= _LONGEST else f"{expect.sentence()} The whole instruction is in {name}."
    return Draft(
        pattern=line.pattern,
        scope=project,
        title=BEING_BROKEN + one_line(rule.rstrip("."), _TITLE_LIMIT),
        rule=rule,
        what=what,
        why=_WHY,
        category="instructions",
        basis="observed",
        evidence=breaches,
        action="remind",
        expect=expect,
        for_line=place,
    )


def line_backtest(expect: Expectation, examples: Iterable[tuple[Signal, str]]) -> str:
    """Each example is a turn, with what was done in it as plain text."""
    shown = ((turn, markdown_text(done)) for turn, done in examples)
    return f"{_COST}\n\n{expectation_part(expect, '', shown)}"


def file_name(file: str, project: str) -> str:
    """What to call an instruction file, from wherever the audit was run."""
    return redacted_excerpt(short_name(Path(file), Path(project)), 120)


def called_wrong(line: ForLine, scope: str, withdrawals: Withdrawals) -> list[Withdrawal]:
    """A withdrawal for each turn that the person says did not break the line."""
    records = (each for each in withdrawals.all if line.test in each.patterns and line.held_in(each))
    return list({each.subject: each for each in records if scope in (USER_SCOPE, each.project)}.values())


def recount_lines(queue: ProposalQueue, inputs: AnalysisInputs) -> None:
    """Follows the breaches that were called wrong, or restored, since the audit. Hold the state lock."""
    for proposal in queue.having("pending", "deferred"):
        if not (line := proposal.meta.for_line):
            continue
        wrong = called_wrong(line, proposal.scope, inputs.matches.withdrawals)
        what, backtest = (section(proposal.body, SECTIONS[name]) or "" for name in ("what", "backtest"))
        if (recounted := _FIGURES.sub(_figures(line, len(wrong)), what)) == what:
            continue
        cited = set(proposal.meta.signals) - {each.subject for each in wrong}
        left = sorted(inputs.matches.history.store.find_all(cited, [Tally]).values(), key=IN_ORDER, reverse=True)
        if proposal.may_be_withdrawn and not observed_enough(left, inputs.thresholds):
            queue.withdraw([proposal])
            continue
        rows = (row for row in backtest.split("\n") if not any(pointer(each) in row for each in wrong))
        parts = {"what": recounted, "backtest": "\n".join(rows), "evidence": evidence_list(left) or "None is cited."}
        text, ours = proposal.text, proposal.unedited_parts
        for name in ours & parts.keys():
            text = with_section(text, SECTIONS[name], parts[name])
        queue.save(proposal, text, ours)


def _figures(line: BrokenLine, wrong: int) -> str:
    return f"was broken in {max(0, line.broken - wrong):,} of the {count(max(0, line.applied - wrong), 'turn')}"
