"""Goes through the evidence of a proposal in `review`, one piece at a time."""

import click

from moodloop.capture.withdrawing import in_words
from moodloop.cli.evidence import evidence_lines, evidence_of
from moodloop.cli.output import say
from moodloop.cli.screen import heading, held_back, page
from moodloop.errors import MoodloopError
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.store.records import Signal
from moodloop.store.signals import open_store
from moodloop.text.formatting import scope_name, visible

_PROMPT = "[n]ext [p]revious [x] this one is wrong: withdraw it [q] back: "


def choose_wrong_evidence(home: Home, proposal: Proposal, place: str) -> Signal | None:
    """The piece that the person calls wrong, or None once they go back."""
    config = load_config(home)
    with open_store(home) as store:
        signals = evidence_of(store, proposal)[::-1]
    if not signals:
        raise MoodloopError("no evidence for this proposal is on record")
    at = 0
    while True:
        signal = signals[at]
        with open_store(home) as store:
            quoted = evidence_lines(store, config, signal)
        head = heading(f"{place} · evidence {at + 1} of {len(signals)}", proposal.title)
        lines: list[str] = []
        with held_back(lines):
            click.echo()
            say(f"In {scope_name(signal.project)}, {in_words(signal)}:", f"{signal.id[:8]}  ")
            click.echo()
            click.echo("\n".join(f"    {visible(line)}" for line in quoted))
        key = page(head, lines, _PROMPT)
        if key not in ("n", "p"):
            return signal if key == "x" else None
        at = (at + (1 if key == "n" else -1)) % len(signals)
