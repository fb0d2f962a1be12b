"""The part of a proposal's backtest that is about its expectation, and keeps that part true."""

from collections.abc import Iterable

from moodloop.capture.replay import breach_in_words
from moodloop.propose.proposal_text import code_span, pointer
from moodloop.propose.trial import Trials
from moodloop.store.config import load_config
from moodloop.store.documents import section, with_fields, with_section
from moodloop.store.expectations import Expectation
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.proposal_file import SECTIONS, Proposal
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import Signal
from moodloop.store.signals import open_store
from moodloop.text.formatting import count, markdown_text, one_line

_EXAMPLE_LIMIT = 80
_MARK = "**Expectation:**"  # begins the part, which runs to the end of the section


def expectation_backtest(trials: Trials, expectation: Expectation, scope: str) -> str:
    """The expectation as a sentence, how it did on the history, and examples of its breaches, as Markdown."""
    trial = trials.run(expectation, scope)
    replayed = f"Replayed: {count(trial.turns, 'turn')} in {count(trial.sessions, 'session')}."
    if trial.applied:
        broken = f"was broken in {trial.broken:,}" if trial.broken else "was never broken"
        result = f"It applied in {count(trial.applied, 'turn')} and {broken}. {replayed}"
    elif trial.turns:
        result = f"It never applied. {replayed}"
    else:
        result = f"It could not be tried: {markdown_text(trial.problem)}."
    examples = (
        (reading, breach_in_words(expectation, one_line(text, _EXAMPLE_LIMIT), code_span))
        for reading, text in trials.examples(trial)
    )
    return expectation_part(expectation, result, examples)


def expectation_part(expectation: Expectation, result: str, examples: Iterable[tuple[Signal, str]]) -> str:
    """That part of a backtest. Each example is a turn, with what was done in it as Markdown."""
    items = [f"- {turn.timestamp.date()}, {pointer(turn)}: {done}" for turn, done in examples]
    return "\n\n".join(filter(None, [_heading(expectation), result, "\n".join(items)]))


def refresh_expectation(queue: ProposalQueue, proposal: Proposal, expect: Expectation | None, trials: Trials) -> None:
    """Gives the proposal this expectation, and makes its backtest that of it. Hold the state lock."""
    text, ours = proposal.text, proposal.unedited_parts
    if expect != proposal.meta.expect:
        text, ours = with_fields(text, {"expect": expect and expect.plain}), ours | {"expect"}
    rest, mark, old = (section(proposal.body, SECTIONS["backtest"]) or "").partition(_MARK)
    if "backtest" in ours and (mark + old).partition("\n")[0] != (_heading(expect) if expect else ""):
        if expect and proposal.meta.for_line:  # a trial would count the sessions from before the line was written
            new = expectation_part(expect, "You edited it, and it is counted once you approve it.", ())
        else:
            new = expectation_backtest(trials, expect, proposal.scope) if expect else ""
        text = with_section(text, SECTIONS["backtest"], f"{rest.strip()}\n\n{new}")
    if text != proposal.text:
        queue.save(proposal, text, ours)


def without_expectation(queue: ProposalQueue, proposal: Proposal) -> Proposal:
    """Takes the expectation and its part of the backtest out of the proposal. Hold the state lock."""
    rest = (section(proposal.body, SECTIONS["backtest"]) or "").partition(_MARK)[0]
    text = with_section(with_fields(proposal.text, {"expect": None}), SECTIONS["backtest"], rest.strip())
    return queue.save(proposal, text, proposal.unedited_parts)


def follow_edit(home: Home, proposal: Proposal) -> Proposal:
    """The proposal with the backtest of the expectation that the person has written into it, if it is undecided."""
    if proposal.status not in ("pending", "deferred"):
        return proposal
    with state_lock(home), open_store(home) as store:
        queue = load_proposals(home, projects=store.projects)
        current = queue.find(proposal.id)
        refresh_expectation(queue, current, current.meta.expect, Trials(store, load_config(home)))
        return queue.find(proposal.id)


def without_examples(backtest: str) -> str:
    """The backtest less its commands and files, which may come from a project that no model is to see."""
    rest, mark, part = backtest.partition(_MARK)
    return rest + mark + part.partition("\n- ")[0]


def _heading(expectation: Expectation) -> str:
    return f"{_MARK} {expectation.sentence(code_span)}"
